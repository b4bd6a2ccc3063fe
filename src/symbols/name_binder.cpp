#include "symbols/name_binder.h"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "symbols/symbol_names.h"

namespace symtype {
namespace {

class NameBinder {
public:
    NameBinder(const object::ElfFile* elf, const dwarf::FileResult& file, const TypeGraph& graph)
        : elf_(elf),
          file_(file),
          graph_(graph),
          work_(limit_on_namesakes(elf != nullptr ? elf->name() : "", file.definitions.size())) {
        names_.reserve(file.definitions.size());
        for (const Definition& definition : file.definitions)
            names_[graph.name(definition.name)].listed.push_back(&definition);
    }

    std::vector<TypedSymbol> run() && {
        if (elf_ != nullptr) read_symbols(*elf_);
        for (Entry& entry : entries_) choose(entry);
        // A file's code and data lie in the order of its units, so neighbours tell where a symbol is from.
        std::ranges::stable_sort(entries_, {}, [](const Entry& entry) { return entry.typed.symbol.address; });
        ask_neighbours();
        bind_aliases();
        std::vector<TypedSymbol> symbols;
        symbols.reserve(entries_.size());
        for (const Entry& entry : entries_) symbols.push_back(entry.typed);
        if (elf_ == nullptr || !elf_->relocatable() || entries_.empty()) add_unmatched(symbols);
        return symbols;
    }

private:
    using Definitions = std::vector<const Definition*>;

    static constexpr int kOwnUnit = 4;  ///< What that adds to fitness().

    struct Name {
        Definitions listed;
        /// The same by unit, once that is needed. Those with an address are under the empty name.
        std::map<std::string_view, Definitions> by_unit;
        bool has_symbol = false;
        bool has_global = false;
    };
    struct Entry {
        TypedSymbol typed;
        std::string_view source_file;
        Definitions candidates;  ///< The best ones, which all fit equally well.
    };

    void read_symbols(const object::ElfFile& elf) {
        std::string_view source_file;
        for (const object::Symbol& symbol : object::SymbolTable(elf).all()) {
            if (symbol.type == STT_FILE) source_file = base_name(symbol.name);
            const auto name = names_.find(without_version(symbol.name));
            if (name != names_.end()) name->second.has_symbol = true;
            if (!symbol.defined() || symbol.name.empty() || (!is_code(symbol) && !is_data(symbol))) continue;
            const bool local = symbol.binding == STB_LOCAL;
            entries_.push_back(
                {{symbol, without_version(symbol.name)}, local ? source_file : std::string_view(), {}});
            if (name == names_.end()) continue;
            name->second.has_global |= !local;
            if (local && file_.unit_names.size() > 1) statics_.emplace(name->first, source_file);
        }
    }

    [[nodiscard]] std::string_view unit_of(const Definition& definition) const {
        return base_name(file_.unit_names[definition.unit]);
    }

    /// How well a definition suits a symbol of its name. Negative if it cannot be the symbol's.
    [[nodiscard]] int fitness(const Entry& entry, const Name& name, const Definition& definition) const {
        const object::Symbol& symbol = entry.typed.symbol;
        if (is_code(symbol) != (definition.kind == Kind::Function)) return -1;
        if (definition.has_address) return definition.address == symbol.address ? 8 : -1;
        // The name of an older version is that of the current one, or of another library's.
        if (is_old_version(symbol.name)) return -1;
        const std::string_view unit = unit_of(definition);
        const bool local = symbol.binding == STB_LOCAL;
        const bool own_file = local && !unit.empty() && unit == entry.source_file;
        if (local && name.has_global && definition.external && !own_file) return -1;
        const bool sized = is_code(symbol) || graph_.size_of(definition.type) == symbol.size;
        return (own_file || (!local && !statics_.contains({entry.typed.name, unit})) ? kOwnUnit : 0) +
               (sized ? 2 : 0) + (definition.external != local ? 1 : 0);
    }

    /// Gives the entry the best of the definitions, if they are as good as `best`. Returns the new best.
    int consider(Entry& entry, const Name& name, const Definitions& definitions, int best) {
        constexpr uint64_t kStepsPerDefinition = 16;
        work_.spend(kStepsPerDefinition * definitions.size());
        for (const Definition* definition : definitions) {
            const int score = fitness(entry, name, *definition);
            if (score > best) entry.candidates.clear();
            if (score >= best) entry.candidates.push_back(definition);
            best = std::max(best, score);
        }
        return best;
    }

    /// Each unit may have a static of one name. Only its address would beat what a static's own unit lists.
    bool choose_from_own_unit(Entry& entry, Name& name) {
        if (name.listed.size() < 2 || entry.source_file.empty()) return false;
        if (name.by_unit.empty()) {
            for (const Definition* definition : name.listed)
                name.by_unit[definition->has_address ? "" : unit_of(*definition)].push_back(definition);
        }
        consider(entry, name, name.by_unit[entry.source_file],
                 consider(entry, name, name.by_unit[""], kOwnUnit));
        return !entry.candidates.empty();
    }

    void choose(Entry& entry) {
        const auto name = names_.find(entry.typed.name);
        if (name == names_.end()) return;
        if (!choose_from_own_unit(entry, name->second)) consider(entry, name->second, name->second.listed, 0);
        if (entry.candidates.size() == 1) entry.typed.definition = entry.candidates.front();
    }

    /// Whether they differ at most in typedefs and qualifiers, as a declaration may from its definition.
    [[nodiscard]] bool are_alike(TypeId first, TypeId second) const {
        constexpr size_t kMostCompared = 1000;
        std::vector<std::pair<TypeId, TypeId>> pairs{{first, second}};
        std::array<std::vector<Member>, 2> scratch;
        for (size_t next = 0; next < pairs.size() && next < kMostCompared; ++next) {
            const TypeId left_id = graph_.unqualified(pairs[next].first);
            const TypeId right_id = graph_.unqualified(pairs[next].second);
            if (left_id == right_id) continue;
            const Type left = graph_.type(left_id);
            const Type right = graph_.type(right_id);
            if (left.kind != right.kind || graph_.name(left.name) != graph_.name(right.name)) return false;
            const bool is_forward = left.has(Flag::Incomplete) || right.has(Flag::Incomplete);
            if (!is_forward && (left.size != right.size || left.flags != right.flags ||
                                left.member_count != right.member_count))
                return false;
            if (left.is_tagged()) continue;
            pairs.emplace_back(left.target, right.target);
            const Members left_members = graph_.members(left_id, scratch[0]);
            const Members right_members = graph_.members(right_id, scratch[1]);
            for (size_t i = 0; i < left_members.size(); ++i)
                pairs.emplace_back(left_members[i].type, right_members[i].type);
        }
        return pairs.size() <= kMostCompared;
    }

    void ask_neighbours() {
        constexpr uint32_t kNoUnit = Definition::kNone;
        const auto certain_unit = [](const Entry& entry, uint32_t otherwise) {
            return entry.candidates.size() == 1 ? entry.candidates.front()->unit : otherwise;
        };
        std::vector<uint32_t> next_unit(entries_.size() + 1, kNoUnit);
        for (size_t i = entries_.size(); i-- > 0;) next_unit[i] = certain_unit(entries_[i], next_unit[i + 1]);
        uint32_t last_unit = kNoUnit;
        for (size_t i = 0; i < entries_.size(); ++i) {
            Entry& entry = entries_[i];
            last_unit = certain_unit(entry, last_unit);
            if (entry.candidates.size() < 2) continue;
            const auto is_far = [&](const Definition* other) {
                const auto [low, high] = std::minmax(last_unit, next_unit[i]);
                return other->unit < low || other->unit > high;
            };
            if (!std::ranges::all_of(entry.candidates, is_far)) std::erase_if(entry.candidates, is_far);
            // Where the rest still disagree, no type is better than a guess.
            const auto agrees = [&](const Definition* other) {
                return are_alike(other->type, entry.candidates.front()->type);
            };
            if (std::ranges::all_of(entry.candidates, agrees))
                entry.typed.definition = entry.candidates.front();
        }
    }

    /// A symbol that nothing lists is another name for a listed one of the same extent.
    void bind_aliases() {
        for (size_t first = 0, end = 0; first < entries_.size(); first = end) {
            while (end < entries_.size() &&
                   entries_[end].typed.symbol.address == entries_[first].typed.symbol.address)
                ++end;
            const std::span same_address = std::span(entries_).subspan(first, end - first);
            const auto listed = std::ranges::find_if(
                same_address, [](const Entry& entry) { return entry.typed.definition != nullptr; });
            if (listed == same_address.end()) continue;
            for (Entry& entry : same_address) {
                if (entry.candidates.empty() && is_alias_of(entry.typed.symbol, listed->typed.symbol))
                    entry.typed.definition = listed->typed.definition;
            }
        }
    }

    void add_unmatched(std::vector<TypedSymbol>& symbols) const {
        for (const Definition& definition : file_.definitions) {
            if (names_.at(graph_.name(definition.name)).has_symbol) continue;
            const object::Symbol symbol{
                .name = {},
                .size = graph_.size_of(definition.type).value_or(0),
                .type = definition.kind == Kind::Function ? uint8_t{STT_FUNC} : uint8_t{STT_OBJECT},
                .binding = definition.external ? uint8_t{STB_GLOBAL} : uint8_t{STB_LOCAL}};
            symbols.push_back({symbol, {}, &definition});
        }
    }

    const object::ElfFile* elf_;
    const dwarf::FileResult& file_;
    const TypeGraph& graph_;
    WorkLimit work_;
    boost::unordered_flat_map<std::string_view, Name, TextHash> names_;
    /// Each local symbol's name and source file.
    boost::unordered_flat_set<std::pair<std::string_view, std::string_view>> statics_;
    std::vector<Entry> entries_;
};

}  // namespace

std::vector<TypedSymbol> bind_by_name(const object::ElfFile* elf, const dwarf::FileResult& file,
                                      const TypeGraph& graph) {
    return NameBinder(elf, file, graph).run();
}

}  // namespace symtype
