#include "btf/core_relocations.h"

#include <charconv>
#include <set>

#include "btf/format.h"
#include "support/cursor.h"
#include "support/sorting.h"

namespace symtype::btf {
namespace {

/// The kernel's enum bpf_core_relo_kind. Those between FieldExists and LocalTypeId are about fields too.
enum class RelocationKind : uint32_t {
    FieldExists = 2,
    LocalTypeId = 6,
    TypeExists = 8,
    EnumeratorExists = 10,
    EnumeratorValue = 11,
    TypeMatches = 12,
};

std::string_view without_flavour(std::string_view name) {
    for (size_t at = name.size(); at-- > 4;) {
        if (name[at] != '_' && name.substr(at - 3, 3) == "___" && name[at - 4] != '_')
            return name.substr(0, at - 3);
    }
    return name;
}

/// An access is indices, as in "0:3:1". `place` is for errors.
std::vector<uint32_t> parse_access(std::string_view text, const Cursor& place) {
    constexpr size_t kMost = 256;
    std::vector<uint32_t> indices;
    const char* const end = text.data() + text.size();
    for (const char* at = text.data();; ++at) {
        const auto [next, error] = std::from_chars(at, end, indices.emplace_back());
        if (error != std::errc() || (next != end && *next != ':') || indices.size() > kMost)
            place.fail("corrupt: '{}' is not a list of up to {} indices", text.substr(0, 64), kMost);
        if ((at = next) == end) return indices;
    }
}

std::vector<std::string> path_of(const TypeGraph& types, TypeId id, std::span<const uint32_t> indices,
                                 const Cursor& place) {
    std::vector<std::string> path;
    std::vector<Member> scratch;
    for (const uint32_t index : indices) {
        id = types.unqualified(id);
        const Type type = types.type(id);
        if (type.kind == Kind::Array) {
            id = type.target;
            continue;
        }
        if (!type.is_tagged() || index >= type.member_count)
            place.fail("corrupt: type {} has no member {}", index_of(id), index);
        const Member member = types.members(id, scratch)[index];
        const std::string_view name = types.name(member.name);
        if (!name.empty()) path.emplace_back(type.kind == Kind::Enum ? without_flavour(name) : name);
        id = member.type;
    }
    return path;
}

CoreRelocation decode(const TypeGraph& types, TypeId id, std::string_view access, RelocationKind kind,
                      const Cursor& place) {
    using enum RelocationKind;
    const std::string_view name = types.name_of(id);
    CoreRelocation relocation{.kind = types.type(id).kind, .type_name = std::string(without_flavour(name))};
    relocation.has_flavour = relocation.type_name != name;
    relocation.is_test =
        kind == FieldExists || kind == TypeExists || kind == TypeMatches || kind == EnumeratorExists;
    relocation.is_match = kind == TypeMatches;
    const std::vector<uint32_t> indices = parse_access(access, place);
    if (kind < LocalTypeId) {
        // The first index steps over whole structs, as in p[2].
        relocation.path = path_of(types, id, std::span(indices).subspan(1), place);
    } else if (kind == EnumeratorExists || kind == EnumeratorValue) {
        relocation.subject = CoreRelocation::Subject::Enumerator;
        relocation.path = path_of(types, id, std::span(indices).first(1), place);
    }
    if (relocation.path.empty()) relocation.subject = CoreRelocation::Subject::Type;
    return relocation;
}

}  // namespace

std::vector<CoreRelocation> read_core_relocations(const object::ElfFile& object, const TypeGraph& types) {
    constexpr uint32_t kHeaderWithRelocations = 32;
    constexpr uint32_t kRecordSize = 16;
    const object::Section* section = object.find_section(".BTF.ext");
    if (section == nullptr) return {};
    const Blob bytes = object.contents(*section);
    Cursor header(bytes, object.order());
    if (header.u16() != kMagic)
        fail(bytes.origin().describe(), "corrupt: it does not start with BTF's magic number");
    header.skip(2);
    const uint32_t header_size = header.u32();
    if (header_size < kHeaderWithRelocations) return {};
    header.skip(16);  // where the functions and the lines are
    const uint64_t start = uint64_t{header_size} + header.u32();
    Cursor cursor = Cursor(bytes, object.order(), start).split(header.u32());
    if (cursor.done()) return {};
    const uint32_t record_size = cursor.u32();
    if (record_size < kRecordSize) cursor.fail("corrupt: a relocation cannot be {} bytes long", record_size);

    std::vector<CoreRelocation> relocations;
    std::set<std::tuple<uint32_t, uint32_t, RelocationKind>> seen;
    while (!cursor.done()) {
        cursor.skip(4);  // the name of the section of code
        for (uint32_t count = cursor.u32(); count > 0; --count) {
            const Cursor place = cursor;
            Cursor record = cursor.split(record_size);
            record.skip(4);  // the instruction
            const uint32_t id = record.u32();
            const uint32_t access = record.u32();
            const RelocationKind kind{record.u32()};
            if (id >= types.size()) place.fail("corrupt: type {} is referred to, but does not exist", id);
            if (kind > RelocationKind::TypeMatches)
                place.fail("relocations of kind {} are newer than this program", static_cast<uint32_t>(kind));
            if (kind != RelocationKind::LocalTypeId && seen.emplace(id, access, kind).second)
                relocations.push_back(decode(types, TypeId{id}, types.name(NameId{access}), kind, place));
        }
    }
    sort_unique(relocations);
    return relocations;
}

}  // namespace symtype::btf
