#include "assembly.h"

namespace symtype::test {
namespace {

using Entries = AssemblyWith;
using testing::HasSubstr;

TEST_P(Entries, AGlobalInnerLabelIsChecked) {
    const std::string fault = GetParam().is_x86 ? "push %rbx" : "sub sp, sp, 16";
    assemble(function("ret\nSYM_INNER_LABEL(second, SYM_L_GLOBAL)\n" + fault + "\nret"), GetParam());
    EXPECT_THAT(run("symtype check a.o").out, HasSubstr("[unbalanced-stack]"));
}

TEST_P(Entries, AHintAtTheEndDoesNotReachTheNextSymbol) {
    const std::string fault = GetParam().is_x86 ? "push %rbx" : "sub sp, sp, 16";
    assemble(
        "SYM_CODE_START(a)\nUNWIND_HINT_FUNC\nret\nUNWIND_HINT_UNDEFINED\nSYM_CODE_END(a)\n"
        "SYM_FUNC_START_NOALIGN(b)\n" +
            fault + "\nret\nSYM_FUNC_END(b)",
        GetParam());
    EXPECT_THAT(run("symtype check a.o").out, HasSubstr("[unbalanced-stack]"));
}

TEST_P(Entries, AMisspeltRegisterDoesNotAssemble) {
    write("a.S", "#include <symtype/linkage.h>\n" + function("UNWIND_HINT_CFA(esp, 8)\nret"));
    EXPECT_TRUE(failed_with(run(with_header(GetParam()) + " -c a.S"), 1, {"register that is not known"}));
}

TEST_P(Entries, HintsAreDiscardedWithTheirGroup) {
    assemble(
        ".section .text.f, \"axG\", %progbits, f, "
        "comdat\nSYM_FUNC_START_WEAK(f)\nUNWIND_HINT_FUNC\nret\nSYM_FUNC_END(f)",
        GetParam());
    const std::string linker = GetParam().is_x86 ? "ld" : "aarch64-linux-gnu-ld";
    EXPECT_EQ(run(linker + " -shared a.o a.o -o a.so").status, 0);
}

INSTANTIATE_TEST_SUITE_P(, Entries, testing::Values(kGccX86, kClangX86, kGccArm, kClangArm), kByName);

}  // namespace
}  // namespace symtype::test
