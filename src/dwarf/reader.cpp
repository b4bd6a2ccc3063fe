#include "dwarf/reader.h"

#include <algorithm>
#include <atomic>
#include <boost/pending/disjoint_sets.hpp>
#include <numeric>

#include "dwarf/definitions.h"
#include "dwarf/layout_search.h"
#include "dwarf/split_units.h"
#include "dwarf/unit_filter.h"
#include "support/parallel.h"

namespace symtype::dwarf {
namespace {

/// Keeps the memory in use small, by giving back the file's pages behind the scan.
void evict_behind(const UnitHeader& unit) {
    constexpr uint64_t kStretch = 8 << 20;
    const uint64_t stretches = (unit.offset + unit.size) / kStretch;
    if (stretches == unit.offset / kStretch) return;
    const uint64_t first = std::max(unit.offset / kStretch, uint64_t{1}) - 1;
    unit.section->evict(first * kStretch, (stretches - first) * kStretch);
    unit.file->evict_side_tables();
}

/// Reads each unit by itself, in parallel. That is all there is to do for most programs. A unit that turns
/// out to refer to others is read again afterwards, in a group with them.
class FileReader {
public:
    FileReader(const Options& options, Deduplicator& deduplicator, Workers workers, uint32_t input)
        : options_(options),
          deduplicator_(deduplicator),
          workers_(workers),
          input_(input),
          states_(workers.count) {}

    FileResult run(const std::shared_ptr<const object::ElfFile>& elf, const std::string& program_path) {
        own_units_ = open(elf);
        if (options_.layouts) search_.emplace(*options_.layouts, deduplicator_);
        filter_ = choose_filter();
        read_units(program_path);
        if (search_ && search_->widen_if_needed()) {
            filter_.reset();
            outcomes_.clear();
            deduplicator_.discard(workers_, [](UnitKey) { return true; });
            read_units(program_path);
        }
        return collect();
    }

private:
    struct State {
        explicit State(const UnitDirectory& directory) : group(directory) {}
        AbbreviationTable root_table;
        UnitGroup group;
        Scan scan;
        UnwantedNames unwanted;
    };

    struct Outcome {
        bool wanted = false;
        std::string name;
        std::vector<Definition> definitions;
        std::vector<uint32_t> needs;
        std::unique_ptr<SplitLink> split_link;
    };

    /// Returns the file's own units.
    std::vector<uint32_t> open(const std::shared_ptr<const object::ElfFile>& elf) {
        const auto file = std::make_shared<const DebugFile>(elf);
        UnitDirectory::Range range = directory_.add(file, workers_.count);
        if (range.end == 0) range = add_split_file(directory_, elf);
        if (auto supplement = options_.finder.find_supplement(*elf)) {
            directory_.add_supplement(std::make_shared<const DebugFile>(std::move(supplement)),
                                      workers_.count);
        }
        if (file->has_merged_strings()) {
            if (const auto first = deduplicator_.add_strings(file->section(SectionId::Str))) {
                tokens_ = {file.get(), index_of(*first), file->section(SectionId::Str).size()};
            }
        }
        std::vector<uint32_t> units(range.end - range.first);
        std::iota(units.begin(), units.end(), range.first);
        return units;
    }

    void read_units(const std::string& program_path) {
        read_alone(own_units_);
        std::vector<Skeleton> skeletons;
        for (uint32_t unit = 0; unit < outcomes_.size(); ++unit) {
            if (const auto& link = outcomes_[unit].split_link) skeletons.push_back({unit, *link});
        }
        if (!skeletons.empty() && split_units_.empty() && !has_stopped())
            split_units_ = add_split_units(directory_, skeletons, program_path);
        read_alone(split_units_);
        read_groups();
    }

    [[nodiscard]] std::optional<UnitFilter> choose_filter() const {
        if (own_units_.empty()) return std::nullopt;
        const DebugFile& file = *directory_[own_units_.front()].file;
        if (!options_.only_units_with_addresses.empty())
            return UnitFilter::for_addresses(file, options_.only_units_with_addresses);
        // A unit may import a type from a supplement without naming it.
        if (!options_.layouts || !options_.layouts->file_is_alone || directory_.supplement() != nullptr)
            return std::nullopt;
        return UnitFilter::for_name(file, options_.layouts->name);
    }

    [[nodiscard]] bool has_stopped() const { return search_ && search_->is_over(); }

    State& state_of(unsigned worker) {
        if (!states_[worker]) states_[worker] = std::make_unique<State>(directory_);
        return *states_[worker];
    }

    void read_alone(const std::vector<uint32_t>& units) {
        outcomes_.resize(directory_.size());
        parallel_for(units.size(), workers_.count, [&](size_t index, unsigned worker) {
            if (has_stopped()) return;
            const UnitHeader& header = directory_[units[index]];
            if (filter_ && !filter_->passes(header, state_of(worker).root_table, directory_.supplement()))
                return finished_with(header);
            UnitGroup& group = state_of(worker).group;
            group.reset(std::span(units).subspan(index, 1), false);
            const UnitReader& reader = group[0].reader;
            Outcome& outcome = outcomes_[units[index]];
            outcome.name = reader.name();
            if (reader.split_link()) {
                outcome.split_link = std::make_unique<SplitLink>(*reader.split_link());
            } else if (!options_.wants_language || options_.wants_language(reader.language())) {
                outcome.wanted = true;
                warm_strings(reader);
                read_group(worker, outcome);
            }
            finished_with(header);
        });
    }

    /// An object file's units each have strings of their own, which they use in no order.
    void warm_strings(const UnitReader& reader) const {
        constexpr size_t kMostToWarm = 512 << 10;
        const UnitHeader& unit = reader.header();
        if (tokens_.size != 0) return;
        // Their share of the strings is about as their share of the entries.
        const Bytes strings = unit.file->section(SectionId::Str).bytes();
        const double share = static_cast<double>(strings.size()) / static_cast<double>(unit.section->size());
        const Bytes rest = strings.subspan(
            std::min(static_cast<size_t>(static_cast<double>(unit.offset) * share), strings.size()));
        if (share < 2)
            warm_cache(
                rest.first(std::min({static_cast<size_t>(unit.size * share), rest.size(), kMostToWarm})));
    }

    /// Reads the worker's group, unless it lacks a unit.
    void read_group(unsigned worker, Outcome& outcome) {
        auto& [root_table, group, scan, unwanted] = state_of(worker);
        const size_t own_parts = group.size();
        // A definition may lead to a unit that the scan had no reason to ask for. Then all starts over.
        for (size_t scanned = 0; scanned != group.size();) {
            Unit& unit = deduplicator_.begin_unit(workers_.first + worker);
            scan_group(group, tokens_, unit, scan);
            scanned = group.size();
            if (group.missing().empty()) {
                link_types(group, unit, scan);
                outcome.definitions =
                    read_definitions(group, own_parts, scan, tokens_, options_, unwanted, unit);
            }
            outcome.needs = group.missing();
            if (!outcome.needs.empty()) return;
            if (search_) search_->look_at(unit);
        }
        deduplicator_.end_unit(workers_.first + worker, {input_, group[0].index}, {group.describe(0)});
    }

    void finished_with(const UnitHeader& unit) {
        if (options_.on_progress && !unit.file->split()) options_.on_progress(unit.size);
        evict_behind(unit);
    }

    /// The wanted units that refer to each other, or to the same other unit.
    std::vector<std::vector<uint32_t>> find_groups() {
        boost::disjoint_sets_with_storage<> sets(outcomes_.size());
        std::vector<bool> grouped(outcomes_.size());
        for (size_t unit = 0; unit < outcomes_.size(); ++unit) {
            for (const size_t needed : outcomes_[unit].needs) {
                sets.union_set(unit, needed);
                grouped[unit] = grouped[needed] = true;
            }
        }
        std::vector<std::vector<uint32_t>> groups;
        boost::unordered_flat_map<size_t, size_t> group_of_set;
        for (uint32_t unit = 0; unit < outcomes_.size(); ++unit) {
            if (!grouped[unit] || !outcomes_[unit].wanted) continue;
            const auto [entry, is_new] = group_of_set.try_emplace(sets.find_set(size_t{unit}), groups.size());
            if (is_new) groups.emplace_back();
            groups[entry->second].push_back(unit);
            outcomes_[unit].definitions.clear();
        }
        if (!groups.empty()) {
            deduplicator_.discard(workers_,
                                  [&](UnitKey key) { return key.input == input_ && grouped[key.unit]; });
        }
        return groups;
    }

    void read_groups() {
        const std::vector<std::vector<uint32_t>> groups = find_groups();
        parallel_for(groups.size(), workers_.count, [&](size_t index, unsigned worker) {
            // Even after the first layout was found, since its unit may now be in a group.
            if (search_ && search_->has_failed()) return;
            state_of(worker).group.reset(groups[index], true);
            read_group(worker, outcomes_[groups[index].front()]);
        });
    }

    FileResult collect() {
        FileResult result;
        size_t total = 0;
        for (const Outcome& outcome : outcomes_) total += outcome.definitions.size();
        result.definitions.reserve(total);
        for (Outcome& outcome : outcomes_) {
            result.has_units |= outcome.wanted;
            result.unit_names.push_back(std::move(outcome.name));
            const auto first = static_cast<uint32_t>(result.definitions.size());
            for (Definition& definition : std::exchange(outcome.definitions, {})) {
                if (definition.origin != Definition::kNone) definition.origin += first;
                result.definitions.push_back(std::move(definition));
            }
        }
        return result;
    }

    const Options& options_;
    Deduplicator& deduplicator_;
    Workers workers_;
    uint32_t input_;
    UnitDirectory directory_;
    StringTokens tokens_;
    std::vector<uint32_t> own_units_;
    std::vector<uint32_t> split_units_;
    std::optional<UnitFilter> filter_;
    std::optional<LayoutSearch> search_;
    std::vector<std::unique_ptr<State>> states_;
    std::vector<Outcome> outcomes_;  ///< By unit; a group's is at its first.
};

}  // namespace

uint64_t unit_bytes(const object::ElfFile& elf) { return DebugFile::stored_unit_bytes(elf); }

bool may_have_name(const std::shared_ptr<const object::ElfFile>& elf, std::string_view name,
                   const object::DebugFileFinder& finder, unsigned workers) {
    if (finder.find_supplement(*elf)) return true;
    const auto file = std::make_shared<const DebugFile>(elf);
    const std::optional<UnitFilter> filter = UnitFilter::for_name(*file, name);
    if (!filter) return true;
    UnitDirectory directory;
    std::atomic<bool> found = directory.add(file, workers).end == 0;  // a .dwo file's units are not these
    std::vector<AbbreviationTable> tables(workers);
    parallel_for(directory.size(), workers, [&](size_t index, unsigned worker) {
        const UnitHeader& unit = directory[static_cast<uint32_t>(index)];
        if (!found && filter->passes(unit, tables[worker], nullptr)) found = true;
        evict_behind(unit);
    });
    return found;
}

FileResult read_dwarf(const std::shared_ptr<const object::ElfFile>& elf, const std::string& program_path,
                      const Options& options, Deduplicator& deduplicator, Workers workers, uint32_t input) {
    return FileReader(options, deduplicator, workers, input).run(elf, program_path);
}

}  // namespace symtype::dwarf
