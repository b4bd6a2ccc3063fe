#include "cli/code_options.h"
#include "cli/commands.h"
#include "cli/query.h"

namespace symtype::cli {
namespace {

class CheckCommand final : public Command {
public:
    void declare(Arguments arguments) override {
        const Argument files =
            arguments.add("FILE", files_, "Objects, archives, shared libraries or executables");
        arguments.add("--json", json_, "Print the findings as JSON");
        arguments.add("--frame-pointer", request_.frame_pointers, "Require frame pointers");
        arguments.add("--landing-pads", request_.landing_pads,
                      "Require ENDBR or BTI, even of a file that does not claim to have them");
        arguments.add("--stats", statistics_, "Say on standard error how much was analysed");
        arguments.add("--list-rules", list_rules_, "List the rules, and stop").excludes(files);
        shared_.declare(arguments);
    }

    int run() override {
        TextOutput out(standard_output());
        if (list_rules_) {
            for (const check::RuleInfo& rule : check::all_rules())
                out.print("{:<23}{:<9}{}\n", rule.name, name_of(rule.severity), rule.summary);
            out.flush();
            return Success;
        }
        if (files_.empty()) throw Error("check needs a FILE (see symtype check --help)");
        request_.options = shared_.options();
        if (json_) {
            JsonWriter json(out);
            json.array([&] { check_all(json); });
        } else {
            check_all(out);
        }
        out.flush();
        if (statistics_)
            fmt::print(stderr,
                       "{} functions, {} analysed in full ({} of them with dead code or data), {} "
                       "instructions compared with CFI\n",
                       total_.functions, total_.analysed, total_.with_gaps, total_.compared);
        return status_;
    }

private:
    void check_all(auto& out) {
        for (const std::string& file : files_) {
            // One bad file does not hide the findings of the others.
            try {
                status_ = std::max(status_, check_file(file, out));
            } catch (const Error& error) {
                fmt::print(stderr, "symtype: error: {}\n", printable(error.what()));
                status_ = BadInput;
            }
        }
    }

    int check_file(const std::string& file, auto& out) {
        int status = Success;
        for (const CodeReport& report : check_code(file, request_)) {
            print_findings(report, out);
            total_.functions += report.statistics.functions;
            total_.analysed += report.statistics.analysed;
            total_.with_gaps += report.statistics.with_gaps;
            total_.compared += report.statistics.compared;
            for (const check::Finding& finding : report.findings) {
                if (describe(finding.rule).severity != check::Severity::Note) status = NegativeAnswer;
            }
        }
        return status;
    }

    std::vector<std::string> files_;
    CodeArguments shared_;
    CheckRequest request_;
    bool json_ = false;
    bool statistics_ = false;
    bool list_rules_ = false;
    CodeStatistics total_;
    int status_ = Success;
};

}  // namespace

std::unique_ptr<Command> make_check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace symtype::cli
