#include "cli/code_options.h"

#include "cli/common_options.h"
#include "cli/program.h"

namespace symtype::cli {

void CodeArguments::declare(Arguments arguments) {
    arguments
        .add("--ignore", ignored_,
             "Silence a rule, everywhere or in some symbols; both may be shell patterns")
        .shown_as("RULE[:SYMBOL]");
    arguments.add("--ignore-file", ignore_files_, "Read such patterns from a file, one a line")
        .shown_as("FILE");
    arguments.add("--noreturn", options_.noreturn, "This undefined function never returns").shown_as("NAME");
    arguments
        .add("--kernel", options_.kernel,
             "The input is x86-64 code for a Linux like 6.12 or 7.2; by default it shows that itself")
        .shown_as("RELEASE");
    declare_debug_dir(arguments, options_.debug_roots);
    declare_jobs(arguments, options_.jobs);
}

CodeOptions CodeArguments::options() const {
    use_a_heap_for_each_thread(options_.jobs);
    CodeOptions options = options_;
    for (const std::string& pattern : ignored_) options.silencer.add(pattern, "--ignore");
    for (const std::string& path : ignore_files_) options.silencer.add_file(path);
    return options;
}

void print_findings(const CodeReport& report, TextOutput& out) {
    for (const check::Finding& finding : report.findings) {
        const check::RuleInfo& rule = describe(finding.rule);
        std::string line = report.file + ": ";
        if (!finding.symbol.empty()) line += fmt::format("{}+{:#x}: ", finding.symbol, finding.offset);
        line += fmt::format("{}: {}", name_of(rule.severity), finding.text);
        if (finding.source) line += fmt::format(" ({}:{})", finding.source->file, finding.source->line);
        out << printable(line) << " [" << rule.name << "]\n";
    }
}

void print_findings(const CodeReport& report, JsonWriter& json) {
    for (const check::Finding& finding : report.findings) {
        json.object([&] {
            const check::RuleInfo& rule = describe(finding.rule);
            json.field("file", report.file);
            if (!finding.symbol.empty()) {
                json.field("symbol", finding.symbol);
                json.field("offset", finding.offset);
            }
            json.field("severity", name_of(rule.severity));
            json.field("rule", rule.name);
            json.field("text", finding.text);
            if (!finding.source) return;
            json.field("source", finding.source->file);
            json.field("line", finding.source->line);
        });
    }
}

}  // namespace symtype::cli
