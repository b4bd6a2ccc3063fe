#include "symbols/name_binder.h"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>

#include "symbols/symbol_names.h"

namespace symtype {
namespace {

class NameBinder {
public:
    NameBinder(const dwarf::FileResult& file, const TypeGraph& graph) : file_(file), graph_(graph) {
        names_.reserve(file.definitions.size());
        for (const Definition& definition : file.definitions)
            names_[graph.name(definition.name)].listed.push_back(&definition);
    }

    std::vector<TypedSymbol> run(const object::ElfFile* elf) && {
        if (elf != nullptr) read_symbols(*elf);
        for (Entry& entry : entries_) choose(entry);
        // A file's code and data lie in the order of its units, so neighbours tell where a symbol is from.
        std::ranges::stable_sort(entries_, {}, [](const Entry& entry) { return entry.typed.symbol.address; });
        ask_neighbours();
        bind_aliases();
        std::vector<TypedSymbol> symbols;
        symbols.reserve(entries_.size());
        for (const Entry& entry : entries_) symbols.push_back(entry.typed);
        if (elf == nullptr || !elf->relocatable() || entries_.empty()) add_unmatched(symbols);
        return symbols;
    }

private:
    using Definitions = std::vector<const Definition*>;

    struct Name {
        Definitions listed;
        bool has_symbol = false;
        bool has_global = false;
        std::vector<std::string_view> files_with_static;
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
            if (local && file_.unit_names.size() > 1) name->second.files_with_static.push_back(source_file);
        }
    }

    /// How well a definition suits a symbol of its name. Negative if it cannot be the symbol's.
    [[nodiscard]] int fitness(const Entry& entry, const Name& name, const Definition& definition) const {
        const object::Symbol& symbol = entry.typed.symbol;
        if (is_code(symbol) != (definition.kind == Kind::Function)) return -1;
        if (definition.has_address) return definition.address == symbol.address ? 8 : -1;
        // The name of an older version is that of the current one, or of another library's.
        if (is_old_version(symbol.name)) return -1;
        const std::string_view unit = base_name(file_.unit_names[definition.unit]);
        const bool local = symbol.binding == STB_LOCAL;
        const bool own_file = local && !unit.empty() && unit == entry.source_file;
        if (local && name.has_global && definition.external && !own_file) return -1;
        const bool has_static =
            std::ranges::find(name.files_with_static, unit) != name.files_with_static.end();
        const bool sized = is_code(symbol) || graph_.size_of(definition.type) == symbol.size;
        return (own_file || (!local && !has_static) ? 4 : 0) + (sized ? 2 : 0) +
               (definition.external != local ? 1 : 0);
    }

    void choose(Entry& entry) const {
        const auto name = names_.find(entry.typed.name);
        if (name == names_.end()) return;
        int best = 0;
        for (const Definition* definition : name->second.listed) {
            const int score = fitness(entry, name->second, *definition);
            if (score > best) entry.candidates.clear();
            if (score >= best) entry.candidates.push_back(definition);
            best = std::max(best, score);
        }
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

    const dwarf::FileResult& file_;
    const TypeGraph& graph_;
    boost::unordered_flat_map<std::string_view, Name, TextHash> names_;
    std::vector<Entry> entries_;
};

}  // namespace

std::vector<TypedSymbol> bind_by_name(const object::ElfFile* elf, const dwarf::FileResult& file,
                                      const TypeGraph& graph) {
    return NameBinder(file, graph).run(elf);
}

}  // namespace symtype
