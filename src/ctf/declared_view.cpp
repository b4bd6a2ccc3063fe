#include "ctf/declared_view.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

namespace symtype::ctf {
namespace {

/// Names from here on are those of entries. A view's are below, unless an ELF string table passes 1 GiB.
constexpr uint32_t kFirstEntryName = 3U << 30;

}  // namespace

DeclaredView::DeclaredView(std::shared_ptr<const Archive> archive)
    : view_(std::move(archive)), tables_(view_.archive()) {
    // The variable sections may repeat what a table says. In another child the same type can mean another.
    const auto is_variable = [](const SymbolEntry& entry) {
        return entry.source == SymbolEntry::Source::Variables;
    };
    constexpr uint32_t kNoTable = UINT32_MAX;
    boost::unordered_flat_map<std::pair<std::string_view, TypeId>, uint32_t> dict_of_table;
    for (const SymbolEntry& entry : tables_.entries()) {
        if (is_variable(entry)) dict_of_table.try_emplace({entry.name, view_.find(entry.type)}, kNoTable);
    }
    for (const SymbolEntry& entry : tables_.entries()) {
        const auto found = is_variable(entry) ? dict_of_table.end()
                                              : dict_of_table.find({entry.name, view_.find(entry.type)});
        if (found != dict_of_table.end()) found->second = entry.type.dict;
    }
    std::ranges::copy_if(tables_.entries(), std::back_inserter(entries_), [&](const SymbolEntry& entry) {
        if (!is_variable(entry)) return true;
        const uint32_t table = dict_of_table.at({entry.name, view_.find(entry.type)});
        return table == kNoTable ||
               (table != entry.type.dict && view_.archive().entries()[entry.type.dict].dict.is_child());
    });
}

Type DeclaredView::type(TypeId id) const {
    if (index_of(id) < view_.size()) return view_.type(id);
    const SymbolEntry& listed = entry(id);
    const TypeId declared = view_.resolve_forward(view_.find(listed.type), listed.type.dict);
    const TypeId plain = view_.unqualified(declared);
    const bool is_function = view_.type(plain).kind == Kind::Prototype;
    return {.kind = is_function ? Kind::Function : Kind::Variable,
            .name = NameId{kFirstEntryName + (index_of(id) - view_.size())},
            .target = is_function ? plain : declared,
            .detail = static_cast<uint32_t>(
                listed.source == SymbolEntry::Source::Variables ? Linkage::Static : Linkage::Global)};
}

std::string_view DeclaredView::name(NameId id) const {
    return index_of(id) < kFirstEntryName ? view_.name(id) : entries_.at(index_of(id) - kFirstEntryName).name;
}

bool DeclaredView::are_copies(TypeId first, TypeId second) const {
    boost::unordered_flat_set<std::pair<TypeId, TypeId>> assumed;
    std::vector<std::pair<TypeId, TypeId>> pending{{first, second}};
    std::array<std::vector<Member>, 2> scratch;
    while (!pending.empty()) {
        const auto [left, right] = pending.back();
        pending.pop_back();
        if (left == right || !assumed.emplace(left, right).second) continue;
        Type one = type(left);
        const Type other = type(right);
        if (name(std::exchange(one.name, other.name)) != name(other.name) || !one.same_label(other))
            return false;
        pending.emplace_back(one.target, other.target);
        const Members ours = members(left, scratch[0]);
        const Members theirs = members(right, scratch[1]);
        for (size_t i = 0; i < ours.size(); ++i) {
            if (ours[i].value != theirs[i].value || name(ours[i].name) != name(theirs[i].name)) return false;
            pending.emplace_back(ours[i].type, theirs[i].type);
        }
    }
    return true;
}

std::vector<TypeId> DeclaredView::select(KindSet kinds, std::optional<std::string_view> wanted) const {
    std::vector<TypeId> all = TypeGraph::select(kinds, wanted);
    // A slice is an integer here, but no type of the source.
    std::erase_if(all, [&](TypeId id) {
        const TypeRef stored = view_.stored_as(id);
        return stored && view_.record(stored).kind() == RecordKind::Slice;
    });
    if (!wanted) return all;
    std::vector<TypeId> distinct;
    for (const TypeId id : all) {
        if (std::ranges::none_of(distinct, [&](TypeId other) { return are_copies(id, other); }))
            distinct.push_back(id);
    }
    return distinct;
}

}  // namespace symtype::ctf
