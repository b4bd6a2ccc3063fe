#pragma once

// From a request's name to the one symbol that it means.

#include <variant>

#include "import/verdict.h"
#include "open/typed_file.h"

namespace symtype::imports {

struct Candidate {
    size_t provider = 0;
    SymbolInfo symbol;
    bool is_derived = false;  ///< A compiler made it, and named it after the request: "name.isra.0".
};

/// What a name means in a C++ scope such as "net::tcp::": the innermost that a provider defines.
std::string qualify(const std::string& name, std::string_view scope, std::span<TypedFile> providers);

/// By request: all that each could mean, with types where there are any. Each provider is read at most once.
std::vector<std::vector<Candidate>> find_candidates(std::span<const Request> requests,
                                                    std::span<TypedFile> providers);

std::variant<Candidate, Refusal> choose(const Request& request, std::vector<Candidate> candidates,
                                        std::span<TypedFile> providers);

}  // namespace symtype::imports
