#pragma once

#include "import/verdict.h"
#include "open/typed_file.h"

namespace symtype::imports {

/// A target's own rules. It is asked once the symbol is found, before any type is looked at.
using TargetRules = std::function<std::optional<Refusal>(const Request&, const Found&)>;

/// Finds each request's symbol among all the providers, and holds its type against the one that the importer
/// declared. The verdicts are in the order of the requests. Throws for a file that cannot be read, or that
/// was built for another machine than the importer. `rules` may be null.
std::vector<Verdict> resolve(const Blob& importer, std::span<const Request> requests,
                             std::span<TypedFile> providers, const OpenOptions& options,
                             const TargetRules& rules);

}  // namespace symtype::imports
