#include "types/print/declarator.h"

#include <array>
#include <boost/container/small_vector.hpp>

#include "types/identifier.h"

namespace symtype {
namespace {

/// In the order of Kind, from Const on.
constexpr std::array<std::string_view, 4> kQualifiers = {"const", "volatile", "restrict", "_Atomic"};
constexpr uint8_t kRestrict = 1U << 2;

/// Whether the text can stand in __attribute__((...)) without ending it.
bool is_plain_attribute(std::string_view text) {
    int open = 0;
    for (const char letter : text) {
        if (letter == '(') {
            ++open;
        } else if (letter == ')' ? --open < 0
                                 : !is_identifier_letter(letter) && letter != ',' && letter != ' ') {
            return false;
        }
    }
    return open == 0;
}

}  // namespace

void DeclaratorWriter::write_declaration(TypeId id, std::string_view name, unsigned depth) {
    boost::container::small_vector<Step, 4> steps;
    uint8_t qualifiers = 0;  // those of an array pass on to its elements
    bool behind_pointer = false;
    Type type = graph_.type(id);
    for (unsigned length = 0;; ++length, id = type.target, type = graph_.type(id)) {
        limit_.step(id, depth + length);
        if (type.kind >= Kind::Const && type.kind <= Kind::Atomic) {
            qualifiers |= static_cast<uint8_t>(
                1U << (static_cast<unsigned>(type.kind) - static_cast<unsigned>(Kind::Const)));
        } else if (type.is_pointer()) {
            steps.push_back({id, type, std::exchange(qualifiers, 0)});
            behind_pointer = true;
        } else if (type.kind == Kind::TypeTag || (type.has(Flag::Vector) && !compilable_)) {
            steps.push_back({id, type});
        } else if (type.kind == Kind::Array || type.kind == Kind::Prototype) {
            if (type.kind == Kind::Prototype) qualifiers = 0;
            steps.push_back({id, type, 0, std::exchange(behind_pointer, false)});
        } else {
            break;
        }
    }
    if (compilable_ && type.kind != Kind::Typedef) qualifiers &= static_cast<uint8_t>(~kRestrict);

    bool needs_space = false;
    write_qualifiers(qualifiers, needs_space);
    if (needs_space) out_ << ' ';
    write_specifier(id, type, depth);
    needs_space = true;
    for (size_t i = steps.size(); i-- > 0;) write_prefix(steps[i], needs_space);
    if (!name.empty()) {
        if (needs_space) out_ << ' ';
        write_name(name);
    }
    for (const Step& step : steps) write_suffix(step, depth);
}

void DeclaratorWriter::write_qualifiers(uint8_t qualifiers, bool& needs_space) {
    for (size_t i = 0; qualifiers >> i != 0; ++i) {
        if ((qualifiers >> i & 1) == 0) continue;
        if (std::exchange(needs_space, true)) out_ << ' ';
        out_ << kQualifiers[i];
    }
}

void DeclaratorWriter::write_prefix(const Step& step, bool& needs_space) {
    const Type& type = step.type;
    const auto begin = [&](bool space_after) {
        if (std::exchange(needs_space, space_after)) out_ << ' ';
    };
    if (type.is_pointer()) {
        begin(false);
        out_ << (type.kind == Kind::Pointer || compilable_ ? "*" : type.kind == Kind::Reference ? "&" : "&&");
        write_qualifiers(step.qualifiers, needs_space);
    } else if (type.kind == Kind::TypeTag) {
        begin(true);
        write_tag(type);
    } else if (type.has(Flag::Vector) && !compilable_) {
        begin(true);
        out_ << "__attribute__((vector_size(" << graph_.size_of(step.id).value_or(0) << ")))";
    } else if (step.parenthesised) {
        begin(false);
        out_ << '(';
    }
}

void DeclaratorWriter::write_suffix(const Step& step, unsigned depth) {
    const Type& type = step.type;
    if (step.parenthesised) out_ << ')';
    if (type.kind == Kind::Array && (compilable_ || !type.has(Flag::Vector))) {
        // No format tells [] from [0], and only the second may stand anywhere.
        out_ << '[';
        if (type.size != 0 || compilable_) out_ << type.size;
        out_ << ']';
    } else if (type.kind == Kind::Prototype) {
        std::vector<Member> scratch;
        scratch.reserve(type.member_count);
        std::string_view separator;
        out_ << '(';
        for (const Member& parameter : graph_.members(step.id, scratch)) {
            out_ << std::exchange(separator, ", ");
            write_declaration(parameter.type,
                              parameter.name == NameId::None ? "" : graph_.name(parameter.name), depth + 1);
        }
        out_ << (type.has(Flag::Variadic) ? separator.empty() ? ")" : ", ...)"
                 : separator.empty()      ? "void)"
                                          : ")");
    }
}

void DeclaratorWriter::write_tag(const Type& tag) {
    const std::string_view text = graph_.name(tag.name);
    if (tag.has(Flag::Attribute) && is_plain_attribute(text)) {
        out_ << "__attribute__((" << text << "))";
        return;
    }
    out_ << "__attribute__((btf_type_tag(\"";
    for (const char letter : text) {
        // clang allows no numeric escapes here.
        if (letter == '"' || letter == '\\' || letter == '?') out_ << '\\';
        out_ << (letter < ' ' || letter > '~' ? '_' : letter);
    }
    out_ << "\")))";
}

}  // namespace symtype
