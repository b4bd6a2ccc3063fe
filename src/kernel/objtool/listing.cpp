#include "kernel/objtool/listing.h"

#include <algorithm>

#include "code/x86_shape.h"
#include "kernel/objtool/registers.h"

namespace symtype::objtool {
namespace {

using code::Flow;
using code::Mark;

constexpr uint64_t kMaxCodeSize = uint64_t{1} << 29;
constexpr Relocation kSentinel{{.offset = UINT64_MAX}};

Kind kind_of(const code::Instruction& instruction) {
    switch (instruction.mark) {
        case Mark::Padding:
            return instruction.flow == Flow::Next ? Kind::Nop : Kind::Breakpoint;
        case Mark::CallLanding:
            return Kind::Endbr;
        case Mark::SetAlignmentCheck:
            return Kind::OpenUserAccess;
        case Mark::ClearAlignmentCheck:
            return Kind::CloseUserAccess;
        case Mark::SetDirection:
            return Kind::SetDirection;
        case Mark::ClearDirection:
            return Kind::ClearDirection;
        case Mark::FarEntry:
            return Kind::FarEntry;
        case Mark::InterruptReturn:
        case Mark::FarReturn:
            return Kind::FarReturn;
        default:
            break;
    }
    static constexpr std::array kByFlow = {Kind::Other,        Kind::Jump,         Kind::Branch, Kind::Call,
                                           Kind::IndirectJump, Kind::IndirectCall, Kind::Return, Kind::Trap,
                                           Kind::Other,        Kind::FarEntry};
    static_assert(kByFlow.size() == static_cast<size_t>(Flow::Invalid));
    return kByFlow[static_cast<size_t>(instruction.flow)];
}

bool touches_frame(const code::Instruction& instruction) {
    code::RegisterSet used = instruction.clobbers;
    for (const code::Effect& effect : instruction.effects())
        used |= code::bit(effect.reg) | code::bit(effect.base);
    return (used & (code::bit(kSp) | code::bit(kBp))) != 0;
}

/// Xen and KVM emulate an instruction that follows UD2 and their name.
size_t emulation_prefix(Bytes bytes) {
    const std::string_view text = as_text(bytes);
    return text.starts_with("\x0f\x0bxen") || text.starts_with("\x0f\x0bkvm") ? 5 : 0;
}

CodeSection describe(const object::ElfFile& elf, const object::Section& header, const Options& options) {
    const std::string_view name = header.name;
    const bool holds_replacements = name == ".altinstr_replacement";
    const bool is_scaffolding = holds_replacements || name == ".altinstr_aux";
    const bool holds_thunks = name.starts_with(".text..__x86.");
    return {.header = &header,
            .bytes = elf.contents(header),
            .holds_replacements = holds_replacements,
            .is_scaffolding = is_scaffolding,
            .is_text = !is_scaffolding && !name.starts_with(".discard."),
            .holds_thunks = holds_thunks,
            .is_noinstr =
                holds_thunks || name == ".noinstr.text" || name == ".entry.text" || name == ".cpuidle.text",
            .is_init = name == ".init.text" && !options.module};
}

}  // namespace

Listing::Listing(const object::ElfFile& elf, const Symbols& symbols, const Options& options)
    : symbols_(&symbols), section_numbers_(elf.sections().size(), kNoSection) {
    uint64_t size = 0;
    uint64_t relocation_count = 1;
    for (const object::Section& header : elf.sections()) {
        if ((header.flags & SHF_EXECINSTR) == 0) continue;
        section_numbers_[header.index] = static_cast<uint32_t>(sections_.size());
        sections_.push_back(describe(elf, header, options));
        size += sections_.back().bytes.size();
        relocation_count +=
            1 + elf.contents(elf.section(symbols.relocation_table(header.index))).size() / sizeof(Elf64_Rela);
    }
    if (size >= kMaxCodeSize) fail(elf.name(), "has more code than the limit of 512 MiB");
    lines_.reserve(size / 2);  // what is not used is never touched
    prefer_huge_pages(lines_.data(), lines_.capacity() * sizeof(Line));
    relocations_.reserve(relocation_count);
    lines_.emplace_back();
    relocations_.push_back(kSentinel);
    for (CodeSection& section : sections_) {
        decode_section(section);
        assign_symbols(section);
    }
    for (const auto& [index, mark] : oddities_) {
        // In a function, IRET returns to the next instruction, to serialise the processor.
        Line& line = lines_[index];
        if (mark != Mark::InterruptReturn || !line.in_function) continue;
        line.kind = Kind::Other;
        line.touches_frame = true;
    }
    decoded_count_ = static_cast<Index>(lines_.size());
}

void Listing::decode_section(CodeSection& section) {
    const Bytes bytes = section.bytes.bytes();
    auto relocation = static_cast<uint32_t>(relocations_.size());
    symbols_->read_relocations(section.header->index, relocations_);
    relocations_.push_back(kSentinel);
    section.first_word = words_.size();
    words_.resize(words_.size() + bytes.size() / 32 + 1);
    const std::span words = std::span(words_).subspan(section.first_word);

    const auto first = static_cast<Index>(lines_.size());
    code::Instruction instruction;
    for (uint32_t offset = 0; offset < bytes.size(); offset += instruction.length) {
        const auto index = static_cast<Index>(lines_.size());
        decoder_->decode(bytes.subspan(offset), offset, instruction);
        if (instruction.flow >= Flow::Trap) [[unlikely]] {
            if (instruction.flow == Flow::Invalid) {
                const size_t length = code::x86::vector_instruction_length(bytes.subspan(offset));
                instruction = {.length = static_cast<uint8_t>(length)};
                if (instruction.length == 0)
                    fail(section.bytes.origin().describe(offset),
                         "no known instruction starts here; if it is data, move it to another section");
            }
            const size_t prefix = emulation_prefix(bytes.subspan(offset));
            if (prefix != 0 && offset + prefix < bytes.size()) {
                decoder_->decode(bytes.subspan(offset + prefix), offset, instruction);
                instruction = {.length = static_cast<uint8_t>(prefix + instruction.length)};
            }
        }
        Line& line = lines_.emplace_back();
        line.section = section.header->index;
        line.offset = offset;
        line.length = instruction.length;
        line.kind = kind_of(instruction);
        line.written = static_cast<uint16_t>(instruction.clobbers | instruction.assigns);
        line.touches_frame = touches_frame(instruction);
        line.is_dead_end = line.kind == Kind::Trap;
        if (line.is_transfer()) {
            transfers_.push_back(index);
        } else if (instruction.target != 0) {
            line.is_local_lea = !instruction.reads_target;
        }
        if (instruction.mark >= Mark::InterruptReturn) oddities_.emplace_back(index, instruction.mark);
        if (relocations_[relocation].offset < line.end()) line.relocation = relocation;
        while (relocations_[relocation].offset < line.end()) ++relocation;
        words[offset / 32].starts |= 1U << offset % 32;
    }
    section.lines = {first, static_cast<Index>(lines_.size())};
    lines_.back().ends_section = true;
    for (Index next = first; Word & word : words) {
        word.first = next;
        next += static_cast<Index>(std::popcount(word.starts));
    }
}

void Listing::assign_symbols(const CodeSection& section) {
    for (const SymbolId id : symbols_->in_section(section.header->index)) {
        const Symbol& symbol = (*symbols_)[id];
        if (!symbol.is_function() && symbol.type != STT_NOTYPE) continue;
        if (symbol.alias != id || symbol.is(ReturnThunk) || symbol.is(Embedded)) continue;
        if (!symbol.is_function() && symbol.value == section.bytes.size()) continue;
        if (at(symbol.place()) == 0)
            fail(section.bytes.origin().describe(symbol.value), "{} does not start at an instruction",
                 symbol.name);
        for (const Index index : of_symbol(id)) {
            lines_[index].symbol = id;
            lines_[index].in_function = symbol.is_function();
        }
    }
}

Index Listing::first_from(const CodeSection& section, uint64_t offset) const {
    offset = std::min<uint64_t>(offset, section.bytes.size());
    const Word& word = words_[section.first_word + offset / 32];
    return word.first + static_cast<Index>(std::popcount(word.starts & ((1U << offset % 32) - 1)));
}

Index Listing::at(Location place) const {
    const CodeSection* code = section(place.section);
    if (code == nullptr || place.offset >= code->bytes.size()) return 0;
    const bool starts = (words_[code->first_word + place.offset / 32].starts >> place.offset % 32 & 1) != 0;
    return starts ? first_from(*code, place.offset) : 0;
}

IndexRange Listing::within(Location start, uint64_t size) const {
    const CodeSection* code = section(start.section);
    if (code == nullptr || start.offset >= kMaxCodeSize) return {};
    return {first_from(*code, start.offset), first_from(*code, start.offset + std::min(size, kMaxCodeSize))};
}

IndexRange Listing::of_symbol(SymbolId id) const {
    const Symbol& symbol = (*symbols_)[id];
    return within(symbol.place(), symbol.size);
}

std::span<const Relocation> Listing::relocations(const Line& line) const {
    size_t count = 0;
    while (relocations_[line.relocation + count].offset < line.end()) ++count;
    return std::span(relocations_).subspan(line.relocation, count);
}

code::Instruction Listing::decode(const Line& line) const {
    code::Instruction instruction;
    decoder_->decode(bytes(line), line.offset, instruction);
    return instruction;
}

Index Listing::append(const Line& line) {
    lines_.push_back(line);
    return static_cast<Index>(lines_.size() - 1);
}

}  // namespace symtype::objtool
