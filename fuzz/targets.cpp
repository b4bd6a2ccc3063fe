#include "targets.h"

namespace symtype::fuzz {
namespace {

using Words = std::vector<std::string_view>;

/// What can be asked of any file with types, and then `more`.
Words queries_and(const Words& more) {
    Words commands = {
        "dump @",
        "dump @ --format c",
        "dump @ --json",
        "dump @ shape measure --format dot --depth 3",
        "type @ --all",
        "type @ measure origin --json",
        "layout @ shape --nested --picture",
        "layout @ shape --at 34 --json",
        "layout @ number --first",
        "find @ --contains number",
        "find @ --points-to shape",
        "diff types.o @ --all --all-types",
        "diff @ types.btf --all-types --json",
        "encode @ -o out",
        "encode @ types.o -o out --format ctf --uncompressed",
        "encode @ --base types.btf -o out",
    };
    commands.insert(commands.end(), more.begin(), more.end());
    return commands;
}

}  // namespace

std::span<const Target> all_targets() {
    static const std::vector<Target> kTargets = {
        {"elf",
         {},
         {"type @ --all", "type @ measure origin", "diff @ types.so", "diff types.so @ --exports",
          "diff types.so kernel --used-by @", "encode @ --into @", "encode types.o --into @ --format ctf",
          "encode @ --into @ --base types.btf --distill", "check @", "unwind @ -o out",
          "pahole -J --btf_features=all @", "objtool --kernel 7.2 --orc --prefix=16 --static-call @"}},
        {"containers",
         {},
         {"dump @", "type @ measure", "encode @ -o out", "verify @", "check @", "unwind @ -o out",
          "dump split.btf --base @"}},
        {"xcoff",
         {},
         {"type @ --all", "type @ measure origin --json", "dump @ --format c", "diff @ aix.o --all",
          "encode @ -o out", "encode @ -o out --format ctf"}},
        {"dwarf",
         {"debug"},
         queries_and({"pahole -J --btf_features=all @", "check @", "encode @ --into @ --format ctf"})},
        {"btf",
         {".BTF"},
         queries_and({"verify @", "verify @ --as kernel --json", "verify @ --base types.btf",
                      "dump @ --base types.btf --format c", "encode @ --base types.btf --into @ --distill",
                      "dump split.btf --base @", "dump distilled.ko --base @ --format c",
                      "encode types.o --base @ -o out --layout", "diff types.btf kernel --used-by @"})},
        {"ctf",
         {".ctf"},
         queries_and({"verify @", "encode @ --into @ --format ctf --variables",
                      "encode @ @ -o out --format ctf --share duplicated"})},
        {"code",
         {".text", ".eh_frame", ".rodata", ".gcc_except_table", ".symtab"},
         {"check @", "check @ --frame-pointer --landing-pads --json", "unwind @", "unwind @ -o out",
          "unwind @ --format sframe -o out", "unwind @ --format sframe --sframe-version 2 -o out"}},
        {"objtool",
         {},
         {"objtool --kernel 6.12 --orc --uaccess --hacks --static-call --retpoline --rethunk --prefix=16 @",
          "objtool --kernel 7.2 --orc --uaccess --hacks --static-call --mcount --mnop --module --noabs @",
          "objtool --kernel 6.12 --link --stackval --ibt --noinstr --unret --sls --mcount @",
          "objtool --kernel 7.2 --link --orc --ibt --noinstr --unret --prefix=11 --cfi --fineibt -v @",
          "objtool --dump @", "check @", "unwind @ --format orc"}},
        {"import",
         {},
         {"import @ --from vmlinux --from provider.ko -o out",
          "import @ --from vmlinux --from provider.ko -o out --route anchor",
          "import importer.ko --from @ --from provider.ko -o out --route anchor",
          "import importer.ko --from vmlinux --from @ -o out", "import @ --from types.so --json"}},
        {"text",
         {},
         {"dump types.btf -- %", "type types.o -- %", "layout types.btf -- %",
          "layout types.btf shape --at=%", "find types.btf --takes=%", "diff types.btf types.o -- %",
          "diff types.btf types.o --names @", "diff types.btf kernel --ignore=%", "check code.o --ignore=%",
          "check code.o --ignore-file @",
          "pahole -J --btf_features=% --lang_exclude=% --btf_encode_detached=out types.o"}},
    };
    return kTargets;
}

}  // namespace symtype::fuzz
