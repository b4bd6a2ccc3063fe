#include "import/linux/rules.h"

#include "kernel/image.h"
#include "object/relocations.h"
#include "support/cursor.h"

namespace symtype::imports {
namespace {

using object::Section;
using object::Symbol;

constexpr std::string_view kSealTable = ".ibt_endbr_seal";

std::string describe(const kernel::Export& entry) {
    if (entry.name_space.starts_with("module:"))
        return fmt::format("{}, which is reserved for {}", entry.name, entry.name_space);
    if (entry.name_space.empty()) return entry.name + ": use that, without an import";
    return fmt::format("{}: use that, with MODULE_IMPORT_NS of {}", entry.name, entry.name_space);
}

/// Whether the kernel overwrites the function's ENDBR when it loads the provider.
bool is_sealed(const Provider& provider, uint64_t address) {
    const object::ElfFile& file = provider.elf();
    const Section* seals = file.find_section(kSealTable);
    if (seals == nullptr) return false;
    if (provider.is_kernel()) {
        const Blob entries = file.contents(*seals);
        for (Cursor cursor(entries, file.order()); !cursor.done();) {
            const uint64_t here = seals->address + cursor.offset();
            if (here + static_cast<uint64_t>(sign_extend(cursor.u32(), 32)) == address) return true;
        }
        return false;
    }
    for (const Section& table : file.sections()) {
        if (table.type != SHT_RELA || table.info != seals->index) continue;
        const object::RelocationTable relocations(file, table);
        for (size_t index = 0; index < relocations.size(); ++index) {
            const object::Relocation entry = relocations[index];
            if (provider.symbols().nameless_at(entry.symbol).address + static_cast<uint64_t>(entry.addend) ==
                address)
                return true;
        }
    }
    return false;
}

/// The rules, for one import.
struct Rules {
    const Setting& setting;
    const Request& request;
    const Provider& provider;
    const Symbol& symbol;

    [[nodiscard]] std::optional<Refusal> freed() const {
        if (!symbol.in_section()) return Refusal{Reason::Unreachable, "it is a number, and in no section"};
        if (provider.stays_loaded(symbol)) return std::nullopt;
        return Refusal{Reason::Freed, fmt::format("it is in {} of {}, which the kernel frees or never loads",
                                                  provider.section_of(symbol).name, provider.name())};
    }

    [[nodiscard]] std::optional<Refusal> exported() const {
        if (const kernel::Export* entry = provider.export_of(symbol))
            return Refusal{Reason::Exported,
                           fmt::format("{} exports it as {}", provider.name(), describe(*entry))};
        // Binding it would redirect the module's every use of that export.
        bool is_taken = setting.importer.versions().find(request.name).has_value();
        for (const Provider& each : setting.providers) is_taken |= each.find_export(request.name) != nullptr;
        if (!is_taken) return std::nullopt;
        return Refusal{
            Reason::Exported,
            "another symbol is exported under this name: declare it under a new one, with SYMTYPE_IMPORT_AS"};
    }

    [[nodiscard]] std::optional<Refusal> defined_by_importer() const {
        if (!setting.importer.defines(request.name) || setting.importer.references().contains(request.name))
            return std::nullopt;
        return Refusal{Reason::Ambiguous, "the module defines this name itself, and uses its own"};
    }

    /// The kernel lets no module use both GPL-only symbols, as the gate's is, and a proprietary module's.
    [[nodiscard]] std::optional<Refusal> proprietary_provider() const {
        if (provider.is_kernel() || kernel::is_gpl_module(provider.elf())) return std::nullopt;
        return Refusal{Reason::Licence,
                       fmt::format("the licence of {}, '{}', is not GPL-compatible", provider.name(),
                                   kernel::module_info(provider.elf(), "license"))};
    }

    [[nodiscard]] std::optional<Refusal> storage() const {
        if (provider.is_per_cpu(symbol) == request.is_per_cpu) return std::nullopt;
        return Refusal{Reason::Storage,
                       request.is_per_cpu
                           ? "it is declared as per-CPU, but is an ordinary symbol"
                           : "it is a per-CPU variable: declare it with DECLARE_PER_CPU, and under "
                             "clang import it with SYMTYPE_IMPORT_PER_CPU"};
    }

    /// Why a call through a pointer would trap. Empty if it would not.
    [[nodiscard]] std::string_view why_no_pointer() const {
        if (setting.kernel.elf().find_section(kSealTable) != nullptr) {
            if (!provider.bytes_at(symbol.address, 4).starts_with("\xf3\x0f\x1e\xfa"))
                return "it has no ENDBR";
            if (is_sealed(provider, symbol.address)) return "the kernel seals its ENDBR";
        }
        const std::optional<uint32_t> hash = setting.importer.cfi_hash(request.name);
        if (!hash) return {};
        std::vector<uint8_t> wanted;
        append_sized(wanted, 4, *hash, ByteOrder::Little);
        const Blob preamble = provider.cfi_preamble(symbol);
        return as_text(preamble.bytes()).find(as_text(wanted)) == std::string_view::npos
                   ? "it lacks the kCFI hash of your declaration"
                   : "";
    }

    [[nodiscard]] std::optional<Refusal> address_taken() const {
        const auto reference = setting.importer.references().find(request.name);
        if (symbol.type == STT_OBJECT || reference == setting.importer.references().end() ||
            reference->second.address_taken_at.empty())
            return std::nullopt;
        const std::string_view cause = why_no_pointer();
        if (cause.empty()) return std::nullopt;
        return Refusal{
            Reason::AddressTaken,
            fmt::format("its address is taken at {}, but {}, so a call through the pointer would trap: "
                        "point to a function of your own that calls it",
                        reference->second.address_taken_at, cause)};
    }
};

}  // namespace

std::optional<Refusal> refuse_in_module(const Setting& setting, const Request& request, const Found& found) {
    const Rules rules{setting, request, setting.providers.at(found.provider), found.symbol};
    for (const auto rule : {&Rules::freed, &Rules::exported, &Rules::defined_by_importer,
                            &Rules::proprietary_provider, &Rules::storage, &Rules::address_taken}) {
        if (std::optional<Refusal> refusal = (rules.*rule)()) return refusal;
    }
    const auto address = address_of(rules.provider, found, setting.route);
    const Refusal* refusal = std::get_if<Refusal>(&address);
    return refusal != nullptr ? std::optional(*refusal) : std::nullopt;
}

}  // namespace symtype::imports
