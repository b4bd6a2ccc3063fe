#pragma once

#include <map>

#include "types/dedup/partition.h"

namespace symtype::dedup {

/// Turns classes into the nodes of the final graph. Ids follow the order of the calls, and nothing else.
class GraphBuilder {
public:
    GraphBuilder(const ShapeTable& shapes, const Partition& partition, TypeStore& out);

    /// Adds the classes and all that they refer to. Definitions come first, and keep their order.
    void add_all(std::span<const ClassId> groups);
    /// Adds only the target of a function or variable.
    TypeId add_target_of(ClassId group);
    /// The node of a class that was added, or else of its first variant that was.
    [[nodiscard]] TypeId find(ClassId group) const;

private:
    static constexpr TypeId kNotBuilt{UINT32_MAX};

    struct Frame {
        TypeId shape;
        uint32_t next_child;
    };

    [[nodiscard]] const ClassId* knowledge_of(ClassId group) const;
    TypeId build(TypeId shape, const ClassId* known, TypeId reserved);
    TypeId make_node(TypeId shape, TypeId reserved);
    TypeId resolve_leaf(TypeId leaf, ClassId known);
    TypeId reserve(ClassId group);
    void build_reserved();

    const ShapeTable& shapes_;
    const Partition& partition_;
    TypeStore& out_;

    std::vector<TypeId> node_of_class_;
    /// A class that a leaf refers to gets its id first and its content later, since cycles pass through it.
    std::vector<ClassId> reserved_;
    /// By shape, for those whose node is the same wherever they are used; and by leaf, its forward.
    std::vector<TypeId> node_of_shape_;
    std::vector<bool> has_ambiguous_leaf_;
    /// For the other shapes: the children's nodes and then the shape, to the node.
    std::map<std::vector<TypeId>, TypeId> node_of_use_;

    std::vector<Frame> stack_;
    std::vector<TypeId> children_;
};

}  // namespace symtype::dedup
