#pragma once

#include "import/linux/setting.h"

namespace symtype::imports {

/// The whole job for a Linux module: checks its imports and, if all are safe, binds them.
class ModuleImport {
public:
    /// The providers must outlive this. Throws if the files do not belong together.
    ModuleImport(const Blob& importer, std::span<const Request> requests, std::span<TypedFile> providers,
                 const OpenOptions& options, std::optional<Route> route);

    /// Of the requests, and then a refusal for each symbol that nothing will define.
    [[nodiscard]] std::span<const Verdict> verdicts() const { return verdicts_; }
    [[nodiscard]] Route route() const { return setting_.route; }
    /// Undefined symbols that may be exports of modules that were not named. The files do not tell.
    [[nodiscard]] std::span<const std::string> unchecked() const { return unchecked_; }
    [[nodiscard]] bool is_signed() const { return setting_.importer.is_signed(); }
    /// The modules that something is imported from, by name.
    [[nodiscard]] std::vector<const Provider*> provider_modules() const;

    /// Writes the bound module and its gate, or neither. Throws if an import was refused.
    void write(const std::string& module_path, const std::string& gate_path) const;

private:
    void refuse_conflicts();
    void refuse_by_licence();
    void report_undefined();

    Setting setting_;
    std::vector<Verdict> verdicts_;
    std::vector<std::string> unchecked_;
};

/// Where the gate goes unless the user says: "out/m_gate.ko" for "out/m.ko".
std::string default_gate_path(const std::string& module_path);

}  // namespace symtype::imports
