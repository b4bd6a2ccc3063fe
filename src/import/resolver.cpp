#include "import/resolver.h"

#include "import/candidates.h"
#include "import/compiled_form.h"
#include "import/expected_types.h"
#include "import/type_check.h"
#include "object/archive.h"
#include "object/xcoff/image.h"
#include "open/btf_input.h"
#include "types/print/change_text.h"

namespace symtype::imports {
namespace {

class Resolver {
public:
    Resolver(const Blob& importer, std::span<TypedFile> providers, const OpenOptions& options,
             const TargetRules& rules)
        : expected_(importer, options), providers_(providers), search_(providers), rules_(rules) {}

    std::vector<Verdict> run(std::span<const Request> requests) && {
        std::vector<Request> sought(requests.begin(), requests.end());
        for (Request& request : sought) {
            if (request.symbol == request.name)
                request.symbol = search_.qualify(request.name, expected_.find(request).scope);
        }
        std::vector<std::vector<Candidate>> candidates = search_.find(sought);
        std::vector<Choice> choices;
        choices.reserve(sought.size());
        for (size_t at = 0; at < sought.size(); ++at) {
            choices.push_back(search_.choose(sought[at], std::move(candidates[at])));
            if (const auto* chosen = std::get_if<Candidate>(&choices.back())) announce(sought[at], *chosen);
        }
        std::vector<Verdict> verdicts;
        verdicts.reserve(sought.size());
        for (size_t at = 0; at < sought.size(); ++at) {
            verdicts.push_back(judge(sought[at], choices[at]));
            verdicts.back().request = requests[at];
        }
        return verdicts;
    }

private:
    using Choice = std::variant<Candidate, Refusal>;

    void announce(const Request& request, const Candidate& chosen) {
        const ExpectedTypes::Declared declared = expected_.find(request);
        const SymbolInfo& symbol = chosen.symbol;
        if (!symbol.typed()) return;
        for (const TypeId type : declared.types)
            checker(*declared.side, chosen.provider, symbol).announce({symbol.kind, type, symbol.type});
    }

    Verdict judge(const Request& request, const Choice& choice) {
        Verdict verdict{request};
        const ExpectedTypes::Declared declared = expected_.find(request);
        if (!declared.types.empty())
            verdict.expected = SidePrinter(*declared.side)(declared.types[0], request.name);
        if (const auto* refusal = std::get_if<Refusal>(&choice)) {
            verdict.refusal = *refusal;
            return verdict;
        }
        const auto& [provider, symbol, is_derived] = std::get<Candidate>(choice);
        const uint32_t index = symbol.placement->index;
        const object::ElfFile& file = *providers_[provider].symbol_file();
        const Found& found =
            verdict.found.emplace(Found{provider, object::SymbolTable(file).at(index), index,
                                        symbol.source_file, symbol.placement->entry, symbol.placement->toc});
        if (symbol.typed())
            verdict.actual = SidePrinter(side_of(provider, symbol))(symbol.type, request.symbol);
        if (rules_) verdict.refusal = rules_(request, found);
        if (!verdict.refusal) verdict.refusal = check_symbol(symbol, found, declared);
        for (const TypeId type : declared.types) {
            if (verdict.refusal) break;
            verdict.expected = SidePrinter(*declared.side)(type, request.name);
            verdict.refusal = checker(*declared.side, provider, symbol)
                                  .check({symbol.kind, type, symbol.type}, request.symbol);
            // Either side's array may have no count.
            if (!verdict.refusal && symbol.kind == Kind::Variable)
                verdict.refusal = check_size(symbol, declared.side->graph(), type);
        }
        return verdict;
    }

    std::optional<Refusal> check_symbol(const SymbolInfo& symbol, const Found& found,
                                        const ExpectedTypes::Declared& declared) {
        if (declared.types.empty()) return Refusal{Reason::NoExpectedType, expected_.why_not()};
        if (found.symbol.section == object::Symbol::kAbsolute)
            return Refusal{Reason::Storage, "its symbol is a number, and not a place in memory"};
        TypedFile& provider = providers_[found.provider];
        if (symbol.typed()) {
            return symbol.kind == Kind::Function ? check_convention(symbol, *provider.symbol_file())
                                                 : check_size(symbol, *symbol.graph, symbol.type);
        }
        // clang shrinks a static that has two values to a byte, and then gives it no plain location.
        if (symbol.kind == Kind::Variable && symbol.size != 0) {
            if (auto refusal = check_size(symbol, declared.side->graph(), declared.types[0])) return refusal;
        }
        return Refusal{Reason::Untyped,
                       fmt::format("{} has no type for it: {}", provider.name(),
                                   symbol.placement->is_indirect
                                       ? "it is an IFUNC, and its resolver does not say what it returns"
                                       : "it may be written in assembly, or compiled without -g")};
    }

    Side& side_of(size_t provider, const SymbolInfo& symbol) {
        return sides_
            .try_emplace(symbol.graph, *symbol.graph, Vocabulary::of(symbol.format),
                         providers_[provider].name())
            .first->second;
    }

    TypeChecker& checker(Side& importer, size_t provider, const SymbolInfo& symbol) {
        Side& side = side_of(provider, symbol);
        return checkers_.try_emplace({&importer, &side}, importer, side).first->second;
    }

    ExpectedTypes expected_;
    std::span<TypedFile> providers_;
    CandidateSearch search_;
    const TargetRules& rules_;
    std::map<std::shared_ptr<const TypeGraph>, Side> sides_;
    std::map<std::pair<const Side*, const Side*>, TypeChecker> checkers_;
};

bool is_for_same_machine(const object::ElfFile& one, const object::ElfFile& other) {
    return one.machine() == other.machine() && one.order() == other.order() &&
           one.encoding().word_size == other.encoding().word_size && is_xcoff(one) == is_xcoff(other);
}

}  // namespace

std::vector<TypedFile> open_providers(std::span<const std::string> paths, const object::ElfFile& importer,
                                      OpenOptions options) {
    options.may_be_untyped = true;
    std::vector<TypedFile> providers;
    for (const std::string& path : paths) {
        Blob image = unpack_file(path);
        if (!object::is_archive(image)) {
            providers.emplace_back(std::move(image), options);
            continue;
        }
        const size_t earlier = providers.size();
        for (Blob& member : object::archive_members(image, importer.encoding().word_size)) {
            if (object::ElfFile::recognises(member) && is_for_same_machine(importer, object::ElfFile(member)))
                providers.emplace_back(std::move(member), options);
        }
        if (providers.size() == earlier)
            fail(path, "no member was built for the machine of {}", importer.name());
    }
    return providers;
}

std::vector<Verdict> resolve(const Blob& importer, std::span<const Request> requests,
                             std::span<TypedFile> providers, const OpenOptions& options,
                             const TargetRules& rules) {
    const object::ElfFile elf(importer);
    for (const TypedFile& provider : providers) {
        if (provider.elf() != nullptr && !is_for_same_machine(elf, *provider.elf()))
            fail(provider.name(), "it was built for another machine than {}", elf.name());
    }
    return Resolver(importer, providers, options, rules).run(requests);
}

}  // namespace symtype::imports
