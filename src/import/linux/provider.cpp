#include "import/linux/provider.h"

#include <algorithm>
#include <fmt/ranges.h>

#include "kernel/image.h"
#include "kernel/module_versions.h"

namespace symtype::imports {
namespace {

using object::ElfFile;
using object::Section;
using object::Symbol;

const ElfFile& checked_symbol_file(TypedFile& file) {
    const ElfFile* elf = file.elf();
    if (elf == nullptr ||
        !(kernel::is_module(*elf) || (!elf->relocatable() && kernel::has_export_table(*elf))))
        fail(file.name(), "a module imports only from a vmlinux or from other modules, and this is neither");
    for (const std::string_view name : {".modinfo", "__ksymtab", "__ksymtab_gpl"}) {
        if (const Section* section = elf->find_section(name); section != nullptr && !section->has_bytes())
            fail(file.name(), "is only a debug file: name the file that it belongs to, and let that find it");
    }
    if (!file.has_symbol_table())
        fail(file.name(), "has no symbol table, and no debug file was found: name the unstripped vmlinux");
    return *file.symbol_file();
}

bool has_export_entries(const ElfFile& file) {
    return std::ranges::any_of(file.sections(), [](const Section& section) {
        return section.name.starts_with("__ksymtab") && section.size != 0;
    });
}

}  // namespace

Provider::Provider(TypedFile& file)
    : file_(&file),
      finder_(std::make_shared<object::SymbolFinder>(checked_symbol_file(file))),
      name_(is_kernel() ? "vmlinux" : kernel::module_info(elf(), "name")),
      build_id_(elf().build_id()) {
    if (name_.empty()) fail(file.name(), "its .modinfo has no name: is it a finished module?");
    if (build_id_.empty()) fail(file.name(), "has no build id, so no gate could recognise it");
    for (const kernel::Export& entry : kernel::exports_of(elf()).value_or(std::vector<kernel::Export>{}))
        exports_.emplace(entry.name, entry);
    if (exports_.empty() && has_export_entries(elf()))
        fail(file.name(), "its exports cannot be read: was it stripped of more than debug information?");
    for (uint32_t index = 1; index < symbols().size(); ++index) {
        const Symbol symbol = symbols().nameless_at(index);
        if (symbol.binding == STB_LOCAL || !symbol.in_section()) continue;
        const std::string_view name = symbols().name_at(index);
        if (const kernel::Export* entry = find_export(name)) exported_.push_back({entry, symbol});
        if (name == "__init_begin") init_begin_ = symbol.address;
        if (name == "__init_end") init_end_ = symbol.address;
    }
}

std::string Provider::build_id_text() const {
    return fmt::format("{:02x}", fmt::join(build_id_.bytes(), ""));
}

uint64_t Provider::build_id_address() const {
    for (const Section& section : elf().sections()) {
        if (section.type != SHT_NOTE || !section.allocated()) continue;
        const Blob notes = elf().contents(section);
        const size_t offset = as_text(notes.bytes()).find(as_text(build_id_.bytes()));
        if (offset != std::string_view::npos) return section.address + offset;
    }
    fail(file_->name(), "its build id is not loaded, so no gate could recognise it");
}

std::vector<uint32_t> Provider::namesakes(std::string_view name) const {
    std::vector<uint32_t> found = finder_->find(name);
    std::erase_if(found, [&](uint32_t index) {
        const Symbol symbol = symbols().at(index);
        return symbol.name != name || !symbol.defined() || symbol.type == STT_FILE;
    });
    return found;
}

std::optional<Symbol> Provider::find_symbol(std::string_view name) const {
    const std::vector<uint32_t> found = namesakes(name);
    if (found.empty()) return std::nullopt;
    const Symbol last = symbols().at(found.back());
    return last.binding != STB_LOCAL ? last : symbols().at(found.front());
}

const Section& Provider::section_of(const Symbol& symbol) const {
    return finder_->file().section(symbol.section);
}

bool Provider::is_per_cpu(const Symbol& symbol) const {
    return symbol.in_section() && section_of(symbol).name == ".data..percpu";
}

bool Provider::stays_loaded(const Symbol& symbol) const {
    if (!symbol.in_section()) return false;
    // Only the template of these is freed.
    if (is_per_cpu(symbol)) return true;
    if (symbol.address >= init_begin_ && symbol.address < init_end_) return false;
    const Section& section = section_of(symbol);
    // The kernel gives back the rest of .brk, and .smp_locks on one processor. The loader only reads a
    // module's .modinfo and versions.
    constexpr std::array kGone = {".init", ".exit", ".brk", ".smp_locks", ".modinfo", "__version"};
    return section.allocated() &&
           std::ranges::none_of(kGone, [&](const char* prefix) { return section.name.starts_with(prefix); });
}

Blob Provider::bytes_at(uint64_t address, uint64_t size) const {
    for (const Section& section : elf().sections()) {
        if (!section.allocated() || !section.has_bytes() || !section.contains(address)) continue;
        const Blob all = elf().contents(section);
        const uint64_t offset = std::min<uint64_t>(address - section.address, all.size());
        return all.slice(offset, std::min(size, all.size() - offset), all.origin());
    }
    return {};
}

Blob Provider::cfi_preamble(const Symbol& function) const {
    constexpr uint64_t kLongest = 64;
    for (const uint32_t index : namesakes(fmt::format("__cfi_{}", function.name))) {
        const uint64_t start = symbols().nameless_at(index).address;
        if (function.address - start <= kLongest) return bytes_at(start, function.address - start);
    }
    return {};
}

const kernel::Export* Provider::find_export(std::string_view name) const {
    const auto found = exports_.find(name);
    return found != exports_.end() ? &found->second : nullptr;
}

const kernel::Export& Provider::needed_export(std::string_view name) const {
    const kernel::Export* entry = find_export(name);
    if (entry == nullptr) fail(file_->name(), "does not export {}, which binding needs", name);
    return *entry;
}

const kernel::Export* Provider::export_of(const Symbol& symbol) const {
    const kernel::Export* alias = nullptr;
    for (const auto& [entry, other] : exported_) {
        // An empty struct shares its address with what follows it.
        if (other.address != symbol.address || (other.size == 0) != (symbol.size == 0)) continue;
        if (entry->name == symbol.name) return entry;
        if (symbol.size != 0) alias = entry;
    }
    return alias;
}

std::vector<Provider::Exported> Provider::open_exports(std::optional<uint32_t> section) const {
    std::vector<Exported> open = exported_;
    std::erase_if(open, [&](const Exported& each) {
        return !each.entry->name_space.empty() || (section && each.symbol.section != *section) ||
               each.entry->name.size() > kernel::ModuleVersions::kLongestName;
    });
    return open;
}

}  // namespace symtype::imports
