#include "cli/kbuild_commands.h"
#include "cli/objtool_options.h"
#include "cli/program.h"
#include "kernel/objtool/orc_reader.h"
#include "kernel/objtool/process.h"
#include "support/output_file.h"

namespace symtype::cli {
namespace {

void dump_orc(const object::ElfFile& elf, const objtool::Dialect* chosen) {
    if (elf.find_section(objtool::kOrcEntries) == nullptr) return;  // an object without code
    objtool::read_orc(elf, objtool::dialect_of_tables(elf, chosen),
                      [](const objtool::OrcRow& row) { fmt::print("{}\n", to_text(row)); });
}

/// Scripts that watch kernel builds look for objtool's name, so the lines keep its shape.
void print_warning(const object::ElfFile& elf, const check::Finding& finding, const ObjtoolOptions& options) {
    std::string place = fmt::format("{}+{:#x}", finding.symbol, finding.offset);
    for (const object::Section& section :
         elf.sections().first(options.section_addresses ? elf.sections().size() : 0)) {
        if (section.allocated() && section.contains(finding.address))
            place += fmt::format(" ({}+{:#x})", section.name, finding.address - section.address);
    }
    fmt::print(stderr, "{}\n",
               printable(fmt::format("{}: {}: objtool: {}: {} [{}]", elf.name(),
                                     options.warnings_are_errors ? "error" : "warning", place, finding.text,
                                     describe(finding.rule).name)));
}

}  // namespace

int run_objtool(int argc, char** argv) {
    const ObjtoolOptions options = parse_objtool_options(argc, argv);
    if (!options.answer.empty()) {
        fmt::print("{}\n", options.answer);
        return Success;
    }
    const object::ElfFile elf(Blob::open(options.input));
    if (options.dump) {
        dump_orc(elf, options.analysis.kernel.dialect);
        return Success;
    }
    object::ElfEditor editor(elf);
    const std::string& output = options.output.empty() ? options.input : options.output;
    if (!options.dry_run && options.analysis.orc) editor.prepare(output);
    const objtool::Result result = objtool::process(elf, options.analysis, &editor);
    for (const check::Finding& finding : result.findings) print_warning(elf, finding, options);
    if (options.statistics)
        fmt::print("{} functions, {} instructions\n", result.functions, result.instructions);

    const bool is_clean = result.findings.empty();
    const bool in_place = options.output.empty() && !options.dry_run;
    if (options.backup && in_place && !(is_clean && options.analysis.kernel.dialect->later_options))
        write_file(options.input + ".orig", elf.image().bytes());
    if (options.warnings_are_errors && !is_clean) return NegativeAnswer;
    if (options.dry_run || (in_place && !editor.has_changes())) return Success;
    editor.write(output);
    return Success;
}

}  // namespace symtype::cli
