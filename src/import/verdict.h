#pragma once

#include <optional>

#include "import/request.h"
#include "object/symbol_table.h"

namespace symtype::imports {

enum class Reason : uint8_t {
    NoExpectedType,
    Missing,
    Ambiguous,
    Untyped,
    Clone,
    Convention,
    Size,
    Type,
    Storage,
    BuildId,
    // For Linux modules.
    Freed,
    Exported,
    Licence,
    AddressTaken,
    Unreachable,
    Undefined,
};

/// Such as "no-expected-type".
std::string_view reason_name(Reason reason);

struct Refusal {
    Reason reason;
    std::string cause;  ///< One line, which does not repeat the name.
};

/// The one symbol that a request means.
struct Found {
    size_t provider = 0;  ///< Its index among those given.
    /// From that provider's TypedFile::symbol_file(), and valid as long as that is.
    object::Symbol symbol;
    uint32_t symbol_index = 0;
    std::string source_file;  ///< Empty if it is not known.
    /// Of a function whose symbol is a descriptor.
    std::optional<uint64_t> entry;
    std::optional<uint64_t> toc;
};

struct Verdict {
    Request request;
    std::optional<Found> found;      ///< Always there, unless it is refused.
    std::optional<Refusal> refusal;  ///< Nothing if the import is safe.
    /// Both declarations in C, each empty if it is not known.
    std::string expected;
    std::string actual;
};

/// For a verdict that has a refusal: its cause and both declarations, on up to three lines.
std::string describe_refusal(const Verdict& verdict);

bool any_refused(std::span<const Verdict> verdicts);

}  // namespace symtype::imports
