#include "import/linux/module_import.h"

#include <algorithm>
#include <filesystem>

#include "import/linux/binder.h"
#include "import/linux/rules.h"
#include "import/resolver.h"
#include "kernel/image.h"
#include "support/output_file.h"

namespace symtype::imports {
namespace {

namespace fs = std::filesystem;

void check_paths(const std::string& module_path, const std::string& gate_path) {
    for (const std::string& path : {module_path, gate_path}) {
        if (path.ends_with(".xz") || path.ends_with(".gz") || path.ends_with(".zst"))
            fail(path, "the output is not compressed: write a .ko file, sign it, and then compress it");
    }
    std::error_code ignored;
    if (fs::weakly_canonical(module_path, ignored) == fs::weakly_canonical(gate_path, ignored))
        fail(gate_path, "the module and its gate need a file each");
    if (!fs::is_regular_file(gate_path, ignored)) return;
    // The user may never have typed this name.
    const Blob old = Blob::open(gate_path);
    if (!old.empty() &&
        (!object::ElfFile::recognises(old) || kernel::module_info(object::ElfFile(old), kGateOfKey).empty()))
        fail(gate_path, "exists and is not a gate: remove it, or give the gate another file");
}

}  // namespace

ModuleImport::ModuleImport(const Blob& importer, std::span<const Request> requests,
                           std::span<TypedFile> providers, const OpenOptions& options,
                           std::optional<Route> route)
    : setting_(importer, providers, route),
      verdicts_(
          resolve(importer, requests, providers, options, [&](const Request& request, const Found& found) {
              return refuse_in_module(setting_, request, found);
          })) {
    refuse_conflicts();
    refuse_by_licence();
    report_undefined();
}

/// The linker has made one symbol of all the uses of a name, in whichever source file.
void ModuleImport::refuse_conflicts() {
    std::map<std::string_view, const Found*> first;
    for (Verdict& verdict : verdicts_) {
        if (verdict.refusal || !verdict.found) continue;
        const Found& other = *first.emplace(verdict.request.name, &*verdict.found).first->second;
        if (other.provider == verdict.found->provider && other.symbol_index == verdict.found->symbol_index)
            continue;
        verdict.refusal =
            Refusal{Reason::Ambiguous,
                    "the module imports two symbols under this name: rename one with SYMTYPE_IMPORT_AS"};
    }
}

/// This comes last, so that any module learns whether its declarations are right.
void ModuleImport::refuse_by_licence() {
    const object::ElfFile& file = setting_.importer.elf();
    if (kernel::is_gpl_module(file)) return;
    for (Verdict& verdict : verdicts_) {
        if (verdict.refusal) continue;
        verdict.refusal = Refusal{
            Reason::Licence,
            fmt::format("the declaration is right, but the module's licence, '{}', is not GPL-compatible",
                        kernel::module_info(file, "license"))};
    }
}

/// kbuild had to be told to let undefined symbols pass, so this takes over its check.
void ModuleImport::report_undefined() {
    const Importer& importer = setting_.importer;
    const auto any_provider = [&](auto holds) { return std::ranges::any_of(setting_.providers, holds); };
    const bool has_other_dependencies =
        std::ranges::any_of(importer.dependencies(), [&](const std::string& name) {
            return !any_provider([&](const Provider& provider) { return provider.name() == name; });
        });
    for (const auto& entry : importer.references()) {
        const std::string name(entry.first);
        if (entry.second.is_weak || name == "_GLOBAL_OFFSET_TABLE_" || importer.versions().find(name) ||
            any_provider([&](const Provider& provider) { return provider.find_export(name) != nullptr; }) ||
            std::ranges::any_of(verdicts_,
                                [&](const Verdict& verdict) { return verdict.request.name == name; }))
            continue;
        if (has_other_dependencies && !importer.versions().in_use()) {
            unchecked_.push_back(name);
            continue;
        }
        const Refusal refusal{Reason::Undefined,
                              "the module uses it, but it is not exported and has no SYMTYPE_IMPORT"};
        const Request request{.name = name, .symbol = name};
        verdicts_.push_back({.request = request, .refusal = refusal});
    }
}

std::vector<const Provider*> ModuleImport::provider_modules() const {
    std::vector<const Provider*> modules;
    for (const Verdict& verdict : verdicts_) {
        if (!verdict.found) continue;
        const Provider& provider = setting_.providers.at(verdict.found->provider);
        if (!provider.is_kernel() && std::ranges::count(modules, &provider) == 0)
            modules.push_back(&provider);
    }
    std::ranges::sort(modules, {}, &Provider::name);
    return modules;
}

void ModuleImport::write(const std::string& module_path, const std::string& gate_path) const {
    if (any_refused(verdicts_))
        fail(setting_.importer.elf().name(), "cannot be bound: an import was refused");
    check_paths(module_path, gate_path);
    const std::vector<const Provider*> modules = provider_modules();
    const Gate gate = make_gate(setting_, modules);
    OutputFile module_file(module_path);
    OutputFile gate_file(gate_path);
    module_file.write(bind_importer(setting_, verdicts_, gate, modules));
    gate_file.write(gate.image);
    gate_file.commit();
    module_file.commit();
}

std::string default_gate_path(const std::string& module_path) {
    std::error_code ignored;
    if (fs::exists(module_path, ignored) && !fs::is_regular_file(module_path, ignored))
        fail(module_path, "is no regular file, so the gate needs a file named for it");
    return module_path.substr(0, module_path.size() - (module_path.ends_with(".ko") ? 3 : 0)) + "_gate.ko";
}

}  // namespace symtype::imports
