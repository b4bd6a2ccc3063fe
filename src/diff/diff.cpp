#include "diff/diff.h"

#include <algorithm>

#include "diff/relocation_changes.h"
#include "diff/symbol_pairs.h"
#include "diff/type_pairs.h"
#include "object/dynamic.h"
#include "open/btf_input.h"
#include "support/parallel.h"

namespace symtype::diff {
namespace {

/// Only ELF files say for certain what they were built for.
void compare_headers(const TypedFile& before, const TypedFile& after, std::vector<Finding>& findings) {
    if (before.elf() == nullptr || after.elf() == nullptr) return;
    const auto compare = [&](const char* name, const std::string& was, const std::string& is) {
        if (was == is || was.empty() || is.empty()) return;
        findings.push_back(
            {.name = name, .changes = {{ChangeKind::Property, Impact::Breaking, {was}, {is}}}});
    };
    const auto target = [](const object::ElfFile& file) {
        return fmt::format("{}-bit {}-endian ELF machine {}", file.encoding().word_size * 8,
                           file.order() == ByteOrder::Little ? "little" : "big", file.machine());
    };
    compare("target", target(*before.elf()), target(*after.elf()));
    compare("soname", object::soname_of(*before.elf()), object::soname_of(*after.elf()));
}

void sort_findings(std::vector<Finding>& findings) {
    std::vector<std::tuple<uint64_t, std::string_view, size_t>> keys;
    keys.reserve(findings.size());
    for (const Finding& finding : findings) {
        const uint64_t lightness =
            static_cast<uint64_t>(Impact::Breaking) - static_cast<uint64_t>(finding.impact());
        keys.emplace_back(
            static_cast<uint64_t>(section_of(finding)) << 40 | lightness << 32 | ~finding.affected_symbols,
            finding.name, keys.size());
    }
    std::ranges::sort(keys);
    std::vector<Finding> sorted;
    sorted.reserve(findings.size());
    for (const auto& [rank, name, index] : keys) sorted.push_back(std::move(findings[index]));
    findings = std::move(sorted);
}

}  // namespace

Section section_of(const Finding& finding) {
    if (finding.kind == Kind::Void) return Section::File;
    if (finding.impact() == Impact::Unknown) return Section::Unknown;
    if (finding.changes[0].kind == ChangeKind::Added) return Section::Added;
    if (finding.changes[0].kind == ChangeKind::Removed) return Section::Removed;
    return finding.is_symbol() ? Section::ChangedSymbols : Section::ChangedTypes;
}

Diff::Diff(const DiffInput& old_input, const DiffInput& new_input, const Scope& scope, unsigned jobs) {
    parallel_for(2, jobs, [&](size_t index, unsigned) {
        DiffInput input = index == 0 ? old_input : new_input;
        input.options.jobs = jobs;
        (index == 0 ? before : after)
            .emplace(input.image ? *input.image : unpack_file(input.path), std::move(input.options));
    });
    exports_only =
        scope.coverage == Coverage::Exports || (scope.coverage == Coverage::Default && !scope.is_narrow() &&
                                                !before->is_kernel() && !after->is_kernel());
    const bool only_needs =
        scope.is_narrow() && std::ranges::all_of(scope.names(), &Scope::Name::needs_export);
    // A kernel's DWARF keeps all threads busy by itself, and one at a time needs less memory.
    const bool in_turn =
        before->is_kernel() && (scope.is_narrow() || before->file().primary().format() == "DWARF");
    parallel_for(2, in_turn ? 1 : jobs, [&](size_t index, unsigned) {
        (index == 0 ? before : after)->load(scope, !exports_only && !only_needs);
    });
    if (exports_only && before->is_kernel() && !before->knows_exports() && !after->knows_exports())
        fail(before->file().name(), "has no table of exports, nor has {}; give a Module.symvers with --names",
             after->file().name());

    Comparison comparison(
        before->side(), after->side(),
        {[&](std::string_view name) { return scope.ignores(name); }, !scope.is_relocatable()});
    SymbolPairs pairs = pair_symbols(*before, *after, scope, exports_only, comparison);
    findings = std::move(pairs.findings);
    compared = pairs.compared;
    unchecked = pairs.unchecked;

    TypePairer types(*before, *after, comparison, findings);
    NameSet unknown;
    for (const Scope::Name& name : scope.names()) {
        if (name.needs_export || pairs.found.contains(name.text) || scope.ignores(name.text)) continue;
        if (!types.add_named(name.text, name.is_typed_in) && name.is_typed_in) unknown.insert(name.text);
    }
    // A kernel's symbols that have no type anywhere are not in its list.
    NameSet untyped;
    for (Interface* file : {&*before, &*after}) {
        if (!exports_only) untyped.merge(file->defined_among(unknown));
    }
    unchecked += static_cast<uint32_t>(untyped.size());
    for (const Scope::Name& name : scope.names()) {
        if (unknown.contains(name.text) && !untyped.contains(name.text)) missing.push_back(name.text);
    }
    if (scope.all_types || (!scope.is_narrow() && before->symbols().empty() && after->symbols().empty() &&
                            scope.coverage == Coverage::Default))
        types.add_all(scope);

    std::ranges::move(std::move(comparison).finish(), std::back_inserter(findings));
    std::ranges::move(find_relocation_changes(scope, before->side(), after->side()),
                      std::back_inserter(findings));
    compare_headers(before->file(), after->file(), findings);
    sort_findings(findings);
}

}  // namespace symtype::diff
