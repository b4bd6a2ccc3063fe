#include "types/dedup/graph_builder.h"

namespace symtype::dedup {

GraphBuilder::GraphBuilder(const ShapeTable& shapes, const Partition& partition, TypeStore& out)
    : shapes_(shapes),
      partition_(partition),
      out_(out),
      node_of_class_(partition.classes.size(), kNotBuilt),
      node_of_shape_(shapes.size(), kNotBuilt),
      has_ambiguous_leaf_(shapes.size()) {
    node_of_shape_[0] = node_of_class_[kForward] = TypeId::Void;
    for (uint32_t id = 1; id < shapes.size(); ++id) {
        bool ambiguous = partition.meaning[id] == Partition::kAmbiguous;
        shapes.for_each_child(shapes[TypeId{id}],
                              [&](TypeId child) { ambiguous |= has_ambiguous_leaf_[index_of(child)]; });
        has_ambiguous_leaf_[id] = ambiguous;
    }
}

const ClassId* GraphBuilder::knowledge_of(ClassId group) const {
    if (!has_ambiguous_leaf_[index_of(partition_.classes.shape_of(group))]) return nullptr;
    return partition_.knowledge.at(group).data();
}

void GraphBuilder::add_all(std::span<const ClassId> groups) {
    for (const ClassId group : groups) {
        if (partition_.behind_leaf[index_of(partition_.classes.shape_of(group))]) reserve(group);
    }
    build_reserved();
    for (const ClassId group : groups) {
        if (node_of_class_[group] != kNotBuilt) continue;
        node_of_class_[group] = build(partition_.classes.shape_of(group), knowledge_of(group), TypeId::Void);
    }
    build_reserved();
}

TypeId GraphBuilder::add_target_of(ClassId group) {
    const TypeId node =
        build(shapes_[partition_.classes.shape_of(group)].target, knowledge_of(group), TypeId::Void);
    build_reserved();
    return node;
}

TypeId GraphBuilder::find(ClassId group) const {
    while (node_of_class_[group] == kNotBuilt) group = partition_.classes.first_variant(group);
    return node_of_class_[group];
}

TypeId GraphBuilder::reserve(ClassId group) {
    if (node_of_class_[group] == kNotBuilt) {
        node_of_class_[group] = out_.add({});
        reserved_.push_back(group);
    }
    return node_of_class_[group];
}

void GraphBuilder::build_reserved() {
    for (size_t next = 0; next < reserved_.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
        const ClassId group = reserved_[next];
        build(partition_.classes.shape_of(group), knowledge_of(group), node_of_class_[group]);
    }
    reserved_.clear();
}

TypeId GraphBuilder::resolve_leaf(TypeId leaf, ClassId known) {
    const ClassId meaning = partition_.meaning[index_of(leaf)];
    const ClassId group = meaning == Partition::kAmbiguous ? known : meaning;
    if (group != kForward) return reserve(group);
    TypeId& forward = node_of_shape_[index_of(leaf)];
    if (forward == kNotBuilt) forward = out_.add(shapes_[leaf]);
    return forward;
}

/// Builds a shape, children first. `known` has a class for each of its leaves, or is null if none is
/// ambiguous. The result goes into `reserved`, unless that is void.
TypeId GraphBuilder::build(TypeId shape, const ClassId* known, TypeId reserved) {
    size_t edge = 0;
    const auto enter = [&](TypeId child) {
        const uint32_t id = index_of(child);
        if (ShapeTable::is_leaf(shapes_[child])) {
            children_.push_back(resolve_leaf(child, known != nullptr ? known[edge] : kForward));
            ++edge;
        } else if (node_of_shape_[id] != kNotBuilt) {
            children_.push_back(node_of_shape_[id]);
            edge += partition_.edge_count[id];
        } else {
            stack_.push_back({child, 0});
        }
    };
    if (reserved == TypeId::Void) {
        enter(shape);
    } else {
        stack_.push_back({shape, 0});
    }
    while (!stack_.empty()) {
        const Frame frame = stack_.back();
        const Type& type = shapes_[frame.shape];
        if (frame.next_child <= type.member_count) {
            ++stack_.back().next_child;
            enter(frame.next_child == 0 ? type.target
                                        : shapes_.store().members_of(type)[frame.next_child - 1].type);
        } else {
            stack_.pop_back();
            const TypeId node = make_node(frame.shape, stack_.empty() ? reserved : TypeId::Void);
            children_.resize(children_.size() - type.member_count);
            children_.back() = node;
        }
    }
    const TypeId result = children_.back();
    children_.pop_back();
    return result;
}

/// Makes a node of a shape whose children's nodes are the last of children_.
TypeId GraphBuilder::make_node(TypeId shape, TypeId reserved) {
    Type type = shapes_[shape];
    const std::span<const TypeId> children = std::span(children_).last(type.member_count + 1);
    TypeId node = reserved;
    if (reserved == TypeId::Void) {
        TypeId* memo = &node_of_shape_[index_of(shape)];
        if (has_ambiguous_leaf_[index_of(shape)]) {
            std::vector<TypeId> use(children.begin(), children.end());
            use.push_back(shape);
            memo = &node_of_use_.try_emplace(std::move(use), kNotBuilt).first->second;
            if (*memo != kNotBuilt) return *memo;
        }
        node = *memo = out_.add({});
    }
    type.target = children[0];
    out_.replace(node, type, shapes_.store().members_of(type));
    const std::span<Member> members = out_.members_of(out_[node]);
    for (size_t i = 0; i < members.size(); ++i) members[i].type = children[i + 1];
    return node;
}

}  // namespace symtype::dedup
