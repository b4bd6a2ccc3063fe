#pragma once

// From a request's name to the one symbol that it means.

#include <deque>
#include <variant>

#include "import/verdict.h"
#include "object/symbol_finder.h"
#include "open/typed_file.h"
#include "symbols/mangled_names.h"

namespace symtype::imports {

struct Candidate {
    size_t provider = 0;
    SymbolInfo symbol;
    bool is_derived = false;  ///< A compiler made it, and named it after the request: "name.isra.0".
};

/// The providers, which must outlive this, and what makes many look-ups in them quick.
class CandidateSearch {
public:
    explicit CandidateSearch(std::span<TypedFile> providers);

    /// What a name means in a C++ scope such as "net::tcp::": the innermost that a provider defines.
    [[nodiscard]] std::string qualify(const std::string& name, std::string_view scope) const;
    /// By request: all that each could mean, with types where there are any. Each provider is read at most
    /// once.
    std::vector<std::vector<Candidate>> find(std::span<const Request> requests);
    std::variant<Candidate, Refusal> choose(const Request& request, std::vector<Candidate> candidates);

private:
    /// A provider that can be searched.
    struct Open {
        Open(size_t index, const object::ElfFile& file) : provider(index), symbols(file), mangled(file) {}

        [[nodiscard]] std::vector<SymbolInfo> symbols_for(const std::string& name) const;

        size_t provider;
        object::SymbolFinder symbols;
        MangledNames mangled;
    };

    Refusal refuse_missing(const Request& request);

    std::span<TypedFile> providers_;
    std::deque<Open> open_;
    size_t missing_count_ = 0;
};

}  // namespace symtype::imports
