#include "types/dedup/unit_interner.h"

#include <algorithm>

namespace symtype::dedup {
namespace {

/// Makes room for `count` more values after the first `used`, and returns where they go.
uint32_t* make_room(std::vector<uint32_t>& buffer, size_t used, size_t count) {
    if (used + count > buffer.size()) [[unlikely]] {
        if (used + count > UINT32_MAX) throw Error("a unit has more references than the limit of 2^32");
        buffer.resize((used + count) * 2);
    }
    return buffer.data() + used;
}

}  // namespace

UnitInstances UnitInterner::intern(Unit& unit, const Origin& place) {
    store_ = &unit.store;
    place_ = &place;
    instances_.assign(1, {});
    pool_used_ = edges_used_ = 0;
    make_room(pool_, 0, kMaxInlineEdges);
    stack_.clear();

    cut_at_names();
    visit_range(0, unit.first_symbol_node);
    visit_range(unit.end_symbol_node, store_->size());
    for (const uint32_t node : definitions_) define(node);
    add_unused_types(0, unit.first_symbol_node);
    add_unused_types(unit.end_symbol_node, store_->size());

    UnitInstances result;
    result.first_symbol_instance = static_cast<uint32_t>(instances_.size());
    visit_range(unit.first_symbol_node, unit.end_symbol_node);
    result.symbols.reserve(unit.symbols.size());
    for (const TypeId symbol : unit.symbols) result.symbols.push_back(references_[index_of(symbol)].instance);
    result.instances = instances_;
    result.edges.assign(edges_.begin(), edges_.begin() + edges_used_);
    return result;
}

/// Gives each named struct, union and enum its leaf. Their members can wait, since no user depends on them.
void UnitInterner::cut_at_names() {
    references_.assign(store_->size(), {});
    references_[0].shape = TypeId::Void;
    definitions_.clear();
    for (uint32_t node = 1; node < store_->size(); ++node) {
        const Type& type = store_->types[node];
        if (!type.is_tagged() || (!type.named() && !type.has(Flag::Incomplete))) continue;
        uint32_t instance = 0;
        if (!type.has(Flag::Incomplete)) {
            instance = static_cast<uint32_t>(instances_.size());
            instances_.emplace_back();
            definitions_.push_back(node);
        }
        cut(references_[node], ShapeTable::leaf_for_name(type), instance);
    }
}

void UnitInterner::cut(Reference& reference, const Type& leaf, uint32_t instance) {
    *make_room(pool_, pool_used_, kMaxInlineEdges + 1) = instance;
    reference.shape = shapes_.intern(leaf);
    reference.first_edge = pool_used_++;
    reference.edge_count = 1;
    reference.instance = instance;
}

void UnitInterner::visit_range(uint32_t first, uint32_t end) {
    for (uint32_t node = first; node < end; ++node) {
        if (references_[node].shape == kUnvisited) visit(node);
    }
}

/// Finishes a node and all that it needs, children first.
void UnitInterner::visit(uint32_t node) {
    for (Frame frame{node, 0};;) {
        const uint32_t child = next_unresolved_child(frame);
        if (child == 0) {
            finish(frame.node);
            if (stack_.empty()) return;
            frame = stack_.back();
            stack_.pop_back();
            continue;
        }
        if (references_[frame.node].shape == kUnvisited) references_[frame.node].shape = kOnStack;
        stack_.push_back(frame);
        if (references_[child].shape == kOnStack) {
            cut_cycle(child);
            stack_.pop_back();
        } else {
            frame = {child, 0};
        }
    }
}

/// Zero if there is none. Child 0 is the target; the members follow.
uint32_t UnitInterner::next_unresolved_child(Frame& frame) const {
    const Type& type = store_->types[frame.node];
    const auto unresolved = [&](TypeId child) { return references_[index_of(child)].shape >= kOnStack; };
    if (unresolved(type.target)) return index_of(type.target);
    for (; frame.next_child < type.member_count; ++frame.next_child) {
        const TypeId child = store_->members[type.first_member + frame.next_child].type;
        if (unresolved(child)) return index_of(child);
    }
    return 0;
}

/// C++ can make a cycle through a nameless class. Any cycle that passes through no class at all is corrupt.
void UnitInterner::cut_cycle(uint32_t node) {
    for (auto frame = stack_.rbegin(); !store_->types[frame->node].is_record(); ++frame) {
        if (frame->node == node) {
            fail(place_->describe(), "corrupt: a type of kind {} is defined in terms of itself",
                 kind_name(store_->types[node].kind));
        }
    }
    uint32_t real = node;
    while (store_->types[real].kind == Kind::Alias) real = index_of(store_->types[real].target);
    if (references_[real].instance == 0) {
        instances_.emplace_back();
        cut(references_[real], ShapeTable::leaf_for_name({.kind = Kind::Struct}),
            static_cast<uint32_t>(instances_.size() - 1));
    }
    references_[node] = references_[real];
}

/// Replaces the node's references by shapes, appends their edges, and interns it.
inline TypeId UnitInterner::intern_node(Type& node, uint32_t*& edges) {
    Reference* const references = references_.data();
    const uint32_t* const pool = pool_.data();
    uint32_t* out = edges;
    const auto resolve = [&](TypeId& child) {
        Reference& reference = references[index_of(child)];
        reference.used = true;
        child = reference.shape;
        // Copying too much is faster than a branch on how much.
        std::memmove(out, pool + reference.first_edge, kMaxInlineEdges * sizeof *out);
        out += reference.edge_count;
    };
    Type shape = node;
    resolve(shape.target);
    const std::span<Member> members = store_->members_of(node);
    for (Member& member : members) resolve(member.type);
    edges = out;
    return shapes_.intern(shape, members);
}

void UnitInterner::finish(uint32_t node) {
    Type& type = store_->types[node];
    Reference& reference = references_[node];
    if (type.kind == Kind::Alias) {
        Reference& target = references_[index_of(type.target)];
        target.used = true;
        reference = {target.shape, target.first_edge, target.instance, target.edge_count, reference.used};
        return;
    }
    if (reference.instance != 0) return define(node);  // it closes a cycle, and so has its leaf already
    uint32_t* const start = make_room(pool_, pool_used_, (type.member_count + size_t{2}) * kMaxInlineEdges);
    uint32_t* end = start;
    const TypeId shape = intern_node(type, end);
    const auto count = static_cast<uint32_t>(end - start);
    // A function or variable is an instance of its own, so that what its unit knew binds only its forwards.
    if (count > kMaxInlineEdges || type.is_declaration()) {
        return cut(reference, ShapeTable::leaf_for_shape(shape), add_instance(shape, start, count));
    }
    reference.shape = shape;
    reference.first_edge = pool_used_;
    reference.edge_count = static_cast<uint8_t>(count);
    pool_used_ += count;
}

/// Fills in the instance that a leaf was already made for.
void UnitInterner::define(uint32_t node) {
    Type& type = store_->types[node];
    uint32_t* const start = make_room(edges_, edges_used_, (type.member_count + size_t{2}) * kMaxInlineEdges);
    uint32_t* end = start;
    instances_[references_[node].instance] = {index_of(intern_node(type, end)), edges_used_};
    edges_used_ += static_cast<uint32_t>(end - start);
}

void UnitInterner::add_unused_types(uint32_t first, uint32_t end) {
    for (uint32_t node = first; node < end; ++node) {
        const Reference& reference = references_[node];
        if (!reference.used && reference.instance == 0 && reference.shape != TypeId::Void) {
            add_instance(reference.shape, pool_.data() + reference.first_edge, reference.edge_count);
        }
    }
}

uint32_t UnitInterner::add_instance(TypeId shape, const uint32_t* edges, size_t count) {
    std::copy_n(edges, count, make_room(edges_, edges_used_, count));
    instances_.push_back({index_of(shape), edges_used_});
    edges_used_ += static_cast<uint32_t>(count);
    return static_cast<uint32_t>(instances_.size() - 1);
}

}  // namespace symtype::dedup
