#pragma once

#include "support/error.h"
#include "types/dedup/instances.h"
#include "types/dedup/shape_table.h"
#include "types/dedup/unit.h"

namespace symtype::dedup {

/// Reduces units to shapes and instances. Each thread has its own, so nothing here is shared.
class UnitInterner {
public:
    explicit UnitInterner(size_t expected_shapes);

    /// Overwrites the unit's references. `place` names the unit in errors.
    UnitInstances intern(Unit& unit, const Origin& place);

    ShapeTable& shapes() { return shapes_; }

private:
    /// A shape with more leaves than this is cut out of its users, which keeps the edges linear in the input.
    static constexpr uint32_t kMaxInlineEdges = 8;
    static constexpr TypeId kUnvisited{UINT32_MAX};
    static constexpr TypeId kOnStack{UINT32_MAX - 1};

    /// What a reference to a node contributes to its user.
    struct Reference {
        TypeId shape = kUnvisited;
        uint32_t first_edge = 0;  ///< In pool_.
        uint32_t instance = 0;    ///< Nonzero if users refer to it through a leaf.
        uint8_t edge_count = 0;
        bool used = false;
    };
    struct Frame {
        uint32_t node;
        uint32_t next_child;
    };

    void cut_at_names();
    void visit_range(uint32_t first, uint32_t end);
    void visit(uint32_t node);
    [[nodiscard]] uint32_t next_unresolved_child(Frame& frame) const;
    [[gnu::noinline]] void cut_cycle(uint32_t node);
    void finish(uint32_t node);
    void define(uint32_t node);
    void add_unused_types(uint32_t first, uint32_t end);
    TypeId intern_node(const Type& node, uint32_t*& edges);
    TypeId intern_plain(const Type& node, TypeId target);
    [[gnu::noinline]] TypeId intern_slowly(Type node, TypeId target, Members members);
    TypeId& recent_like(const Type& node, TypeId target, Members members);
    TypeId& recent_named(NameId name, bool leaf);
    uint32_t add_symbol(const Type& node);
    void cut(Reference& reference, const Type& leaf, uint32_t instance);
    uint32_t add_instance(TypeId shape, const uint32_t* edges, size_t count);

    ShapeTable shapes_;
    /// The shapes that headers bring to every unit, in a table small enough to stay in the cache.
    std::vector<TypeId> recent_;
    uint32_t recent_mask_;
    /// By shape, that of a pointer to it, or zero.
    std::vector<uint32_t> pointer_to_;

    // For the current unit.
    TypeStore* store_ = nullptr;
    const Origin* place_ = nullptr;
    std::vector<Reference> references_;
    std::vector<uint32_t> tags_;
    std::vector<uint32_t> definitions_;
    std::vector<Frame> stack_;
    std::vector<Instance> instances_;
    /// Room for edges, and how much of it is in use: of references in pool_, of instances in edges_.
    std::vector<uint32_t> pool_;
    std::vector<uint32_t> edges_;
    uint32_t pool_used_ = 0;
    uint32_t edges_used_ = 0;
};

}  // namespace symtype::dedup
