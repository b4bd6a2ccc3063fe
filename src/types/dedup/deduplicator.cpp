#include "types/dedup/deduplicator.h"

#include <algorithm>

#include "types/dedup/graph_builder.h"
#include "types/dedup/unit_interner.h"

namespace symtype {

using dedup::GraphBuilder;
using dedup::Instance;
using dedup::UnitInstances;

struct Deduplicator::Worker {
    explicit Worker(size_t expected_shapes) : interner(expected_shapes) {
        constexpr size_t kMaxExpectedNames = 20000;  // a large file has them in a block
        unit.names().reserve(std::min(expected_shapes * 2, kMaxExpectedNames));
    }

    Unit unit;
    dedup::UnitInterner interner;
    std::vector<UnitInstances> done;
};

namespace {

/// The classes that the units define or leave unused, in order of first appearance.
std::vector<dedup::ClassId> list_root_classes(std::span<const UnitInstances> units,
                                              const dedup::ClassTree& classes) {
    std::vector<dedup::ClassId> roots;
    std::vector<uint8_t> seen(classes.size());
    for (const UnitInstances& unit : units) {
        for (const Instance& instance : std::span(unit.instances).first(unit.first_symbol_instance)) {
            if (std::exchange(seen[instance.group], 1) != 0) continue;
            // A class with variants knows less than each of them, so it is wanted only where it is used.
            if (classes.first_variant(instance.group) == dedup::kForward) roots.push_back(instance.group);
        }
    }
    return roots;
}

/// Completes `types` with the nameless types and typedefs that they use. Named definitions are all there.
void add_used_types(const TypeStore& store, std::vector<TypeId>& types, std::vector<bool>& listed) {
    std::vector<TypeId> roots = std::exchange(types, {});
    const auto list = [&](TypeId id) {
        if (id != TypeId::Void && !listed[index_of(id)]) types.push_back(id);
        listed[index_of(id)] = true;
    };
    const auto list_unless_defined = [&](TypeId id) {
        const Type& type = store[id];
        if (!type.is_tagged() || !type.named() || type.has(Flag::Incomplete)) list(id);
    };
    std::ranges::for_each(roots, list);
    for (size_t next = 0; next < types.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
        const Type& type = store[types[next]];
        list_unless_defined(type.target);
        for (const Member& member : store.members_of(type)) list_unless_defined(member.type);
    }
    for (const TypeId id : types) listed[index_of(id)] = false;
    std::ranges::sort(types);
}

}  // namespace

Deduplicator::Deduplicator(Options options)
    : prepare_(std::move(options.prepare)),
      expected_types_(options.expected_types),
      workers_(std::max(options.workers, 1U)) {}

Deduplicator::~Deduplicator() = default;

std::optional<NameId> Deduplicator::add_strings(Blob block) {
    const std::lock_guard lock(blocks_mutex_);
    const uint64_t first =
        blocks_.empty() ? Unit::kFirstInBlock : blocks_.back().first_token + blocks_.back().strings.size();
    if (first + block.size() > UINT32_MAX) return std::nullopt;
    blocks_.push_back({static_cast<uint32_t>(first), std::move(block)});
    return NameId{blocks_.back().first_token};
}

Unit& Deduplicator::begin_unit(unsigned worker) {
    if (!workers_[worker]) workers_[worker] = std::make_unique<Worker>(expected_types_);
    workers_[worker]->unit.clear();
    return workers_[worker]->unit;
}

void Deduplicator::end_unit(unsigned worker, UnitKey key, const Origin& place) {
    Worker& state = *workers_[worker];
    if (prepare_) prepare_(state.unit);
    state.done.push_back(state.interner.intern(state.unit, place));
    state.done.back().key = key;
}

void Deduplicator::discard(Workers workers, const std::function<bool(UnitKey)>& unwanted) {
    for (const auto& worker : std::span(workers_).subspan(workers.first, workers.count)) {
        if (worker)
            std::erase_if(worker->done, [&](const UnitInstances& unit) { return unwanted(unit.key); });
    }
}

std::string_view Deduplicator::text_of(NameId token, const Unit& unit) const {
    if (index_of(token) < Unit::kFirstInBlock) return unit.interned_text(token);
    const Block& block = *(std::ranges::upper_bound(blocks_, index_of(token), {}, &Block::first_token) - 1);
    return block.strings.string_at(index_of(token) - block.first_token);
}

/// Names lie scattered over megabytes, so each would otherwise be a wait for memory.
void Deduplicator::prefetch_text(const Type& shape, const TypeStore& store) const {
    if (blocks_.size() != 1) return;
    const Blob& strings = blocks_.front().strings;
    const auto prefetch = [&](NameId token) {
        __builtin_prefetch(strings.data() +
                           std::min<size_t>(index_of(token) - Unit::kFirstInBlock, strings.size()));
    };
    prefetch(shape.name);
    for (const Member& member : store.members_of(shape)) prefetch(member.name);
}

/// Interns a worker's shapes again, now by the text of their names.
void Deduplicator::pool(Worker& worker) {
    if (blocks_.empty() && units_.empty()) {  // its names are distinct already, and there is nothing to join
        names_ = std::move(worker.unit.names());
        shapes_ = std::move(worker.interner.shapes());
        units_ = std::move(worker.done);
        return;
    }
    const TypeStore& local = worker.interner.shapes().store();
    std::vector<TypeId> pooled(local.size());
    std::vector<Member> members;
    if (shapes_.size() == 1) {
        shapes_.reserve(local.size() * workers_.size(), local.members.size() * workers_.size());
        names_.reserve(local.size());
    }
    // Parameters and members repeat a few names, whose text need not be fetched again.
    std::vector<std::pair<NameId, NameId>> recent(std::min(std::bit_ceil(local.size()), 4096U));
    const auto translate = [&](NameId& name, TypeId& shape) {
        auto& [token, pooled_name] = recent[index_of(name) * 0x9e3779b1U >> 20 & (recent.size() - 1)];
        if (token != name) pooled_name = names_.intern(text_of(name, worker.unit));
        token = std::exchange(name, pooled_name);
        shape = pooled[index_of(shape)];
    };
    for (uint32_t id = 1; id < local.size(); ++id) {
        constexpr uint32_t kAhead = 8;
        prefetch_text(local.types[std::min(id + kAhead, local.size() - 1)], local);
        Type shape = local.types[id];
        members.assign(local.members_of(shape).begin(), local.members_of(shape).end());
        translate(shape.name, shape.target);
        for (Member& member : members) translate(member.name, member.type);
        pooled[id] = shapes_.intern(shape, members);
    }
    for (UnitInstances& unit : worker.done) {
        for (Instance& instance : unit.instances) instance.group = index_of(pooled[instance.group]);
        units_.push_back(std::move(unit));
    }
}

void Deduplicator::flush() {
    for (auto& worker : workers_) {
        if (worker) pool(*worker);
        worker.reset();
    }
    for (const Block& block : blocks_) block.strings.evict();
    blocks_.clear();
}

Deduplicator::Result Deduplicator::finish(const FinishOptions& options) {
    flush();
    std::ranges::sort(units_, {}, &UnitInstances::key);
    std::vector<TypeId> also_ambiguous;
    for (const auto& [kind, text] : options.defined_elsewhere) {
        const Type tag{.kind = kind, .name = names_.find(text).value_or(NameId::None)};
        const TypeId leaf = shapes_.find_leaf(dedup::ShapeTable::leaf_for_name(tag));
        if (leaf != TypeId::Void) also_ambiguous.push_back(leaf);
    }
    const dedup::Partition partition = dedup::partition_instances(shapes_, units_, also_ambiguous);

    Result result;
    result.graph.names = names_;
    result.graph.store.types.reserve(shapes_.size());
    result.graph.store.members.reserve(shapes_.store().members.size());
    GraphBuilder builder(shapes_, partition, result.graph.store);
    builder.add_all(list_root_classes(units_, partition.classes));
    result.first_symbol_type = result.graph.size();
    for (const UnitInstances& unit : units_) {
        UnitResult& out = result.units.emplace_back();
        out.key = unit.key;
        out.symbols.reserve(unit.symbols.size());
        for (const uint32_t instance : unit.symbols) {
            const dedup::ClassId group = unit.instances[instance].group;
            out.symbols.push_back(
                {shapes_[partition.classes.shape_of(group)].name, builder.add_target_of(group)});
        }
    }

    std::vector<bool> listed(options.list_unit_types ? result.graph.size() : 0);
    for (size_t i = 0; i < units_.size() && options.list_unit_types; ++i) {
        std::vector<TypeId>& types = result.units[i].types;
        for (const Instance& instance :
             std::span(units_[i].instances).first(units_[i].first_symbol_instance)) {
            types.push_back(builder.find(instance.group));
        }
        for (const SymbolType& symbol : result.units[i].symbols) types.push_back(symbol.type);
        add_used_types(result.graph.store, types, listed);
    }

    if (partition.classes.size() > shapes_.size()) {  // another call starts from the shapes again
        for (UnitInstances& unit : units_) {
            for (Instance& instance : unit.instances) {
                instance.group = index_of(partition.classes.shape_of(instance.group));
            }
        }
    }
    return result;
}

}  // namespace symtype
