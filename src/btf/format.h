#pragma once

// BTF's records. Each is a run of 32-bit words: a name, an info word, a size or a type, and then a tail that
// has a fixed part and `vlen` elements.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace symtype::btf {

inline constexpr uint16_t kMagic = 0xeb9f;
inline constexpr uint32_t kShortHeaderSize = 24;
inline constexpr uint32_t kLayoutHeaderSize = 32;
inline constexpr uint32_t kMaxVlen = 0xffffff;
inline constexpr uint32_t kCommonWords = 3;

inline constexpr std::string_view kSectionName = ".BTF";
inline constexpr std::string_view kDistilledSectionName = ".BTF.base";

enum class RecordKind : uint8_t {
    Void,
    Int,
    Ptr,
    Array,
    Struct,
    Union,
    Enum,
    Fwd,
    Typedef,
    Volatile,
    Const,
    Restrict,
    Func,
    FuncProto,
    Var,
    Datasec,
    Float,
    DeclTag,
    TypeTag,
    Enum64,
};

inline constexpr uint32_t kKindCount = static_cast<uint32_t>(RecordKind::Enum64) + 1;

// The bits of an INT's extra word.
inline constexpr uint32_t kIntSigned = 1U << 24;
inline constexpr uint32_t kIntChar = 2U << 24;
inline constexpr uint32_t kIntBool = 4U << 24;

/// Which of a kind's words mean what.
struct KindLayout {
    static constexpr uint8_t kNone = 0xff;

    std::string_view name;
    bool has_target = false;  ///< The third word is a type.
    uint8_t fixed_words = 0;
    uint8_t fixed_ids = 0;  ///< How many of those, from the first, are types.
    uint8_t element_words = 0;
    bool element_has_name = false;  ///< In its first word.
    uint8_t element_id = kNone;
};

inline constexpr std::array<KindLayout, kKindCount> kKindLayouts = {{
    {.name = "UNKNOWN"},
    {.name = "INT", .fixed_words = 1},
    {.name = "PTR", .has_target = true},
    {.name = "ARRAY", .fixed_words = 3, .fixed_ids = 2},
    {.name = "STRUCT", .element_words = 3, .element_has_name = true, .element_id = 1},
    {.name = "UNION", .element_words = 3, .element_has_name = true, .element_id = 1},
    {.name = "ENUM", .element_words = 2, .element_has_name = true},
    {.name = "FWD"},
    {.name = "TYPEDEF", .has_target = true},
    {.name = "VOLATILE", .has_target = true},
    {.name = "CONST", .has_target = true},
    {.name = "RESTRICT", .has_target = true},
    {.name = "FUNC", .has_target = true},
    {.name = "FUNC_PROTO", .has_target = true, .element_words = 2, .element_has_name = true, .element_id = 1},
    {.name = "VAR", .has_target = true, .fixed_words = 1},
    {.name = "DATASEC", .element_words = 3, .element_id = 0},
    {.name = "FLOAT"},
    {.name = "DECL_TAG", .has_target = true, .fixed_words = 1},
    {.name = "TYPE_TAG", .has_target = true},
    {.name = "ENUM64", .element_words = 3, .element_has_name = true},
}};

constexpr uint32_t make_info(RecordKind kind, uint32_t vlen = 0, bool flag = false) {
    return vlen | static_cast<uint32_t>(kind) << 24 | uint32_t{flag} << 31;
}

/// A view of a record in the host's byte order. `Word` is const for one that may not be changed.
template <typename Word>
class BasicRecord {
public:
    explicit BasicRecord(Word* words) : words_(words) {}

    [[nodiscard]] uint32_t name() const { return words_[0]; }
    [[nodiscard]] uint32_t info() const { return words_[1]; }
    [[nodiscard]] RecordKind kind() const { return RecordKind{static_cast<uint8_t>(info() >> 24 & 0x7f)}; }
    [[nodiscard]] uint32_t vlen() const { return info() & kMaxVlen; }
    [[nodiscard]] bool flag() const { return info() >> 31 != 0; }
    [[nodiscard]] uint32_t size() const { return words_[2]; }
    [[nodiscard]] uint32_t target() const { return words_[2]; }
    [[nodiscard]] Word* tail() const { return words_ + kCommonWords; }

    [[nodiscard]] bool known() const { return static_cast<uint32_t>(kind()) < kKindCount; }
    [[nodiscard]] bool is_composite() const {
        return kind() == RecordKind::Struct || kind() == RecordKind::Union;
    }
    [[nodiscard]] bool is_enum() const { return kind() == RecordKind::Enum || kind() == RecordKind::Enum64; }
    /// An enum without enumerators stands for one that is only declared.
    [[nodiscard]] bool is_forward() const { return kind() == RecordKind::Fwd || (is_enum() && vlen() == 0); }
    /// Struct, Union or Enum for a record that defines or declares one; otherwise its own kind.
    [[nodiscard]] RecordKind tag_kind() const {
        if (kind() == RecordKind::Fwd) return flag() ? RecordKind::Union : RecordKind::Struct;
        return is_enum() ? RecordKind::Enum : kind();
    }

    // The rest treats a kind that is not known as having no tail.

    [[nodiscard]] const KindLayout& layout() const {
        return kKindLayouts[known() ? static_cast<size_t>(kind()) : 0];
    }
    [[nodiscard]] std::span<Word> words() const {
        return {words_, kCommonWords + layout().fixed_words + size_t{layout().element_words} * vlen()};
    }
    /// Zero for FUNC, whose vlen is its linkage.
    [[nodiscard]] uint32_t element_count() const { return layout().element_words != 0 ? vlen() : 0; }
    [[nodiscard]] Word* element(uint32_t index) const {
        return tail() + size_t{index} * layout().element_words;
    }

    /// Calls `visit(word)` for each word that is a type id.
    void for_each_id(auto visit) const {
        const KindLayout& shape = layout();
        if (shape.has_target) visit(words_[2]);
        for (uint32_t i = 0; i < shape.fixed_ids; ++i) visit(tail()[i]);
        if (shape.element_id == KindLayout::kNone) return;
        Word* word = tail() + shape.element_id;
        for (uint32_t left = vlen(); left > 0; --left, word += shape.element_words) visit(*word);
    }

    /// Calls `visit(word)` for each word that is a name.
    void for_each_name(auto visit) const {
        const KindLayout& shape = layout();
        visit(words_[0]);
        if (!shape.element_has_name) return;
        Word* word = tail();
        for (uint32_t left = vlen(); left > 0; --left, word += shape.element_words) visit(*word);
    }

private:
    Word* words_;
};

/// A hash that equal records share. A named record goes by its name alone, so that a forward has that of its
/// definitions. Another goes by a few of its words, without a branch.
inline uint32_t fingerprint(std::span<const uint32_t> words) {
    const auto pair_at = [&](size_t index) {
        uint64_t pair = 0;
        std::memcpy(&pair, words.data() + index, sizeof pair);
        return pair;
    };
    const uint64_t content =
        pair_at(1) + std::rotl(pair_at(words.size() - 2), 11) + std::rotl(pair_at(words.size() / 2), 22);
    return static_cast<uint32_t>(
        (words[0] + (content & -static_cast<uint64_t>(words[0] == 0))) * 0x9e3779b97f4a7c15 >> 32);
}

using Record = BasicRecord<const uint32_t>;
using MutableRecord = BasicRecord<uint32_t>;

}  // namespace symtype::btf
