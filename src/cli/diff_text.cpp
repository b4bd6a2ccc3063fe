#include "cli/diff_report.h"
#include "types/print/change_text.h"

namespace symtype::cli {
namespace {

using diff::Section;

class TextReport {
public:
    TextReport(diff::Diff& diff, const Palette& palette, TextOutput& out)
        : diff_(diff), printer_(diff.before->side(), diff.after->side()), palette_(palette), out_(out) {}

    void write_findings(Impact least) {
        static constexpr std::array kHeadings = {
            "The file", "Changed types", "Changed symbols",
            "Removed",  "Added",         "Not compared, for lack of type information"};
        std::array<std::vector<const Finding*>, kHeadings.size()> sections;
        for (const Finding& finding : diff_.findings) {
            if (finding.impact() >= least)
                sections[static_cast<size_t>(diff::section_of(finding))].push_back(&finding);
        }
        for (size_t at = 0; at < sections.size(); ++at) {
            if (sections[at].empty()) continue;
            const auto section = static_cast<Section>(at);
            const bool in_blocks = section == Section::ChangedTypes || section == Section::ChangedSymbols;
            out_ << palette_.strong << kHeadings[at] << " (" << sections[at].size() << ')' << palette_.plain
                 << '\n';
            for (const Finding* finding : sections[at])
                in_blocks ? write_block(*finding) : write_line(*finding, section);
            out_ << '\n';
        }
    }

    void write_summary() {
        const auto [unknown, compatible, breaking] = count_impacts(diff_);
        if (diff_.findings.empty()) {
            out_ << "No changes";
        } else {
            out_ << breaking << " breaking, " << compatible << " compatible, " << unknown << " unknown";
        }
        out_ << "; compared the types of "
             << count_of(diff_.compared, diff_.exports_only ? "exported symbol" : "symbol");
        if (diff_.unchecked != 0) out_ << ", and had none for " << diff_.unchecked << " more";
        out_ << ".\n";
    }

private:
    void write_mark(Impact impact) {
        if (impact == Impact::Breaking) {
            out_ << "  " << palette_.warning << '!' << palette_.plain << ' ';
        } else {
            out_ << (impact == Impact::Unknown ? "  ? " : "    ");
        }
    }

    void write_line(const Finding& finding, Section section) {
        write_mark(finding.impact());
        const bool is_old = finding.before != TypeId::Void;
        const TypeId type = is_old ? finding.before : finding.after;
        if (finding.is_symbol() && type != TypeId::Void && section != Section::Unknown) {
            const std::string_view name = without_version(finding.name);
            out_ << (is_old ? printer_.before : printer_.after)(type, name);
            if (name != finding.name) out_ << ", version " << printable(finding.name.substr(name.size() + 1));
        } else {
            out_ << printable(finding.title());
        }
        if (section == Section::File || section == Section::Unknown)
            out_ << ": " << printer_(finding.changes[0]);
        if (finding.affected_symbols != 0)
            out_ << "; affects " << count_of(finding.affected_symbols, "symbol");
        out_ << '\n';
    }

    void write_block(const Finding& finding) {
        out_ << '\n'
             << palette_.strong << printable(finding.title()) << palette_.plain << ": "
             << impact_name(finding.impact());
        if (finding.affected_symbols != 0)
            out_ << ", affects " << count_of(finding.affected_symbols, "symbol");
        out_ << '\n';
        if (!finding.path.empty())
            out_ << palette_.faint << "  via " << path_text(finding) << palette_.plain << '\n';
        for (const Change& change : finding.changes) {
            write_mark(change.impact);
            out_ << printer_(change) << '\n';
        }
        if (finding.knock_on.empty()) return;
        constexpr size_t kMostListed = 6;
        const auto listed = std::span(finding.knock_on).first(std::min(kMostListed, finding.knock_on.size()));
        write_mark(Impact::Breaking);
        out_ << "also changes the layout of " << printable(fmt::format("{}", fmt::join(listed, ", ")));
        if (listed.size() < finding.knock_on.size())
            out_ << " and " << finding.knock_on.size() - listed.size() << " more";
        out_ << '\n';
    }

    diff::Diff& diff_;
    ChangePrinter printer_;
    const Palette& palette_;
    TextOutput& out_;
};

}  // namespace

std::array<size_t, 3> count_impacts(const diff::Diff& diff) {
    std::array<size_t, 3> counts{};
    for (const Finding& finding : diff.findings) ++counts[static_cast<size_t>(finding.impact())];
    return counts;
}

void write_diff_text(diff::Diff& diff, Impact least, const Palette& palette, TextOutput& out) {
    TextReport report(diff, palette, out);
    report.write_findings(least);
    // Like diff(1), it has nothing to say to a script if nothing differs.
    if (!diff.findings.empty() || output_is_terminal()) report.write_summary();
}

}  // namespace symtype::cli
