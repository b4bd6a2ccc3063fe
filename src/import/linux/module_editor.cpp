#include "import/linux/module_editor.h"

#include <algorithm>

namespace symtype::imports {

ModuleEditor::ModuleEditor(const object::ElfFile& file, const Importer& importer)
    : importer_(importer), elf_(file), symbols_(elf_) {
    if (const object::Section* section = file.find_section(".modinfo")) {
        const Blob old = file.contents(*section);
        info_ = as_text(old.bytes());
        if (!info_.ends_with('\0')) info_ += '\0';
    }
    const kernel::ModuleVersions versions(file);
    versions_.assign(versions.entries().begin(), versions.entries().end());
    const object::SymbolTable table(file);
    for (uint32_t index = 1; index < table.size(); ++index) {
        if (const object::Symbol symbol = table.at(index); !symbol.defined() && symbol.binding == STB_GLOBAL)
            undefined_.emplace(symbol.name, index);
    }
}

uint32_t ModuleEditor::add_section(std::string_view name, uint64_t flags, std::vector<uint8_t> contents,
                                   std::vector<object::Relocation> relocations, uint64_t alignment) {
    const uint32_t index =
        elf_.add_section(name, {.type = SHT_PROGBITS, .flags = SHF_ALLOC | flags, .alignment = alignment});
    elf_.set_contents(index, std::move(contents));
    if (!relocations.empty()) symbols_.set_relocations(index, name, std::move(relocations));
    return index;
}

void ModuleEditor::add_info(std::string_view key, std::string_view value) {
    info_ += fmt::format("{}={}", key, value);
    info_ += '\0';
}

void ModuleEditor::remove_info(std::string_view key) {
    const std::string prefix = fmt::format("{}=", key);
    for (size_t at = 0, end = 0; at < info_.size(); at = end + 1) {
        end = info_.find('\0', at);
        if (std::string_view(info_).substr(at).starts_with(prefix))
            info_.replace(at, end - at, end - at, '\0');
    }
}

void ModuleEditor::expect_version(const kernel::Export& entry) {
    if (entry.crc && std::ranges::count(versions_, entry.name, &kernel::ModuleVersions::Entry::name) == 0)
        versions_.push_back({entry.name, *entry.crc});
}

uint32_t ModuleEditor::refer_to(const kernel::Export& entry) {
    expect_version(entry);
    const auto [symbol, is_new] = undefined_.try_emplace(entry.name);
    if (is_new) symbol->second = symbols_.add_symbol({.name = entry.name, .binding = STB_GLOBAL});
    return symbol->second;
}

void ModuleEditor::depend_on(const kernel::Export& entry) {
    dependencies_.push_back({dependencies_.size() * sizeof(uint64_t), refer_to(entry), R_X86_64_64, 0});
}

std::vector<uint8_t> ModuleEditor::finish() {
    if (!dependencies_.empty())
        add_section(".symtype.depends", 0, std::vector<uint8_t>(dependencies_.size() * sizeof(uint64_t)),
                    dependencies_);
    const object::Section* info = elf_.file().find_section(".modinfo");
    elf_.set_contents(info != nullptr ? info->index : add_section(".modinfo", 0, {}),
                      {info_.begin(), info_.end()});
    importer_.versions().write(versions_, elf_);
    symbols_.commit();
    return elf_.to_bytes();
}

}  // namespace symtype::imports
