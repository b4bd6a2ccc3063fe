#pragma once

#include <optional>
#include <vector>

#include "support/bytes.h"
#include "types/chain_cache.h"
#include "types/name_table.h"
#include "types/type_store.h"

namespace symtype {

/// What the types were compiled for.
struct Target {
    ByteOrder order = kHostOrder;
    uint8_t pointer_size = sizeof(void*);

    bool operator==(const Target&) const = default;
};

/// Types that refer to each other by id, whatever format they came from. Reading is thread-safe.
///
/// A graph either owns flat arrays (OwnedGraph), or is a view that decodes a mapped file's records as they
/// are asked for and keeps the file's ids. Ids that a graph hands out are always valid in it.
class TypeGraph {
public:
    TypeGraph() = default;
    TypeGraph(const TypeGraph&) = default;
    TypeGraph(TypeGraph&&) = default;
    TypeGraph& operator=(const TypeGraph&) = default;
    TypeGraph& operator=(TypeGraph&&) = default;
    virtual ~TypeGraph() = default;

    /// One more than the last id.
    [[nodiscard]] virtual uint32_t size() const = 0;
    [[nodiscard]] virtual Type type(TypeId id) const = 0;
    /// A view decodes into `scratch`; the result is valid while that is left alone.
    [[nodiscard]] virtual Members members(TypeId id, std::vector<Member>& scratch) const = 0;
    [[nodiscard]] virtual std::string_view name(NameId id) const = 0;
    [[nodiscard]] virtual Target target() const = 0;
    /// The types of these kinds, in order; with a name, only those that have it.
    [[nodiscard]] virtual std::vector<TypeId> select(KindSet kinds,
                                                     std::optional<std::string_view> wanted) const;

    /// The first type from here on, by way of targets, that is of none of these kinds.
    [[nodiscard]] ChainEnd follow(TypeId id, KindSet links) const;
    /// The type behind all typedefs, qualifiers and type tags. Void if they form a loop.
    [[nodiscard]] TypeId unqualified(TypeId id) const;
    [[nodiscard]] std::string_view name_of(TypeId id) const { return name(type(id).name); }
    /// In bytes; nothing for void, a prototype, or a type that is only declared.
    [[nodiscard]] std::optional<uint64_t> size_of(TypeId id) const;

private:
    ChainCache long_chains_;
};

class OwnedGraph final : public TypeGraph {
public:
    [[nodiscard]] uint32_t size() const override { return store.size(); }
    [[nodiscard]] Type type(TypeId id) const override { return store[id]; }
    [[nodiscard]] Members members(TypeId id, std::vector<Member>& /*scratch*/) const override {
        return members(id);
    }
    [[nodiscard]] Members members(TypeId id) const { return store.members_of(store[id]); }
    [[nodiscard]] std::string_view name(NameId id) const override { return names[id]; }
    [[nodiscard]] Target target() const override { return built_for; }

    TypeStore store;
    NameTable names;
    Target built_for;
};

}  // namespace symtype
