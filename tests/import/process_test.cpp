#include "harness/workspace.h"

namespace symtype::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr std::string_view kPrelude = R"(
    #include <dlfcn.h>
    #include <pthread.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <symtype/import.h>
    static __attribute__((unused)) int bind_or_tell(const char *object, struct symtype_slot *slot) {
        char *message;
        const int status = symtype_import(object, slot, &message);
        if (status != SYMTYPE_IMPORT_OK) printf("%d %s\n", status, message);
        free(message);
        return status == SYMTYPE_IMPORT_OK;
    }
)";

constexpr std::string_view kLibrary = R"(
    static int total = 40;
    static __thread int own = 5;
    static __attribute__((noipa)) int add(int n) { return total += n; }
    static int fast(int n) { return n + 100; }
    static int (*choose(void))(int) { return fast; }
    __attribute__((visibility("hidden"))) int tuned(int) __attribute__((ifunc("choose")));
    static void *vague(void) { return fast; }
    int untold(int) __attribute__((ifunc("vague")));
    int exported = 1;
    extern int inner __attribute__((alias("exported"), visibility("hidden")));
    int step(int n) { ++exported; return add(n) + ++own; }
)";

class Process : public Workspace {
protected:
    Process() { library(""); }

    void library(std::string_view more, std::string_view options = "") {
        compile("lib.c", fmt::format("{}{}", kLibrary, more),
                fmt::format("gcc -g -O2 -shared -fPIC {} -Wl,-soname,libdemo.so -o libdemo.so", options));
    }

    void program(std::string_view source, std::string_view link = "", std::string_view name = "main.c",
                 std::string_view compiler = "gcc -std=c99 -D_GNU_SOURCE") {
        compile(name, fmt::format("{}{}", kPrelude, source),
                fmt::format("{} -g -O2 -Wall -Wextra -pedantic -Werror -I{} -c -o main.o", compiler,
                            source_path("include")));
        sh(fmt::format("{0} main.o -o main -Wl,--build-id,-rpath,{1},-rpath,$PWD {1}/libsymtype.so {2}",
                       SYMTYPE_LINKER, program_path("../lib"), link));
    }
};

TEST_F(Process, ImportsFromTheSystemsCLibrary) {
    program(R"(
        #include <errno.h>
        #include <malloc.h>
        extern char *_itoa_word(unsigned long, char *, unsigned, int); SYMTYPE_IMPORT(_itoa_word);
        extern unsigned long next_seed; SYMTYPE_IMPORT_AS(next_seed, "nothing_of_the_kind", "");
        extern int state[32]; SYMTYPE_IMPORT_AS(state, "randtbl", "");
        extern __thread int its_errno; SYMTYPE_IMPORT_AS(its_errno, "__libc_errno", "");
        extern size_t length(const char *); SYMTYPE_IMPORT_AS(length, "strlen", "");
        extern char **__environ; SYMTYPE_IMPORT(__environ);
        extern char *wrong(unsigned, char *, unsigned, int); SYMTYPE_IMPORT_AS(wrong, "_itoa_word", "");
        static void *same_errno(void *out) { *(int *)out = &SYMTYPE_IMPORTED(its_errno) == &errno; return 0; }
        int main(void) {
            struct symtype_slot *table[] = {SYMTYPE_SLOT(_itoa_word), SYMTYPE_SLOT(state), SYMTYPE_SLOT(its_errno),
                                            SYMTYPE_SLOT(length), SYMTYPE_SLOT(__environ), NULL};
            char text[16] = "", *message, other[128];
            int here, there;
            pthread_t thread;
            if (symtype_import_table("libc.so.6", table, &message)) return puts(message);
            same_errno(&here);
            pthread_create(&thread, NULL, same_errno, &there);
            pthread_join(thread, NULL);
            printf("%s %d %d %d %zu %d\n", SYMTYPE_IMPORTED(_itoa_word)(48879, text + 15, 16, 0),
                   (char *)SYMTYPE_IMPORTED(state) == initstate(1, other, sizeof other), here, there,
                   SYMTYPE_IMPORTED(length)("four"), &SYMTYPE_IMPORTED(__environ) == &__environ);
            return bind_or_tell("libc.so.6", SYMTYPE_SLOT(wrong));
        })");
    EXPECT_THAT(sh("./main"),
                AllOf(testing::StartsWith(
                          "beef 1 1 1 4 1\n1 cannot import _itoa_word: the types differ: parameter 1"),
                      HasSubstr("declared: char *wrong(unsigned int,")));
}

TEST_F(Process, FollowsIfuncsThreadLocalsAndCopies) {
    program(R"(
        extern int step(int), exported;
        extern int add(int); SYMTYPE_IMPORT(add);
        extern int total; SYMTYPE_IMPORT(total);
        extern __thread int own; SYMTYPE_IMPORT(own);
        extern int tuned(int); SYMTYPE_IMPORT(tuned);
        extern int untold(int); SYMTYPE_IMPORT(untold);
        extern int inner; SYMTYPE_IMPORT(inner);
        static void *work(void *result) {
            struct symtype_slot *table[] = {SYMTYPE_SLOT(add), SYMTYPE_SLOT(total), SYMTYPE_SLOT(own),
                                            SYMTYPE_SLOT(tuned), SYMTYPE_SLOT(inner), NULL};
            if (symtype_import_table("libdemo.so", table, NULL) == 0) *(int *)result = ++SYMTYPE_IMPORTED(own);
            return NULL;
        }
        int main(void) {
            pthread_t threads[8];
            int results[8] = {0}, sum = 0;
            for (int at = 0; at < 8; ++at) pthread_create(&threads[at], NULL, work, &results[at]);
            for (int at = 0; at < 8; ++at) pthread_join(threads[at], NULL), sum += results[at];
            SYMTYPE_IMPORTED(total) = 10;
            SYMTYPE_IMPORTED(own) = 1000;
            SYMTYPE_IMPORTED(add)(2);
            const int stepped = step(3);
            printf("%d %d %d %d %d\n", sum, stepped, SYMTYPE_IMPORTED(tuned)(1), exported, SYMTYPE_IMPORTED(inner));
            return bind_or_tell("libdemo.so", SYMTYPE_SLOT(untold));
        })",
            "libdemo.so");
    EXPECT_THAT(sh("readelf -r main"), testing::ContainsRegex("_COPY .* exported"));
    EXPECT_THAT(sh("./main"),
                AllOf(testing::StartsWith("48 1016 101 2 2\n1 cannot import untold"), HasSubstr("IFUNC")));
}

TEST_F(Process, RefusesAVariableThatAnotherObjectOverrides) {
    program(R"(
        char exported[4];
        extern int inner; SYMTYPE_IMPORT(inner);
        int step(int);
        int main(void) { return step(1) && bind_or_tell("libdemo.so", SYMTYPE_SLOT(inner)); })",
            "libdemo.so");
    EXPECT_THAT(sh("./main"), HasSubstr("another object's exported overrides it"));
}

constexpr std::string_view kPlugin = R"(
    extern int total; SYMTYPE_IMPORT(total);
    int main(int count, char **arguments) {
        void *library = dlopen("./libdemo.so", RTLD_NOW);
        if (count > 1 && system(arguments[1]) != 0) return 1;
        if (!bind_or_tell("libdemo.so", SYMTYPE_SLOT(total))) return 0;
        dlclose(library);
        printf("%d", SYMTYPE_IMPORTED(total));
        symtype_import_release(SYMTYPE_SLOT(total));
        printf(" %d\n", dlopen("libdemo.so", RTLD_NOW | RTLD_NOLOAD) != NULL);
        return 0;
    }
)";

TEST_F(Process, GoesByTheBuildIdInMemory) {
    program(kPlugin);
    sh("mv libdemo.so old.so");
    library("static __attribute__((used)) int more[64] = {1};");
    sh("mv libdemo.so new.so; cp old.so libdemo.so");
    EXPECT_EQ(sh("./main"), "40 0\n");

    const std::string upgrade = "cp old.so libdemo.so; ./main 'cp new.so next; mv next libdemo.so'";
    EXPECT_THAT(sh(upgrade), AllOf(HasSubstr("was replaced after it was loaded"), HasSubstr("[build-id]")));
    sh("id=$(readelf -n old.so | sed -n 's/.*Build ID: //p'); mkdir -p debug/.build-id/${id::2}\n"
       "objcopy --only-keep-debug old.so debug/.build-id/${id::2}/${id:2}.debug");
    EXPECT_EQ(sh("export SYMTYPE_DEBUG_DIR=none:debug; " + upgrade), "40 0\n");

    sh("objcopy --only-keep-debug old.so demo.debug; objcopy -S --add-gnu-debuglink=demo.debug old.so "
       "libdemo.so");
    EXPECT_EQ(sh("./main"), "40 0\n");
    sh("objcopy --only-keep-debug new.so demo.debug");
    EXPECT_THAT(sh("./main"),
                AllOf(HasSubstr("1 cannot import total"), HasSubstr("demo.debug is from another build")));

    library("", "-Wl,--build-id=none");
    EXPECT_THAT(sh("./main"), HasSubstr("libdemo.so has no build id"));
    sh("rm libdemo.so");
    EXPECT_EQ(sh("./main"), "2 libdemo.so: is not loaded in this process\n");
}

TEST_F(Process, AStrippedProgramNeedsItsTypesKept) {
    program(kPlugin, "-Wl,--gc-sections");
    sh("strip main -o bare; symtype encode main --into main; strip main");
    EXPECT_THAT(sh("./bare"), HasSubstr("[no-expected-type]"));
    EXPECT_EQ(sh("./main"), "40 0\n");
    EXPECT_EQ(sh("symtype import main --from libdemo.so"), "int total;  // libdemo.so, lib.c\n");
}

TEST_F(Process, TheCppWrapperIsTypedAndBindsAllOrNone) {
    program(R"(
        #include <type_traits>
        namespace demo {
        extern int add(int); SYMTYPE_IMPORT(add);
        extern int total; SYMTYPE_IMPORT(total);
        extern thread_local int own; SYMTYPE_IMPORT(own);
        extern long wide; SYMTYPE_IMPORT_AS(wide, "total", "lib.c");
        static __attribute__((used)) int mine(int n) { return -n; }
        extern int again(int); SYMTYPE_IMPORT_AS(again, "demo::mine", "");
        }
        int main() {
            using namespace demo;
            dlopen("libdemo.so", RTLD_NOW);
            try {
                symtype::import_from("libdemo.so", SYMTYPE_SLOT(total), SYMTYPE_SLOT(wide));
            } catch (const symtype::ImportError &error) {
                printf("%d %d %.19s\n", error.refused, SYMTYPE_SLOT(total)->get() != nullptr, error.what());
            }
            const auto &plus = symtype::import_from("libdemo.so", SYMTYPE_SLOT(add), SYMTYPE_SLOT(own));
            const auto &sum = symtype::import_from("libdemo.so", SYMTYPE_SLOT(total));
            static_assert(std::is_same<decltype(*sum), int &>::value, "");
            *sum = 1;
            printf("%d %d %d\n", plus(2), SYMTYPE_IMPORTED(own), symtype::import_from(nullptr, SYMTYPE_SLOT(again))(7));
        })",
            "", "main.cpp", "g++ -std=c++11");
    EXPECT_EQ(sh("./main"), "1 0 cannot import total\n3 5 -7\n");
}

}  // namespace
}  // namespace symtype::test
