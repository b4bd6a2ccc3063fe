#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "code/facts.h"

namespace symtype::code {

/// A stretch of code with one start.
struct Routine {
    enum class Kind : uint8_t {
        Function,    ///< Is called, and follows the calling convention.
        Special,     ///< SYM_CODE: a sized symbol without a type. Only hints say what its stack holds.
        Part,        ///< The cold part of a function, which jumps to it.
        Subroutine,  ///< Has no symbol of its own, but is called.
        Stray,       ///< Nothing that was analysed leads here, but it reads as a function.
    };

    Range range;
    Kind kind = Kind::Function;
    /// If not, the range runs to whatever comes next, and the code may well end sooner.
    bool sized = false;
    const object::Symbol* symbol = nullptr;  ///< Of several at one address, the most public.
    bool said_to_start_with_frame = false;

    /// Whether only this file can call it, so that it may have a convention of its own.
    [[nodiscard]] bool is_private() const { return symbol == nullptr || symbol->binding == STB_LOCAL; }
};

/// What callers need to know of a routine.
struct Summary {
    bool has_return = false;
    RegisterSet clobbers = 0;
};

/// Whether a symbol names something of the program, rather than a section, a file or a change of mapping.
bool is_program_symbol(const object::Symbol& symbol);

/// The routines of a file, which symbols and known code give at first, and the analysis adds to.
class Routines {
public:
    static constexpr uint32_t kNone = UINT32_MAX;

    Routines(const Image& image, const Facts& facts);

    [[nodiscard]] size_t size() const { return routines_.size(); }
    [[nodiscard]] const Routine& operator[](size_t index) const { return routines_[index]; }
    [[nodiscard]] uint32_t index_at(uint64_t start) const {
        const auto found = by_start_.find(start);
        return found == by_start_.end() ? kNone : found->second;
    }
    /// The routine that starts here, or null.
    [[nodiscard]] const Routine* at(uint64_t start) const {
        const uint32_t index = index_at(start);
        return index == kNone ? nullptr : &routines_[index];
    }
    /// The innermost of the first routines whose range holds the address, or null.
    [[nodiscard]] const Routine* around(uint64_t address) const;
    /// The data symbol in a code section that holds the address, or null.
    [[nodiscard]] const object::Symbol* data_around(uint64_t address) const;
    /// The labels in code sections that started no routine, by address.
    [[nodiscard]] std::span<const object::Symbol* const> labels() const { return labels_; }
    [[nodiscard]] const object::Symbol* label_at(uint64_t address) const;
    [[nodiscard]] std::span<const object::Symbol* const> labels_in(Range range) const;
    /// Whether `part` is named as a cold part of `parent`, or has no name.
    [[nodiscard]] bool may_belong_to(const Routine& part, const Routine& parent) const;

    /// Where the next routine or data symbol after `start` begins, or else the section ends.
    [[nodiscard]] uint64_t end_of_space(uint64_t start) const;
    /// A routine for code at this address, which starts none yet.
    [[nodiscard]] Routine make(uint64_t start, Routine::Kind kind) const;
    uint32_t add(const Routine& routine);

private:
    void add_symbols();
    void add_known_code(const Facts& facts);
    void index_first_routines();

    const Image* image_;
    std::vector<Routine> routines_;  ///< The first `first_count_` are sorted.
    size_t first_count_ = 0;
    std::vector<uint32_t> enclosing_;
    boost::unordered_flat_map<uint64_t, uint32_t> by_start_;
    boost::unordered_flat_map<uint64_t, uint64_t> parent_of_part_;
    std::vector<const object::Symbol*> data_;
    std::vector<const object::Symbol*> labels_;
};

}  // namespace symtype::code
