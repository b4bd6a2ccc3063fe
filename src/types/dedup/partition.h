#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>

#include "types/dedup/instances.h"
#include "types/dedup/shape_table.h"

namespace symtype::dedup {

/// The classes, as a tree of growing knowledge: kForward, below it the shapes, below those their variants.
/// Two classes are *compatible* if one is the other or lies below it.
class ClassTree {
public:
    explicit ClassTree(uint32_t shape_count) : shape_count_(shape_count), first_variant_(shape_count) {}

    [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(first_variant_.size()); }
    [[nodiscard]] TypeId shape_of(ClassId id) const {
        return id < shape_count_ ? TypeId{id} : variant(id).shape;
    }
    [[nodiscard]] ClassId parent(ClassId id) const {
        return id < shape_count_ ? kForward : variant(id).parent;
    }
    [[nodiscard]] uint32_t depth(ClassId id) const {
        return id >= shape_count_ ? variant(id).depth : id == kForward ? 0 : 1;
    }
    /// kForward if nothing was split from it.
    [[nodiscard]] ClassId first_variant(ClassId id) const { return first_variant_[id]; }

    /// The class at `level` that `id` lies below, or `id` if it is no deeper.
    [[nodiscard]] ClassId ancestor_at(ClassId id, uint32_t level) const {
        while (depth(id) > level) id = parent(id);
        return id;
    }

    ClassId split_from(ClassId id) {
        const ClassId added = size();
        variants_.push_back({shape_of(id), id, depth(id) + 1});
        first_variant_.push_back(kForward);
        if (first_variant_[id] == kForward) first_variant_[id] = added;
        return added;
    }

private:
    struct Variant {
        TypeId shape;
        ClassId parent;
        uint32_t depth;
    };
    [[nodiscard]] const Variant& variant(ClassId id) const { return variants_[id - shape_count_]; }

    uint32_t shape_count_;
    std::vector<Variant> variants_;
    std::vector<ClassId> first_variant_;
};

/// Which instances are one type, and what their leaves stand for.
struct Partition {
    /// In `meaning`: the leaf's name has several definitions, so each user must say which it saw.
    static constexpr ClassId kAmbiguous = UINT32_MAX;

    ClassTree classes;
    /// By leaf: the only class that it can mean, kForward if there is none, or kAmbiguous.
    std::vector<ClassId> meaning;
    /// By shape: how many leaves it has. These are its instances' edges.
    std::vector<uint32_t> edge_count;
    /// By shape: whether a leaf may refer to it.
    std::vector<bool> behind_leaf;
    /// For each class with an ambiguous leaf: by edge, the most that its instances know of that leaf.
    boost::unordered_flat_map<ClassId, std::vector<ClassId>> knowledge;
};

/// Splits the shapes' instances into classes, and stores each instance's class in it.
///
/// Most names have one definition, and then a shape is a type. Where a name has several, two instances of one
/// shape are split only if they were *seen* to refer to incompatible classes. A forward declaration conflicts
/// with nothing: counting it as different would multiply a kernel's structs by fifteen after one conflict.
/// A split makes its own name ambiguous, so the work repeats until nothing moves.
///
/// `also_ambiguous` lists leaves that have another definition outside the input.
Partition partition_instances(const ShapeTable& shapes, std::span<UnitInstances> units,
                              std::span<const TypeId> also_ambiguous);

}  // namespace symtype::dedup
