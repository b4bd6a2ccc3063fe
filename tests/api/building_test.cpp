#include <bpf/btf.h>

#include "harness/libbpf_btf.h"
#include "refusal.h"
#include <symtype/symtype.h>
#include <symtype/symtype.hpp>

namespace symtype::test {
namespace {

using api::Builder;
using api::Encoding;
using api::Format;
using api::Kind;
using testing::ElementsAre;
using testing::HasSubstr;

/// What describe_list() builds.
constexpr const char* kList = R"(
    enum color { RED = -1, GREEN = 7 };
    struct opaque;
    typedef struct node {
        struct node* next; struct opaque* data; unsigned flags : 3; enum color color;
        union { float f; _Bool b; }; unsigned tail[];
    } node_t;
    node_t head;
    void walk(const node_t* arg1, ...) {}
)";

/// Returns struct node.
api::Type describe_list(Builder& types, uint64_t pointer_size) {
    const uint64_t word = pointer_size * 8;
    const api::Type number = types.scalar("unsigned int", 4, Encoding::Unsigned);
    const api::Type node = types.declare(Kind::Struct, "node");
    const api::Type either = types.record(Kind::Union, "", 4,
                                          {{"f", types.scalar("float", 4, Encoding::Float)},
                                           {"b", types.scalar("_Bool", 1, Encoding::Boolean)}});
    const api::Type name = types.type_def("node_t", node);
    types.record(Kind::Struct, "node", pointer_size == 8 ? 32 : 20,
                 {{"next", types.derive(Kind::Pointer, node)},
                  {"data", types.derive(Kind::Pointer, types.declare(Kind::Struct, "opaque")), word},
                  {"flags", number, 2 * word, 3},
                  {"color", types.enumeration("color", 4, true, {{"RED", -1}, {"GREEN", 7}}), 2 * word + 32},
                  {"", either, 2 * word + 64},
                  {"tail", types.array(number, 0), 2 * word + 96}});
    types.add_symbol("head", name);
    types.add_symbol(
        "walk", types.prototype(types.void_type(),
                                {{"", types.derive(Kind::Pointer, types.derive(Kind::Const, name))}}, true));
    return node;
}

class ApiBuilding : public Workspace {
public:
    void save(std::string_view name, const api::Encoded& encoded) const {
        write(name, std::string(encoded.bytes.begin(), encoded.bytes.end()));
    }
};

TEST_F(ApiBuilding, LibbpfReadsTheBtfForAnyTarget) {
    for (const auto& [size, order] : {std::pair(8U, api::ByteOrder::Little), {4U, api::ByteOrder::Big}}) {
        Builder types(size, order);
        const api::Type node = describe_list(types, size);
        types.scalar("ulong", size, Encoding::Unsigned);  // which libbpf does not take for a long
        save("built.btf", types.encode());
        const LibbpfBtf btf(path("built.btf"));
        EXPECT_EQ(btf__pointer_size(btf.get()), size);
        EXPECT_EQ(btf__endianness(btf.get()), size == 8 ? BTF_LITTLE_ENDIAN : BTF_BIG_ENDIAN);
        EXPECT_EQ(btf__find_by_name_kind(btf.get(), "node", BTF_KIND_STRUCT), node.id());
        EXPECT_EQ(btf["func walk"], "global (arg1: node_t const*, ...) -> void");
        EXPECT_EQ(btf["var head"], "global node_t");
        EXPECT_EQ(
            btf["struct node"],
            fmt::format(
                "{} {{next: struct node* @0, data: fwd struct opaque* @{}, flags: unsigned int:3 @{}, "
                "color: enum color @{}, union 4 {{f: float @0, b: _Bool @0}} @{}, tail: unsigned int[0] "
                "@{}}}",
                size == 8 ? 32 : 20, size * 8, size * 16, size * 16 + 32, size * 16 + 64, size * 16 + 96));
        EXPECT_EQ(btf["enum color"], "4 {RED = -1, GREEN = 7}");
    }
}

TEST_F(ApiBuilding, SplitBtfUsesItsBase) {
    compile("list.c", kList, "gcc -g -c");
    sh("symtype encode list.o -o base.btf");
    Builder types;
    types.add_symbol("counter", types.scalar("unsigned int", 4, Encoding::Unsigned));
    save("split.btf", types.encode({.bases = {path("base.btf")}}));
    const LibbpfBtf base(path("base.btf"));
    const LibbpfBtf split(path("split.btf"), &base);
    EXPECT_EQ(split["var counter"], "global unsigned int");
    EXPECT_EQ(split["int unsigned int"], "");
}

TEST_F(ApiBuilding, LibctfFindsAttachedSymbolsAsIfTheyWereCompiled) {
    compile("list.c", kList, "gcc -g -fPIC -shared -nostdlib -o compiled.so");
    sh("strip -g compiled.so -o built.so; symtype encode compiled.so --format ctf --into compiled.so");
    Builder types;
    const api::Type node = describe_list(types, 8);
    EXPECT_THAT(types.encode_into(path("built.so"), {.format = Format::Ctf}), testing::IsEmpty());
    const std::string seen = sh("libctf-probe symbols built.so");
    EXPECT_THAT(seen, HasSubstr("walk"));
    EXPECT_EQ(seen, sh("libctf-probe symbols compiled.so"));
    const api::File compiled = api::File::open(path("compiled.so"));
    EXPECT_EQ(api::compare(node, compiled.symbol_type("head").resolved()).size(), 0);

    save("built.ctf", types.encode({.format = Format::Ctf}));
    EXPECT_EQ(sh("libctf-probe names built.ctf"), "head\tdata\tparent\nwalk\tfunction\tparent\n");
}

TEST_F(ApiBuilding, ASymbolMustFitItsFile) {
    compile("data.c", "long wide; int narrow; void code(void) {} asm(\".data; label:\");", "gcc -c");
    const std::string before = read("data.o");
    const auto attach = [&](const char* name, unsigned pointer_size = 8) {
        Builder types(pointer_size);
        types.add_symbol(name, types.scalar("int", 4, Encoding::Signed));
        return types.encode_into(path("data.o"));
    };
    EXPECT_REFUSED(attach("typo"), "data.o: has no function or data symbol 'typo'");
    EXPECT_REFUSED(attach("label"), "has no function or data symbol 'label'");
    EXPECT_REFUSED(attach("wide"), "'wide' is not a variable of 4 bytes");
    EXPECT_REFUSED(attach("code"), "'code' is not a variable");
    EXPECT_REFUSED(attach("narrow", 4), "word size");
    EXPECT_EQ(read("data.o"), before);
    attach("narrow");
    EXPECT_EQ(LibbpfBtf(path("data.o"))["var narrow"], "global int");
}

TEST_F(ApiBuilding, RefusesWhatCCannotHave) {
    Builder types;
    const api::Type number = types.scalar("int", 4, Encoding::Signed);
    const api::Type later = types.declare(Kind::Struct, "later");
    const api::Type alias = types.type_def("later_t", later);
    const api::Type function = types.prototype(number, {});
    const std::vector<uint8_t> before = types.encode().bytes;
    const auto record = [&](const std::vector<api::Member>& members) {
        return types.record(Kind::Struct, "later", 8, members);
    };
    EXPECT_REFUSED(record({{"self", alias}}),
                   "member 'self' of struct later is void, a prototype, or not yet");
    EXPECT_REFUSED(record({{"a", number, 64}}), "reaches past");
    EXPECT_REFUSED(record({{"a", number, UINT64_MAX - 7}}), "reaches past");
    EXPECT_REFUSED(record({{"a", number, 4}}), "does not start at a byte");
    EXPECT_REFUSED(record({{"a", number}, {"b", number, 16}}), "starts before");
    EXPECT_REFUSED(record({{"a", number}, {"a", number, 32}}), "has 'a' twice");
    EXPECT_REFUSED(record({{"a", number, 0, 33}}), "wider than its type");
    EXPECT_REFUSED(record({{"a", api::Type()}}), "no type was given");
    EXPECT_REFUSED(record({{std::string_view("a\0b", 3), number}}), "NUL");
    EXPECT_REFUSED(types.record(Kind::Union, "u", 8, {{"a", number, 32}}), "not at offset zero");
    EXPECT_REFUSED(types.record(Kind::Union, "later", 0, {}), "struct later exists already");
    EXPECT_REFUSED(types.array(later, 2), "no size");
    EXPECT_REFUSED(types.array(number, uint64_t{1} << 62), "limit");
    EXPECT_REFUSED(types.scalar("odd", 3, Encoding::Signed), "size of 3");
    EXPECT_REFUSED(types.scalar("int", 8, Encoding::Signed), "'int' is taken");
    EXPECT_REFUSED(types.derive(Kind::Array, number), "can be derived");
    EXPECT_REFUSED(types.enumeration("e", 1, true, {{"BIG", 128}}), "BIG does not fit");
    EXPECT_REFUSED(types.enumeration("e", 4, false, {{"LOW", -1}}), "LOW does not fit");
    EXPECT_REFUSED(types.prototype(function, {}), "cannot return");
    EXPECT_REFUSED(types.prototype(number, {{"", types.void_type()}}), "cannot be void");
    EXPECT_REFUSED(types.add_symbol("v", later), "no size");
    EXPECT_REFUSED(types.add_symbol("later_t", number), "is taken");
    EXPECT_REFUSED(types.add_symbol("default", number), "'default' is a keyword of C");
    EXPECT_REFUSED(types.type_def("long", number), "keyword");
    EXPECT_REFUSED(types.declare(Kind::Struct, "union"), "keyword");
    EXPECT_REFUSED(types.record(Kind::Struct, "if", 0, {}), "keyword");
    EXPECT_REFUSED(record({{"register", number}}), "keyword");
    EXPECT_REFUSED(types.prototype(number, {{"for", number}}), "keyword");
    EXPECT_REFUSED(types.enumeration("do", 4, false, {{"A", 0}}), "keyword");
    EXPECT_REFUSED(types.enumeration("e", 4, false, {{"_Generic", 0}}), "keyword");
    EXPECT_REFUSED(Builder().array(number, 1), "another builder");
    EXPECT_REFUSED(Builder(2), "4 or 8 bytes");
    EXPECT_EQ(types.encode().bytes, before);

    EXPECT_EQ(record({{"unix", number}}), later);
    EXPECT_REFUSED(record({}), "exists already");
    types.type_def("not a name", number);
    EXPECT_REFUSED(types.encode({.format = Format::Ctf}), "name");
    Builder windows;
    windows.scalar("long", 4, Encoding::Signed);
    EXPECT_REFUSED(windows.encode(), "size of a pointer");
}

std::string take(char* text) {
    std::string copy = text;
    symtype_free(text);
    return copy;
}

std::string error_of(symtype_status status) { return status == SYMTYPE_ERROR ? symtype_error() : "no error"; }

void collect(const symtype_change* change, void* kinds) {
    static_cast<std::vector<std::string>*>(kinds)->emplace_back(change->kind);
}

TEST_F(ApiBuilding, ALongErrorKeepsItsCause) {
    symtype_file* file = nullptr;
    EXPECT_THAT(error_of(symtype_open(std::string(5000, 'x').c_str(), nullptr, &file)),
                testing::MatchesRegex("x+[.]{3}x+: cannot open: File name too long"));
}

TEST_F(ApiBuilding, TheCInterfaceReadsWhatItBuilds) {
    symtype_builder* builder = nullptr;
    symtype_type none{}, wide{}, row{}, name{}, function{};
    const symtype_enumerator values[] = {{"SMALL", 1}, {"HUGE", int64_t{1} << 40}};
    ASSERT_EQ(symtype_builder_new(8, SYMTYPE_NATIVE_ENDIAN, &builder), SYMTYPE_OK);
    ASSERT_EQ(symtype_build_void(builder, &none), SYMTYPE_OK);
    ASSERT_EQ(symtype_build_enum(builder, nullptr, 8, false, values, 2, &wide), SYMTYPE_OK);
    ASSERT_EQ(symtype_build_array(builder, wide, 3, &row), SYMTYPE_OK);
    ASSERT_EQ(symtype_build_typedef(builder, "row_t", row, &name), SYMTYPE_OK);
    const symtype_member parameter{"value", wide};
    ASSERT_EQ(symtype_build_prototype(builder, none, &parameter, 1, false, &function), SYMTYPE_OK);
    ASSERT_EQ(symtype_build_symbol(builder, "table", name), SYMTYPE_OK);
    ASSERT_EQ(symtype_build_symbol(builder, "put", function), SYMTYPE_OK);

    std::string warnings;
    void* bytes = nullptr;
    size_t size = 0;
    symtype_encode_options options{
        .on_warning = [](const char* text, void* all) { *static_cast<std::string*>(all) += text; },
        .context = &warnings,
        .format = SYMTYPE_CTF};
    ASSERT_EQ(symtype_builder_encode(builder, &options, &bytes, &size), SYMTYPE_OK);
    EXPECT_THAT(warnings, HasSubstr("without HUGE"));
    symtype_free(bytes);
    ASSERT_EQ(symtype_builder_encode(builder, nullptr, &bytes, &size), SYMTYPE_OK);
    symtype_file* file = nullptr;
    ASSERT_EQ(symtype_open_memory(bytes, size, nullptr, &file), SYMTYPE_OK);
    symtype_free(bytes);

    symtype_type found{};
    symtype_type_info info{};
    size_t count = 0;
    char* text = nullptr;
    EXPECT_EQ(symtype_symbol_type(file, "absent", &found), SYMTYPE_NOT_FOUND);
    EXPECT_EQ(symtype_find_types(file, "absent", nullptr, 0, &count), SYMTYPE_NOT_FOUND);
    ASSERT_EQ(symtype_find_types(file, "row_t", &found, 1, &count), SYMTYPE_OK);
    ASSERT_EQ(symtype_describe(found, &info), SYMTYPE_OK);
    EXPECT_EQ(std::tuple(std::string(info.name), info.kind, info.size),
              std::tuple("row_t", SYMTYPE_TYPEDEF, 24));
    ASSERT_EQ(symtype_describe(info.resolved, &info), SYMTYPE_OK);
    EXPECT_EQ(info.count, 3);
    std::array<symtype_enumerator, 2> read_back{};
    ASSERT_EQ(symtype_enumerators(info.target, read_back.data(), 1, &count), SYMTYPE_OK);
    EXPECT_EQ(std::tuple(count, read_back[0].value, read_back[1].name), std::tuple(2, 1, nullptr));
    ASSERT_EQ(symtype_definition(found, &text), SYMTYPE_OK);
    EXPECT_THAT(take(text), HasSubstr("HUGE = 1099511627776"));

    symtype_symbol symbol{};
    symtype_member member{};
    ASSERT_EQ(symtype_symbols(file, "put", &symbol, 1, &count), SYMTYPE_OK);
    EXPECT_TRUE(symbol.is_function);
    ASSERT_EQ(symtype_members(symbol.type, &member, 1, &count), SYMTYPE_OK);
    EXPECT_STREQ(member.name, "value");
    ASSERT_EQ(symtype_declaration(found, nullptr, &text), SYMTYPE_OK);
    EXPECT_EQ(take(text), "row_t");
    std::vector<std::string> kinds;
    EXPECT_EQ(symtype_diff(file, file, nullptr, collect, &kinds), SYMTYPE_OK);
    EXPECT_EQ(symtype_compare(name, found, collect, &kinds), SYMTYPE_OK);
    EXPECT_EQ(symtype_compare(wide, found, collect, &kinds), SYMTYPE_OK);
    EXPECT_THAT(kinds, ElementsAre("type"));

    EXPECT_THAT(error_of(symtype_build_array(builder, found, 1, &row)), HasSubstr("a type of a file"));
    EXPECT_THAT(error_of(symtype_build_enum(builder, "e", 4, false, nullptr, 1, &row)), HasSubstr("is null"));
    EXPECT_THAT(error_of(symtype_build_void(nullptr, &row)), HasSubstr("'builder' is null"));
    EXPECT_THAT(error_of(symtype_describe({found.graph, 999, 0}, &info)), HasSubstr("there is no type 999"));
    EXPECT_THAT(error_of(symtype_describe({}, &info)), HasSubstr("no type was given"));
    EXPECT_THAT(error_of(symtype_describe(found, nullptr)), HasSubstr("is null"));
    EXPECT_THAT(error_of(symtype_symbol_type(nullptr, "put", &found)), HasSubstr("'file' is null"));
    EXPECT_THAT(error_of(symtype_symbol_type_at(file, SYMTYPE_SYMTAB, 1, &found)),
                HasSubstr("has no .symtab"));
    EXPECT_THAT(error_of(symtype_type_by_id(file, 999, &found)), HasSubstr("there is no type 999"));
    EXPECT_THAT(error_of(symtype_encode(nullptr, nullptr, &bytes, &size)), HasSubstr("no inputs"));
    EXPECT_THAT(error_of(symtype_open("/absent\x1b", nullptr, &file)),
                HasSubstr("/absent\\x1b: cannot open"));
    const int neither = 7;
    std::memcpy(&options.format, &neither, sizeof(neither));
    EXPECT_THAT(error_of(symtype_builder_encode(builder, &options, &bytes, &size)),
                HasSubstr("7 is no format"));
    symtype_close(file);
    symtype_builder_free(builder);
}

}  // namespace
}  // namespace symtype::test
