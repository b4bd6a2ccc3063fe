#include "types/print/change_text.h"

#include <array>

#include "support/printable.h"

namespace symtype {
namespace {

using Part = Change::Part;

/// As `layout` has it: "12", or "12:3" for 12 bytes and 3 bits.
std::string offset_of(const Part& member) {
    return member.number % 8 == 0 && !member.is_bit_field
               ? fmt::format("{}", member.number / 8)
               : fmt::format("{}:{}", member.number / 8, member.number % 8);
}

std::string value_of(const Part& enumerator) {
    return enumerator.is_negative ? fmt::format("{}", static_cast<int64_t>(enumerator.number))
                                  : fmt::format("{}", enumerator.number);
}

std::string member_text(SidePrinter& spell, const Part& member) {
    if (member.is_base) return fmt::format("base {} at {}", spell(member.type), offset_of(member));
    const std::string width = member.is_bit_field ? fmt::format(":{}", member.bit_size) : "";
    return fmt::format("{}{} at {}", spell(member.type, member.name), width, offset_of(member));
}

std::string parameter_text(const Part& parameter) {
    return parameter.name.empty() ? fmt::format("parameter {}", parameter.number)
                                  : fmt::format("parameter {} ({})", parameter.number, parameter.name);
}

std::string run_text(const Change& change) {
    const auto distance = static_cast<int64_t>(change.after.number - change.before.number);
    const std::string_view first = change.after.name;
    if (change.kind == ChangeKind::EnumeratorsShifted)
        return fmt::format("{} enumerators shifted by {:+}: {} to {}", change.run_length, distance, first,
                           change.last);
    const int64_t amount = distance % 8 == 0 ? distance / 8 : distance;
    const std::string by = fmt::format("{:+} {}{}", amount, distance % 8 == 0 ? "byte" : "bit",
                                       amount == 1 || amount == -1 ? "" : "s");
    if (change.run_length == 1) return fmt::format("{} shifted by {}", first, by);
    return fmt::format("{} members shifted by {}: {} to {}", change.run_length, by, first, change.last);
}

std::string move_text(const Change& change) {
    return change.before.number == change.after.number
               ? fmt::format("still at {}", offset_of(change.after))
               : fmt::format("offset {} -> {}", offset_of(change.before), offset_of(change.after));
}

}  // namespace

std::string_view impact_name(Impact impact) {
    return std::array{"unknown", "compatible", "breaking"}[static_cast<size_t>(impact)];
}

std::string_view likeness_name(Likeness likeness) {
    return std::array{"same", "respelled", "requalified", "equivalent",
                      "different"}[static_cast<size_t>(likeness)];
}

std::string_view change_name(ChangeKind kind) {
    static constexpr auto kNames = std::to_array<std::string_view>({
        "added",
        "removed",
        "exported",
        "unexported",
        "version",
        "property",
        "renamed",
        "size",
        "type",
        "type-lost",
        "type-gained",
        "definition-lost",
        "definition-gained",
        "result-type",
        "parameter-added",
        "parameter-removed",
        "parameter-moved",
        "parameter-type",
        "member-added",
        "member-removed",
        "member-renamed",
        "member-nested",
        "member-unnested",
        "member-moved",
        "member-type",
        "member-width",
        "member-size",
        "members-shifted",
        "enumerator-added",
        "enumerator-removed",
        "enumerator-renamed",
        "enumerator-value",
        "enumerators-shifted",
    });
    static_assert(kNames.size() == static_cast<size_t>(ChangeKind::EnumeratorsShifted) + 1);
    return kNames[static_cast<size_t>(kind)];
}

std::string SidePrinter::operator()(TypeId type, std::string_view name) {
    constexpr size_t kLongest = 8000;
    auto known = cut_short_.find(type);
    if (known == cut_short_.end()) {
        std::string text;
        try {
            text = printer_(type, name);
            if (text.size() <= kLongest + name.size()) return text;
            text = "<a type too long to print>";
        } catch (const Error&) {
            text = "<a type too deep to print>";
        }
        known = cut_short_.emplace(type, std::move(text)).first;
    }
    return name.empty() ? known->second : known->second + ' ' + printable(name);
}

std::string ChangePrinter::types(const Change& change) {
    return fmt::format("{} -> {}", before(change.before.type), after(change.after.type));
}

std::string ChangePrinter::operator()(const Change& change) {
    const Part& was = change.before;
    const Part& now = change.after;
    const auto text = [&]() -> std::string {
        switch (change.kind) {
            case ChangeKind::Added:
                return "added";
            case ChangeKind::Removed:
                return "removed";
            case ChangeKind::Exported:
                return "now exported";
            case ChangeKind::Unexported:
                return "no longer exported";
            case ChangeKind::Version:
                return fmt::format("version {} -> {}", was.name.empty() ? "none" : was.name,
                                   now.name.empty() ? "none" : now.name);
            case ChangeKind::Property:
                return fmt::format("was {}, is now {}", was.name, now.name);
            case ChangeKind::Renamed:
                return fmt::format("renamed to {}", now.name);
            case ChangeKind::Size:
                return fmt::format("size {} -> {}", was.number, now.number);
            case ChangeKind::Type:
                return "type " + types(change);
            case ChangeKind::TypeLost:
                return "only the old file has its type";
            case ChangeKind::TypeGained:
                return "only the new file has its type";
            case ChangeKind::DefinitionLost:
                return "only the old file has its definition";
            case ChangeKind::DefinitionGained:
                return "only the new file has its definition";
            case ChangeKind::ResultType:
                return "result: " + types(change);
            case ChangeKind::ParameterAdded:
                return fmt::format("parameter {} added: {}", now.number, after(now.type, now.name));
            case ChangeKind::ParameterRemoved:
                return fmt::format("parameter {} removed: {}", was.number, before(was.type, was.name));
            case ChangeKind::ParameterMoved:
                return fmt::format("{} is now parameter {}", parameter_text(was), now.number);
            case ChangeKind::ParameterType:
                return fmt::format("{}: {}", parameter_text(now), types(change));
            case ChangeKind::MemberAdded:
                return "added " + member_text(after, now);
            case ChangeKind::MemberRemoved:
                return "removed " + member_text(before, was);
            case ChangeKind::MemberRenamed:
            case ChangeKind::EnumeratorRenamed:
                return fmt::format("{} probably renamed to {}", was.name, now.name);
            case ChangeKind::MemberNested:
                return fmt::format("{} moved into a nested struct, as {}: {}", was.name, now.name,
                                   move_text(change));
            case ChangeKind::MemberUnnested:
                return fmt::format("{} moved out of its struct: {}", was.name, move_text(change));
            case ChangeKind::MemberMoved:
                return fmt::format("{} moved: {}", now.name, move_text(change));
            case ChangeKind::MemberType:
                return fmt::format("{}: {}", now.is_base ? "base" : now.name, types(change));
            case ChangeKind::MemberWidth:
                return fmt::format("{}: width {} -> {} bits", now.name, was.bit_size, now.bit_size);
            case ChangeKind::MemberSize:
                return fmt::format("{}: size {} -> {}, from a change in {}", now.name, was.bit_size / 8,
                                   now.bit_size / 8, after(now.type));
            case ChangeKind::EnumeratorAdded:
                return fmt::format("added {} = {}", now.name, value_of(now));
            case ChangeKind::EnumeratorRemoved:
                return fmt::format("removed {} = {}", was.name, value_of(was));
            case ChangeKind::EnumeratorValue:
                return fmt::format("{}: value {} -> {}", now.name, value_of(was), value_of(now));
            case ChangeKind::MembersShifted:
            case ChangeKind::EnumeratorsShifted:
                break;
        }
        return run_text(change);
    };
    return printable(text());
}

std::string path_text(const Finding& finding) {
    std::string text;
    for (const PathStep& step : finding.path) {
        text += step.holder;
        if (step.parameter == PathStep::kResult) {
            text += "()";
        } else if (step.parameter != 0) {
            text += step.part.empty() ? fmt::format("(#{})", step.parameter) : fmt::format("({})", step.part);
        } else if (!step.part.empty()) {
            text.append(".").append(step.part);
        }
        text += " -> ";
        if (&step == finding.path.data() && finding.omitted_steps != 0)
            text += fmt::format("({} more) -> ", finding.omitted_steps);
    }
    return printable(text + finding.title());
}

}  // namespace symtype
