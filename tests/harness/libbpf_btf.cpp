#include "harness/libbpf_btf.h"

#include <algorithm>
#include <array>
#include <bpf/btf.h>
#include <fmt/ranges.h>

#include "support/error.h"

namespace symtype::test {
namespace {

constexpr std::array<std::string_view, NR_BTF_KINDS> kKindWords{
    "void",  "int",      "ptr",  "array", "struct", "union",   "enum",  "fwd",      "typedef",  "volatile",
    "const", "restrict", "func", "proto", "var",    "datasec", "float", "decl_tag", "type_tag", "enum"};
constexpr std::array<std::string_view, 3> kLinkageWords{"static", "global", "extern"};

struct Speller {
    const ::btf* file;

    [[nodiscard]] std::string text(uint32_t offset) const {
        const char* found = btf__name_by_offset(file, offset);
        if (found == nullptr) fail("libbpf", "no string at {}", offset);
        return found;
    }

    [[nodiscard]] const btf_type* type(uint32_t id) const {
        const btf_type* found = btf__type_by_id(file, id);
        if (found == nullptr) fail("libbpf", "no type {}", id);
        return found;
    }

    [[nodiscard]] std::string labelled(uint32_t name, uint32_t id) const {
        return name == 0 ? use(id) : text(name) + ": " + use(id);
    }

    /// How another type refers to this one.
    [[nodiscard]] std::string use(uint32_t id) const {
        if (id == 0) return "void";
        const btf_type* t = type(id);
        std::string name = text(t->name_off);
        const std::string_view word = kKindWords.at(btf_kind(t));
        if (btf_is_ptr(t)) return use(t->type) + "*";
        if (btf_is_type_tag(t))
            return fmt::format("{} {}({})", use(t->type), btf_kflag(t) ? "attr" : "tag", name);
        if (btf_is_mod(t)) return fmt::format("{} {}", use(t->type), word);
        if (btf_is_array(t)) return fmt::format("{}[{}]", use(btf_array(t)->type), btf_array(t)->nelems);
        if (btf_is_func_proto(t)) return "(" + body(t) + ")";
        if (btf_is_fwd(t)) return fmt::format("fwd {} {}", body(t), name);
        if (btf_is_composite(t) || btf_is_any_enum(t)) {
            return fmt::format("{} {}", word, name.empty() ? body(t) : name);
        }
        return name;
    }

    [[nodiscard]] std::string member(const btf_type* t, uint32_t at) const {
        if (btf_is_composite(t)) {
            const uint32_t width = btf_member_bitfield_size(t, at);
            return fmt::format("{}{} @{}", labelled(btf_members(t)[at].name_off, btf_members(t)[at].type),
                               width != 0 ? fmt::format(":{}", width) : "", btf_member_bit_offset(t, at));
        }
        if (btf_is_func_proto(t)) {
            return btf_params(t)[at].type == 0 ? "..."
                                               : labelled(btf_params(t)[at].name_off, btf_params(t)[at].type);
        }
        if (btf_is_datasec(t)) {
            const btf_var_secinfo& entry = btf_var_secinfos(t)[at];
            return fmt::format("{} @{}+{}", use(entry.type), entry.offset, entry.size);
        }
        const bool wide = btf_is_enum64(t);
        const std::string name = text(wide ? btf_enum64(t)[at].name_off : btf_enum(t)[at].name_off);
        const uint64_t bits = wide ? btf_enum64_value(&btf_enum64(t)[at]) : uint32_t(btf_enum(t)[at].val);
        if (!btf_kflag(t)) return fmt::format("{} = {}", name, bits);
        return fmt::format("{} = {}", name, wide ? int64_t(bits) : int32_t(bits));
    }

    [[nodiscard]] std::string members(const btf_type* t) const {
        std::vector<std::string> parts;
        parts.reserve(btf_vlen(t));
        for (uint32_t at = 0; at < btf_vlen(t); ++at) parts.push_back(member(t, at));
        return fmt::format("{}", fmt::join(parts, ", "));
    }

    [[nodiscard]] std::string body(const btf_type* t) const {
        switch (btf_kind(t)) {
            case BTF_KIND_INT:
                return fmt::format("{}{}{}{}{}", t->size,
                                   btf_int_encoding(t) & BTF_INT_SIGNED ? " signed" : "",
                                   btf_int_encoding(t) & BTF_INT_CHAR ? " char" : "",
                                   btf_int_encoding(t) & BTF_INT_BOOL ? " bool" : "",
                                   btf_int_bits(t) == t->size * 8 && btf_int_offset(t) == 0
                                       ? ""
                                       : fmt::format(" :{} @{}", btf_int_bits(t), btf_int_offset(t)));
            case BTF_KIND_FLOAT:
                return std::to_string(t->size);
            case BTF_KIND_FWD:
                return btf_kflag(t) ? "union" : "struct";
            case BTF_KIND_TYPEDEF:
            case BTF_KIND_TYPE_TAG:
                return use(t->type);
            case BTF_KIND_FUNC_PROTO:
                return fmt::format("({}) -> {}", members(t), use(t->type));
            case BTF_KIND_FUNC:
                return fmt::format("{} {}", kLinkageWords.at(btf_vlen(t)), body(type(t->type)));
            case BTF_KIND_VAR:
                return fmt::format("{} {}", kLinkageWords.at(btf_var(t)->linkage), use(t->type));
            case BTF_KIND_DECL_TAG: {
                const int32_t part = btf_decl_tag(t)->component_idx;
                return part < 0 ? use(t->type) : fmt::format("{} #{}", use(t->type), part);
            }
            default:
                return fmt::format("{} {{{}}}", t->size, members(t));
        }
    }
};

}  // namespace

LibbpfBtf::LibbpfBtf(const std::string& path, const LibbpfBtf* base)
    : btf_(btf__parse_split(path.c_str(), base != nullptr ? base->get() : nullptr), btf__free),
      first_id_(base != nullptr ? btf__type_cnt(base->get()) : 1) {
    if (!btf_) fail_with_errno(path, "parse with libbpf");
}

uint32_t LibbpfBtf::type_count() const { return btf__type_cnt(get()) - first_id_; }

std::vector<std::string> LibbpfBtf::lines() const {
    const Speller speller{get()};
    std::vector<std::string> result;
    for (uint32_t id = first_id_; id < btf__type_cnt(get()); ++id) {
        const btf_type* t = speller.type(id);
        if (t->name_off == 0) continue;
        result.push_back(
            fmt::format("{} {}: {}", kKindWords.at(btf_kind(t)), speller.text(t->name_off), speller.body(t)));
    }
    std::ranges::sort(result);
    return result;
}

std::vector<std::string> LibbpfBtf::all(std::string_view kind_and_name) const {
    const std::string start = fmt::format("{}: ", kind_and_name);
    std::vector<std::string> result;
    for (const std::string& line : lines()) {
        if (line.starts_with(start)) result.push_back(line.substr(start.size()));
    }
    return result;
}

std::string LibbpfBtf::operator[](std::string_view kind_and_name) const {
    return fmt::format("{}", fmt::join(all(kind_and_name), " | "));
}

std::vector<std::string> LibbpfBtf::names(std::string_view kind) const {
    const std::string start = fmt::format("{} ", kind);
    std::vector<std::string> result;
    for (const std::string& line : lines()) {
        if (line.starts_with(start))
            result.push_back(line.substr(start.size(), line.find(": ") - start.size()));
    }
    std::ranges::sort(result);
    return result;
}

}  // namespace symtype::test
