#include "import/verdict.h"

#include <algorithm>
#include <array>

#include "support/printable.h"

namespace symtype::imports {

std::string_view reason_name(Reason reason) {
    static constexpr auto kNames = std::to_array<std::string_view>(
        {"no-expected-type", "missing", "ambiguous", "untyped", "clone", "convention", "size", "type",
         "storage", "build-id", "freed", "exported", "licence", "address-taken", "unreachable", "undefined"});
    static_assert(kNames.size() == static_cast<size_t>(Reason::Undefined) + 1);
    return kNames[static_cast<size_t>(reason)];
}

std::string describe_refusal(const Verdict& verdict) {
    const auto& [request, found, refusal, expected, actual] = verdict;
    std::string text = printable(fmt::format("cannot import {}: {} [{}]", request.symbol, refusal->cause,
                                             reason_name(refusal->reason)));
    if (!expected.empty()) text += "\n  declared: " + printable(expected);
    if (!actual.empty()) text += "\n  defined:  " + printable(actual);
    return text;
}

bool any_refused(std::span<const Verdict> verdicts) {
    return std::ranges::any_of(verdicts, [](const Verdict& verdict) { return verdict.refusal.has_value(); });
}

}  // namespace symtype::imports
