#pragma once

// A kernel's code has no data in it, and its tables must cover code that nothing leads to. So, unlike in user
// space, every executable section is decoded from end to end.

#include <ranges>

#include "code/decoder.h"
#include "kernel/objtool/options.h"
#include "kernel/objtool/symbols.h"

namespace symtype::objtool {

/// An instruction's number in the listing. Zero is none.
using Index = uint32_t;
using IndexRange = std::ranges::iota_view<Index, Index>;
using FrameId = uint32_t;

/// What an instruction is to the kernel. A branch to a thunk is what the thunk stands for.
enum class Kind : uint8_t {
    Other,
    Nop,
    Breakpoint,
    Trap,
    Endbr,
    OpenUserAccess,
    CloseUserAccess,
    SetDirection,
    ClearDirection,
    FarEntry,
    FarReturn,
    Jump,
    Branch,
    Call,
    IndirectJump,
    IndirectBranch,
    IndirectCall,
    Return,
};

struct Line {
    uint32_t section = 0;
    uint32_t offset = 0;
    SymbolId symbol = 0;      ///< The function or other sized symbol that holds it.
    uint32_t link = 0;        ///< See target() and callee().
    uint32_t relocation = 0;  ///< Its first, in Listing::relocations(). Zero is none.
    FrameId frame = 0;        ///< Before it.
    uint16_t written = 0;     ///< The general registers that it changes.
    uint8_t length = 0;
    Kind kind = Kind::Other;
    int8_t instrumentation = 0;  ///< How many instrumented regions begin here, less those that end.
    uint8_t visits : 2 = 0;      ///< A bit for each state of user access.
    bool in_function : 1 = false;
    bool ends_section : 1 = false;
    bool touches_frame : 1 = false;  ///< It involves the stack pointer or the frame pointer.
    bool is_local_lea : 1 = false;   ///< It has an operand relative to itself, and does not read there.
    bool is_dead_end : 1 = false;
    bool is_tail_call : 1 = false;  ///< A direct one.
    bool is_local_call : 1 = false;
    bool in_group : 1 = false;
    bool has_detours : 1 = false;
    bool has_table : 1 = false;
    bool has_hint : 1 = false;
    bool saves : 1 = false;
    bool restores : 1 = false;
    bool needs_no_endbr : 1 = false;
    bool needs_no_thunk : 1 = false;
    bool ignores_alternatives : 1 = false;
    bool only_detours : 1 = false;  ///< It is always replaced before it runs.
    bool is_address_taken : 1 = false;
    bool is_untraining_checked : 1 = false;

    [[nodiscard]] Location place() const { return {section, offset}; }
    [[nodiscard]] uint64_t end() const { return uint64_t{offset} + length; }
    [[nodiscard]] bool is_padding() const { return kind == Kind::Nop || kind == Kind::Breakpoint; }
    [[nodiscard]] bool is_direct_jump() const { return kind == Kind::Jump || kind == Kind::Branch; }
    [[nodiscard]] bool is_indirect_jump() const {
        return kind == Kind::IndirectJump || kind == Kind::IndirectBranch;
    }
    [[nodiscard]] bool is_transfer() const { return kind >= Kind::Jump; }
    /// Of a direct jump that is no tail call.
    [[nodiscard]] Index target() const { return is_direct_jump() && !is_tail_call ? link : 0; }
    /// Of a direct call or tail call.
    [[nodiscard]] SymbolId callee() const { return kind == Kind::Call || is_tail_call ? link : 0; }
    /// Whether it is a jump that leaves its function.
    [[nodiscard]] bool leaves() const {
        return is_tail_call || (in_function && is_indirect_jump() && !has_table);
    }
};

struct CodeSection {
    const object::Section* header = nullptr;
    Blob bytes;
    IndexRange lines;
    size_t first_word = 0;  ///< In the listing's bitmap.
    bool holds_replacements = false;
    bool is_scaffolding = false;  ///< Replacements, or what runs only until they are in place.
    bool is_text = false;         ///< It gets ORC.
    bool holds_thunks = false;
    bool is_noinstr = false;
    bool is_init = false;  ///< It runs before there is anyone to attack it.
};

class Listing {
public:
    /// The symbols must outlive it. Throws if there is anything but whole instructions.
    Listing(const object::ElfFile& elf, const Symbols& symbols, const Options& options);

    [[nodiscard]] Line& operator[](Index index) { return lines_[index]; }
    [[nodiscard]] const Line& operator[](Index index) const { return lines_[index]; }
    [[nodiscard]] std::span<const CodeSection> sections() const { return sections_; }
    /// Null if that is no code.
    [[nodiscard]] const CodeSection* section(uint32_t index) const {
        return index < section_numbers_.size() && section_numbers_[index] != kNoSection
                   ? &sections_[section_numbers_[index]]
                   : nullptr;
    }
    [[nodiscard]] IndexRange all() const { return {1, decoded_count_}; }
    /// The direct jumps and calls, and the indirect ones and returns, as they were decoded.
    [[nodiscard]] std::span<const Index> transfers() const { return transfers_; }
    /// The few instructions whose marks say more than their kind.
    [[nodiscard]] std::span<const std::pair<Index, code::Mark>> oddities() const { return oddities_; }

    /// The instruction that starts there.
    [[nodiscard]] Index at(Location place) const;
    /// Those that start in a range.
    [[nodiscard]] IndexRange within(Location start, uint64_t size) const;
    [[nodiscard]] IndexRange of_symbol(SymbolId id) const;
    [[nodiscard]] Index after(Index index) const { return lines_[index].ends_section ? 0 : index + 1; }
    [[nodiscard]] Index before(Index index) const { return lines_[index].offset == 0 ? 0 : index - 1; }
    /// The function that an instruction belongs to, also if it is in a cold part.
    [[nodiscard]] SymbolId function_of(const Line& line) const {
        return line.in_function ? (*symbols_)[line.symbol].parent : 0;
    }

    [[nodiscard]] const Relocation* first_relocation(const Line& line) const {
        return line.relocation == 0 ? nullptr : &relocations_[line.relocation];
    }
    [[nodiscard]] std::span<const Relocation> relocations(const Line& line) const;
    [[nodiscard]] Bytes bytes(const Line& line) const {
        return section(line.section)->bytes.bytes().subspan(line.offset, line.length);
    }
    /// Addresses in the result are offsets in the section.
    [[nodiscard]] code::Instruction decode(const Line& line) const;

    /// Adds an instruction that is in no section.
    Index append(const Line& line);

private:
    static constexpr uint32_t kNoSection = UINT32_MAX;

    void decode_section(CodeSection& section);
    void assign_symbols(const CodeSection& section);
    /// The first instruction from an offset on, which may be one past the section's.
    [[nodiscard]] Index first_from(const CodeSection& section, uint64_t offset) const;

    const Symbols* symbols_;
    std::unique_ptr<code::Decoder> decoder_ = code::make_x86_decoder();
    std::vector<CodeSection> sections_;
    std::vector<uint32_t> section_numbers_;
    std::vector<Line> lines_;
    Index decoded_count_ = 0;
    std::vector<Index> transfers_;
    std::vector<std::pair<Index, code::Mark>> oddities_;
    /// By section and offset, with a sentinel after each section.
    std::vector<Relocation> relocations_;
    /// For each 32 bytes of code: where instructions start, and the number of the first.
    struct Word {
        uint32_t starts = 0;
        Index first = 0;
    };
    std::vector<Word> words_;
};

}  // namespace symtype::objtool
