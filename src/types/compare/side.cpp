#include "types/compare/side.h"

#include <algorithm>

#include "types/compare/spelling.h"
#include "types/query/limits.h"

namespace symtype {

Side::Side(const TypeGraph& graph, Vocabulary vocabulary, std::string place)
    : graph_(graph),
      vocabulary_(vocabulary),
      place_(std::move(place)),
      peeled_(graph.size()),
      resolver_(graph) {}

/// Fills in the whole chain, so that no type is walked twice however many lead into it.
void Side::peel_chain(TypeId id) {
    chain_.clear();
    while (!peeled_[index_of(id)].known) {
        const Type type = graph_.type(id);
        if (!type.is_modifier() && type.kind != Kind::Array) {
            peeled_[index_of(id)] = {.bare = id, .core = id, .known = true};
            break;
        }
        if (chain_.size() == graph_.size())
            fail(place_, "corrupt: type {} is part of a loop of typedefs, qualifiers or arrays",
                 index_of(id));
        chain_.emplace_back(id, type);
        id = type.target;
    }
    Peeled peeled = peeled_[index_of(id)];
    for (; !chain_.empty(); chain_.pop_back()) {
        const auto& [outer, type] = chain_.back();
        if (type.kind == Kind::Array) {
            peeled.bare = peeled.core = outer;
        } else if (type.kind == Kind::Typedef) {
            if (!is_compilers_typedef(graph_.name(type.name))) {
                peeled.bare = outer;
                peeled.own_qualifiers = 0;
            }
        } else if (type.kind != Kind::TypeTag) {
            const auto bit = static_cast<uint8_t>(
                1U << (static_cast<unsigned>(type.kind) - static_cast<unsigned>(Kind::Const)));
            peeled.qualifiers |= bit;
            peeled.own_qualifiers |= bit;
        }
        peeled_[index_of(outer)] = peeled;
    }
}

uint64_t Side::outline(TypeId id, bool exact) {
    constexpr size_t kMostNodes = 64;
    boost::container::small_vector<TypeId, kMostNodes> nodes{id};
    std::vector<Member> scratch;
    uint64_t hash = 0;
    for (size_t at = 0; at < nodes.size() && at < kMostNodes; ++at) {
        const Peeled& peeled = peel(nodes[at]);
        const Type type = graph_.type(peeled.core);
        const uint64_t detail = type.is_tagged() ? hash_text(graph_.name(type.name))
                                : type.kind == Kind::Prototype
                                    ? type.member_count
                                    : type.size * 2 + (type.has(Flag::Signed) ? 1 : 0);
        hash = hash_step(hash, static_cast<uint64_t>(type.is_pointer() ? Kind::Pointer : type.kind), detail);
        if (exact) {
            const TypeId spelled = peeled.bare != peeled.core ? peeled.bare : TypeId::Void;
            hash = hash_step(hash + (peeled.qualifiers & kConst), type.named() ? 0 : type.size,
                             hash_text(graph_.name_of(spelled)));
        }
        if (type.target != TypeId::Void) nodes.push_back(type.target);
        if (type.kind != Kind::Prototype || type.member_count > kMostNodes) continue;
        for (const Member& parameter : graph_.members(peeled.core, scratch)) nodes.push_back(parameter.type);
    }
    return hash;
}

std::vector<Field> Side::fields_of(TypeId record) {
    std::vector<Field> fields = resolver_.fields_of(record);
    if (std::ranges::none_of(fields, [](const Field& field) { return field.name == NameId::None; }))
        return fields;
    std::vector<std::pair<Field, unsigned>> pending;  // with its depth
    for (size_t at = fields.size(); at-- > 0;) pending.emplace_back(fields[at], 0);
    fields.clear();
    UnfoldingLimit limit(place_);
    while (!pending.empty()) {
        const auto [field, depth] = pending.back();
        pending.pop_back();
        if (field.name != NameId::None || (field.is_record && !name_of(field).empty())) {
            fields.push_back(field);
        } else if (field.is_record) {  // else it is padding, which only some producers list
            const std::vector<Field> inner = resolver_.fields_of(field.unqualified);
            for (size_t at = inner.size(); at-- > 0;) {
                limit.step(record, depth);
                pending.emplace_back(inner[at], depth + 1).first.bit_offset += field.bit_offset;
            }
        }
    }
    return fields;
}

const Side::Ids& Side::types_named(std::string_view name) {
    if (!by_name_) {
        const std::vector<TypeId> ids =
            graph_.select({Kind::Struct, Kind::Union, Kind::Enum, Kind::Typedef}, std::nullopt);
        by_name_.emplace(ids.size());
        for (const TypeId id : ids) {
            if (const std::string_view text = graph_.name_of(id); !text.empty())
                (*by_name_)[text].push_back(id);
        }
    }
    const auto found = by_name_->find(name);
    return found != by_name_->end() ? found->second : no_ids_;
}

Side::Ids Side::definitions_of(Kind kind, std::string_view name) {
    Ids definitions;
    for (const TypeId id : types_named(name)) {
        const Type type = graph_.type(id);
        if (type.kind == kind && !type.has(Flag::Incomplete)) definitions.push_back(id);
    }
    return definitions;
}

}  // namespace symtype
