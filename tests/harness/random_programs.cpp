#include "harness/random_programs.h"

#include <map>
#include <numeric>

namespace symtype::test {
namespace {

/// Writes one unit. A struct's members depend only on the program's seed and on its tag and version.
class UnitWriter {
public:
    UnitWriter(Program& program, uint32_t seed, uint32_t tags, Dice& dice)
        : program_(program), seed_(seed), tags_(tags), dice_(dice) {}

    TypeStore run(bool conflicts) && {
        std::vector<std::pair<TypeId, uint32_t>> definitions;
        for (uint32_t tag = 0; tag < tags_; ++tag) {
            do {  // a function may define a struct again
                Type type{.kind = tag % 4 == 3 ? Kind::Union : Kind::Struct, .name = name("tag", tag)};
                type.set(Flag::Incomplete, dice_.one_in(3));
                nodes_of_tag_[tag].push_back(store_.add(type));
                const uint32_t version = conflicts && dice_.one_in(6) ? 1 + dice_.below(2) : 0;
                if (!type.has(Flag::Incomplete))
                    definitions.emplace_back(nodes_of_tag_[tag].back(), tag * 3 + version);
            } while (dice_.one_in(8));
        }
        for (const auto& [node, body] : definitions) {
            Dice text(seed_ * 100 + body);
            const std::vector<Member> members = make_members(text, 0);
            store_.replace(node, store_[node], members);
        }
        return std::move(store_);
    }

private:
    NameId name(std::string_view stem, uint32_t number) {
        return program_.names.intern(fmt::format("{}{}", stem, number));
    }

    std::vector<Member> make_members(Dice& text, uint32_t depth) {
        std::vector<Member> members(1 + text.below(text.one_in(8) && depth < 2 ? 12 : 3));
        for (uint32_t at = 0; at < members.size(); ++at)
            members[at] = {name("m", at), make_type(text, depth + 1), at};
        return members;
    }

    TypeId make_type(Dice& text, uint32_t depth) {
        switch (text.below(depth < 3 ? 8 : 4)) {
            case 0:
                return store_.add({.kind = Kind::Integer, .name = name("int", text.below(2)), .size = 4});
            case 4:
                return store_.add({.kind = Kind::Typedef,
                                   .name = name("type", text.below(2)),
                                   .target = make_type(text, depth + 1)});
            case 5:
                return store_.add({.kind = Kind::Struct}, make_members(text, depth));
            case 6:
                return store_.add({.kind = Kind::Prototype}, make_members(text, depth));
            default: {
                const std::vector<TypeId>& nodes = nodes_of_tag_[text.below(tags_)];
                const TypeId target = nodes[dice_.below(static_cast<uint32_t>(nodes.size()))];
                return store_.add({.kind = Kind::Pointer, .target = target});
            }
        }
    }

    Program& program_;
    uint32_t seed_;
    uint32_t tags_;
    Dice& dice_;
    TypeStore store_;
    std::map<uint32_t, std::vector<TypeId>> nodes_of_tag_;
};

}  // namespace

void Program::add_probes(Part& part) {
    for (uint32_t id = 1, end = part.store.size(); id < end; ++id) {
        if (!part.store.types[id].is_tagged() || !part.store.types[id].named()) continue;
        const NameId name = names.intern(fmt::format("probe{}_{}", parts.size(), id));
        part.symbols.push_back(part.store.add({.kind = Kind::Variable, .name = name, .target = TypeId{id}}));
    }
}

Program random_program(uint32_t seed, bool conflicts) {
    Dice dice(seed);
    Program program;
    const uint32_t tags = 1 + dice.below(5);
    for (uint32_t count = 2 + dice.below(5); count > 0; --count) {
        Program::Part part{UnitWriter(program, seed, tags, dice).run(conflicts), {}};
        program.add_probes(part);
        program.parts.push_back(std::move(part));
    }
    return program;
}

Deduplicator::Result deduplicate(const Program& program, unsigned workers, uint32_t seed) {
    Dice dice(seed);
    std::vector<uint32_t> order(program.parts.size());
    std::iota(order.begin(), order.end(), 0);
    if (seed != 0) std::shuffle(order.begin(), order.end(), std::minstd_rand(seed));

    Deduplicator deduplicator({.workers = workers});
    for (const uint32_t index : order) {
        const Program::Part& part = program.parts[index];
        const unsigned worker = dice.below(workers);
        Unit& unit = deduplicator.begin_unit(worker);
        unit.store = part.store;
        for (Type& type : unit.store.types) type.name = unit.name(program.names[type.name]);
        for (Member& member : unit.store.members) member.name = unit.name(program.names[member.name]);
        unit.symbols = part.symbols;
        unit.end_symbol_node = unit.store.size();
        unit.first_symbol_node = unit.end_symbol_node - static_cast<uint32_t>(part.symbols.size());
        deduplicator.end_unit(worker, {0, index}, {"unit"});
        if (seed != 0 && dice.one_in(5)) deduplicator.flush();
    }
    return deduplicator.finish({.list_unit_types = true});
}

std::string spell(const Deduplicator::Result& result) {
    const OwnedGraph& graph = result.graph;
    std::string text;
    for (uint32_t id = 1; id < graph.size(); ++id) {
        const Type type = graph.type(TypeId{id});
        text += fmt::format("[{}] {} {} flags {} size {} -> {}:", id, kind_name(type.kind),
                            graph.name(type.name), type.flags, type.size, index_of(type.target));
        for (const Member& member : graph.members(TypeId{id})) {
            text += fmt::format(" {}={}", graph.name(member.name), index_of(member.type));
        }
        text += '\n';
    }
    for (const Deduplicator::UnitResult& unit : result.units) {
        text += fmt::format("unit {}:", unit.key.unit);
        for (const auto& symbol : unit.symbols)
            text += fmt::format(" {}={}", graph.name(symbol.name), index_of(symbol.type));
        for (const TypeId id : unit.types) text += fmt::format(" {}", index_of(id));
        text += '\n';
    }
    return text;
}

}  // namespace symtype::test
