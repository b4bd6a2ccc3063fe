#include "symbols/symbol_binder.h"

#include <boost/container/static_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "object/symbol_size.h"
#include "symbols/symbol_names.h"

namespace symtype {
namespace {

std::string_view stem_of(std::string_view name) { return without_version(name).substr(0, name.find('.')); }

/// The definitions that share an address or a name, in the file's order.
template <typename Key, typename Hash = boost::hash<Key>>
class DefinitionLists {
public:
    DefinitionLists(std::span<const Definition> all, WorkLimit& work)
        : all_(all), next_(all.size(), Definition::kNone), work_(work) {}

    /// Call in falling order of index.
    void prepend(Key key, uint32_t index) {
        const auto [head, is_new] = heads_.try_emplace(key, index);
        if (!is_new) next_[index] = std::exchange(head->second, index);
    }

    /// Among the first `limit`.
    const Definition* find(Key key, auto accepts, size_t limit = SIZE_MAX) const {
        const auto head = heads_.find(key);
        for (uint32_t i = head == heads_.end() ? Definition::kNone : head->second;
             i != Definition::kNone && limit-- > 0; i = next_[i]) {
            work_.spend(2);
            if (accepts(all_[i])) return &all_[i];
        }
        return nullptr;
    }

private:
    std::span<const Definition> all_;
    boost::unordered_flat_map<Key, uint32_t, Hash> heads_;
    std::vector<uint32_t> next_;
    WorkLimit& work_;
};

/// The source file that a symbol has after LTO says nothing.
bool is_unknown_source(std::string_view source_file) {
    return source_file.empty() || source_file == "ld-temp.o";
}

/// Thread-local variables have only their names to go by, and each function and unit may have a static of the
/// same name. So they are listed by all that can tell them apart. Two types in one list show that it is in
/// doubt.
class ThreadLocals {
public:
    /// Call in the file's order.
    void add(const Definition& definition, std::string_view name, std::string_view unit, uint64_t size) {
        const unsigned sort = unsigned{definition.external} | unsigned{definition.in_function} << 1 |
                              unsigned{definition.extras != nullptr} << 2;
        for (const std::string_view holder : {kAnyUnit, definition.external ? "" : unit}) {
            List& list = lists_[{name, holder, sort, size}];
            if (list.empty() || (list.size() == 1 && list.front()->type != definition.type))
                list.push_back(&definition);
        }
    }

    /// The first that fits the symbol's size and that it accepts. Null too if another such has another type.
    const Definition* find_agreed(const object::Symbol& symbol, std::string_view name,
                                  std::string_view source_file, auto accepts) const {
        const uint64_t least = object::may_have_size(symbol, 0) ? 0 : symbol.size;
        const Definition* first = nullptr;
        for (const std::string_view unit : {is_unknown_source(source_file) ? kAnyUnit : source_file, {}}) {
            for (unsigned sort = 0; sort < kSorts; ++sort) {
                const Key last(name, unit, sort, symbol.size);
                for (auto list = lists_.lower_bound({name, unit, sort, least});
                     list != lists_.end() && list->first <= last && accepts(*list->second.front()); ++list) {
                    const Definition* other = list->second.front();
                    if (list->second.size() > 1 || (first != nullptr && other->type != first->type))
                        return nullptr;
                    if (first == nullptr || other < first) first = other;
                }
            }
        }
        return first;
    }

private:
    /// The name, the unit, the sort and the size.
    using Key = std::tuple<std::string_view, std::string_view, unsigned, uint64_t>;
    using List = boost::container::static_vector<const Definition*, 2>;
    static constexpr std::string_view kAnyUnit = "/";
    static constexpr unsigned kSorts = 8;

    std::map<Key, List> lists_;
};

}  // namespace

SymbolBinder::SymbolBinder(const ObjectFiles& files, const std::function<bool(const object::Symbol&)>& keeps)
    : file_name_(files.program->name()), descriptors_(*files.program) {
    const object::SymbolTable table(files.with_symbols());
    entries_.reserve(table.size());
    std::string_view source_file;
    for (uint32_t index = 1; index < table.size(); ++index) {
        const object::Symbol symbol = table.at(index);
        if (symbol.type == STT_FILE) source_file = base_name(symbol.name);
        if (!symbol.defined() || symbol.name.empty() || (!is_code(symbol) && !is_data(symbol))) continue;
        if (keeps && !keeps(symbol)) continue;
        entries_.push_back({symbol, symbol.binding == STB_LOCAL ? source_file : std::string_view()});
    }
    addresses_.reserve(entries_.size());
    stems_.reserve(entries_.size());
    for (const Entry& entry : entries_) {
        if (const auto address = definition_address(entry.symbol)) addresses_.insert(*address);
        stems_.insert(stem_of(entry.symbol.name));
    }
}

std::optional<uint64_t> SymbolBinder::definition_address(const object::Symbol& symbol) const {
    // An IFUNC's address is its resolver's.
    if (!symbol.in_section() || symbol.type == STT_TLS || symbol.type == STT_GNU_IFUNC) return std::nullopt;
    if (!descriptors_.is_named_by(symbol)) return symbol.address;
    const std::optional<object::Descriptor> descriptor = descriptors_.of(symbol);
    return descriptor ? std::optional(descriptor->entry_address) : std::nullopt;
}

bool SymbolBinder::wants(const dwarf::Candidate& candidate) const {
    if (candidate.in_function && !candidate.address)
        return true;  // thread-local, and named after its function
    return (candidate.address && addresses_.contains(*candidate.address)) ||
           stems_.contains(candidate.linkage_name.empty() ? candidate.name : stem_of(candidate.linkage_name));
}

std::vector<TypedSymbol> SymbolBinder::bind(const dwarf::FileResult& file, const TypeGraph& graph) const {
    const auto name_of = [&](const Definition& definition) {
        const bool renamed = definition.extras && !definition.extras->linkage_name.empty();
        return renamed ? std::string_view(definition.extras->linkage_name) : graph.name(definition.name);
    };
    WorkLimit work = limit_on_namesakes(file_name_, entries_.size() + file.definitions.size());
    DefinitionLists<uint64_t> by_address(file.definitions, work);
    DefinitionLists<std::string_view, TextHash> by_name(file.definitions, work);
    for (auto index = static_cast<uint32_t>(file.definitions.size()); index-- > 0;) {
        const Definition& definition = file.definitions[index];
        if (definition.has_address) by_address.prepend(definition.address, index);
        if (!definition.in_assembly) by_name.prepend(name_of(definition), index);
    }
    ThreadLocals thread_locals;
    for (const Definition& definition : file.definitions) {
        if (!definition.thread_local_storage || definition.in_assembly || definition.kind != Kind::Variable)
            continue;
        if (const std::optional<uint64_t> size = graph.size_of(definition.type))
            thread_locals.add(definition, name_of(definition), base_name(file.unit_names[definition.unit]),
                              *size);
    }

    std::vector<TypedSymbol> symbols;
    symbols.reserve(entries_.size());
    for (const Entry& entry : entries_) {
        const object::Symbol& symbol = entry.symbol;
        const Kind kind = is_code(symbol) ? Kind::Function : Kind::Variable;
        const std::string_view name = without_version(symbol.name);
        const std::string_view stem = stem_of(name);
        const std::optional<uint64_t> address = definition_address(symbol);
        const bool placed = address.has_value();
        const auto at_address = [&](auto accepts) -> const Definition* {
            if (!address) return nullptr;
            // Any number of empty variables may share an address. Past a few, their names find them sooner.
            constexpr size_t kFew = 64;
            size_t seen = 0;
            const auto is_there = [&](const Definition& other) {
                ++seen;
                return other.has_address && other.address == address && other.kind == kind && accepts(other);
            };
            const Definition* found = by_address.find(*address, is_there, kFew);
            if (found != nullptr || seen < kFew) return found;
            found = by_name.find(stem, is_there);
            return found != nullptr || name == stem
                       ? found
                       : by_name.find(stem_of(name.substr(stem.size() + 1)), is_there);
        };
        const auto is_namesake = [&](const Definition& other) {
            // clang names a function's static after the function too.
            return name_of(other) == stem || name_of(other) == name ||
                   (other.in_function && name.starts_with(fmt::format("{}.{}", stem, name_of(other))));
        };
        // Identical code is folded into one copy, and the others' definitions lose their address.
        const auto is_unplaced = [&](const Definition& other) {
            const bool placed_elsewhere =
                other.has_address && other.address != 0 && placed && !other.scattered;
            if (other.kind != kind || placed_elsewhere ||
                other.thread_local_storage != (symbol.type == STT_TLS))
                return false;
            if (other.external)
                return symbol.binding != STB_LOCAL || entry.source_file.empty() ||
                       ELF64_ST_VISIBILITY(symbol.other) != STV_DEFAULT;
            // A unit that dwz made has no name, and neither has the source of a symbol after LTO.
            const std::string_view unit = base_name(file.unit_names[other.unit]);
            return symbol.binding == STB_LOCAL &&
                   (entry.source_file == unit ||
                    (symbol.type == STT_TLS && (unit.empty() || is_unknown_source(entry.source_file))));
        };
        const auto is_aliased = [&](const Definition& other) {
            return kind == Kind::Function || may_have_size(symbol, graph.size_of(other.type));
        };

        // A weak variable that lost is given the winner's address, and only its size tells it apart.
        const Definition* definition =
            at_address([&](const Definition& other) { return is_namesake(other) && is_aliased(other); });
        if (definition == nullptr) definition = at_address(is_namesake);
        if (symbol.type == STT_TLS) {
            const auto could_be = [&](const Definition& other) {
                return is_unplaced(other) && is_namesake(other) &&
                       (!other.in_function || name != stem || other.extras);
            };
            definition = thread_locals.find_agreed(symbol, stem, entry.source_file, could_be);
            if (definition == nullptr && name != stem)
                definition = thread_locals.find_agreed(symbol, stem_of(name.substr(stem.size() + 1)),
                                                       entry.source_file, could_be);
        } else if (definition == nullptr && (name == stem || !placed)) {
            definition = by_name.find(stem, is_unplaced);
        }
        const std::string_view source_name = definition != nullptr ? name_of(*definition) : name;
        if (definition == nullptr) definition = at_address(is_aliased);
        if (definition != nullptr && definition->in_assembly) definition = nullptr;
        // The graph's own text may move when it gets more names.
        const size_t start = name.rfind(source_name, source_name == stem ? 0 : std::string_view::npos);
        symbols.push_back({symbol, name.substr(start, source_name.size()), definition});
        if (definition != nullptr && kind == Kind::Variable) {
            const uint64_t size = graph.size_of(definition->type).value_or(0);
            if (size != 0 && may_have_size(symbol, size)) symbols.back().symbol.size = size;
        }
    }
    return symbols;
}

}  // namespace symtype
