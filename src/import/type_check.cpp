#include "import/type_check.h"

#include "types/compare/comparison.h"
#include "types/print/change_text.h"

namespace symtype::imports {
namespace {

bool matters(const Change& change) {
    switch (change.kind) {
        case ChangeKind::DefinitionGained:
        case ChangeKind::DefinitionLost:
            return false;
        case ChangeKind::MemberRemoved:
            // What `dump --format c` makes up to give an aligned type its size.
            return !change.before.name.starts_with("__padding");
        case ChangeKind::Type:
        case ChangeKind::ResultType:
        case ChangeKind::ParameterType:
        case ChangeKind::MemberType:
            // In an exact comparison, Equivalent is left only for a struct that has another tag, or none.
            return change.likeness != Likeness::Respelled && change.likeness != Likeness::Equivalent;
        default:
            return true;
    }
}

/// The difference in an importer's terms: a diff would speak of what was added or removed.
std::string describe(const Change& change, ChangePrinter& printer) {
    const Change::Part& ours = change.before;
    const Change::Part& theirs = change.after;
    const auto both = [](const auto& declared, const auto& defined) {
        return fmt::format("declared as {}, but defined as {}", declared, defined);
    };
    const auto types = [&] { return both(printer.before(ours.type), printer.after(theirs.type)); };
    switch (change.kind) {
        case ChangeKind::Type:
            return types();
        case ChangeKind::Property:
            return both(ours.name, theirs.name);
        case ChangeKind::Size:
            return "the size is " + both(ours.number, theirs.number);
        case ChangeKind::ResultType:
            return "the result is " + types();
        case ChangeKind::ParameterType:
            return fmt::format("parameter {} is {}", theirs.number, types());
        case ChangeKind::MemberType:
            return fmt::format("member {} is {}", theirs.name, types());
        case ChangeKind::MemberRenamed:
        case ChangeKind::EnumeratorRenamed:
            return fmt::format("{} is called {} in the definition", ours.name, theirs.name);
        case ChangeKind::ParameterAdded:
            return fmt::format("the declaration lacks parameter {}, {}", theirs.number,
                               printer.after(theirs.type, theirs.name));
        case ChangeKind::ParameterRemoved:
            return fmt::format("the definition lacks parameter {}, {}", ours.number,
                               printer.before(ours.type));
        case ChangeKind::MemberAdded:
        case ChangeKind::EnumeratorAdded:
            return "the declaration lacks " + theirs.name;
        case ChangeKind::MemberRemoved:
        case ChangeKind::EnumeratorRemoved:
            return "the definition lacks " + ours.name;
        default:
            return printer(change) + " (declared -> defined)";
    }
}

}  // namespace

std::optional<Refusal> check_type(Kind kind, std::string_view name, Side& importer, TypeId expected,
                                  Side& provider, TypeId actual) {
    Comparison comparison(importer, provider, {.exact = true});
    comparison.add_symbol(kind, name, expected, actual);
    for (const Finding& finding : std::move(comparison).finish()) {
        // A member that differs says more than the size that follows from it.
        const Change* first = nullptr;
        for (const Change& change : finding.changes) {
            if (matters(change) && (first == nullptr || first->kind == ChangeKind::Size)) first = &change;
        }
        if (first == nullptr) continue;
        const Type declared = importer.core_of(expected);
        if (first->kind == ChangeKind::Property && declared.has(Flag::Variadic) && declared.member_count == 0)
            return Refusal{Reason::Type,
                           "the declaration is no prototype: list its parameters, or write (void)"};
        ChangePrinter printer(importer, provider);
        const std::string place = finding.is_symbol() ? "" : "in " + path_text(finding) + ", ";
        return Refusal{Reason::Type, "the types differ: " + place + describe(*first, printer)};
    }
    return std::nullopt;
}

}  // namespace symtype::imports
