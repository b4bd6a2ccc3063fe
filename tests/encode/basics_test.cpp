#include "harness/libbpf_btf.h"
#include "harness/workspace.h"

namespace symtype::test {
namespace {

using Basics = Workspace;

TEST_F(Basics, DescribesTypesFunctionsAndVariables) {
    compile("a.c", R"(
        struct node { struct node *next; unsigned flags : 3; };
        static int table[2][3];
        int *walk(const struct node *first, ...) { return table[first->flags]; }
    )",
            "gcc -g -c");
    sh("symtype encode a.o -o a.btf");
    const LibbpfBtf btf(path("a.btf"));
    EXPECT_EQ(btf["struct node"], "16 {next: struct node* @0, flags: unsigned int:3 @64}");
    EXPECT_EQ(btf["func walk"], "global (first: struct node const*, ...) -> int*");
    EXPECT_EQ(btf["var table"], "static int[3][2]");
    EXPECT_EQ(btf["datasec .bss"], "24 {table @0+24}");
}

}  // namespace
}  // namespace symtype::test
