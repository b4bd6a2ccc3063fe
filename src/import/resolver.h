#pragma once

#include "import/verdict.h"
#include "open/typed_file.h"

namespace symtype::imports {

/// A target's own rules. It is asked once the symbol is found, before the types are compared.
using TargetRules = std::function<std::optional<Refusal>(const Request&, const Found&)>;

/// An archive stands for those of its members that were built for the importer's machine. A file without
/// types is no error here, but a reason to refuse.
std::vector<TypedFile> open_providers(std::span<const std::string> paths, const object::ElfFile& importer,
                                      OpenOptions options);

/// Finds each request's symbol among all the providers, and holds its type against the one that the importer
/// declared. The verdicts are in the order of the requests. Throws for a file that cannot be read, or that
/// was built for another machine than the importer. `rules` may be null.
std::vector<Verdict> resolve(const Blob& importer, std::span<const Request> requests,
                             std::span<TypedFile> providers, const OpenOptions& options,
                             const TargetRules& rules);

}  // namespace symtype::imports
