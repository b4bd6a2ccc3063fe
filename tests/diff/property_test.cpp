#include <map>
#include <set>

#include "diff/c_programs.h"
#include "diff/diff.h"
#include "harness/random_programs.h"
#include "harness/workspace.h"
#include "types/compare/comparison.h"
#include "types/print/change_text.h"

namespace symtype::test {
namespace {

/// SYMTYPE_SEED picks other programs.
uint32_t first_seed() {
    const char* text = std::getenv("SYMTYPE_SEED");
    return text != nullptr ? static_cast<uint32_t>(std::stoul(text)) : 0;
}

/// In the terms of ChangedProgram::changes.
std::vector<std::string> own_changes(const Finding& finding) {
    std::vector<std::string> texts;
    for (const Change& change : finding.changes) {
        if (change.kind == ChangeKind::MembersShifted ||
            (change.kind == ChangeKind::Size && !finding.is_symbol()))
            continue;
        const std::string& name = change.before.name.empty() ? change.after.name : change.before.name;
        texts.push_back(fmt::format("{} {}", change_name(change.kind),
                                    change.kind >= ChangeKind::MemberAdded ? name : ""));
    }
    return texts;
}

class RandomPrograms : public Workspace {
public:
    static constexpr uint32_t kCount = 120;

    RandomPrograms() {
        std::string before;
        std::string after;
        for (uint32_t at = 0; at < kCount; ++at) {
            programs.push_back(changed_program(first_seed() + at));
            before += programs.back().before;
            after += programs.back().after;
        }
        write("old.c", before);
        write("new.c", after);
    }

    /// By the prefix of their program.
    [[nodiscard]] std::map<std::string, std::vector<Finding>> findings(std::string_view from,
                                                                       std::string_view to) const {
        const diff::Diff diff({path(from)}, {path(to)}, diff::Scope(), 1);
        EXPECT_GT(diff.compared, kCount * 5) << from << ' ' << to;
        std::map<std::string, std::vector<Finding>> found;
        for (const Finding& finding : diff.findings)
            found[finding.name.substr(0, finding.name.find('_') + 1)].push_back(finding);
        return found;
    }

    void expect_each_change(std::string_view from, std::string_view to) const {
        auto found = findings(from, to);
        for (const ChangedProgram& program : programs) {
            SCOPED_TRACE(fmt::format("{} to {}\n{}\nbecame\n\n{}", from, to, program.before, program.after));
            const std::vector<Finding>& own = found[program.prefix];
            ASSERT_EQ(own.size(), 1U) << (own.empty() ? "" : own[0].title() + ", " + own[1].title());
            ASSERT_EQ(own[0].title(), program.title);
            ASSERT_THAT(own_changes(own[0]), testing::UnorderedElementsAreArray(program.changes));
            ASSERT_EQ(own[0].impact(), program.impact.value_or(own[0].impact()));
        }
        EXPECT_EQ(found.size(), programs.size());
    }

    std::vector<ChangedProgram> programs;
};

TEST_F(RandomPrograms, ShowExactlyTheirOneChangeAndNoneAgainstThemselves) {
    sh("gcc -w -g -c old.c -o old.gcc; clang-19 -w -g -c old.c -o old.clang; gcc -w -gctf -c old.c -o "
       "old.gctf;"
       "clang-19 -w -g -c new.c -o new.clang; symtype encode new.clang -o new.btf;"
       "symtype encode new.clang --format ctf -o new.ctf; symtype encode old.gcc -o old.btf;"
       "symtype encode old.clang --format ctf -o old.ctf");
    expect_each_change("old.clang", "new.clang");
    expect_each_change("old.gcc", "new.btf");
    expect_each_change("old.btf", "new.ctf");
    expect_each_change("old.gctf", "new.clang");
    const std::array forms = {"old.gcc", "old.clang", "old.btf", "old.ctf", "old.gctf"};
    for (size_t at = 0; at < forms.size(); ++at) {
        const std::string_view other = forms[(at + 1) % forms.size()];
        EXPECT_TRUE(findings(forms[at], other).empty())
            << run(fmt::format("symtype diff {} {} | head -40", forms[at], other)).out;
    }
}

/// By a plain search in one graph.
bool leads_to(const OwnedGraph& graph, TypeId from, TypeId wanted) {
    std::set<TypeId> seen;
    std::vector<TypeId> pending{from};
    while (!pending.empty()) {
        const TypeId id = pending.back();
        pending.pop_back();
        if (!seen.insert(id).second) continue;
        pending.push_back(graph.type(id).target);
        for (const Member& member : graph.members(id)) pending.push_back(member.type);
    }
    return seen.contains(wanted);
}

TEST(RandomGraphs, EachChangedStructIsFoundOnceWithTheSymbolsThatLeadToIt) {
    size_t checked = 0;
    for (uint32_t seed = first_seed(); seed < first_seed() + 150; ++seed) {
        const Deduplicator::Result result = deduplicate(random_program(seed, false));
        const OwnedGraph& before = result.graph;
        OwnedGraph after = before;
        Dice dice(seed);
        std::map<std::string, size_t> expected;
        for (const TypeId id : before.select({Kind::Struct, Kind::Union}, std::nullopt)) {
            if (!before.type(id).named() || before.members(id).empty() || dice.one_in(2)) continue;
            after.store.members_of(after.store[id]).back().name = after.names.intern("renamed");
            size_t& count = expected[std::string(before.name_of(id))];
            for (const auto& unit : result.units) {
                for (const auto& symbol : unit.symbols) count += leads_to(before, symbol.type, id) ? 1U : 0U;
            }
        }
        Side old_side(before, {}, "old");
        Side new_side(after, {}, "new");
        Comparison comparison(old_side, new_side);
        for (const auto& unit : result.units) {
            for (const auto& symbol : unit.symbols)
                comparison.add_symbol(Kind::Variable, before.name(symbol.name), symbol.type, symbol.type);
        }
        std::map<std::string, size_t> found;
        for (const Finding& finding : std::move(comparison).finish())
            ASSERT_TRUE(found.emplace(finding.name, finding.affected_symbols).second) << seed;
        ASSERT_EQ(found, expected) << seed;
        checked += found.size();
    }
    EXPECT_GT(checked, 100U);
}

}  // namespace
}  // namespace symtype::test
