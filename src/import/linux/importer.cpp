#include "import/linux/importer.h"

#include <algorithm>
#include <ranges>

#include "kernel/image.h"
#include "object/relocations.h"

namespace symtype::imports {
namespace {

using object::ElfFile;
using object::Section;

ElfFile checked_module(const Blob& image) {
    ElfFile elf(image);
    if (elf.machine() != EM_X86_64 || !elf.encoding().wide() || elf.order() != ByteOrder::Little)
        fail(elf.name(), "is not for x86-64, and the imports of other modules cannot be checked or bound");
    if (elf.find_section(kThisModule) == nullptr || kernel::module_info(elf, "name").empty())
        fail(elf.name(), "is not a finished module: name the .ko file");
    if (!kernel::module_info(elf, kGateKey).empty())
        fail(elf.name(), "is already bound: start from the module that kbuild made");
    return elf;
}

/// Whether the relocation is the operand of a call or a jump. No ModRM byte that takes a displacement from
/// %rip looks like one of their opcodes.
bool is_branch(const object::Relocation& relocation, Bytes code) {
    if (relocation.type != R_X86_64_PLT32 && relocation.type != R_X86_64_PC32) return false;
    if (relocation.offset == 0 || relocation.offset > code.size()) return false;
    const uint8_t opcode = code[relocation.offset - 1];
    const bool is_conditional =
        (opcode & 0xf0) == 0x80 && relocation.offset > 1 && code[relocation.offset - 2] == 0x0f;
    return opcode == 0xe8 || opcode == 0xe9 || is_conditional;
}

}  // namespace

Importer::Importer(const Blob& image)
    : elf_(checked_module(image)), symbols_(elf_), versions_(elf_), name_(kernel::module_info(elf_, "name")) {
    for (uint32_t index = 1; index < symbols_.size(); ++index) {
        const object::Symbol symbol = symbols_.at(index);
        if (symbol.name.empty() || symbol.type == STT_FILE) continue;
        if (symbol.defined()) {
            defined_.emplace(symbol.name, symbol.value);
        } else {
            references_.emplace(symbol.name, Reference{index, symbol.binding == STB_WEAK});
        }
    }
    for (const Section& table : elf_.sections()) {
        if (table.type == SHT_RELA && elf_.section(table.info).allocated()) note_addresses_taken(table);
    }
}

void Importer::note_addresses_taken(const Section& table) {
    const Section& target = elf_.section(table.info);
    const Blob code = (target.flags & SHF_EXECINSTR) != 0 ? elf_.contents(target) : Blob();
    const object::RelocationTable relocations(elf_, table);
    for (size_t index = 0; index < relocations.size(); ++index) {
        const object::Relocation relocation = relocations[index];
        if (symbols_.nameless_at(relocation.symbol).defined() || is_branch(relocation, code.bytes()))
            continue;
        const auto reference = references_.find(symbols_.name_at(relocation.symbol));
        if (reference != references_.end() && reference->second.address_taken_at.empty())
            reference->second.address_taken_at = fmt::format("{}+{:#x}", target.name, relocation.offset);
    }
}

std::vector<std::string> Importer::dependencies() const {
    std::string list = kernel::module_info(elf_, "depends");
    std::ranges::replace(list, '-', '_');  // modpost lists the names of files
    std::vector<std::string> names;
    for (const auto name : std::views::split(list, ',')) names.emplace_back(name.begin(), name.end());
    return names;
}

bool Importer::is_signed() const {
    return as_text(elf_.image().bytes()).ends_with("~Module signature appended~\n");
}

std::optional<uint32_t> Importer::cfi_hash(std::string_view name) const {
    const auto found = defined_.find(fmt::format("__kcfi_typeid_{}", name));
    return found != defined_.end() ? std::optional(static_cast<uint32_t>(found->second)) : std::nullopt;
}

}  // namespace symtype::imports
