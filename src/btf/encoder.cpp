#include "btf/encoder.h"

#include <algorithm>

#include "btf/kinds.h"

namespace symtype::btf {
namespace {

class Encoder {
public:
    Encoder(OwnedGraph& graph, Features features, std::string_view place)
        : graph_(graph), store_(graph.store), features_(features), place_(place) {}

    Draft run(OptionalTypes optional) && {
        index_type_ = find_index_type();
        number_types(optional);
        draft_.reserve(store_.size(),
                       (store_.types.size() + store_.members.size()) * 3 + store_.types.size());
        for (uint32_t id = 1; id < store_.size(); ++id) {
            if (ids_[id] != 0) add(store_.types[id]);
        }
        return std::move(draft_);
    }

private:
    /// BTF's arrays name an index type, which C's do not have. By custom it is `int`.
    TypeId find_index_type() {
        const auto needs_index = [](const Type& type) {
            return type.kind == Kind::Array && type.member_count == 0;
        };
        if (std::ranges::none_of(store_.types, needs_index)) return TypeId::Void;
        Type wanted{.kind = Kind::Integer, .name = graph_.names.intern("int"), .size = 4};
        wanted.set(Flag::Signed);
        return store_.find_or_add(wanted);
    }

    void number_types(OptionalTypes optional) {
        ids_.assign(store_.size(), 1);
        std::fill(ids_.begin() + optional.first, ids_.begin() + optional.end, 0);
        std::vector<TypeId> reached;
        const auto keep = [&](TypeId id) {
            if (std::exchange(ids_[index_of(id)], 1) == 0) reached.push_back(id);
        };
        keep(index_type_);
        for (uint32_t id = optional.end; id < store_.size() && optional.end != 0; ++id)
            reached.push_back(TypeId{id});
        while (!reached.empty()) {
            const Type& type = store_[reached.back()];
            reached.pop_back();
            keep(type.target);
            for (const Member& member : store_.members_of(type)) keep(member.type);
        }
        uint32_t next = 0;
        for (uint32_t& id : ids_) id = id != 0 ? next++ : 0;
    }

    [[nodiscard]] uint32_t id_of(TypeId id) const { return ids_[index_of(id)]; }

    /// Its name, or else that of something that uses it.
    [[nodiscard, gnu::cold]] std::string describe(const Type& type) const {
        if (type.named()) return std::string(graph_.name(type.name));
        const auto leads_to_it = [&](TypeId id) {
            for (int steps = 0; steps < 8 && &store_[id] != &type && !store_[id].named(); ++steps)
                id = store_[id].target;
            return &store_[id] == &type;
        };
        for (const Type& user : store_.types) {
            if (user.named() && (leads_to_it(user.target) ||
                                 std::ranges::any_of(store_.members_of(user), leads_to_it, &Member::type))) {
                return fmt::format("in {} {}", kind_name(user.kind), graph_.name(user.name));
            }
        }
        return "(no name)";
    }

    uint32_t narrow(uint64_t value, uint32_t limit, const Type& type, std::string_view what) const {
        if (value > limit) [[unlikely]] {
            fail(place_, "BTF cannot hold {} {}: {} is {}, and the format's limit is {}",
                 kind_name(type.kind), describe(type), what, value, limit);
        }
        return static_cast<uint32_t>(value);
    }

    void start(const Type& type, RecordKind kind, uint64_t vlen = 0, bool flag = false) {
        const bool has_target = kKindLayouts[static_cast<size_t>(kind)].has_target;
        draft_.add(index_of(type.name),
                   make_info(kind, narrow(vlen, kMaxVlen, type, "its number of members"), flag),
                   has_target ? id_of(type.target) : narrow(type.size, UINT32_MAX, type, "its size"));
    }

    void add(const Type& type) {
        const RecordKind kind = record_kind(type.kind);
        const Members members = store_.members_of(type);
        switch (type.kind) {
            case Kind::Integer:
                return add_integer(type);
            case Kind::Struct:
            case Kind::Union:
                return add_composite(type, kind);
            case Kind::Enum:
                return add_enum(type);
            case Kind::Array:
                draft_.add(0, make_info(kind), 0);
                return draft_.append(id_of(type.target),
                                     id_of(members.empty() ? index_type_ : members[0].type),
                                     narrow(type.size, UINT32_MAX, type, "its number of elements"));
            case Kind::Prototype:
                start(type, kind, members.size() + (type.has(Flag::Variadic) ? 1 : 0));
                for (const Member& parameter : members)
                    draft_.append(index_of(parameter.name), id_of(parameter.type));
                if (type.has(Flag::Variadic)) draft_.append(0U, 0U);
                return;
            case Kind::Function:
                return start(type, kind, type.detail);
            case Kind::Variable:
            case Kind::DeclTag:
                start(type, kind, 0, type.has(Flag::Attribute));
                return draft_.append(type.detail);
            case Kind::DataSection:
                start(type, kind, members.size());
                for (const Member& entry : members)
                    draft_.append(id_of(entry.type), entry.extent_offset(), entry.extent_size());
                return;
            default:
                if (kind == RecordKind::Void)
                    fail(place_, "BTF cannot hold a type of kind {}", kind_name(type.kind));
                return start(type, kind, 0, type.has(Flag::Attribute));
        }
    }

    void add_integer(const Type& type) {
        const IntegerBits bits = type.bits();
        uint32_t word = narrow(bits.width != 0 ? bits.width : type.size * 8, 128, type, "its width") |
                        narrow(bits.offset, UINT8_MAX, type, "its bit offset") << 16;
        if (type.has(Flag::Signed)) word |= kIntSigned;
        if (type.has(Flag::Character)) word |= kIntChar;
        if (type.has(Flag::Boolean)) word |= kIntBool;
        start(type, RecordKind::Int);
        draft_.append(word);
    }

    void add_composite(const Type& type, RecordKind kind) {
        // A FWD must have a name, so one without becomes an empty struct.
        if (type.has(Flag::Incomplete) && type.named())
            return start(type, RecordKind::Fwd, 0, type.kind == Kind::Union);
        const Members members = store_.members_of(type);
        const bool has_bit_fields =
            std::ranges::any_of(members, [](const Member& member) { return member.bit_width() != 0; });
        start(type, kind, members.size(), has_bit_fields);
        for (const Member& member : members) {
            draft_.append(index_of(member.name), id_of(member.type),
                          narrow(member.bit_offset(), has_bit_fields ? 0xffffff : UINT32_MAX, type,
                                 "a member's offset in bits") |
                              narrow(member.bit_width(), UINT8_MAX, type, "a bit-field's width") << 24);
        }
    }

    void add_enum(Type type) {
        if (type.has(Flag::Incomplete)) type.size = 4;
        const bool wide = type.size > 4 && features_.enum64;
        start(type, wide ? RecordKind::Enum64 : RecordKind::Enum, type.member_count, type.has(Flag::Signed));
        for (const Member& enumerator : store_.members_of(type)) {
            draft_.append(index_of(enumerator.name), static_cast<uint32_t>(enumerator.value));
            if (wide) draft_.append(static_cast<uint32_t>(enumerator.value >> 32));
        }
    }

    OwnedGraph& graph_;
    TypeStore& store_;
    Features features_;
    std::string_view place_;
    TypeId index_type_ = TypeId::Void;
    std::vector<uint32_t> ids_;  ///< By the graph's id; zero for a type that gets no record.
    Draft draft_;
};

}  // namespace

Draft encode(OwnedGraph& graph, OptionalTypes optional, Features features, std::string_view place) {
    return Encoder(graph, features, place).run(optional);
}

}  // namespace symtype::btf
