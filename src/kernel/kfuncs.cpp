#include "kernel/kfuncs.h"

#include <algorithm>

#include "object/symbol_table.h"
#include "support/cursor.h"

namespace symtype::kernel {
namespace {

constexpr std::string_view kSetPrefix = "__BTF_ID__set8__";
constexpr std::string_view kFunctionPrefix = "__BTF_ID__func__";
constexpr uint32_t kSetHoldsKfuncs = 1;
constexpr uint32_t kMarkingFlags = FastCall | ArenaResult | ArenaFirstArgument | ArenaSecondArgument;

struct Slot {
    uint64_t offset;
    std::string_view name;
    uint32_t id = 0;
    uint32_t flags = 0;
};

/// Gives each slot of a sorted set the name that its id has.
void restore_names(std::span<Slot> slots, const btf::File& btf, const Origin& origin) {
    std::vector<std::string_view> names;
    for (const Slot& slot : slots) names.push_back(slot.name);
    for (Slot& slot : slots) {
        slot.name = {};
        if (slot.id == 0) continue;  // the function was not in the BTF
        const btf::Record record = btf.record(slot.id < btf.end_id() ? slot.id : 0);
        const auto known =
            std::ranges::find(names, record.name() < btf.end_string() ? btf.string(record.name()) : "");
        if (record.kind() != btf::RecordKind::Func || known == names.end()) {
            fail(origin.describe(slot.offset),
                 "type {} is not one of this set's kfuncs: the ids were resolved against another base",
                 slot.id);
        }
        slot.name = *known;
    }
}

}  // namespace

std::map<std::string_view, uint32_t> find_kfuncs(
    const ObjectFiles& files, const std::function<std::shared_ptr<const btf::File>()>& embedded_btf) {
    const object::Section* stored = files.program->find_section(".BTF_ids");
    const object::Section* section = files.with_symbols().find_section(".BTF_ids");
    if (stored == nullptr || section == nullptr) return {};
    const Blob ids = files.program->contents(*stored);

    std::vector<object::Symbol> sets;
    std::vector<Slot> slots;
    const object::SymbolTable symbols(files.with_symbols());
    for (uint32_t index = 1; index < symbols.size(); ++index) {
        if (symbols.nameless_at(index).section != section->index) continue;
        const object::Symbol symbol = symbols.at(index);
        if (symbol.name.starts_with(kSetPrefix)) sets.push_back(symbol);
        if (!symbol.name.starts_with(kFunctionPrefix)) continue;
        const std::string_view numbered = symbol.name.substr(kFunctionPrefix.size());
        slots.push_back({symbol.address - section->address, numbered.substr(0, numbered.rfind("__"))});
    }
    std::ranges::stable_sort(slots, {}, &Slot::offset);

    std::map<std::string_view, uint32_t> kfuncs;
    std::shared_ptr<const btf::File> btf;
    for (const object::Symbol& set : sets) {
        const uint64_t start = set.address - section->address;
        if ((Cursor(ids, files.program->order(), start + 4).u32() & kSetHoldsKfuncs) == 0) continue;
        const auto first = std::ranges::lower_bound(slots, start, {}, &Slot::offset);
        const std::span members(
            first, std::ranges::lower_bound(first, slots.end(), start + set.size, {}, &Slot::offset));
        for (Slot& slot : members) {
            Cursor pair(ids, files.program->order(), slot.offset);
            slot.id = pair.u32();
            slot.flags = pair.u32() & kMarkingFlags;
            kfuncs.try_emplace(slot.name, 0);
        }
        const bool sorted = std::ranges::any_of(members, [](const Slot& slot) { return slot.id != 0; });
        if (sorted &&
            std::ranges::any_of(members, [&](const Slot& slot) { return slot.flags != members[0].flags; })) {
            if (!btf) btf = embedded_btf();
            restore_names(members, *btf, ids.origin());
        }
        for (const Slot& slot : members) {
            if (!slot.name.empty()) kfuncs[slot.name] |= slot.flags;
        }
    }
    return kfuncs;
}

TypeId with_arena_pointers(OwnedGraph& graph, TypeId prototype, uint32_t flags, std::string_view place) {
    if ((flags & (ArenaResult | ArenaFirstArgument | ArenaSecondArgument)) == 0) return prototype;
    Type type = graph.store[prototype];
    std::vector<Member> parameters(graph.members(prototype).begin(), graph.members(prototype).end());
    const auto move_to_arena = [&](TypeId* pointer, std::string_view what) {
        if (pointer == nullptr || graph.store[*pointer].kind != Kind::Pointer) {
            fail(place, "its flags put its {} in the arena, but that is not a pointer", what);
        }
        Type tag{.kind = Kind::TypeTag,
                 .name = graph.names.intern("address_space(1)"),
                 .target = graph.store[*pointer].target};
        tag.set(Flag::Attribute);
        *pointer = graph.store.find_or_add({.kind = Kind::Pointer, .target = graph.store.find_or_add(tag)});
    };
    const auto parameter = [&](size_t index) {
        return index < parameters.size() ? &parameters[index].type : nullptr;
    };
    if ((flags & ArenaResult) != 0) move_to_arena(&type.target, "result");
    if ((flags & ArenaFirstArgument) != 0) move_to_arena(parameter(0), "first argument");
    if ((flags & ArenaSecondArgument) != 0) move_to_arena(parameter(1), "second argument");
    return graph.store.add(type, parameters);
}

}  // namespace symtype::kernel
