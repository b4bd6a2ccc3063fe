// The C interface: conversions around the C++ one, and the place where exceptions end.

#include <cstdlib>
#include <cstring>

#include "api/handles.h"
#include "support/printable.h"
#include <symtype/symtype.h>

struct symtype_file : symtype::api::File {};        // NOLINT(readability-identifier-naming)
struct symtype_builder : symtype::api::Builder {};  // NOLINT(readability-identifier-naming)

namespace {

namespace api = symtype::api;
using api::detail::Access;
using symtype::Error;

static_assert(SYMTYPE_ARRAY == static_cast<int>(api::Kind::Array) &&
              SYMTYPE_UNKNOWN == static_cast<int>(api::Kind::Unknown));

/// A plain array, so that reporting needs no memory, and a thread leaves nothing to destroy.
thread_local std::array<char, 1024> last_error;

/// A long text loses its middle, since the cause comes last.
void keep_error(std::string_view text) noexcept {
    constexpr std::string_view kGap = "...";
    constexpr size_t kHalf = (sizeof(last_error) - kGap.size() - 1) / 2;
    char* end = last_error.data();
    if (text.size() >= last_error.size()) {
        end += text.copy(end, kHalf);
        end += kGap.copy(end, kGap.size());
        text.remove_prefix(text.size() - kHalf);
    }
    end[text.copy(end, text.size())] = '\0';
}

/// `body` returns nothing, or whether it found what was asked for.
symtype_status guarded(auto body) noexcept {
    try {
        try {
            if constexpr (std::is_void_v<decltype(body())>) {
                body();
                return SYMTYPE_OK;
            } else {
                return body() ? SYMTYPE_OK : SYMTYPE_NOT_FOUND;
            }
        } catch (const std::bad_alloc&) {
            throw;
        } catch (const std::exception& error) {
            keep_error(symtype::printable(error.what()));
        }
    } catch (const std::bad_alloc&) {
        keep_error("out of memory");
    } catch (...) {
        keep_error("a callback threw an exception");
    }
    return SYMTYPE_ERROR;
}

template <typename Value>
Value* given(Value* pointer, const char* name) {
    if (pointer == nullptr) throw Error(fmt::format("the argument '{}' is null", name));
    return pointer;
}

/// C lets an enum hold any number, which C++ may not even read.
template <typename To, typename From>
To checked_enum(const From& value, From last, const char* name) {
    std::underlying_type_t<From> number = 0;
    std::memcpy(&number, &value, sizeof(number));
    if (number > last) throw Error(fmt::format("{} is no {}", number, name));
    return static_cast<To>(number);
}

api::Kind from_c(const symtype_kind& kind) { return checked_enum<api::Kind>(kind, SYMTYPE_UNKNOWN, "kind"); }
std::string_view from_c(const char* text) { return text != nullptr ? text : ""; }

api::Type from_c(symtype_type type) {
    return Access::make_type(static_cast<const api::detail::Graph*>(type.graph), type.id, type.scope);
}

std::vector<std::string> from_c(const char* const* list) {
    std::vector<std::string> strings;
    for (; list != nullptr && *list != nullptr; ++list) strings.emplace_back(*list);
    return strings;
}

api::Member from_c(const symtype_member& member) {
    return {from_c(member.name), from_c(member.type), member.bit_offset, member.bit_width};
}

api::Enumerator from_c(const symtype_enumerator& item) { return {from_c(item.name), item.value}; }

template <typename Item>
auto from_c(const Item* list, size_t count) {
    std::vector<decltype(from_c(*list))> items;
    items.reserve(count);
    for (size_t at = 0; at < count; ++at) items.push_back(from_c(given(list, "list")[at]));
    return items;
}

api::OpenOptions from_c(const symtype_open_options* options) {
    if (options == nullptr) return {};
    return {from_c(options->bases), from_c(options->debug_dirs), options->dwarf_only, options->jobs};
}

api::EncodeOptions from_c(const symtype_encode_options* options) {
    if (options == nullptr) return {};
    return {checked_enum<api::Format>(options->format, SYMTYPE_CTF, "format"),
            from_c(options->bases),
            from_c(options->debug_dirs),
            options->layout,
            options->distill,
            options->variables,
            options->uncompressed,
            options->jobs};
}

/// The C++ interface promises the NUL.
const char* to_c(std::string_view text) {
    return text.data();
}  // NOLINT(bugprone-suspicious-stringview-data-usage)

symtype_type to_c(api::Type type) {
    return {Access::unchecked_graph(type), index_of(Access::id_of(type)), Access::scope_of(type)};
}

symtype_member to_c(const api::Member& member) {
    return {to_c(member.name), to_c(member.type), member.bit_offset, member.bit_width};
}

symtype_enumerator to_c(const api::Enumerator& item) { return {to_c(item.name), item.value}; }

symtype_symbol to_c(const api::Symbol& symbol) {
    return {to_c(symbol.name),    to_c(symbol.type),    symbol.address, symbol.size,
            to_c(symbol.section), to_c(symbol.binding), symbol.index,   symbol.is_function};
}

/// Returns whether there are any.
bool fill(const auto& items, auto* list, size_t capacity, size_t* count) {
    if (capacity != 0) given(list, "list");
    *given(count, "count") = items.size();
    for (size_t at = 0; at < std::min(capacity, items.size()); ++at) list[at] = to_c(items[at]);
    return !items.empty();
}

/// With a NUL after it.
char* allocate_copy(std::string_view bytes) {
    auto* copy = static_cast<char*>(std::calloc(bytes.size() + 1, 1));
    if (copy == nullptr) throw std::bad_alloc();
    bytes.copy(copy, bytes.size());
    return copy;
}

/// The argument is checked first, since `make` may change a builder or take memory.
template <typename Result>
symtype_status produce(Result* result, auto make) {
    return guarded([&] {
        given(result, "result");
        *result = make();
    });
}

symtype_status build(symtype_builder* builder, symtype_type* type, auto make) {
    return produce(type, [&] { return to_c(make(*given(builder, "builder"))); });
}

void report(const std::vector<api::Change>& changes, symtype_on_change* on_change, void* context) {
    given(on_change, "on_change");
    for (const api::Change& change : changes) {
        const symtype_change plain{change.subject.c_str(), change.kind.c_str(), change.text.c_str(),
                                   change.path.c_str(), static_cast<symtype_impact>(change.impact)};
        on_change(&plain, context);
    }
}

void warn(const std::vector<std::string>& warnings, const symtype_encode_options* options) {
    if (options == nullptr || options->on_warning == nullptr) return;
    for (const std::string& warning : warnings)
        options->on_warning(symtype::printable(warning).c_str(), options->context);
}

void* hand_over(const api::Encoded& encoded, const symtype_encode_options* options, size_t* size) {
    given(size, "size");
    warn(encoded.warnings, options);
    void* bytes = allocate_copy(symtype::as_text(encoded.bytes));
    *size = encoded.bytes.size();
    return bytes;
}

}  // namespace

const char* symtype_error() { return last_error.data(); }
const char* symtype_version() { return api::version(); }
void symtype_free(void* memory) { std::free(memory); }

symtype_status symtype_describe(symtype_type type, symtype_type_info* info) {
    return produce(info, [&] {
        const api::Type of = from_c(type);
        const std::optional<uint64_t> size = of.size();
        return symtype_type_info{to_c(of.name()),  to_c(of.target()), to_c(of.resolved()),
                                 size.value_or(0), of.count(),        static_cast<symtype_kind>(of.kind()),
                                 size.has_value(), of.is_signed(),    of.is_variadic()};
    });
}

symtype_status symtype_members(symtype_type type, symtype_member* list, size_t capacity, size_t* count) {
    return guarded([&] { fill(from_c(type).members(), list, capacity, count); });
}

symtype_status symtype_enumerators(symtype_type type, symtype_enumerator* list, size_t capacity,
                                   size_t* count) {
    return guarded([&] { fill(from_c(type).enumerators(), list, capacity, count); });
}

symtype_status symtype_declaration(symtype_type type, const char* name, char** text) {
    return produce(text, [&] { return allocate_copy(from_c(type).declaration(from_c(name))); });
}

symtype_status symtype_definition(symtype_type type, char** text) {
    return produce(text, [&] { return allocate_copy(from_c(type).definition()); });
}

symtype_status symtype_open(const char* path, const symtype_open_options* options, symtype_file** file) {
    return produce(file,
                   [&] { return new symtype_file{api::File::open(given(path, "path"), from_c(options))}; });
}

symtype_status symtype_open_memory(const void* bytes, size_t size, const symtype_open_options* options,
                                   symtype_file** file) {
    return produce(file,
                   [&] { return new symtype_file{api::File::from_memory(bytes, size, from_c(options))}; });
}

void symtype_close(symtype_file* file) { delete file; }

symtype_status symtype_symbols(const symtype_file* file, const char* name, symtype_symbol* list,
                               size_t capacity, size_t* count) {
    return guarded([&] {
        given(file, "file");
        if (name == nullptr) {
            fill(file->symbols(), list, capacity, count);
        } else {
            fill(file->find_symbols(name), list, capacity, count);
        }
    });
}

symtype_status symtype_symbol_type(const symtype_file* file, const char* name, symtype_type* type) {
    return guarded([&] {
        *given(type, "type") = to_c(given(file, "file")->symbol_type(given(name, "name")));
        return type->graph != nullptr;
    });
}

symtype_status symtype_symbol_type_at(const symtype_file* file, symtype_table table, uint32_t index,
                                      symtype_type* type) {
    return guarded([&] {
        const auto which = checked_enum<api::SymbolTable>(table, SYMTYPE_SYMTAB, "symbol table");
        *given(type, "type") = to_c(given(file, "file")->symbol_type(which, index));
        return type->graph != nullptr;
    });
}

symtype_status symtype_find_types(const symtype_file* file, const char* name, symtype_type* list,
                                  size_t capacity, size_t* count) {
    return guarded(
        [&] { return fill(given(file, "file")->find_types(given(name, "name")), list, capacity, count); });
}

symtype_status symtype_type_count(const symtype_file* file, uint32_t* count) {
    return produce(count, [&] { return given(file, "file")->type_count(); });
}

symtype_status symtype_type_by_id(const symtype_file* file, uint32_t id, symtype_type* type) {
    return produce(type, [&] { return to_c(given(file, "file")->type(id)); });
}

symtype_status symtype_compare(symtype_type before, symtype_type after, symtype_on_change* on_change,
                               void* context) {
    return guarded([&] { report(api::compare(from_c(before), from_c(after)), on_change, context); });
}

symtype_status symtype_diff(const symtype_file* before, const symtype_file* after,
                            const symtype_diff_options* options, symtype_on_change* on_change,
                            void* context) {
    return guarded([&] {
        api::DiffOptions chosen;
        if (options != nullptr)
            chosen = {from_c(options->names), options->private_symbols, options->all_types};
        report(api::diff(*given(before, "before"), *given(after, "after"), chosen), on_change, context);
    });
}

symtype_status symtype_encode(const char* const* inputs, const symtype_encode_options* options, void** bytes,
                              size_t* size) {
    return produce(bytes,
                   [&] { return hand_over(api::encode(from_c(inputs), from_c(options)), options, size); });
}

symtype_status symtype_encode_into(const char* elf, const char* const* inputs,
                                   const symtype_encode_options* options) {
    return guarded(
        [&] { warn(api::encode_into(given(elf, "elf"), from_c(inputs), from_c(options)), options); });
}

symtype_status symtype_builder_new(unsigned pointer_size, symtype_byte_order order,
                                   symtype_builder** builder) {
    return produce(builder, [&] {
        return new symtype_builder{api::Builder(
            pointer_size, checked_enum<api::ByteOrder>(order, SYMTYPE_BIG_ENDIAN, "byte order"))};
    });
}

void symtype_builder_free(symtype_builder* builder) { delete builder; }

symtype_status symtype_build_void(symtype_builder* builder, symtype_type* type) {
    return build(builder, type, [](api::Builder& in) { return in.void_type(); });
}

symtype_status symtype_build_scalar(symtype_builder* builder, const char* name, uint64_t size,
                                    symtype_encoding encoding, symtype_type* type) {
    return build(builder, type, [&](api::Builder& in) {
        return in.scalar(from_c(name), size,
                         checked_enum<api::Encoding>(encoding, SYMTYPE_AS_FLOAT, "encoding"));
    });
}

symtype_status symtype_build_derived(symtype_builder* builder, symtype_kind kind, symtype_type target,
                                     symtype_type* type) {
    return build(builder, type, [&](api::Builder& in) { return in.derive(from_c(kind), from_c(target)); });
}

symtype_status symtype_build_array(symtype_builder* builder, symtype_type element, uint64_t count,
                                   symtype_type* type) {
    return build(builder, type, [&](api::Builder& in) { return in.array(from_c(element), count); });
}

symtype_status symtype_build_typedef(symtype_builder* builder, const char* name, symtype_type target,
                                     symtype_type* type) {
    return build(builder, type, [&](api::Builder& in) { return in.type_def(from_c(name), from_c(target)); });
}

symtype_status symtype_build_prototype(symtype_builder* builder, symtype_type result,
                                       const symtype_member* parameters, size_t count, bool variadic,
                                       symtype_type* type) {
    return build(builder, type, [&](api::Builder& in) {
        return in.prototype(from_c(result), from_c(parameters, count), variadic);
    });
}

symtype_status symtype_build_enum(symtype_builder* builder, const char* name, uint64_t size, bool is_signed,
                                  const symtype_enumerator* enumerators, size_t count, symtype_type* type) {
    return build(builder, type, [&](api::Builder& in) {
        return in.enumeration(from_c(name), size, is_signed, from_c(enumerators, count));
    });
}

symtype_status symtype_build_declared(symtype_builder* builder, symtype_kind kind, const char* name,
                                      symtype_type* type) {
    return build(builder, type, [&](api::Builder& in) { return in.declare(from_c(kind), from_c(name)); });
}

symtype_status symtype_build_record(symtype_builder* builder, symtype_kind kind, const char* name,
                                    uint64_t size, const symtype_member* members, size_t count,
                                    symtype_type* type) {
    return build(builder, type, [&](api::Builder& in) {
        return in.record(from_c(kind), from_c(name), size, from_c(members, count));
    });
}

symtype_status symtype_build_symbol(symtype_builder* builder, const char* name, symtype_type type) {
    return guarded([&] { given(builder, "builder")->add_symbol(from_c(name), from_c(type)); });
}

symtype_status symtype_builder_encode(const symtype_builder* builder, const symtype_encode_options* options,
                                      void** bytes, size_t* size) {
    return produce(
        bytes, [&] { return hand_over(given(builder, "builder")->encode(from_c(options)), options, size); });
}

symtype_status symtype_builder_encode_into(const symtype_builder* builder, const char* elf,
                                           const symtype_encode_options* options) {
    return guarded(
        [&] { warn(given(builder, "builder")->encode_into(given(elf, "elf"), from_c(options)), options); });
}
