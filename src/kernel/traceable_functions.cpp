#include "kernel/traceable_functions.h"

#include <algorithm>

#include "kernel/argument_registers.h"
#include "object/symbol_table.h"

namespace symtype::kernel {
namespace {

/// Looser than identity: `const` on one side only is passed over, and named types match by name.
bool prototypes_agree(const OwnedGraph& graph, TypeId first, TypeId second) {
    if (first == second) return true;
    std::vector<std::pair<TypeId, TypeId>> pending{{first, second}};
    // The bound keeps prototypes that nest through typeof from taking exponential time.
    for (uint32_t steps = 0; !pending.empty(); ++steps) {
        const auto [a_id, b_id] = pending.back();
        pending.pop_back();
        if (a_id == b_id) continue;
        if (a_id == TypeId::Void || b_id == TypeId::Void || steps > graph.size() * uint64_t{2}) return false;
        const Type& a = graph.store[a_id];
        const Type& b = graph.store[b_id];
        if (a.kind != b.kind) {
            if (a.kind != Kind::Const && b.kind != Kind::Const) return false;
            pending.emplace_back(a.kind == Kind::Const ? a.target : a_id,
                                 b.kind == Kind::Const ? b.target : b_id);
        } else if (a.is_tagged() || a.kind == Kind::Typedef) {
            if (a.name != b.name) return false;
        } else {
            if (a.kind == Kind::Integer || a.kind == Kind::Float || a.size != b.size || a.flags != b.flags ||
                a.member_count != b.member_count) {
                return false;
            }
            pending.emplace_back(a.target, b.target);
            for (uint32_t i = 0; i < a.member_count; ++i)
                pending.emplace_back(graph.members(a_id)[i].type, graph.members(b_id)[i].type);
        }
    }
    return true;
}

using Places = decltype(Definition::parameters);

/// An inline function has no locations of its own. It is judged by those of its out-of-line copies.
boost::unordered_flat_map<uint32_t, Places> places_of_origins(std::span<const Definition> definitions) {
    boost::unordered_flat_map<uint32_t, Places> result;
    for (const Definition& copy : definitions) {
        if (copy.origin == Definition::kNone) continue;
        Places& places = result.try_emplace(copy.origin, definitions[copy.origin].parameters).first->second;
        for (const ParameterPlace place : copy.parameters) {
            if (place.position < places.size()) places[place.position] = place;
        }
    }
    return result;
}

bool is_reordered(const Definition& function) {
    for (size_t i = 0; i < std::min<size_t>(function.parameters.size(), UINT8_MAX); ++i) {
        if (function.parameters[i].position != i) return true;
    }
    return false;
}

/// What the definitions of one name have shown so far.
struct Verdict {
    const TraceableFunctions::Group* group = nullptr;
    const Definition* first = nullptr;
    const Definition* chosen = nullptr;
    int rank = -1;
    bool chosen_is_unusable = false;
    bool rejected = false;
};

}  // namespace

TraceableFunctions::TraceableFunctions(const object::ElfFile& file) : file_(&file) {
    const object::SymbolTable symbols(file);
    group_of_name_.reserve(symbols.size() / 4);
    std::string_view last_name;
    symbols.for_each_defined(STT_FUNC, [&](const object::Symbol& symbol) {
        const std::string_view name = symbol.name.substr(0, symbol.name.find('.'));
        const std::string_view suffix = symbol.name.substr(name.size());
        const auto has = [&](std::string_view part) { return suffix.find(part) != std::string_view::npos; };
        if (has(".cold") || has(".part")) return;
        last_name = std::max(last_name, name);
        if (name.starts_with("__pfx_")) return;  // padding, which no DWARF describes: half of all symbols
        Group& group = group_of_name_[name];
        group.several_addresses |= group.address != 0 && group.address != symbol.value;
        group.address = symbol.value;
        group.changed_signature |= has(".isra") || has(".constprop");
    });
    filter_ = BloomFilter(group_of_name_.size());
    for (const auto& [name, group] : group_of_name_) filter_.add(hash_text(name));
    // pahole does not compare the addresses of the name that sorts last.
    if (const auto last = group_of_name_.find(last_name); last != group_of_name_.end())
        last->second.several_addresses = false;
}

std::vector<const Definition*> TraceableFunctions::choose(std::span<const Definition> definitions,
                                                          const OwnedGraph& graph, bool consistent) const {
    const auto origin_places = places_of_origins(definitions);
    std::vector<Verdict> verdicts;
    std::vector<uint32_t> verdict_of_name(graph.names.size(), Definition::kNone);
    const auto judge = [&](const Definition& function, const Places& places) {
        const Members parameters = graph.members(function.type);
        if (std::ranges::any_of(parameters,
                                [](const Member& parameter) { return parameter.name == NameId::None; }))
            return;
        uint32_t& index = verdict_of_name[index_of(function.name)];
        if (index == Definition::kNone) {
            const auto group = group_of_name_.find(graph.name(function.name));
            if (group == group_of_name_.end()) return;
            index = static_cast<uint32_t>(verdicts.size());
            verdicts.push_back({&group->second, &function});
        }
        Verdict& verdict = verdicts[index];
        const CallFacts call = check_call(graph, file_->machine(), function, {places.data(), places.size()});
        verdict.rejected |= call.unexpected_register || call.uncertain || is_reordered(function) ||
                            (consistent && (places.size() != parameters.size() ||
                                            !prototypes_agree(graph, verdict.first->type, function.type)));

        // A relocatable file's symbols have no addresses yet.
        const bool at_symbol =
            !file_->relocatable() && function.has_address && function.address == verdict.group->address;
        const bool unusable =
            call.optimised && (function.from_clang ? function.convention_changed
                                                   : at_symbol && verdict.group->changed_signature);
        const int rank = !at_symbol ? 0 : unusable ? 1 : 2;
        if (rank > verdict.rank) {
            verdict.chosen = &function;
            verdict.rank = rank;
            verdict.chosen_is_unusable = unusable;
        }
    };
    for (const bool with_address : {true, false}) {
        for (uint32_t index = 0; index < definitions.size(); ++index) {
            const Definition& function = definitions[index];
            if (function.kind != Kind::Function || (function.address != 0) != with_address) continue;
            const auto inherited = origin_places.find(index);
            judge(function, inherited != origin_places.end() ? inherited->second : function.parameters);
        }
    }

    std::vector<const Definition*> chosen;
    for (const Verdict& verdict : verdicts) {
        if (!verdict.rejected && !verdict.chosen_is_unusable && !verdict.group->several_addresses)
            chosen.push_back(verdict.chosen);
    }
    return chosen;
}

}  // namespace symtype::kernel
