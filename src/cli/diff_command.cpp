#include <algorithm>

#include "cli/commands.h"
#include "cli/common_options.h"
#include "cli/diff_report.h"

namespace symtype::cli {
namespace {

class DiffCommand final : public Command {
public:
    void declare(Arguments arguments) override {
        arguments
            .add("OLD", old_.path, "A library, program, kernel, module, object or archive, or raw BTF or CTF")
            .required();
        arguments.add("NEW", new_.path, "Its successor, in any of those forms").required();
        arguments.add("NAME", names_, "Compare only these symbols and types, and what they lead to");
        arguments
            .add("--names", name_files_, "Read such names from a file, one a line, or from a Module.symvers")
            .shown_as("FILE");
        arguments
            .add("--used-by", users_, "Compare only what this module, program, library or BPF object uses")
            .shown_as("FILE");
        const Argument exports = arguments.add(
            "--exports", exports_, "Compare only exported symbols: the default but for kernels and modules");
        arguments.add("--all", all_, "Compare private symbols too").excludes(exports);
        arguments.add("--all-types", scope_.all_types, "Also compare the types that no symbol leads to");
        arguments
            .add("--ignore", ignored_, "Leave out the symbols, and do not look into the types, that match")
            .shown_as("GLOB");
        const Argument fail_on =
            arguments
                .add("--fail-on", fail_on_, "The least that makes the exit status 1 (default: compatible)")
                .one_of({"breaking", "compatible", "unknown"});
        arguments.add("--breaking", only_breaking_, "List, and fail on, only what breaks the ABI")
            .excludes(fail_on);
        arguments.add("--json", json_, "Print JSON");
        const Argument base =
            arguments.add("--base", bases_, "The kernel that both modules' BTF rests on").shown_as("FILE");
        arguments.add("--old-base", old_.options.bases, "The same for OLD alone")
            .shown_as("FILE")
            .excludes(base);
        arguments.add("--new-base", new_.options.bases, "The same for NEW alone")
            .shown_as("FILE")
            .excludes(base);
        declare_debug_dir(arguments, debug_roots_);
        arguments.add("--dwarf", dwarf_only_, "Read only DWARF, which has all of a kernel's variables");
        declare_jobs(arguments, jobs_);
        arguments.add_examples(
            "  symtype diff libfoo.so.1.2 libfoo.so.1.3 --breaking\n"
            "  symtype diff vmlinux-6.12 vmlinux-7.2 'struct sock' tcp_sendmsg\n"
            "  symtype diff /sys/kernel/btf/vmlinux vmlinuz --used-by probe.bpf.o");
    }

    int run() override {
        if (old_.path == "-" && new_.path == "-") throw Error("OLD and NEW cannot both be standard input");
        for (diff::DiffInput* input : {&old_, &new_}) {
            if (!bases_.empty()) input->options.bases = bases_;
            input->options.debug_roots = debug_roots_;
            input->options.dwarf_only = dwarf_only_;
        }
        fill_scope();
        diff::Diff diff(old_, new_, scope_, jobs_);
        TextOutput out(standard_output());
        const Impact listed = only_breaking_ ? Impact::Breaking : Impact::Unknown;
        json_ ? write_diff_json(diff, listed, out)
              : write_diff_text(diff, listed, Palette::for_output(), out);
        out.flush();
        report_missing_names(diff);

        const Impact failing = only_breaking_ || fail_on_ == "breaking" ? Impact::Breaking
                               : fail_on_ == "unknown"                  ? Impact::Unknown
                                                                        : Impact::Compatible;
        const auto fails = [&](const Finding& finding) { return finding.impact() >= failing; };
        return std::ranges::any_of(diff.findings, fails) || !diff.missing.empty() ? NegativeAnswer : Success;
    }

private:
    void fill_scope() {
        scope_.coverage = exports_ ? diff::Coverage::Exports
                          : all_   ? diff::Coverage::All
                                   : diff::Coverage::Default;
        for (const std::string& name : names_) scope_.add_name(name);
        for (const std::string& path : name_files_) scope_.add_names_from(path);
        for (const std::string& path : users_) scope_.add_user(path);
        for (const std::string& pattern : ignored_) scope_.ignore(pattern);
    }

    static void report_missing_names(diff::Diff& diff) {
        // Each search for near names reads all the names of a kernel.
        constexpr size_t kMostSuggested = 3;
        TypedFile& file = diff.before->file();
        for (size_t at = 0; at < diff.missing.size(); ++at) {
            std::vector<std::string> near;
            if (at < kMostSuggested) {
                NearNames names(TypeName(diff.missing[at]).name);
                names.consider_all(diff.before->side().graph(), kNamedTypes);
                for (const std::string& symbol : file.symbols_like(diff.missing[at])) names.consider(symbol);
                near = names.best();
            }
            report_missing(file,
                           fmt::format("no {}symbol or type is named '{}', here or in {}",
                                       diff.exports_only ? "exported " : "", diff.missing[at],
                                       diff.after->file().name()),
                           near);
        }
    }

    diff::DiffInput old_;
    diff::DiffInput new_;
    diff::Scope scope_;
    std::vector<std::string> names_;
    std::vector<std::string> name_files_;
    std::vector<std::string> users_;
    std::vector<std::string> ignored_;
    std::vector<std::string> bases_;
    std::vector<std::string> debug_roots_;
    std::string fail_on_;
    unsigned jobs_ = 1;
    bool exports_ = false;
    bool all_ = false;
    bool only_breaking_ = false;
    bool json_ = false;
    bool dwarf_only_ = false;
};

}  // namespace

std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace symtype::cli
