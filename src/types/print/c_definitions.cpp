#include "types/print/c_definitions.h"

#include <algorithm>

namespace symtype {
namespace {

/// Kernels define these themselves, and C23 makes them keywords.
bool is_c23_boolean(std::string_view name) { return name == "bool" || name == "true" || name == "false"; }
constexpr std::string_view kBeforeC23 = "#if !defined(__STDC_VERSION__) || __STDC_VERSION__ < 202311L";

}  // namespace

CDefinitionWriter::CDefinitionWriter(const TypeGraph& graph, TextOutput& out, std::string_view place)
    : DeclaratorWriter(graph, out, true, place),
      planner_(graph, place),
      tags_(graph.size() / 8),
      ordinary_(graph.size() / 4),
      names_(1),
      name_slots_(graph.size()),
      written_(graph.size()) {}

std::string_view CDefinitionWriter::name_for(TypeId id, const Type& type) {
    uint32_t& slot = name_slots_[index_of(id)];
    if (slot == 0) {
        slot = static_cast<uint32_t>(names_.size());
        const std::string_view wanted = graph().name(type.name);
        names_.push_back(type.kind == Kind::Integer ? c_integer_name(type, wanted)
                                                    : (type.is_tagged() ? tags_ : ordinary_).claim(wanted));
    }
    return names_[slot];
}

void CDefinitionWriter::write_forward(TypeId id) {
    const Type type = graph().type(id);
    out() << kind_name(type.kind) << ' ' << name_for(id, type) << ";\n";
}

void CDefinitionWriter::write_definition(TypeId id) {
    const Type type = graph().type(id);
    limit().restart();
    if (type.kind == Kind::Typedef) {
        const std::string_view name = name_for(id, type);
        if (is_c23_boolean(name)) out() << kBeforeC23 << '\n';
        out() << "typedef ";
        write_declaration(type.target, name, 0);
        out() << (is_c23_boolean(name) ? ";\n#endif\n\n" : ";\n\n");
        return;
    }
    out() << kind_name(type.kind) << ' ';
    if (type.named()) out() << name_for(id, type) << ' ';
    if (type.kind == Kind::Enum) {
        write_enum_body(id, type);
    } else {
        write_record_body(id, 0);
    }
    out() << ";\n\n";
}

void CDefinitionWriter::write_symbol(TypeId id) {
    const Type type = graph().type(id);
    limit().restart();
    write_declaration(type.target, name_for(id, type), 0);
}

void CDefinitionWriter::write_name(std::string_view name) {
    if (is_c_identifier(name)) {
        out() << name;
    } else {
        out() << to_c_identifier(name);
    }
}

void CDefinitionWriter::write_specifier(TypeId id, const Type& type, unsigned depth) {
    if (type.kind == Kind::Typedef) {
        out() << name_for(id, type);
    } else if (!type.is_record() && (type.kind != Kind::Enum ||
                                     (portable_scalar_size(type) == 0 && !type.has(Flag::Incomplete)))) {
        write_scalar(id, type);
    } else if (out() << kind_name(type.kind) << ' '; type.named()) {
        out() << name_for(id, type);
    } else if (type.kind == Kind::Enum) {
        write_enum_body(id, type);
    } else {
        write_record_body(id, depth + 1);
    }
}

void CDefinitionWriter::write_scalar(TypeId id, const Type& type) {
    const uint8_t size = portable_scalar_size(type);
    if (size != 0 && type.kind == Kind::Integer) {
        out() << name_for(id, type);
    } else if (size != 0) {
        out() << (type.has(Flag::Complex) ? "_Complex " : "") << (size == 4 ? "float" : "double");
    } else if (type.kind == Kind::Void || type.kind > Kind::Enum) {
        out() << "void";
    } else {
        out() << "struct { unsigned char bytes[" << type.size << "]; }";
    }
}

void CDefinitionWriter::new_line() {
    out() << '\n';
    for (unsigned i = 0; i < indent_; ++i) out() << '\t';
}

void CDefinitionWriter::write_record_body(TypeId id, unsigned depth) {
    limit().step(id, depth, graph().type(id).member_count * sizeof(Member));
    const RecordPlan plan = planner_.plan(id);
    out() << '{';
    ++indent_;
    for (size_t i = 0; i < plan.fields.size(); ++i) {
        const Field& field = plan.fields[i];
        write_padding(field.bit_offset - plan.padding[i], plan.padding[i]);
        new_line();
        if (field.name != NameId::None) {
            write_declaration(field.type, graph().name(field.name), depth);
        } else if (field.is_base_class) {
            write_declaration(field.type, fmt::format("__base{}", made_up_members_++), depth);
        } else {
            // Written out even if its type has a name, which only -fms-extensions would allow.
            out() << kind_name(graph().type(field.unqualified).kind) << ' ';
            write_record_body(field.unqualified, depth + 1);
        }
        if (field.is_bit_field) out() << ": " << field.bit_size;
        out() << ';';
    }
    const Type type = graph().type(id);
    if (type.kind == Kind::Union && plan.padding.back() != 0) {
        new_line();
        out() << "char " << kPaddingPrefix << made_up_members_++ << '[' << type.size << "];";
    } else {
        write_padding(bits_in(type.size) - plan.padding.back(), plan.padding.back());
    }
    --indent_;
    new_line();
    out() << (plan.packed ? "} __attribute__((packed))" : "}");
}

void CDefinitionWriter::write_padding(uint64_t from, uint64_t bits) {
    // Nameless bit-fields leave initialisers and CO-RE alone, but a page of them would take 512 lines.
    constexpr uint64_t kMostBitsInFields = 1024;
    while (bits != 0) {
        new_line();
        uint64_t piece = std::min(bits, 64 - from % 64);
        if (bits > kMostBitsInFields && from % 8 == 0) {
            piece = bits / 8 * 8;
            out() << "char " << kPaddingPrefix << made_up_members_++ << '[' << piece / 8 << "];";
        } else {
            const auto fits_in = [&](uint64_t unit) { return from % unit + piece <= unit; };
            out() << (fits_in(8)    ? "char: "
                      : fits_in(16) ? "short: "
                      : fits_in(32) ? "int: "
                                    : "long long: ")
                  << piece << ';';
        }
        from += piece;
        bits -= piece;
    }
}

void CDefinitionWriter::write_enum_body(TypeId id, const Type& type) {
    written_[index_of(id)] = true;
    std::vector<Member> scratch;
    scratch.reserve(type.member_count);
    const Members enumerators = graph().members(id, scratch);
    const auto bits = static_cast<unsigned>(portable_scalar_size(type) != 0 ? type.size * 8 : 64);
    const bool is_signed = type.has(Flag::Signed);
    bool needs_64_bits = false;
    const bool all_c23 =
        !enumerators.empty() && std::ranges::all_of(enumerators, [&](const Member& enumerator) {
            return is_c23_boolean(graph().name(enumerator.name));
        });
    out() << '{';
    ++indent_;
    if (all_c23) out() << '\n' << kBeforeC23;
    for (const Member& enumerator : enumerators) {
        limit().step(id, 0);
        new_line();
        out() << ordinary_.claim(graph().name(enumerator.name)) << " = ";
        // Old BTF has no sign, and gives a small enum's negative values 32 bits.
        const int64_t value = sign_extend(enumerator.value, bits);
        if (is_signed || (bits < 32 && enumerator.value >> bits != 0)) {
            needs_64_bits |= value < INT32_MIN || value > INT32_MAX;
            if (value == INT64_MIN) {
                out() << "-9223372036854775807LL - 1";
            } else {
                out() << value;
            }
        } else {
            needs_64_bits |= enumerator.value > UINT32_MAX;
            out() << enumerator.value << (enumerator.value > UINT32_MAX ? "ULL" : "");
        }
        out() << ',';
    }
    if (all_c23) out() << "\n#else";
    if (all_c23 || enumerators.empty()) {
        new_line();
        out() << "__no_enumerators" << made_up_members_++ << ',';
    }
    if (all_c23) out() << "\n#endif";
    --indent_;
    new_line();
    out() << '}';
    if (type.size == 1 || type.size == 2 || (type.size == 8 && !needs_64_bits))
        out() << " __attribute__((mode(" << (type.size == 1 ? "QI" : type.size == 2 ? "HI" : "DI") << ")))";
}

}  // namespace symtype
