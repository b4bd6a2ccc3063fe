#include "types/dedup/partition.h"

#include <algorithm>

#include "types/dedup/splitter.h"

namespace symtype::dedup {
namespace {

/// An instance, by its unit and its index there.
struct Occurrence {
    uint32_t unit;
    uint32_t instance;
};

class Refiner {
public:
    Refiner(const ShapeTable& shapes, std::span<UnitInstances> units)
        : shapes_(shapes),
          units_(units),
          result_{ClassTree(shapes.size()),
                  std::vector(shapes.size(), kForward),
                  {},
                  std::vector<bool>(shapes.size()),
                  {}},
          has_instance_(shapes.size()),
          dirty_mark_(shapes.size()) {}

    Partition run(std::span<const TypeId> also_ambiguous) && {
        list_leaves();
        find_meanings();
        for (const TypeId leaf : also_ambiguous) result_.meaning[index_of(leaf)] = Partition::kAmbiguous;
        for (uint32_t shape = 1; shape < shapes_.size(); ++shape) {
            if (has_instance_[shape] == 0) continue;
            if (std::ranges::any_of(leaves_of(shape), [&](TypeId leaf) { return ambiguous(leaf); }))
                mark_dirty(shape);
        }
        while (!dirty_.empty()) run_round();
        if (!nameless_leaves_.empty()) mark_nameless_targets();
        return std::move(result_);
    }

private:
    /// A few rounds each pick out the instances that they need. If there are more, all are indexed.
    static constexpr unsigned kSelectiveRounds = 3;

    [[nodiscard]] bool ambiguous(TypeId leaf) const {
        return result_.meaning[index_of(leaf)] == Partition::kAmbiguous;
    }

    [[nodiscard]] std::span<const TypeId> leaves_of(uint32_t shape) const {
        return std::span(leaves_).subspan(first_leaf_[shape], result_.edge_count[shape]);
    }

    void list_leaves() {
        first_leaf_.resize(shapes_.size());
        result_.edge_count.resize(shapes_.size());
        for (uint32_t id = 1; id < shapes_.size(); ++id) {
            const Type& shape = shapes_[TypeId{id}];
            first_leaf_[id] = leaves_.size();
            if (ShapeTable::is_leaf(shape)) leaves_.push_back(TypeId{id});
            shapes_.for_each_child(shape, [&](TypeId child) {
                const size_t first = first_leaf_[index_of(child)];
                for (uint32_t i = 0; i < result_.edge_count[index_of(child)]; ++i) {
                    leaves_.push_back(leaves_[first + i]);
                }
            });
            result_.edge_count[id] = static_cast<uint32_t>(leaves_.size() - first_leaf_[id]);
        }
    }

    void find_meanings() {
        for (const UnitInstances& unit : units_) {
            for (const Instance& instance : unit.instances) has_instance_[instance.group] = 1;
        }
        for (uint32_t id = 1; id < shapes_.size(); ++id) {
            const Type& shape = shapes_[TypeId{id}];
            if (!ShapeTable::is_leaf(shape)) {
                if (has_instance_[id] == 0 || !shape.is_tagged() || !shape.named()) continue;
                result_.behind_leaf[id] = true;
                ClassId& meaning = result_.meaning[index_of(leaf_of(id))];
                meaning = meaning == kForward ? id : Partition::kAmbiguous;
            } else if (shape.kind == Kind::Alias) {
                result_.meaning[id] = index_of(shape.target);
                result_.behind_leaf[index_of(shape.target)] = true;
            } else if (!shape.named()) {
                result_.meaning[id] = Partition::kAmbiguous;
                nameless_leaves_.push_back(TypeId{id});
            }
        }
    }

    /// The leaf through which other shapes refer to this one, or void.
    [[nodiscard]] TypeId leaf_of(uint32_t id) const {
        const Type& shape = shapes_[TypeId{id}];
        if (ShapeTable::is_leaf(shape)) return TypeId::Void;
        return shapes_.find_leaf(shape.is_tagged() && shape.named() ? ShapeTable::leaf_for_name(shape)
                                                                    : ShapeTable::leaf_for_shape(TypeId{id}));
    }

    /// A nameless leaf does not say which shapes it stands for; only its users know.
    void mark_nameless_targets() {
        for (const auto& [group, by_edge] : result_.knowledge) {
            for (const ClassId known : by_edge)
                result_.behind_leaf[index_of(result_.classes.shape_of(known))] = true;
        }
    }

    void mark_dirty(uint32_t shape) {
        if (std::exchange(dirty_mark_[shape], 1) == 0) dirty_.push_back(shape);
    }

    /// Every shape reads the classes as the last round left them, so the order within a round is free.
    void run_round() {
        const std::vector<uint32_t> shapes = std::exchange(dirty_, {});
        if (++rounds_ <= kSelectiveRounds + 1) index_occurrences(rounds_ > kSelectiveRounds);
        for (const uint32_t shape : shapes) dirty_mark_[shape] = 0;
        for (const uint32_t shape : shapes) refine(shape);

        std::vector<TypeId> changed;
        for (const auto& [occurrence, group] : moves_) {
            units_[occurrence.unit].instances[occurrence.instance].group = group;
        }
        moves_.clear();
        for (const uint32_t shape : std::exchange(split_shapes_, {})) {
            changed.push_back(leaf_of(shape));
            const Type& type = shapes_[TypeId{shape}];
            if (!type.is_tagged() || !type.named()) {
                changed.insert(changed.end(), nameless_leaves_.begin(), nameless_leaves_.end());
            }
        }
        std::ranges::sort(changed);
        changed.erase(std::unique(changed.begin(), changed.end()), changed.end());
        for (const TypeId leaf : changed) {
            if (leaf == TypeId::Void) continue;
            result_.meaning[index_of(leaf)] = Partition::kAmbiguous;
            for (const uint32_t user : users_of(leaf)) mark_dirty(user);
        }
    }

    void index_occurrences(bool of_all_shapes) {
        occurrences_.clear();
        for (uint32_t unit = 0; unit < units_.size(); ++unit) {
            const std::vector<Instance>& instances = units_[unit].instances;
            for (uint32_t instance = 1; instance < instances.size(); ++instance) {
                const uint32_t shape = index_of(result_.classes.shape_of(instances[instance].group));
                if (of_all_shapes || dirty_mark_[shape] != 0) occurrences_[shape].push_back({unit, instance});
            }
        }
    }

    /// The shapes that have instances and contain this leaf.
    std::span<const uint32_t> users_of(TypeId leaf) {
        if (users_.empty()) {
            for (uint32_t shape = 1; shape < shapes_.size(); ++shape) {
                if (has_instance_[shape] == 0) continue;
                for (const TypeId used : leaves_of(shape)) users_[index_of(used)].push_back(shape);
            }
        }
        return users_[index_of(leaf)];
    }

    void refine(uint32_t shape) {
        std::vector<uint32_t> slots;
        const std::span<const TypeId> leaves = leaves_of(shape);
        for (uint32_t edge = 0; edge < leaves.size(); ++edge) {
            if (ambiguous(leaves[edge])) slots.push_back(edge);
        }

        const std::vector<Occurrence>& occurrences = occurrences_[shape];
        std::vector<Signature> signatures;
        std::vector<uint32_t> signature_of;
        signature_of.reserve(occurrences.size());
        IdIndex distinct;
        Signature seen{kForward, std::vector<ClassId>(slots.size())};
        for (const Occurrence occurrence : occurrences) {
            const UnitInstances& unit = units_[occurrence.unit];
            const Instance instance = unit.instances[occurrence.instance];
            seen.group = instance.group;
            uint64_t hash = seen.group;
            for (size_t i = 0; i < slots.size(); ++i) {
                seen.values[i] = unit.instances[unit.edges[instance.first_edge + slots[i]]].group;
                hash = hash_step(hash, seen.values[i], 0);
            }
            const auto same = [&](uint32_t id) {
                return signatures[id - 1].group == seen.group && signatures[id - 1].values == seen.values;
            };
            const auto add = [&] {
                signatures.push_back(seen);
                return static_cast<uint32_t>(signatures.size());
            };
            signature_of.push_back(distinct.intern(hash, same, add) - 1);
        }

        for (const Signature& known : split_conflicts(result_.classes, TypeId{shape}, signatures)) {
            std::vector<ClassId>& by_edge = result_.knowledge[known.group];
            by_edge.resize(leaves.size(), kForward);
            for (size_t i = 0; i < slots.size(); ++i) by_edge[slots[i]] = known.values[i];
        }
        const size_t earlier_moves = moves_.size();
        for (size_t i = 0; i < occurrences.size(); ++i) {
            const ClassId group = signatures[signature_of[i]].group;
            if (group != units_[occurrences[i].unit].instances[occurrences[i].instance].group) {
                moves_.emplace_back(occurrences[i], group);
            }
        }
        if (moves_.size() > earlier_moves) split_shapes_.push_back(shape);
    }

    const ShapeTable& shapes_;
    std::span<UnitInstances> units_;
    Partition result_;

    std::vector<TypeId> leaves_;  ///< Those of all shapes, each shape's from left to right.
    std::vector<size_t> first_leaf_;
    std::vector<TypeId> nameless_leaves_;
    std::vector<uint8_t> has_instance_;
    boost::unordered_flat_map<uint32_t, std::vector<uint32_t>> users_;
    boost::unordered_flat_map<uint32_t, std::vector<Occurrence>> occurrences_;

    unsigned rounds_ = 0;
    std::vector<uint32_t> dirty_;
    std::vector<uint8_t> dirty_mark_;
    std::vector<std::pair<Occurrence, ClassId>> moves_;
    std::vector<uint32_t> split_shapes_;
};

}  // namespace

Partition partition_instances(const ShapeTable& shapes, std::span<UnitInstances> units,
                              std::span<const TypeId> also_ambiguous) {
    return Refiner(shapes, units).run(also_ambiguous);
}

}  // namespace symtype::dedup
