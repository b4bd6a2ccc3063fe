#include "import/linux/binder.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <set>

#include "import/linux/module_editor.h"
#include "kernel/image.h"

namespace symtype::imports {
namespace {

using object::Relocation;
using object::Section;

constexpr uint64_t kLivepatchTable = 0x100000;  // SHF_RELA_LIVEPATCH

class Binder {
public:
    explicit Binder(const Setting& setting)
        : setting_(setting), file_(setting.importer.elf()), editor_(file_, setting.importer) {}

    void bind(const Request& request, const Found& found, std::string_view declaration) {
        const Provider& provider = setting_.providers.at(found.provider);
        if (!names_.insert(request.name).second) return;
        editor_.add_info("symtype_import", fmt::format("{} {} {} {}", found.symbol.name, provider.name(),
                                                       provider.build_id_text(), declaration));
        const auto reference = setting_.importer.references().find(request.name);
        if (reference == setting_.importer.references().end()) return;
        const uint32_t number = reference->second.symbol;
        const Address& address = addresses_[number] =
            std::get<Address>(address_of(provider, found, setting_.route));
        editor_.symbols().replace_symbol(number, {.name = address.symbol,
                                                  .value = address.value,
                                                  .section = address.section,
                                                  .binding = STB_GLOBAL});
        if (address.anchor != nullptr) editor_.expect_version(*address.anchor);
    }

    std::vector<uint8_t> finish(const Gate& gate, std::span<const Provider* const> modules) {
        for (const Section& table : file_.sections()) {
            if (table.type == SHT_RELA) rewrite(table);
        }
        if (is_livepatch_ && kernel::module_info(file_, "livepatch").empty())
            editor_.add_info("livepatch", "Y");
        std::vector<std::string> dependencies = setting_.importer.dependencies();
        for (const Provider* module : modules) {
            // The gate holds it in any case. This shows who uses it, in lsmod and to depmod.
            if (const auto any = module->open_exports(); !any.empty()) editor_.depend_on(*any[0].entry);
            if (std::ranges::count(dependencies, module->name()) == 0) dependencies.push_back(module->name());
        }
        editor_.depend_on(gate.token);
        dependencies.push_back(gate.name);
        editor_.remove_info("depends");
        editor_.add_info("depends", fmt::format("{}", fmt::join(dependencies, ",")));
        editor_.add_info(kGateKey, gate.name);
        return editor_.finish();
    }

private:
    void rewrite(const Section& table) {
        const Section& target = file_.section(table.info);
        const object::RelocationTable old(file_, table);
        const uint32_t symbol_count = object::SymbolTable(file_).size();
        std::vector<Relocation> kept;
        std::vector<Relocation> livepatch;
        bool is_changed = false;
        for (size_t index = 0; index < old.size(); ++index) {
            Relocation relocation = old[index];
            // It would otherwise come to mean a symbol that is added here.
            if (relocation.symbol >= symbol_count)
                fail(old.records().origin().describe(), "corrupt: relocation {} names no symbol", index);
            const auto address = addresses_.find(relocation.symbol);
            if (address != addresses_.end()) {
                is_changed = true;
                relocation.addend = static_cast<int64_t>(static_cast<uint64_t>(relocation.addend) +
                                                         static_cast<uint64_t>(address->second.addend));
                if (address->second.section == kLivepatchSection) {
                    livepatch.push_back(relocation);
                    // An idle one stays behind. Otherwise GNU strip may drop the symbol, or the table if that
                    // is empty, and then leaves stale symbol numbers in the livepatch table.
                    relocation.type = R_X86_64_NONE;
                }
            }
            kept.push_back(relocation);
        }
        if (!is_changed) return;
        editor_.symbols().set_table(table.index, std::move(kept));
        // The loader does not relocate debug information.
        if (livepatch.empty() || !target.allocated()) return;
        // The loader applies vmlinux's tables at once, whoever owns the symbols. Those of a module would wait
        // for a registered patch. A real live patch may have one of this name, and sysfs wants each name
        // once.
        std::string name = fmt::format(".klp.rela.vmlinux.{}", target.name);
        if (file_.find_section(name) != nullptr) name += ".symtype";
        editor_.symbols().set_table(
            editor_.symbols().add_table(target.index, name, SHF_ALLOC | kLivepatchTable),
            std::move(livepatch));
        is_livepatch_ = true;
    }

    const Setting& setting_;
    const object::ElfFile& file_;
    ModuleEditor editor_;
    std::set<std::string_view> names_;
    std::map<uint32_t, Address> addresses_;  ///< By the importer's symbol.
    bool is_livepatch_ = false;
};

}  // namespace

std::vector<uint8_t> bind_importer(const Setting& setting, std::span<const Verdict> verdicts,
                                   const Gate& gate, std::span<const Provider* const> modules) {
    Binder binder(setting);
    for (const Verdict& verdict : verdicts)
        binder.bind(verdict.request, verdict.found.value(), verdict.actual);
    return binder.finish(gate, modules);
}

}  // namespace symtype::imports
