#include "diff/scope.h"

#include <algorithm>
#include <fnmatch.h>

#include "btf/view.h"
#include "kernel/exports.h"
#include "object/archive.h"
#include "object/dynamic.h"
#include "open/btf_input.h"
#include "support/list_file.h"
#include "symbols/symbol_names.h"

namespace symtype::diff {
namespace {

/// The function or typedef that libbpf attaches a program to, by the name of its section. Empty if none.
std::string attach_target(std::string_view section) {
    static constexpr auto kPrefixes = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"fentry", ""},
        {"fexit", ""},
        {"fmod_ret", ""},
        {"kprobe", ""},
        {"kretprobe", ""},
        {"lsm", "bpf_lsm_"},
        {"tp_btf", "btf_trace_"},
        {"raw_tp", "btf_trace_"},
        {"raw_tracepoint", "btf_trace_"},
    });
    if (section.starts_with('?')) section.remove_prefix(1);  // not loaded by default
    const size_t slash = section.find('/');
    if (slash == std::string_view::npos) return {};
    std::string_view type = section.substr(0, slash);
    if (type.ends_with(".s")) type.remove_suffix(2);  // sleepable
    const std::string_view target = section.substr(slash + 1, section.find('+') - slash - 1);
    for (const auto& [known, prefix] : kPrefixes) {
        if (known == type) return std::string(prefix).append(target);
    }
    return {};
}

}  // namespace

Scope::Name& Scope::add(std::string_view name, std::string_view version) {
    const auto known = by_name_.find(name);
    const bool is_new = known == by_name_.end();
    Name& entry = is_new ? names_.emplace_back(Name{std::string(name)}) : *known->second;
    if (is_new) by_name_.emplace(entry.text, &entry);
    if (version.empty()) {
        entry.versions.clear();
    } else if (is_new || !entry.versions.empty()) {
        entry.versions.emplace_back(version);
    }
    return entry;
}

void Scope::add_name(std::string_view text) {
    is_narrow_ = has_fixed_user_ = true;
    Name& name = add(without_version(text), version_of(text));
    name.is_typed_in = name.needs_licence = true;
    name.needs_export = name.is_optional = false;
}

void Scope::add_names_from(const std::string& path) {
    size_t count = 0;
    for (const ListEntry& entry : read_list_file(path)) {
        const std::string_view text = entry.text;
        if (text.starts_with('[') && text.ends_with(']')) continue;
        ++count;
        const size_t tab = text.find('\t');
        if (!text.starts_with("0x") || tab == std::string_view::npos) {
            add_name(text);
            continue;
        }
        // Module.symvers lists the exports of all modules too, so a name that is not here is no mistake.
        is_narrow_ = has_fixed_user_ = true;
        Name& name = add(text.substr(tab + 1, text.find('\t', tab + 1) - tab - 1), {});
        name.is_optional = false;
        name.needs_licence = true;
    }
    if (count == 0) fail(path, "lists no names");
}

void Scope::add_user(const std::string& path) {
    is_narrow_ = true;
    const Blob image = unpack_file(path);
    if (object::ElfFile::recognises(image)) return add_object(image);
    if (!object::is_archive(image))
        fail(path, "{}",
             image.empty() ? "the file is empty"
                           : "not an ELF file, XCOFF or an archive; is it meant for --names?");
    for (const Blob& member : object::archive_members(image)) {
        if (object::ElfFile::recognises(member)) add_object(member);
    }
}

void Scope::add_object(const Blob& image) {
    const object::ElfFile file(image);
    if (!file.relocatable() && file.find_section_of_type(SHT_DYNSYM) == nullptr)
        fail(file.name(), "is not dynamically linked, so it does not say what it uses");
    const bool is_bpf = file.machine() == EM_BPF;
    const bool needs_licence = !is_bpf && !kernel::is_gpl_module(file);
    for (const object::NeededSymbol& symbol : object::needed_symbols(file)) {
        Name& name = add(without_version(symbol.name),
                         symbol.version.empty() ? version_of(symbol.name) : symbol.version);
        name.needs_export &= !is_bpf;
        name.is_optional &= symbol.is_weak;
        name.needs_licence |= needs_licence;
    }
    (is_bpf ? has_bpf_user_ : has_fixed_user_) = true;
    if (is_bpf) add_bpf_object(file);
}

void Scope::add_bpf_object(const object::ElfFile& object) {
    if (!has_btf(object))
        fail(object.name(), "has no BTF, so it does not say what it uses; was it compiled with -g?");
    const btf::View types(open_btf(object.image(), nullptr));
    std::ranges::move(btf::read_core_relocations(object, types), std::back_inserter(relocations_));
    for (const object::Section& section : object.sections()) {
        const std::string target = attach_target(section.name);
        if (target.empty()) continue;
        Name& name = add(target, {});
        name.needs_export = false;
        name.is_optional &= section.name.starts_with('?');
    }
}

const Scope::Name* Scope::find(std::string_view name) const {
    const auto found = is_narrow_ ? by_name_.find(name) : by_name_.end();
    return found != by_name_.end() ? found->second : nullptr;
}

bool Scope::matches_ignored(std::string_view name) const {
    const std::string terminated(name);
    return std::ranges::any_of(ignored_, [&](const std::string& pattern) {
        return fnmatch(pattern.c_str(), terminated.c_str(), 0) == 0;
    });
}

}  // namespace symtype::diff
