#include <gmock/gmock.h>
#include <map>
#include <set>

#include "harness/random_programs.h"

namespace symtype::test {
namespace {

/// Walks each unit beside the result, from the probes on, and notes what each of its nodes became.
class Audit {
public:
    Audit(const Program& program, const Deduplicator::Result& result) : program_(program), result_(result) {}

    /// The first broken promise, or nothing.
    std::string run() {
        images_.resize(program_.parts.size());
        for (size_t unit = 0; unit < program_.parts.size(); ++unit) {
            const Program::Part& part = program_.parts[unit];
            for (size_t i = 0; i < part.symbols.size(); ++i) {
                walk(unit, part.symbols[i], 0, part.store[part.symbols[i]].target,
                     result_.units[unit].symbols[i].type);
            }
        }
        check_bindings();
        check_lists();
        return fault_;
    }

private:
    /// A place in a type of the result: the named type that holds it, and a hash of the way from there.
    using Place = std::pair<TypeId, uint64_t>;

    void complain(size_t unit, TypeId node, std::string_view what) {
        if (fault_.empty()) fault_ = fmt::format("unit {}, node {}: {}", unit, index_of(node), what);
    }

    void walk(size_t unit, TypeId holder, uint64_t way, TypeId node, TypeId image) {
        const TypeStore& store = program_.parts[unit].store;
        const Type& before = store[node];
        const Type after = result_.graph.type(image);
        if (before.kind != after.kind || program_.names[before.name] != result_.graph.name(after.name)) {
            return complain(unit, node, "became another type");
        }
        if (before.is_tagged() && before.named()) {
            const bool in_type = way != 0;
            if (before.has(Flag::Incomplete)) {
                if (!after.has(Flag::Incomplete))
                    bound_.insert({{in_type ? holder : TypeId::Void, way}, image});
                if (after.has(Flag::Incomplete)) unbound_.insert(after.name);
                return;
            }
            if (in_type) witnessed_.insert({{holder, way}, image});
            defined_[after.name].insert(image);
            holder = image;
            way = 1;
            if (!images_[unit].emplace(node, image).second) return;
        }
        if (before.flags != after.flags || before.size != after.size ||
            before.member_count != after.member_count) {
            return complain(unit, node, "merged with a different type");
        }
        if (node == TypeId::Void) return;
        walk(unit, holder, way * 31, before.target, after.target);
        for (uint32_t at = 0; at < before.member_count; ++at) {
            const Member old_member = store.members_of(before)[at];
            const Member new_member = result_.graph.members(image)[at];
            if (old_member.value != new_member.value ||
                program_.names[old_member.name] != result_.graph.name(new_member.name)) {
                return complain(unit, node, "a member changed");
            }
            walk(unit, holder, way * 31 + at + 1, old_member.type, new_member.type);
        }
    }

    /// Whether two types of the result are equal wherever neither has a forward.
    bool compatible(TypeId left, TypeId right, std::set<std::pair<TypeId, TypeId>>& assumed) const {
        if (left == right || !assumed.emplace(left, right).second) return true;
        const Type one = result_.graph.type(left);
        const Type other = result_.graph.type(right);
        if (one.kind != other.kind || one.name != other.name) return false;
        if (one.has(Flag::Incomplete) || other.has(Flag::Incomplete)) return true;
        return compatible(one.target, other.target, assumed) &&
               std::ranges::equal(result_.graph.members(left), result_.graph.members(right),
                                  [&](Member a, Member b) { return compatible(a.type, b.type, assumed); });
    }

    void check_bindings() {
        for (const auto& binding : bound_) {
            const NameId name = result_.graph.type(binding.second).name;
            const auto vouches = [&](const std::pair<Place, TypeId>& seen) {
                std::set<std::pair<TypeId, TypeId>> assumed;
                return seen.second == binding.second && seen.first.second == binding.first.second &&
                       compatible(seen.first.first, binding.first.first, assumed);
            };
            if (defined_[name].size() != 1 && std::ranges::none_of(witnessed_, vouches)) {
                complain(0, binding.second, "a forward was bound to this of the result without a witness");
            }
        }
        for (const NameId name : unbound_) {
            if (defined_[name].size() == 1)
                complain(0, *defined_[name].begin(), "a forward was not bound to its only definition");
        }
    }

    /// A unit's list has one version of each of its definitions, and no struct of a name that it never
    /// defined.
    void check_lists() {
        for (size_t unit = 0; unit < images_.size(); ++unit) {
            const std::vector<TypeId>& listed = result_.units[unit].types;
            if (std::ranges::adjacent_find(listed, std::greater_equal()) != listed.end())
                complain(unit, {}, "its list is out of order");
            std::set<TypeId> own;
            for (const auto& [node, image] : images_[unit]) own.insert(image);
            for (const auto& symbol : result_.units[unit].symbols) own.insert(symbol.type);
            for (const TypeId id : listed) {
                const Type type = result_.graph.type(id);
                if (type.is_tagged() && type.named() && !type.has(Flag::Incomplete) && !own.contains(id))
                    complain(unit, id, "is listed for nothing");
            }
            for (const auto& symbol : result_.units[unit].symbols) {
                if (!std::ranges::binary_search(listed, symbol.type))
                    complain(unit, symbol.type, "is not listed");
            }
        }
    }

    const Program& program_;
    const Deduplicator::Result& result_;
    std::vector<std::set<std::pair<TypeId, TypeId>>> images_;
    std::set<std::pair<Place, TypeId>> bound_;
    std::set<std::pair<Place, TypeId>> witnessed_;
    std::set<NameId> unbound_;
    std::map<NameId, std::set<TypeId>> defined_;
    std::string fault_;
};

/// How many types no walk can tell from an earlier one, by Moore's refinement.
size_t count_twins(const OwnedGraph& graph) {
    std::vector<uint64_t> colours(graph.size());
    for (size_t distinct = 0;;) {
        std::map<std::vector<uint64_t>, uint64_t> palette;
        std::vector<uint64_t> next;
        for (const Type& type : graph.store.types) {
            std::vector<uint64_t> key{uint64_t(type.kind), type.flags, index_of(type.name), type.size,
                                      colours[index_of(type.target)]};
            for (const Member& member : graph.store.members_of(type))
                key.push_back(colours[index_of(member.type)] << 32 | index_of(member.name));
            next.push_back(palette.emplace(std::move(key), palette.size()).first->second);
        }
        if (std::exchange(distinct, palette.size()) == palette.size()) return graph.size() - distinct;
        colours = std::move(next);
    }
}

constexpr uint32_t kPrograms = 250;
using RandomPrograms = testing::TestWithParam<uint32_t>;

TEST_P(RandomPrograms, KeepEveryPromise) {
    for (uint32_t seed = GetParam() * kPrograms + 1; seed <= (GetParam() + 1) * kPrograms; ++seed) {
        const bool conflicts = seed % 5 != 0;
        const Program program = random_program(seed, conflicts);
        const Deduplicator::Result result = deduplicate(program);
        const std::string text = spell(result);
        ASSERT_EQ(Audit(program, result).run(), "") << "seed " << seed << '\n' << text;
        ASSERT_EQ(count_twins(result.graph), 0) << "seed " << seed << '\n' << text;
        ASSERT_EQ(spell(deduplicate(program, 3, seed)), text) << "seed " << seed;
        std::set<NameId> tags;
        for (const Type& type : result.graph.store.types) {
            ASSERT_TRUE(conflicts || !type.is_tagged() || !type.named() || tags.insert(type.name).second)
                << "seed " << seed << '\n'
                << text;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Seeded, RandomPrograms, testing::Range(0U, 8U));

/// Three units of one form, of which the last has a different integer at the bottom.
Program three_units(const std::function<void(Program&, TypeStore&, TypeId bottom)>& write) {
    Program program;
    for (const uint64_t size : {4U, 4U, 8U}) {
        Program::Part part;
        write(program, part.store, part.store.add({.kind = Kind::Integer, .size = size}));
        program.parts.push_back(std::move(part));
    }
    return program;
}

TEST(Extremes, AConflictAtTheEndOfADeepChainReachesItsStart) {
    static constexpr uint32_t kDepth = 20000;
    for (const bool named : {false, true}) {
        const Program program = three_units([&](Program& owner, TypeStore& store, TypeId bottom) {
            // Outermost first, so that a walk must descend all the way.
            for (uint32_t level = 1; level <= kDepth; ++level) {
                const std::array members{Member{.type = level < kDepth ? TypeId{store.size() + 1} : bottom}};
                store.add(
                    {.kind = Kind::Struct, .name = owner.names.intern(named ? std::to_string(level) : "")},
                    members);
            }
        });
        EXPECT_EQ(deduplicate(program).graph.size(), 1 + 2 * (kDepth + 1));
    }
}

TEST(Extremes, AConflictInTheLastOfManyMembersIsSeen) {
    static constexpr uint32_t kWidth = 20000;
    const Program program = three_units([](Program& owner, TypeStore& store, TypeId bottom) {
        std::vector<Member> members;
        for (uint32_t at = 1; at <= kWidth; ++at) {
            const std::array inner{Member{.type = at == kWidth ? bottom : TypeId::Void}};
            members.push_back(
                {.type = store.add({.kind = Kind::Struct, .name = owner.names.intern(std::to_string(at))},
                                   inner)});
        }
        store.add({.kind = Kind::Prototype}, members);
    });
    EXPECT_EQ(deduplicate(program).graph.size(), 1 + (kWidth - 1) + 2 * 3);
}

TEST(Extremes, SharedNamelessTypesAreNotUnfolded) {
    const Program program = three_units([](Program& owner, TypeStore& store, TypeId bottom) {
        const std::array inner{Member{.type = bottom}};
        TypeId top = store.add({.kind = Kind::Struct, .name = owner.names.intern("root")}, inner);
        for (int level = 0; level < 100; ++level)
            top = store.add({.kind = Kind::Struct}, std::array{Member{.type = top}, Member{.type = top}});
    });
    EXPECT_EQ(deduplicate(program).graph.size(), 1 + 2 * 102);
}

TEST(Extremes, NamelessCyclesMergeOnlyWithTheirEquals) {
    const Program program = three_units([](Program&, TypeStore& store, TypeId bottom) {
        const TypeId outer = store.add({.kind = Kind::Struct}, std::array{Member{.type = TypeId{4}}});
        const TypeId pointer = store.add({.kind = Kind::Pointer, .target = outer});
        store.add({.kind = Kind::Union}, std::array{Member{.type = pointer}, Member{.type = bottom}});
    });
    const Deduplicator::Result result = deduplicate(program);
    EXPECT_EQ(result.graph.size(), 1 + 2 * 4) << spell(result);
    EXPECT_EQ(count_twins(result.graph), 0) << spell(result);
    EXPECT_EQ(result.units[0].types, result.units[1].types);
    EXPECT_EQ(result.units[2].types.size(), 4);
}

TEST(Extremes, ALoopOfTypedefsIsRefused) {
    const Program program = three_units([](Program&, TypeStore& store, TypeId) {
        store.add({.kind = Kind::Typedef, .target = store.next_id()});
    });
    EXPECT_THAT([&] { deduplicate(program); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("in terms of itself")));
}

}  // namespace
}  // namespace symtype::test
