#include "import/type_check.h"

#include "support/sorting.h"
#include "types/compare/comparison.h"
#include "types/print/c_names.h"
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
            return !change.before.name.starts_with(kPaddingPrefix);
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

/// How many definitions the provider has for a tag that it only declares here, and that the importer defines.
size_t count_meanings(const Finding& finding, Side& provider) {
    const Type type = provider.graph().type(finding.after);
    const bool is_lost = std::ranges::count(finding.changes, ChangeKind::DefinitionLost, &Change::kind) != 0;
    if (!is_lost) return 0;
    return type.has(Flag::Incomplete)
               ? provider.definitions_of(type.kind, provider.graph().name(type.name)).size()
               : 0;
}

}  // namespace

std::optional<Refusal> TypeChecker::check(Pair pair, std::string_view name) {
    settle_announced();
    return agreeing_.contains(pair) ? std::nullopt : compare(std::span(&pair, 1), name);
}

/// A group that has a difference is halved. Small ones are left to check().
void TypeChecker::settle_announced() {
    constexpr size_t kSmallestGroup = 8;
    std::vector<Pair> pairs = std::exchange(announced_, {});
    sort_unique(pairs);
    for (std::vector<std::span<const Pair>> groups{pairs}; !groups.empty();) {
        const std::span<const Pair> group = groups.back();
        groups.pop_back();
        if (group.size() < kSmallestGroup) continue;
        if (agree(group)) {
            agreeing_.insert(group.begin(), group.end());
        } else {
            groups.insert(groups.end(), {group.first(group.size() / 2), group.subspan(group.size() / 2)});
        }
    }
}

bool TypeChecker::agree(std::span<const Pair> pairs) {
    try {
        return !compare(pairs, {});
    } catch (const Error&) {
        return false;  // together they may pass a limit; any other error comes again
    }
}

std::optional<Refusal> TypeChecker::compare(std::span<const Pair> pairs, std::string_view name) {
    Comparison comparison(importer_, provider_, {.exact = true});
    for (const Pair& pair : pairs) comparison.add_symbol(pair.kind, name, pair.expected, pair.actual);
    for (const Finding& finding : std::move(comparison).finish()) {
        const std::string place = finding.is_symbol() ? "" : "in " + path_text(finding) + ", ";
        if (const size_t meanings = count_meanings(finding, provider_); meanings > 1) {
            return Refusal{
                Reason::Type,
                fmt::format("{}the provider only declares this tag, and its other units define it in {} "
                            "ways, not all like yours: leave it opaque",
                            place, meanings)};
        }
        // A member that differs says more than the size that follows from it.
        const Change* first = nullptr;
        for (const Change& change : finding.changes) {
            if (matters(change) && (first == nullptr || first->kind == ChangeKind::Size)) first = &change;
        }
        // Made-up padding is blamed for any shift in what holds its type.
        if (first == nullptr && !finding.knock_on.empty())
            return Refusal{Reason::Type,
                           fmt::format("the types differ: {} has another layout", finding.knock_on[0])};
        if (first == nullptr) continue;
        const Type declared = importer_.core_of(pairs.front().expected);
        if (first->kind == ChangeKind::Property && declared.has(Flag::Variadic) && declared.member_count == 0)
            return Refusal{Reason::Type,
                           "the declaration is no prototype: list its parameters, or write (void)"};
        ChangePrinter printer(importer_, provider_);
        return Refusal{Reason::Type, "the types differ: " + place + describe(*first, printer)};
    }
    return std::nullopt;
}

}  // namespace symtype::imports
