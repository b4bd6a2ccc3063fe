#include "types/dedup/unit_interner.h"

#include <algorithm>

namespace symtype::dedup {
namespace {

[[gnu::noinline]] void grow(std::vector<uint32_t>& buffer, size_t size) {
    if (size > UINT32_MAX) throw Error("a unit has more references than the limit of 2^32");
    buffer.resize(size * 2);
}

/// Makes room for `count` more values after the first `used`, and returns where they go.
uint32_t* make_room(std::vector<uint32_t>& buffer, size_t used, size_t count) {
    if (used + count > buffer.size()) [[unlikely]]
        grow(buffer, used + count);
    return buffer.data() + used;
}

}  // namespace

UnitInterner::UnitInterner(size_t expected_shapes)
    : recent_(std::bit_ceil(std::clamp<size_t>(expected_shapes, 256, size_t{1} << 16))),
      recent_mask_(static_cast<uint32_t>(recent_.size() - 1)) {
    shapes_.reserve(expected_shapes, 2 * expected_shapes);
}

[[gnu::flatten]] UnitInstances UnitInterner::intern(Unit& unit, const Origin& place) {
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
    result.symbols.reserve(unit.symbols.size());
    for (const TypeId symbol : unit.symbols) result.symbols.push_back(add_symbol((*store_)[symbol]));
    result.instances = instances_;
    result.edges.assign(edges_.begin(), edges_.begin() + edges_used_);
    return result;
}

/// Gives each named struct, union and enum its leaf. Their members can wait, since no user depends on them.
void UnitInterner::cut_at_names() {
    references_.assign(store_->size(), {});
    references_[0].shape = TypeId::Void;
    // Sorting the nodes without a branch is faster than meeting each kind by surprise.
    tags_.resize(store_->size());
    size_t tag_count = 0;
    for (uint32_t node = 1; node < store_->size(); ++node) {
        const Type& type = store_->types[node];
        __builtin_prefetch(&recent_named(type.name, false));
        const bool is_tag = type.is_tagged() & (type.named() | type.has(Flag::Incomplete));
        tags_[tag_count] = node;
        tag_count += is_tag ? 1 : 0;
    }
    definitions_.clear();
    for (const uint32_t node : std::span(tags_).first(tag_count)) {
        const Type& type = store_->types[node];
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
    reference.shape = intern_plain(leaf, leaf.target);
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
        stack_.emplace_back() = frame;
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

/// Where a shape like this one was noted last. For a named one, that can be fetched ahead.
TypeId& UnitInterner::recent_like(const Type& node, TypeId target, Members members) {
    if (node.named()) return recent_named(node.name, node.has(Flag::Incomplete));
    uint64_t key = index_of(target) + (node.size << 24) + (uint64_t{node.member_count} << 48) +
                   (static_cast<uint64_t>(node.kind) << 59);
    if (!members.empty()) {
        for (const size_t i : {size_t{0}, members.size() / 2, members.size() - 1}) {
            key = std::rotl(key, 17) ^
                  (index_of(members[i].name) + index_of(references_[index_of(members[i].type)].shape));
        }
    }
    return recent_[(key ^ key >> 31) * 0x9e3779b97f4a7c15 >> 48 & recent_mask_];
}

/// A definition and its leaf are neighbours.
TypeId& UnitInterner::recent_named(NameId name, bool leaf) {
    return recent_[(index_of(name) * 0x9e3779b1U >> 16 & recent_mask_) ^ (leaf ? 1U : 0U)];
}

/// For a node without members, whose target has this shape.
TypeId UnitInterner::intern_plain(const Type& node, TypeId target) {
    if (node.same_label({.kind = Kind::Pointer})) {
        if (index_of(target) >= pointer_to_.size()) [[unlikely]]
            grow(pointer_to_, shapes_.size());
        uint32_t& pointer = pointer_to_[index_of(target)];
        if (pointer == 0) [[unlikely]]
            pointer = index_of(intern_slowly(node, target, {}));
        return TypeId{pointer};
    }
    TypeId& recent = recent_like(node, target, {});
    const Type& known = shapes_[recent];
    if (!(known.same_label(node) & (known.target == target))) [[unlikely]]
        recent = intern_slowly(node, target, {});
    return recent;
}

TypeId UnitInterner::intern_slowly(Type node, TypeId target, Members members) {
    node.target = target;
    return shapes_.intern(node, members);
}

/// Replaces the node's references by shapes, appends their edges, and interns it.
TypeId UnitInterner::intern_node(const Type& node, uint32_t*& edges) {
    Reference* const references = references_.data();
    const uint32_t* const pool = pool_.data();
    uint32_t* out = edges;
    const auto resolve = [&](TypeId child) {
        Reference& reference = references[index_of(child)];
        reference.used = true;
        // Copying too much is faster than a branch on how much.
        using Half [[gnu::vector_size(kMaxInlineEdges * 2)]] = uint32_t;
        Half low;
        Half high;
        std::memcpy(&low, pool + reference.first_edge, sizeof low);
        std::memcpy(&high, pool + reference.first_edge + kMaxInlineEdges / 2, sizeof high);
        std::memcpy(out, &low, sizeof low);
        std::memcpy(out + kMaxInlineEdges / 2, &high, sizeof high);
        out += reference.edge_count;
        return reference.shape;
    };
    const TypeId target = resolve(node.target);
    const std::span<Member> members = store_->members_of(node);

    TypeId& recent = recent_like(node, target, members);
    const Type& known = shapes_[recent];
    const bool same = known.same_label(node) & (known.target == target);
    // If that is already another shape, comparing the members with themselves does no harm.
    const Member* other = same ? shapes_.store().members_of(known).data() : members.data();
    uint64_t difference = 0;
    for (Member& member : members) {
        const TypeId type = resolve(member.type);
        difference |=
            (index_of(other->name) ^ index_of(member.name)) | (index_of(other->type) ^ index_of(type));
        difference |= other->value ^ member.value;
        member.type = type;
        ++other;
    }
    edges = out;
    if (!same || difference != 0) [[unlikely]]
        recent = intern_slowly(node, target, members);
    return recent;
}

void UnitInterner::finish(uint32_t node) {
    Type& type = store_->types[node];
    Reference& reference = references_[node];
    if (type.kind == Kind::Alias ||
        (type.member_count == 0 && reference.instance == 0 && !type.is_declaration())) {
        Reference& target = references_[index_of(type.target)];
        target.used = true;
        const bool alias = type.kind == Kind::Alias;
        reference.shape = alias ? target.shape : intern_plain(type, target.shape);
        reference.first_edge = target.first_edge;
        reference.edge_count = target.edge_count;
        reference.instance = alias ? target.instance : 0;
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

/// Nothing refers to it, so it needs no leaf.
uint32_t UnitInterner::add_symbol(const Type& node) {
    visit_range(index_of(node.target), index_of(node.target) + 1);
    const Reference& target = references_[index_of(node.target)];
    return add_instance(intern_slowly(node, target.shape, {}), pool_.data() + target.first_edge,
                        target.edge_count);
}

void UnitInterner::add_unused_types(uint32_t first, uint32_t end) {
    for (uint32_t node = first; node < end; ++node) {
        const Reference& reference = references_[node];
        if (!reference.used && reference.instance == 0 && reference.shape != TypeId::Void) {
            const Type& type = store_->types[node];
            if (type.has(Flag::Incomplete) && !type.named()) continue;  // it says nothing
            add_instance(reference.shape, pool_.data() + reference.first_edge, reference.edge_count);
        }
    }
}

uint32_t UnitInterner::add_instance(TypeId shape, const uint32_t* edges, size_t count) {
    uint32_t* const out = make_room(edges_, edges_used_, count + kMaxInlineEdges);
    std::memcpy(out, edges, kMaxInlineEdges * sizeof *out);
    if (count > kMaxInlineEdges) std::copy_n(edges, count, out);
    instances_.emplace_back() = {index_of(shape), edges_used_};
    edges_used_ += static_cast<uint32_t>(count);
    return static_cast<uint32_t>(instances_.size() - 1);
}

}  // namespace symtype::dedup
