// Compilers are the oracle: their CFI must agree with the analysis, which never sees its rows.

#include "assembly.h"

namespace symtype::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Compiled : public AssemblyWith {
public:
    void expect_agreement(std::string_view file, std::string_view with_dead_code = "0") {
        const Outcome outcome = run(fmt::format("symtype check --stats {}", file));
        EXPECT_EQ(outcome.out, "") << outcome.err;
        const std::string count = outcome.err.substr(0, outcome.err.find(' '));
        EXPECT_THAT(outcome.err, ContainsRegex(fmt::format(
                                     "^{0} functions, {0} analysed in full .{1} .*, [1-9][0-9]+ instructions",
                                     count, with_dead_code)));
    }
};

TEST_P(Compiled, CAgreesWithItsCfi) {
    const std::string hardened = GetParam().is_x86 ? "-fcf-protection" : "-mbranch-protection=standard";
    for (const std::string& flags :
         {std::string("-O0 -fPIC"), std::string("-O2 -fno-pic"),
          "-O2 -fPIC -fno-omit-frame-pointer -fstack-clash-protection -fstack-protector-all " + hardened}) {
        SCOPED_TRACE(flags);
        sh(fmt::format("{} {} -w -c {} -o a.o", GetParam().compiler, flags, data_path("compiled.c")));
        expect_agreement("a.o");
        const bool is_shared = flags.find("-fPIC") != std::string::npos;
        sh(fmt::format(
            "ld.lld-19 {} a.o -o linked; llvm-strip-19 linked -o stripped",
            is_shared ? "-shared" : "-e leaf --defsym=use=0 --defsym=next=0 --defsym=die=0 --defsym=rare=0"));
        expect_agreement("linked");
        expect_agreement("stripped");
    }
}

TEST_P(Compiled, ExceptionsAgreeWithTheirCfi) {
    const bool has_no_cxx = GetParam().name == std::string_view(kGccArm.name);
    for (const std::string_view flags : {"-O0", "-O2"}) {
        sh(fmt::format("{} {} -w -c {} -o a.o", has_no_cxx ? "aarch64-linux-gnu-g++" : GetParam().compiler,
                       flags, data_path("compiled.cpp")));
        // Without optimisation, clang puts a jump after each throw.
        expect_agreement("a.o", flags == "-O0" ? "[02]" : "0");
    }
}

TEST_P(Compiled, AWholeProgramDrawsNoFinding) {
    compile("a.c", "int main(void) { return 0; }", fmt::format("{} -o a", GetParam().compiler));
    EXPECT_EQ(sh("llvm-strip-19 a -o stripped; symtype check a stripped"), "");
}

TEST_P(Compiled, EachChangedOffsetIsFoundAndRepaired) {
    sh(fmt::format("{} -O2 -w -S {} -o - | grep -vE 'addrsig|ident' > a.s", GetParam().compiler,
                   data_path("compiled.c")));
    const std::string source = read("a.s");
    std::mt19937 random(1);
    for (int round = 0; round < 4; ++round) {
        constexpr std::string_view kDirective = ".cfi_def_cfa_offset ";
        const size_t at = source.find(kDirective, random() % source.rfind(kDirective)) + kDirective.size();
        compile("b.s", source.substr(0, at) + "4096+" + source.substr(at),
                fmt::format("{} -c -o b.o", GetParam().compiler));
        EXPECT_THAT(run("symtype check b.o").out, HasSubstr("[cfi-mismatch]")) << at;
        EXPECT_EQ(sh("symtype unwind --strict b.o -o c.o; symtype check c.o"), "");
    }
}

TEST_P(Compiled, RightCfiIsKeptAndMissingCfiIsSupplied) {
    const std::string command = fmt::format("{} -O2 -w -c {}", GetParam().compiler, data_path("compiled.c"));
    sh(command + " -o a.o; symtype unwind a.o -o b.o; cmp a.o b.o");
    sh(command +
       " -fno-asynchronous-unwind-tables -fno-unwind-tables -ffunction-sections -o a.o; symtype unwind "
       "--strict a.o -o b.o");
    EXPECT_THAT(run("symtype check a.o").out, HasSubstr("[missing-cfi]"));
    expect_agreement("b.o");
}

INSTANTIATE_TEST_SUITE_P(, Compiled, testing::Values(kGccX86, kClangX86, kGccArm, kClangArm), kByName);

}  // namespace
}  // namespace symtype::test
