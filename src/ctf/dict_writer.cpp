#include "ctf/dict_writer.h"

#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>

#include "ctf/kinds.h"
#include "support/hash.h"

namespace symtype::ctf {
namespace {

uint32_t integer_format(const Type& type, std::string_view name) {
    // As gcc has it, so that ld merges our types with gcc's: void and _Bool count as signed.
    const bool is_signed = type.has(Flag::Signed) || type.has(Flag::Boolean) || type.kind == Kind::Void;
    const bool is_character = type.has(Flag::Character) || (type.size == 1 && is_character_name(name));
    return (is_signed ? kIntSigned : 0) | (is_character ? kIntChar : 0) |
           (type.has(Flag::Boolean) ? kIntBool : 0);
}

FloatFormat float_format(const Type& type) {
    if (type.has(Flag::Complex)) {
        return type.size <= 8    ? FloatFormat::Complex
               : type.size <= 16 ? FloatFormat::DoubleComplex
                                 : FloatFormat::LongDoubleComplex;
    }
    return type.size <= 4   ? FloatFormat::Single
           : type.size <= 8 ? FloatFormat::Double
                            : FloatFormat::LongDouble;
}

}  // namespace

/// The writing of one dict.
class DictWriter::Job {
public:
    Job(const DictWriter& writer, const DictPlan& plan)
        : writer_(writer), graph_(writer.graph_), plan_(plan) {}

    std::vector<uint8_t> run(std::string_view parent_name, std::string_view unit_name) && {
        const uint32_t parent_reference = string(parent_name);
        const uint32_t unit_reference = string(unit_name);
        for (const TypeId id : plan_.types) add_type(id);
        for (const bool functions : {false, true}) add_table(functions);
        add_variables();

        std::vector<uint32_t> header{0, parent_reference, unit_reference};
        uint64_t offset = 0;
        for (const std::vector<uint32_t>& part : parts_)
            header.push_back(static_cast<uint32_t>(std::exchange(offset, offset + part.size() * 4)));
        if (offset > UINT32_MAX || strings_.size() >= kExternalBit)
            fail(writer_.place_, "a CTF dict cannot hold 4 GiB of types or 2 GiB of names");
        header.push_back(static_cast<uint32_t>(strings_.size()));

        const ByteOrder order = graph_.built_for.order;
        std::vector<uint8_t> out(kHeaderSize + offset + strings_.size());
        store(out.data(), kMagic, order);
        out[2] = kVersion3;
        out[3] = kHasFunctionTable | kIndexesSorted | (writer_.dynamic_ != nullptr ? kUsesDynamicSymbols : 0);
        uint8_t* at = out.data() + 4;
        const auto store_all = [&](const std::vector<uint32_t>& words) {
            for (const uint32_t word : words) store(std::exchange(at, at + 4), word, order);
        };
        store_all(header);
        std::ranges::for_each(parts_, store_all);
        std::ranges::copy(strings_, at);
        return out;
    }

private:
    void put(Part part, std::initializer_list<uint32_t> words) {
        std::vector<uint32_t>& out = parts_[static_cast<size_t>(part)];
        out.insert(out.end(), words);
    }

    uint32_t string(std::string_view text) {
        if (text.empty()) return 0;
        const auto [entry, is_new] = offsets_.try_emplace(text, static_cast<uint32_t>(strings_.size()));
        if (is_new) strings_.append(text).push_back('\0');
        return entry->second;
    }
    uint32_t string(NameId name) { return string(graph_.name(name)); }

    /// Zero, for a type that CTF cannot represent, if a member or element is void.
    [[nodiscard]] uint32_t id_of(TypeId id) const {
        const uint32_t in_parent = writer_.parent_ids_[index_of(id)];
        if (in_parent != 0 || id == TypeId::Void) return in_parent;
        return kChildBit |
               static_cast<uint32_t>(std::ranges::lower_bound(plan_.types, id) - plan_.types.begin() + 1);
    }

    [[nodiscard]] uint32_t narrow(uint64_t value, uint32_t limit, const Type& type,
                                  std::string_view what) const {
        if (value > limit) {
            fail(writer_.place_, "CTF cannot hold {} {}: {} is {}, and the format's limit is {}",
                 kind_name(type.kind), type.named() ? graph_.name(type.name) : "(no name)", what, value,
                 limit);
        }
        return static_cast<uint32_t>(value);
    }

    void add_type(TypeId id) {
        const Type& type = graph_.store[id];
        const Members members = graph_.members(id);
        const std::string_view name = id == TypeId::Void ? "void" : graph_.name(type.name);
        const bool root = !std::ranges::binary_search(plan_.hidden, id);
        const auto start = [&](RecordKind kind, uint64_t vlen, uint32_t word) {
            put(Part::Types,
                {string(name), make_info(kind, root, narrow(vlen, kMaxVlen, type, "its number of members")),
                 word});
        };
        const auto start_sized = [&](RecordKind kind) {
            start(kind, members.size(), static_cast<uint32_t>(std::min<uint64_t>(type.size, kLongSize)));
            if (type.size >= kLongSize)
                put(Part::Types, {static_cast<uint32_t>(type.size >> 32), static_cast<uint32_t>(type.size)});
        };
        const auto width = [&] {
            return narrow(type.bits().width != 0 ? type.bits().width : type.size * 8, UINT16_MAX, type,
                          "its width");
        };
        if (type.has(Flag::Incomplete))
            return start(RecordKind::Forward, 0, static_cast<uint32_t>(record_kind(type.kind)));
        switch (type.kind) {
            case Kind::Void:
            case Kind::Integer:
                start_sized(RecordKind::Integer);
                return put(
                    Part::Types,
                    {make_encoding(integer_format(type, name),
                                   narrow(type.bits().offset, UINT8_MAX, type, "its bit offset"), width())});
            case Kind::Float:
                start_sized(RecordKind::Float);
                return put(Part::Types,
                           {make_encoding(static_cast<uint32_t>(float_format(type)), 0, width())});
            case Kind::Array:
                start(RecordKind::Array, 0, 0);
                return put(Part::Types, {id_of(type.target), id_of(writer_.index_type_),
                                         static_cast<uint32_t>(type.size)});
            case Kind::Prototype:
                start(RecordKind::Function, members.size() + (type.has(Flag::Variadic) ? 1 : 0),
                      id_of(type.target));
                return add_parameters(type, members);
            case Kind::Struct:
            case Kind::Union:
                start_sized(record_kind(type.kind));
                return add_fields(type, members);
            case Kind::Enum:
                start_sized(RecordKind::Enum);
                for (const Member& enumerator : members)
                    put(Part::Types, {string(enumerator.name), static_cast<uint32_t>(enumerator.value)});
                return;
            case Kind::Alias:
                start(RecordKind::Slice, 0, std::bit_ceil((type.detail + 7) / 8));
                // The offset, zero, and the width are two halves of a word, in this order in memory.
                return put(Part::Types,
                           {id_of(type.target),
                            type.detail << (graph_.built_for.order == ByteOrder::Little ? 16 : 0)});
            case Kind::Unknown:
                return start(RecordKind::Unknown, 0, 0);
            default:
                return start(record_kind(type.kind), 0, id_of(type.target));
        }
    }

    void add_parameters(const Type& type, Members parameters) {
        for (const Member& parameter : parameters) put(Part::Types, {id_of(parameter.type)});
        const size_t count = parameters.size() + (type.has(Flag::Variadic) ? 1 : 0);
        for (size_t i = parameters.size(); i < align_up(count, 2); ++i) put(Part::Types, {0});
    }

    void add_fields(const Type& type, Members fields) {
        for (const Member& field : fields) {
            const uint64_t offset = field.bit_offset();
            if (type.size < kLongStructSize) {
                put(Part::Types,
                    {string(field.name), narrow(offset, UINT32_MAX, type, "a member's offset in bits"),
                     id_of(field.type)});
            } else {
                put(Part::Types, {string(field.name), static_cast<uint32_t>(offset >> 32), id_of(field.type),
                                  static_cast<uint32_t>(offset)});
            }
        }
    }

    /// In order of name, each name and type once.
    [[nodiscard]] std::vector<LinkSymbol> symbols_in(SymbolEntry::Source source) const {
        std::vector<LinkSymbol> symbols;
        std::ranges::copy_if(plan_.symbols, std::back_inserter(symbols),
                             [&](const LinkSymbol& symbol) { return symbol.listed_in == source; });
        const auto key = [](const LinkSymbol& symbol) {
            return std::tie(symbol.name, symbol.type, symbol.index);
        };
        std::ranges::sort(symbols, {}, key);
        symbols.erase(std::ranges::unique(symbols, {}, key).begin(), symbols.end());
        return symbols;
    }

    uint32_t name_of(const LinkSymbol& symbol) {
        return symbol.index != 0 ? writer_.dynamic_->name_reference(symbol.index) : string(symbol.name);
    }

    /// How many entries the padded form has; zero if the indexed form is to be used.
    [[nodiscard]] size_t padded_size(std::span<const LinkSymbol> symbols) const {
        const DynamicSymbols* dynamic = writer_.dynamic_;
        if (dynamic == nullptr || symbols.empty()) return 0;
        const uint32_t last = std::ranges::max(symbols, {}, &LinkSymbol::index).index;
        const size_t size = dynamic->slot(last) + size_t{1};
        const bool must = std::ranges::any_of(
            symbols, [&](const LinkSymbol& symbol) { return dynamic->shares_name(symbol.index); });
        return must || (size <= 2 * symbols.size() && dynamic->has_certain_slot(last)) ? size : 0;
    }

    void add_table(bool functions) {
        const TableParts& table = kTables[functions ? 1 : 0];
        const std::vector<LinkSymbol> symbols = symbols_in(SymbolEntry::Source{functions});
        std::vector<uint32_t>& types = parts_[static_cast<size_t>(table.types)];
        const size_t padded = padded_size(symbols);
        types.resize(padded);
        for (const LinkSymbol& symbol : symbols) {
            if (padded != 0) {
                types[writer_.dynamic_->slot(symbol.index)] = id_of(symbol.type);
            } else {
                types.push_back(id_of(symbol.type));
                put(table.index, {name_of(symbol)});
            }
        }
    }

    void add_variables() {
        for (const LinkSymbol& symbol : symbols_in(SymbolEntry::Source::Variables))
            put(Part::Variables, {name_of(symbol), id_of(symbol.type)});
    }

    const DictWriter& writer_;
    const OwnedGraph& graph_;
    const DictPlan& plan_;
    std::array<std::vector<uint32_t>, kPartCount> parts_;
    std::string strings_{'\0'};
    boost::unordered_flat_map<std::string_view, uint32_t, TextHash> offsets_;
};

DictWriter::DictWriter(const OwnedGraph& graph, const DictPlan& parent, const DynamicSymbols* dynamic,
                       std::string place)
    : graph_(graph), dynamic_(dynamic), place_(std::move(place)), parent_ids_(graph.size()) {
    for (uint32_t next = 1; const TypeId id : parent.types) parent_ids_[index_of(id)] = next++;
    const auto size =
        std::ranges::find_if(parent.types, [&](TypeId id) { return can_index(graph.store[id]); });
    if (size != parent.types.end()) index_type_ = *size;
}

std::vector<uint8_t> DictWriter::write(const DictPlan& plan, std::string_view parent_name,
                                       std::string_view unit_name) const {
    return Job(*this, plan).run(parent_name, unit_name);
}

}  // namespace symtype::ctf
