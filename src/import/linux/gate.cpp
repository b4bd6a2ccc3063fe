#include "import/linux/gate.h"

#include <algorithm>
#include <fmt/ranges.h>

#include "import/linux/gate_code.h"
#include "kernel/image.h"
#include "support/hash.h"

namespace symtype::imports {
namespace {

using object::Section;

/// A relocatable file for the importer's machine that has only empty tables of strings and symbols.
object::ElfFile empty_object(const object::ElfFile& like) {
    constexpr std::string_view kStrings{"\0.shstrtab\0.strtab\0.symtab\0", 27};
    const object::Encoding encoding = like.encoding();
    const uint64_t symbols = encoding.file_header_size() + 4 * encoding.section_size();
    const uint64_t strings = symbols + encoding.symbol_size();
    std::array sections = {
        Section{}, Section{.name_offset = 1, .type = SHT_STRTAB, .offset = strings, .size = kStrings.size()},
        Section{.name_offset = 11, .type = SHT_STRTAB, .offset = strings, .size = 1},
        Section{.name_offset = 19,
                .type = SHT_SYMTAB,
                .link = 2,
                .info = 1,
                .offset = symbols,
                .size = encoding.symbol_size(),
                .alignment = 8,
                .entry_size = encoding.symbol_size()}};
    object::FileHeader header = like.header();
    header.sections_offset = encoding.file_header_size();
    header.section_count = sections.size();
    header.names_section = 1;

    std::vector<uint8_t> bytes(like.image().data(), like.image().data() + EI_NIDENT);
    transfer(object::FieldWriter{bytes, encoding}, header);
    for (Section& section : sections) transfer(object::FieldWriter{bytes, encoding}, section);
    bytes.resize(strings);
    bytes.insert(bytes.end(), kStrings.begin(), kStrings.end());
    return object::ElfFile(Blob::adopt({"the gate"}, std::move(bytes)));
}

std::string gate_name(const std::string& importer) {
    constexpr size_t kLongest = kernel::ModuleVersions::kLongestName;
    std::string name = importer + "_gate";
    if (name.size() <= kLongest) return name;
    const std::string end = fmt::format("_{:016x}_gate", hash_text(importer));
    return importer.substr(0, kLongest - end.size()) + end;
}

kernel::Export make_token(const Setting& setting, std::span<const Provider* const> modules) {
    std::string identity = fmt::format("{} {}", setting.importer.name(), setting.kernel.build_id_text());
    for (const Provider* module : modules)
        identity += fmt::format(" {} {}", module->name(), module->build_id_text());
    const XXH128_hash_t hash = XXH3_128bits(identity.data(), identity.size());
    kernel::Export token{.name = fmt::format("symtype_gate_{:016x}{:016x}", hash.high64, hash.low64),
                         .is_gpl_only = true};
    if (setting.importer.versions().in_use()) token.crc = static_cast<uint32_t>(hash.low64);
    return token;
}

/// As EXPORT_SYMBOL_GPL does: see kernel/exports.cpp.
void add_export(ModuleEditor& gate, const Provider& kernel, const kernel::Export& token, uint32_t symbol) {
    std::vector<uint8_t> text(token.name.begin(), token.name.end());
    text.push_back(0);  // which is also the empty namespace
    object::SymbolEditor& symbols = gate.symbols();
    const uint32_t strings =
        symbols.section_symbol(gate.add_section("__ksymtab_strings", 0, std::move(text)));
    const bool has_flags = kernel.elf().find_section("__kflagstab") != nullptr;
    const uint32_t table =
        gate.add_section(has_flags ? "__ksymtab" : "__ksymtab_gpl", 0, std::vector<uint8_t>(12),
                         {{0, symbol, R_X86_64_PC32, 0},
                          {4, strings, R_X86_64_PC32, 0},
                          {8, strings, R_X86_64_PC32, static_cast<int64_t>(token.name.size())}});
    symbols.add_symbol({.name = "__ksymtab_" + token.name, .section = table});
    if (has_flags) gate.add_section("__kflagstab", 0, {1});
    if (!token.crc) return;
    std::vector<uint8_t> crc;
    append_sized(crc, 4, *token.crc, ByteOrder::Little);
    gate.add_section(has_flags ? "__kcrctab" : "__kcrctab_gpl", 0, std::move(crc));
}

void add_this_module(ModuleEditor& gate, const Setting& setting, std::string_view name,
                     const GateSymbols& code) {
    const Section& model = setting.importer.this_module();
    std::vector<uint8_t> module(setting.importer.elf().contents(model).size());
    std::ranges::copy(name, &module[setting.layout.name]);
    std::vector<object::Relocation> pointers{{setting.layout.init, code.init, R_X86_64_64, 0}};
    if (setting.layout.exit) pointers.push_back({*setting.layout.exit, code.exit, R_X86_64_64, 0});
    gate.add_section(kThisModule, SHF_WRITE, std::move(module), std::move(pointers), model.alignment);
}

/// A kernel with another layout of `struct module` would miss the gate's init function, or crash on it.
/// Without CONFIG_MODVERSIONS the loader compares only the struct's size, so it is given a check that needs
/// no code: it refuses a relocation whose place is not zero. One relocation writes an export's address less
/// its expected low 16 bits, which KASLR leaves alone, and a second overlaps those bits.
void add_fingerprint(ModuleEditor& gate, const Provider& kernel) {
    constexpr size_t kSamples = 8;
    constexpr uint64_t kSlotSize = 16;
    const std::vector<Provider::Exported> exports = kernel.open_exports();
    const size_t count = std::min(kSamples, exports.size());
    std::vector<object::Relocation> relocations;
    for (size_t sample = 0; sample < count; ++sample) {
        const auto& [entry, symbol] = exports[sample * exports.size() / count];
        const auto low_bits = static_cast<int64_t>(symbol.address & 0xffff);
        relocations.push_back({sample * kSlotSize + 8, gate.refer_to(*entry), R_X86_64_64, -low_bits});
        relocations.push_back({sample * kSlotSize + 6, 0, R_X86_64_32, 0});
    }
    gate.add_section(".symtype.fingerprint", 0, std::vector<uint8_t>(count * kSlotSize),
                     std::move(relocations));
}

void add_information(ModuleEditor& gate, const Setting& setting, std::string_view name,
                     std::span<const Provider* const> modules) {
    gate.add_info("name", name);
    gate.add_info("license", "Dual MIT/GPL");
    gate.add_info("description",
                  fmt::format("Lets {} load only with the builds that its imports were checked against",
                              setting.importer.name()));
    gate.add_info(kGateOfKey, setting.importer.name());
    gate.add_info("symtype_build", "vmlinux " + setting.kernel.build_id_text());
    std::vector<std::string_view> names;
    for (const Provider* module : modules) {
        gate.add_info("symtype_build", fmt::format("{} {}", module->name(), module->build_id_text()));
        names.push_back(module->name());
    }
    gate.add_info("depends", fmt::format("{}", fmt::join(names, ",")));
    // depmod goes by symbols, and a provider need not export any.
    if (!names.empty()) gate.add_info("softdep", fmt::format("pre: {}", fmt::join(names, " ")));
    for (const std::string_view key : {"retpoline", "vermagic"}) {
        const std::string value = kernel::module_info(setting.importer.elf(), key);
        if (!value.empty()) gate.add_info(key, value);
    }
}

}  // namespace

Gate make_gate(const Setting& setting, std::span<const Provider* const> modules) {
    Gate gate{gate_name(setting.importer.name()), make_token(setting, modules), {}};
    const object::ElfFile empty = empty_object(setting.importer.elf());
    ModuleEditor editor(empty, setting.importer);
    const GateSymbols code = add_gate_code(editor, gate.token.name, setting, modules);
    add_export(editor, setting.kernel, gate.token, code.token);
    add_this_module(editor, setting, gate.name, code);
    add_information(editor, setting, gate.name, modules);
    if (setting.importer.versions().in_use()) {
        editor.expect_version(setting.kernel.needed_export("module_layout"));
    } else {
        add_fingerprint(editor, setting.kernel);
    }
    gate.image = editor.finish();
    return gate;
}

}  // namespace symtype::imports
