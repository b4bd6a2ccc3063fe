#include "kernel/kernel_variables.h"

#include <algorithm>
#include <map>

#include "object/symbol_table.h"

namespace symtype::kernel {
namespace {

/// Variables that the kernel's macros make, and that no one looks up.
bool is_bookkeeping(std::string_view name) {
    return std::ranges::any_of(std::array{"__UNIQUE_ID", "__tpstrtab_", "__exitcall_", "__gendwarfksyms_ptr_",
                                          "__func_stack_frame_non_standard_"},
                               [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool is_identifier(std::string_view name) {
    constexpr size_t kMaxLength = 128;
    const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
    return !name.empty() && name.size() <= kMaxLength &&
           std::isdigit(static_cast<unsigned char>(name[0])) == 0 && std::ranges::all_of(name, allowed);
}

}  // namespace

KernelVariables::KernelVariables(const object::ElfFile& file, PaholeFeatures features)
    : file_(&file), skip_bad_(features.skip_bad_variables) {
    for (const object::Section& section : file.sections()) {
        const bool holds_data = section.allocated() && section.size != 0 && (section.flags & SHF_TLS) == 0 &&
                                (section.type == SHT_PROGBITS || section.type == SHT_NOBITS);
        if (holds_data &&
            (section.name == ".data..percpu" ? features.per_cpu_variables || features.all_variables
                                             : features.all_variables)) {
            sections_.push_back(&section);
        }
    }
    std::ranges::stable_sort(sections_, {}, &object::Section::address);
}

const object::Section* KernelVariables::section_at(uint64_t address) const {
    const auto after = std::ranges::upper_bound(sections_, address, {}, &object::Section::address);
    return after != sections_.begin() && after[-1]->contains(address) ? after[-1] : nullptr;
}

void KernelVariables::declare(std::span<const Definition> definitions, Declarations& out) const {
    if (sections_.empty()) return;
    // Variables that the linker discarded are at address 0, and so is the per-CPU section of older x86
    // kernels.
    std::set<std::pair<uint32_t, std::string_view>> at_section_start;
    const object::SymbolTable symbols(*file_);
    for (uint32_t index = 1; index < symbols.size(); ++index) {
        const object::Symbol symbol = symbols.nameless_at(index);
        if (symbol.type == STT_OBJECT && symbol.in_section() &&
            symbol.address == file_->section(symbol.section).address) {
            at_section_start.emplace(symbol.section, symbols.at(index).name);
        }
    }

    const OwnedGraph& graph = out.graph();
    std::map<uint32_t, std::vector<Member>> variables;
    for (const Definition& variable : definitions) {
        if (variable.kind != Kind::Variable || variable.artificial) continue;
        const object::Section& section = *section_at(variable.address);
        const uint64_t offset = variable.address - section.address;
        const std::string_view name = graph.name(variable.name);
        if (is_bookkeeping(name) || (offset == 0 && !at_section_start.contains({section.index, name})))
            continue;
        if (!is_identifier(name) || variable.type == TypeId::Void) {
            if (skip_bad_) continue;
            fail(file_->name(), "the variable '{}' has {}; --btf_encode_force skips such variables", name,
                 variable.type == TypeId::Void ? "no type" : "a name that the kernel would refuse");
        }
        const uint64_t size = graph.size_of(variable.type).value_or(0);
        if (size == 0 || size > UINT32_MAX || offset > UINT32_MAX) continue;
        const TypeId id = out.add(variable, variable.name, variable.type,
                                  variable.external ? Linkage::Global : Linkage::Static);
        variables[section.index].push_back(
            {NameId::None, id, Member::extent(static_cast<uint32_t>(offset), static_cast<uint32_t>(size))});
    }
    for (auto& [index, entries] : variables) {
        const Member last = std::ranges::max(entries, {}, &Member::value);
        out.add_section(file_->section(index).name, uint64_t{last.extent_offset()} + last.extent_size(),
                        std::move(entries));
    }
}

}  // namespace symtype::kernel
