#include "kernel/objtool/kernel_tree.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "object/symbol_table.h"

namespace symtype::objtool {
namespace {

using Constants = std::vector<std::pair<std::string_view, unsigned>>;

constexpr std::string_view kAdvice = "; name one with --kernel only if you know that it fits";

/// Calls `visit` with the rest of each line that holds `marker`.
void for_each_after(const Blob& file, std::string_view marker, auto visit) {
    const std::string_view text = as_text(file.bytes());
    for (size_t at = 0; (at = text.find(marker, at)) != std::string_view::npos;) {
        at += marker.size();
        visit(text.substr(at, text.find('\n', at) - at));
    }
}

bool mentions(const Blob& file, std::string_view text) {
    return as_text(file.bytes()).find(text) != std::string_view::npos;
}

/// The macros whose names have this prefix, without it.
Constants constants_of(const Blob& header, std::string_view prefix) {
    Constants constants;
    for_each_after(header, fmt::format("#define {}", prefix), [&](std::string_view line) {
        const std::string_view name = line.substr(0, line.find_first_of(" \t"));
        line.remove_prefix(std::min(line.find_first_not_of(" \t", name.size()), line.size()));
        unsigned value = UINT_MAX;
        std::from_chars(line.begin(), line.end(), value);
        if (name != "MAX") constants.emplace_back(name, value);
    });
    return constants;
}

/// Whether the constants are just these names, numbered from `first`.
bool are_numbered(const Constants& constants, const std::vector<std::string_view>& names,
                  unsigned first = 0) {
    return constants.size() == names.size() && std::ranges::all_of(constants, [&](const auto& constant) {
               return constant.second - first < names.size() &&
                      names[constant.second - first] == constant.first;
           });
}

/// A build folder, such as /lib/modules/*/build, has a Makefile that only includes that of its sources.
std::string sources_of(const std::string& folder) {
    namespace fs = std::filesystem;
    fs::path sources = folder;
    if (fs::exists(sources / "include/linux/compiler.h") || !fs::exists(sources / "Makefile")) return folder;
    for_each_after(Blob::open(sources / "Makefile"), "include ", [&](std::string_view line) {
        if (line.ends_with("/Makefile")) sources = (fs::path(folder) / line).parent_path();
    });
    return sources;
}

const Dialect& dialect_of_orc(const Blob& header) {
    static constexpr std::array<std::string_view, 11> kBaseNames = {
        "UNDEFINED", "AX", "DX", "SP", "BP", "DI", "R10", "R13", "PREV_SP", "SP_INDIRECT", "BP_INDIRECT"};
    const Constants registers = constants_of(header, "ORC_REG_");
    if (are_numbered(constants_of(header, "ORC_TYPE_"),
                     {"UNDEFINED", "END_OF_STACK", "CALL", "REGS", "REGS_PARTIAL"})) {
        for (const Dialect& dialect : all_dialects()) {
            std::vector<std::string_view> names;
            for (const OrcBase base : dialect.orc_bases)
                names.push_back(kBaseNames[static_cast<size_t>(base)]);
            if (are_numbered(registers, names)) return dialect;
        }
    }
    fail(header.origin().file, "ORC is numbered as in no kernel that is supported{}", kAdvice);
}

bool has_typed_annotations(const std::string& tree) {
    const Blob header = Blob::open(tree + "/include/linux/objtool_types.h");
    Constants types = constants_of(header, "ANNOTYPE_");
    std::erase_if(types, [](const auto& type) { return type.first.starts_with("DATA_"); });
    const bool knows_hints = are_numbered(
        constants_of(header, "UNWIND_HINT_TYPE_"),
        {"UNDEFINED", "END_OF_STACK", "CALL", "REGS", "REGS_PARTIAL", "FUNC", "SAVE", "RESTORE"});
    const bool knows_annotations =
        types.empty() ? !mentions(Blob::open(tree + "/include/linux/compiler.h"), ".discard.unreachable")
                      : are_numbered(types,
                                     {"NOENDBR", "RETPOLINE_SAFE", "INSTR_BEGIN", "INSTR_END", "UNRET_BEGIN",
                                      "IGNORE_ALTS", "INTRA_FUNCTION_CALL", "REACHABLE", "NOCFI"},
                                     1);
    if (!knows_hints || !knows_annotations)
        fail(header.origin().file, "code is annotated as in no kernel that is supported{}", kAdvice);
    return !types.empty();
}

}  // namespace

Kernel detect_kernel(const std::string& folder) {
    const std::string tree = sources_of(folder);
    Kernel kernel{&dialect_of_orc(Blob::open(tree + "/arch/x86/include/asm/orc_types.h"))};
    const auto require = [&](bool agrees, std::string_view what) {
        if (!agrees)
            fail(tree, "has the ORC of Linux {} but not its {}, a mix that is not tested{}",
                 kernel.dialect->name, what, kAdvice);
    };
    require(has_typed_annotations(tree) == kernel.dialect->typed_annotations, "annotations");
    require(
        mentions(Blob::open(tree + "/scripts/Makefile.lib"), "--fineibt") == kernel.dialect->later_options,
        "objtool options");

    // A package of headers lacks this file.
    if (const std::string list = tree + "/tools/objtool/noreturns.h"; std::filesystem::exists(list)) {
        for_each_after(Blob::open(list), "\nNORETURN(", [&](std::string_view line) {
            kernel.more_noreturn.append(line.substr(0, line.find(')'))) += ' ';
        });
    }
    return kernel;
}

const Dialect* dialect_shown_by(const object::ElfFile& elf) {
    if (const object::Section* header = elf.find_section(".orc_header")) {
        const std::string hash = fmt::format("{:02x}", fmt::join(elf.contents(*header).bytes(), ""));
        const auto dialect = std::ranges::find(all_dialects(), hash, &Dialect::orc_header);
        return dialect == all_dialects().end() ? nullptr : &*dialect;
    }
    const auto has = [&](std::string_view name) { return elf.find_section(name) != nullptr; };
    const bool typed = has(".discard.annotate_insn") || has(".discard.annotate_data");
    if (!typed && std::ranges::none_of(kAnnotationSections, has)) return nullptr;
    return &*std::ranges::find(all_dialects(), typed, &Dialect::typed_annotations);
}

bool is_kernel_code(const object::ElfFile& elf) {
    if (elf.machine() != EM_X86_64) return false;
    const auto is_kernels = [](const object::Section& section) {
        constexpr std::array<std::string_view, 9> kNames = {
            ".altinstructions", "__ex_table", "__jump_table", "__bug_table",  ".orc_unwind",
            ".export_symbol",   ".modinfo",   ".smp_locks",   ".noinstr.text"};
        return section.name.starts_with(".discard.") ||
               std::ranges::find(kNames, section.name) != kNames.end();
    };
    if (std::ranges::any_of(elf.sections(), is_kernels)) return true;
    // User space has the next two as well, but it also has .eh_frame.
    if (!elf.relocatable() || elf.find_section(".eh_frame") != nullptr) return false;
    return elf.find_section("__mcount_loc") != nullptr ||
           !object::SymbolTable(elf).find("__x86_return_thunk").empty();
}

Kernel guess_kernel(const object::ElfFile& elf) {
    Kernel kernel{dialect_shown_by(elf)};
    const object::Section* section = elf.find_section(".discard.unwind_hints");
    const Blob hints = section == nullptr ? Blob() : elf.contents(*section);
    // Nearly all hints count from the stack pointer.
    const auto hints_from_sp = [&](const Dialect& dialect) {
        size_t count = 0;
        for (size_t at = kHintBase; at < hints.size(); at += kHintSize)
            count += hints.data()[at] < dialect.orc_bases.size() &&
                             dialect.orc_bases[hints.data()[at]] == OrcBase::Sp
                         ? 1U
                         : 0U;
        return count;
    };
    if (kernel.dialect == nullptr)
        kernel.dialect = &*std::ranges::max_element(all_dialects(), {}, hints_from_sp);
    for (const Dialect& other : all_dialects()) {
        for (const NamesWithRole& names : other.symbols) {
            if (names.role == Noreturn) (kernel.more_noreturn += ' ') += names.patterns;
        }
    }
    return kernel;
}

void refuse_other_dialect(const object::ElfFile& elf, const Dialect& dialect) {
    if (const Dialect* shown = dialect_shown_by(elf); shown != nullptr && shown != &dialect)
        fail(elf.name(), "was made for a kernel like Linux {}, not {}", shown->name, dialect.name);
}

}  // namespace symtype::objtool
