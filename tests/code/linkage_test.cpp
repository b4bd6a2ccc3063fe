#include "assembly.h"

namespace symtype::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Linkage : public AssemblyWith {
public:
    /// "VALUE SIZE TYPE BINDING" by name, as readelf has them.
    std::map<std::string, std::string> symbols() {
        std::map<std::string, std::string> found;
        std::istringstream lines(
            sh("readelf -sW a.o | awk 'NR > 4 && $4 != \"SECTION\" && $8 !~ /^\\$/ { print $8, $2, $3, $4, "
               "$5 }'"));
        for (std::string name, value, size, type, binding;
             lines >> name >> value >> size >> type >> binding;) {
            found[name] = fmt::format("{} {} {} {}", std::stoul(value, nullptr, 16), size, type, binding);
        }
        return found;
    }
};

TEST_P(Linkage, EachStartMacroGivesItsTypeSizeBindingAndAlignment) {
    std::string source;
    std::map<std::string, std::string> expected;
    for (const auto& [kind, type] : {std::pair{"FUNC", "FUNC"}, {"CODE", "NOTYPE"}, {"DATA", "OBJECT"}}) {
        for (const auto& [suffix, binding] :
             {std::pair{"", "GLOBAL"}, {"_LOCAL", "LOCAL"}, {"_WEAK", "WEAK"}}) {
            for (const std::string_view alignment : {"", "_NOALIGN"}) {
                const bool is_data = std::string_view(kind) == "DATA";
                if (is_data && !alignment.empty()) continue;
                const std::string name = fmt::format("s{}", expected.size());
                source += fmt::format(
                    ".section .text.{0}, \"ax\"\n.byte 0\nSYM_{1}_START{2}{3}({0})\n.skip "
                    "12\nSYM_{1}_END({0})\n",
                    name, kind, suffix, alignment);
                const int offset = is_data || !alignment.empty() ? 1 : GetParam().is_x86 ? 16 : 4;
                expected[name] = fmt::format("{} 12 {} {}", offset, type, binding);
            }
        }
    }
    assemble(source, GetParam());
    EXPECT_EQ(symbols(), expected);
}

TEST_P(Linkage, AliasesLabelsAndOneLineData) {
    assemble(R"(
        #undef __ALIGN
        #define __ALIGN .balign 32
        SYM_FUNC_START_ALIAS(old)
        SYM_FUNC_START_LOCAL_ALIAS(old_local)
        SYM_FUNC_START_WEAK_ALIAS(old_weak)
        SYM_FUNC_START(f)
            .skip 4
        SYM_INNER_LABEL(inner, SYM_L_GLOBAL)
            .skip 4
        SYM_INNER_LABEL_ALIGN(aligned, SYM_L_LOCAL)
            .skip 4
        SYM_FUNC_END(f)
        SYM_FUNC_END_ALIAS(old_weak)
        SYM_FUNC_END_ALIAS(old_local)
        SYM_FUNC_END_ALIAS(old)
        SYM_FUNC_ALIAS(new, f)
        SYM_FUNC_ALIAS_LOCAL(new_local, f)
        SYM_FUNC_ALIAS_WEAK(new_weak, f)
        .data
        SYM_DATA(pair, .long 1, 2)
        SYM_DATA_LOCAL(one, .byte 1)
        SYM_DATA_WEAK(two, .short 1)
        SYM_DATA_START_LOCAL(stack)
            .skip 100
        SYM_DATA_END_LABEL(stack, SYM_L_WEAK, stack_end)
        SYM_START(base, SYM_L_WEAK, .balign 64)
            .byte 0
        SYM_ENTRY(entry, SYM_L_GLOBAL, SYM_A_NONE)
            .byte 0
        SYM_END(base, SYM_T_OBJECT))",
             GetParam());
    const std::map<std::string, std::string> expected = {
        {"f", "0 36 FUNC GLOBAL"},        {"old", "0 36 FUNC GLOBAL"},
        {"old_local", "0 36 FUNC LOCAL"}, {"old_weak", "0 36 FUNC WEAK"},
        {"new", "0 36 FUNC GLOBAL"},      {"new_local", "0 36 FUNC LOCAL"},
        {"new_weak", "0 36 FUNC WEAK"},   {"inner", "4 0 NOTYPE GLOBAL"},
        {"aligned", "32 0 NOTYPE LOCAL"}, {"pair", "0 8 OBJECT GLOBAL"},
        {"one", "8 1 OBJECT LOCAL"},      {"two", "9 2 OBJECT WEAK"},
        {"stack", "11 100 OBJECT LOCAL"}, {"stack_end", "111 0 OBJECT WEAK"},
        {"base", "128 2 OBJECT WEAK"},    {"entry", "129 0 NOTYPE GLOBAL"}};
    EXPECT_EQ(symbols(), expected);
}

TEST_P(Linkage, MacrosCanBeOverridden) {
    assemble(function("ret") + function("ret", "g"), GetParam(),
             "'-DSYM_A_ALIGN=.balign 64' -DSYM_T_FUNC=STT_OBJECT '-DSYM_L_GLOBAL(x)=.weak x'");
    EXPECT_EQ(symbols()["g"], GetParam().is_x86 ? "64 1 OBJECT WEAK" : "64 4 OBJECT WEAK");
}

TEST_P(Linkage, LandingPadsAndNotesComeWithTheFlags) {
    const bool is_x86 = GetParam().is_x86;
    const std::string show = "llvm-objdump-19 -d a.o; readelf -nW a.o";
    assemble(function("ret"), GetParam());
    EXPECT_THAT(sh(show), Not(HasSubstr(is_x86 ? "endbr64" : "bti")));
    assemble(function("ret"), GetParam(), is_x86 ? "-fcf-protection" : "-mbranch-protection=standard");
    EXPECT_THAT(sh(show), testing::AllOf(HasSubstr(is_x86 ? "endbr64" : "bti\tc"),
                                         HasSubstr(is_x86 ? "IBT, SHSTK" : "feature: BTI")));
    EXPECT_EQ(sh("symtype check --landing-pads --ignore missing-cfi a.o"), "");
}

INSTANTIATE_TEST_SUITE_P(, Linkage, testing::Values(kGccX86, kClangX86, kGccArm, kClangArm), kByName);

}  // namespace
}  // namespace symtype::test
