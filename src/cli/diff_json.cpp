#include "cli/diff_report.h"
#include "support/json_writer.h"
#include "types/print/change_text.h"

namespace symtype::cli {
namespace {

bool is_between(ChangeKind kind, ChangeKind first, ChangeKind last) { return kind >= first && kind <= last; }

class JsonReport {
public:
    JsonReport(diff::Diff& diff, TextOutput& out)
        : diff_(diff), printer_(diff.before->side(), diff.after->side()), json_(out) {}

    void write(Impact least) {
        json_.object([&] {
            write_file("old", *diff_.before);
            write_file("new", *diff_.after);
            json_.key("summary").object([&] {
                const std::array counts = count_impacts(diff_);
                for (const Impact impact : {Impact::Breaking, Impact::Compatible, Impact::Unknown})
                    json_.field(impact_name(impact), counts[static_cast<size_t>(impact)]);
                json_.field("exports_only", diff_.exports_only);
                json_.field("compared_symbols", diff_.compared);
                json_.field("unchecked_symbols", diff_.unchecked);
            });
            write_texts("missing", diff_.missing);
            json_.key("findings").array([&] {
                for (const Finding& finding : diff_.findings) {
                    if (finding.impact() >= least) json_.object([&] { write_finding(finding); });
                }
            });
        });
    }

private:
    void write_file(std::string_view key, diff::Interface& file) {
        json_.key(key).object([&] {
            json_.field("file", file.file().name());
            json_.field("format", file.format());
        });
    }

    void write_texts(std::string_view key, std::span<const std::string> texts) {
        json_.key(key).array([&] {
            for (const std::string& text : texts) json_.value(text);
        });
    }

    void write_finding(const Finding& finding) {
        json_.field("kind", finding.kind == Kind::Void ? "file" : kind_name(finding.kind));
        json_.field("name", finding.name);
        json_.field("impact", impact_name(finding.impact()));
        if (finding.is_symbol()) {
            const std::string_view name = without_version(finding.name);
            if (finding.before != TypeId::Void) json_.field("old", printer_.before(finding.before, name));
            if (finding.after != TypeId::Void) json_.field("new", printer_.after(finding.after, name));
        } else if (finding.kind != Kind::Void) {
            json_.field("affected_symbols", finding.affected_symbols);
            if (!finding.path.empty()) json_.field("path", path_text(finding));
            write_texts("knock_on", finding.knock_on);
        }
        json_.key("changes").array([&] {
            for (const Change& change : finding.changes) json_.object([&] { write_change(change); });
        });
    }

    void write_change(const Change& change) {
        using enum ChangeKind;
        const ChangeKind kind = change.kind;
        json_.field("change", change_name(kind));
        json_.field("impact", impact_name(change.impact));
        json_.field("text", printer_(change));
        if (kind == Type || kind == ResultType || kind == ParameterType || kind == MemberType)
            json_.field("likeness", likeness_name(change.likeness));
        if (kind == MembersShifted || kind == EnumeratorsShifted) {
            json_.field("count", change.run_length);
            json_.field("last", change.run_length == 1 ? change.after.name : change.last);
        }
        if (kind < Version || is_between(kind, TypeLost, DefinitionGained)) return;
        if (kind != ParameterAdded && kind != MemberAdded && kind != EnumeratorAdded)
            json_.key("old").object([&] { write_part(kind, change.before, printer_.before); });
        if (kind != ParameterRemoved && kind != MemberRemoved && kind != EnumeratorRemoved)
            json_.key("new").object([&] { write_part(kind, change.after, printer_.after); });
    }

    void write_part(ChangeKind kind, const Change::Part& part, SidePrinter& spell) {
        using enum ChangeKind;
        if (!part.name.empty()) json_.field("name", part.name);
        if (kind == Type || is_between(kind, ResultType, MembersShifted))
            json_.field("type", spell(part.type));
        if (kind == Size) {
            json_.field("size", part.number);
        } else if (is_between(kind, ParameterAdded, ParameterType)) {
            json_.field("position", part.number);
        } else if (is_between(kind, MemberAdded, MembersShifted)) {
            json_.field("bit_offset", part.number);
            json_.field("bit_size", part.bit_size);
            json_.field("bit_field", part.is_bit_field);
        } else if (kind >= EnumeratorAdded) {
            part.is_negative ? json_.field("value", static_cast<int64_t>(part.number))
                             : json_.field("value", part.number);
        }
    }

    diff::Diff& diff_;
    ChangePrinter printer_;
    JsonWriter json_;
};

}  // namespace

void write_diff_json(diff::Diff& diff, Impact least, TextOutput& out) { JsonReport(diff, out).write(least); }

}  // namespace symtype::cli
