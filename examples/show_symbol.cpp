// Prints a symbol's declaration, and the members of the struct that it is or takes. With a second file, it
// also prints how the symbol's type has changed there.
//
//     show_symbol /sys/kernel/btf/vmlinux tcp_close [OTHER_FILE]

#include <cstdio>
#include <exception>

#include <symtype/symtype.hpp>

namespace api = symtype::api;

static void print_members(api::Type type) {
    type = type.resolved();
    if (type.kind() == api::Kind::Pointer) type = type.target().resolved();
    if (type.kind() != api::Kind::Struct) return;
    std::printf("%s\n", type.declaration().c_str());
    for (const api::Member& member : type.members()) {
        std::printf("%6llu  %s\n", static_cast<unsigned long long>(member.bit_offset / 8),
                    member.type.declaration(member.name).c_str());
    }
}

int main(int argc, char** argv) try {
    if (argc != 3 && argc != 4) {
        std::fputs("usage: show_symbol FILE SYMBOL [OTHER_FILE]\n", stderr);
        return 2;
    }
    const api::File file = api::File::open(argv[1]);
    const api::Type type = file.symbol_type(argv[2]);
    if (!type) {
        std::fprintf(stderr, "%s has no known type\n", argv[2]);
        return 1;
    }
    std::printf("%s;\n", type.declaration(argv[2]).c_str());
    if (type.kind() != api::Kind::Prototype) {
        print_members(type);
    } else {
        for (const api::Member& parameter : type.members()) print_members(parameter.type);
    }
    if (argc == 4) {
        const api::File other = api::File::open(argv[3]);
        for (const api::Change& change : api::compare(type, other.symbol_type(argv[2])))
            std::printf("%s: %s\n", change.subject.c_str(), change.text.c_str());
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
