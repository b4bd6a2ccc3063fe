#include "api/kernel_code.h"
#include "cli/code_options.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "support/output_file.h"

namespace symtype::cli {
namespace {

class UnwindCommand final : public Command {
public:
    void declare(Arguments arguments) override {
        arguments.add("FILE", file_, "An object or archive; without -o also a shared library or executable")
            .required();
        const Argument output =
            arguments.add("-o,--output", output_, "Write a copy that has the table; it may be FILE itself")
                .shown_as("FILE");
        arguments.add("--format", format_, "The table's format; the default is eh-frame")
            .one_of({"eh-frame", "sframe", "orc"});
        arguments.add("--sframe-version", sframe_version_, "The default is 3").one_of({"2", "3"});
        arguments.add("--json", json_, "Print the table as JSON").excludes(output);
        arguments.add("--strict", strict_, "If any code gets no rows, write nothing and exit with status 1");
        shared_.declare(arguments);
    }

    int run() override {
        if (!sframe_version_.empty() && format_ != "sframe")
            throw Error("--sframe-version needs --format sframe");
        if (format_ == "orc") return print_orc();
        if (output_.empty()) return print();
        const unwind::Format sframe =
            sframe_version_ == "2" ? unwind::Format::Sframe2 : unwind::Format::Sframe3;
        const RepairedFile repaired = repair_unwind_tables(
            file_, format_ == "sframe" ? sframe : unwind::Format::EhFrame, shared_.options());
        const int status = report_gaps(repaired.reports);
        if (status == Success) write_file(output_, repaired.bytes);
        return status;
    }

private:
    [[nodiscard]] int report_gaps(const auto& reports) const {
        TextOutput errors([](std::string_view text) { fmt::print(stderr, "{}", text); });
        for (const CodeReport& report : reports) print_findings(report, errors);
        errors.flush();
        const bool has_gaps =
            std::ranges::any_of(reports, [](const CodeReport& report) { return !report.findings.empty(); });
        return strict_ && has_gaps ? NegativeAnswer : Success;
    }

    int print() {
        std::vector<UnwindReport> reports = compute_unwind_tables(file_, shared_.options());
        TextOutput out(standard_output());
        JsonWriter json(out);
        const auto each_run = [&](auto visit) {
            for (UnwindReport& report : reports) {
                for (NamedRun& named : report.runs) {
                    if (format_ == "sframe") keep_what_sframe_has(named.run, *report.architecture);
                    visit(report, named);
                }
            }
        };
        if (json_) {
            json.array([&] {
                each_run([&](const UnwindReport& report, const NamedRun& named) {
                    print_run(report, named, json);
                });
            });
        } else {
            each_run(
                [&](const UnwindReport& report, const NamedRun& named) { print_run(report, named, out); });
        }
        out.flush();
        return report_gaps(reports);
    }

    int print_orc() {
        if (!output_.empty()) throw Error("ORC can only be printed here; symtype-objtool writes it");
        TextOutput out(standard_output());
        const auto each_row = [&](auto& to) {
            read_orc_tables(file_, shared_.options().kernel,
                            [&](const objtool::OrcRow& row) { print_orc_row(row, to); });
        };
        if (json_) {
            JsonWriter json(out);
            json.array([&] { each_row(json); });
        } else {
            each_row(out);
        }
        out.flush();
        return Success;
    }

    static void print_orc_row(const objtool::OrcRow& row, TextOutput& out) {
        out << to_text(row);
        if (!row.symbol.empty()) out.print(" <{}+{:#x}>", printable(row.symbol), row.offset);
        out << '\n';
    }

    static void print_orc_row(const objtool::OrcRow& row, JsonWriter& json) {
        json.object([&] {
            if (!row.section.empty()) json.field("section", row.section);
            json.field("address", fmt::format("{:#x}", row.address));
            if (!row.symbol.empty()) {
                json.field("symbol", row.symbol);
                json.field("offset", row.offset);
            }
            json.field("type", name_of(row.entry.type));
            json.field("sp", to_text(row.entry.sp_base, row.entry.sp_offset));
            json.field("bp", to_text(row.entry.bp_base, row.entry.bp_offset));
            json.field("signal", row.entry.is_signal);
        });
    }

    static void keep_what_sframe_has(unwind::Run& run, const code::Architecture& architecture) {
        for (unwind::Row& row : run.rows) {
            std::erase_if(row.frame.saved, [&](const code::Location& location) {
                return location.reg != architecture.frame_pointer &&
                       location.reg != architecture.return_address;
            });
        }
        const uint64_t end = run.range().end;
        run.rows.erase(std::ranges::unique(run.rows, {}, &unwind::Row::frame).begin(), run.rows.end());
        run.rows.back().range.end = end;
    }

    static void print_run(const UnwindReport& report, const NamedRun& named, TextOutput& out) {
        const code::Range range = named.run.range();
        out << printable(fmt::format("{}: {}+{:#x}: {} {:#x}..{:#x}", report.file, named.symbol, named.offset,
                                     named.section, named.address, named.address + range.size()))
            << '\n';
        for (const auto& [row, frame] : named.run.rows) {
            out.print("  {:#06x}  ", named.address + (row.start - range.start));
            out << (frame.outermost ? "end of stack" : "cfa=" + to_text(frame.cfa, *report.architecture));
            for (const code::Location& location : frame.saved) {
                out << ' ' << report.architecture->name_of(location.reg) << '='
                    << to_text(location, *report.architecture);
            }
            out << (frame.signing_key != 0 ? " signed\n" : "\n");
        }
    }

    static void print_row(const code::Frame& frame, const code::Architecture& architecture,
                          JsonWriter& json) {
        if (frame.outermost) return json.field("end_of_stack", true);
        json.field("cfa", to_text(frame.cfa, architecture));
        json.key("saved").object([&] {
            for (const code::Location& location : frame.saved)
                json.field(architecture.name_of(location.reg), to_text(location, architecture));
        });
        if (frame.signing_key != 0) json.field("signed", true);
    }

    static void print_run(const UnwindReport& report, const NamedRun& named, JsonWriter& json) {
        json.object([&] {
            json.field("file", report.file);
            json.field("symbol", named.symbol);
            json.field("offset", named.offset);
            json.field("section", named.section);
            json.field("address", named.address);
            json.field("size", named.run.range().size());
            json.key("rows").array([&] {
                for (const unwind::Row& row : named.run.rows) {
                    json.object([&] {
                        json.field("address", named.address + (row.range.start - named.run.range().start));
                        print_row(row.frame, *report.architecture, json);
                    });
                }
            });
        });
    }

    std::string file_;
    std::string output_;
    std::string format_;
    std::string sframe_version_;
    bool json_ = false;
    bool strict_ = false;
    CodeArguments shared_;
};

}  // namespace

std::unique_ptr<Command> make_unwind_command() { return std::make_unique<UnwindCommand>(); }

}  // namespace symtype::cli
