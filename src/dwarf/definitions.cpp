#include "dwarf/definitions.h"

#include <algorithm>

#include "dwarf/locations.h"

namespace symtype::dwarf {
namespace {

constexpr unsigned kMaxOrigins = 100;

/// What an entry says, together with the entries that it completes or is a copy of.
struct Facts {
    const UnitReader* name_reader = nullptr;  ///< Of the unit that `name` is from.
    Value name;
    std::string_view linkage_name;
    Position type = 0;
    Position origin = 0;  ///< The first step.
    /// The last on the way that is no mere declaration: for a function, the one with the source's parameters.
    Position source = 0;
    bool external = false;
    bool artificial = false;
    uint64_t convention = 0;
    bool prototyped = false;

    [[nodiscard]] std::string_view name_text() const { return name_reader->text(name); }
};

class DefinitionReader {
public:
    DefinitionReader(UnitGroup& group, const Scan& scan, StringTokens tokens, const Options& options,
                     UnwantedNames& unwanted, Unit& unit)
        : group_(group), scan_(scan), tokens_(tokens), options_(options), unwanted_(unwanted), unit_(unit) {}

    std::vector<Definition> run(Position own_end) {
        unit_.first_symbol_node = unit_.store.size();
        std::vector<Position> positions;
        std::vector<Position> origins;
        for (const Scan::Subprogram& function : scan_.subprograms) {
            if (function.declaration || function.position >= own_end) continue;
            if (const std::optional<Position> origin = read_function(function)) {
                positions.push_back(function.position);
                origins.push_back(*origin);
            }
        }
        for (size_t i = 0; i < origins.size(); ++i) {
            const auto found = std::ranges::lower_bound(positions, origins[i]);
            if (found != positions.end() && *found == origins[i]) {
                definitions_[i].origin = static_cast<uint32_t>(found - positions.begin());
            }
        }
        for (const Scan::Variable& variable : scan_.variables) {
            // dwz may move a thread-local variable, which has no address, to the file that programs share.
            if (variable.position < own_end || group_.part_at(variable.position).reader.in_supplement())
                read_variable(variable);
        }
        unit_.end_symbol_node = unit_.store.size();
        return std::move(definitions_);
    }

private:
    Die die_at(const UnitGroup::Part& part, Position position, DieBuffer& buffer) {
        return part.reader.entry_at(position - part.base, buffer).die;
    }

    /// `die` is the entry at `position`.
    Facts gather(Position position, Die die) {
        Facts facts;
        const UnitGroup::Part* part = &group_.part_at(position);
        for (unsigned steps = 0;; ++steps) {
            if (!facts.name.present()) {
                facts.name = die.value(Field::Name);
                facts.name_reader = &part->reader;
            }
            if (facts.linkage_name.empty() && die.has(Field::LinkageName)) {
                facts.linkage_name = part->reader.text(die, Field::LinkageName);
            }
            if (facts.type == 0) facts.type = group_.target_of(*part, die, Field::Type);
            facts.external |= die[Field::External] != 0;
            facts.prototyped |= die[Field::Prototyped] != 0;
            if (facts.convention != kConventionNoCall && die.has(Field::CallingConvention))
                facts.convention = die[Field::CallingConvention];
            facts.artificial |= die[Field::Artificial] != 0;
            if (die[Field::Declaration] == 0) facts.source = position;

            const Position next = group_.target_of(*part, die, Field::Origin);
            if (next == 0 || next == position) return facts;
            if (steps == kMaxOrigins) fail(group_.describe(position), "corrupt: the entry is its own origin");
            if (steps == 0) facts.origin = next;
            position = next;
            part = &group_.part_at(position);
            die = die_at(*part, position, origin_buffer_);
        }
    }

    /// A type in a unit that has only just joined the group is left for the next scan.
    [[nodiscard]] TypeId type_at(Position position) const {
        return position < scanned_end_ ? scan_.node_at(group_, position) : TypeId::Void;
    }

    NameId token_of(const Facts& facts) { return NameReader(*facts.name_reader, tokens_, unit_)(facts.name); }

    bool wants_function(const Facts& facts, std::optional<uint64_t> address) {
        const bool repeats =
            tokens_.size != 0 && !address && facts.name.present() && facts.linkage_name.empty();
        if (repeats && unwanted_.contains(token_of(facts))) return false;
        const bool wanted =
            options_.wants_definition({Kind::Function, facts.name_text(), facts.linkage_name, address});
        if (repeats && !wanted) unwanted_.insert(token_of(facts));
        return wanted;
    }

    [[nodiscard]] const Scan::Subprogram* subprogram_at(Position position) const {
        const auto found =
            std::ranges::lower_bound(scan_.subprograms, position, {}, &Scan::Subprogram::position);
        return found != scan_.subprograms.end() && found->position == position ? &*found : nullptr;
    }

    void for_each_parameter(const Scan::Subprogram& function, auto visit) {
        const UnitGroup::Part& part = group_.part_at(function.position);
        for (uint32_t next = function.first_parameter; next != 0; next = scan_.parameters[next].next) {
            const Position position = scan_.parameters[next].position;
            const Die die = die_at(part, position, parameter_buffer_);
            visit(part.reader, die, gather(position, die));
        }
    }

    bool lists(const Scan::Subprogram& function, Position source_parameter) {
        bool listed = false;
        for_each_parameter(function, [&](const UnitReader&, const Die&, const Facts& parameter) {
            listed |= parameter.source == source_parameter;
        });
        return listed;
    }

    /// Returns the function's origin, or nothing if it is not wanted.
    std::optional<Position> read_function(const Scan::Subprogram& function) {
        const UnitGroup::Part& part = group_.part_at(function.position);
        const Die die = die_at(part, function.position, buffer_);
        const Facts facts = gather(function.position, die);
        std::optional<uint64_t> address = part.reader.address(die, Field::LowPc);
        const bool scattered = !address && options_.scattered_addresses;
        if (scattered) address = first_range_start(part.reader, die);
        if (!wants_function(facts, address)) return std::nullopt;

        const Scan::Subprogram* source =
            facts.source == function.position ? &function : subprogram_at(facts.source);
        if (source == nullptr) source = &function;
        parameters_.clear();
        parameter_sources_.clear();
        for_each_parameter(*source, [&](const UnitReader&, const Die&, const Facts& parameter) {
            // g++'s constructors and destructors are copies of one that has the hidden parameters of them
            // all.
            if (parameter.artificial && !parameters_.empty() && source != &function &&
                !lists(function, parameter.source))
                return;
            parameters_.push_back({token_of(parameter), type_at(parameter.type)});
            parameter_sources_.push_back(parameter.source);
        });
        Type prototype{.kind = Kind::Prototype, .target = type_at(facts.type)};
        prototype.set(Flag::Variadic, source->variadic);

        Definition& definition =
            add(Kind::Function, part, facts, unit_.store.add(prototype, parameters_), address);
        definition.convention_changed = facts.convention == kConventionNoCall;
        definition.has_own_convention = facts.convention > kConventionNoCall;
        definition.scattered = scattered;
        // With -g1, a compiler lists functions as an assembler does: without any type.
        definition.in_assembly |= !has_types_ && !facts.prototyped;
        if (options_.parameter_places) read_places(function, definition);
        read_annotations(source->position, definition);
        if (!definition.extras || definition.extras->annotations.empty())
            read_annotations(function.position, definition);
        return facts.origin;
    }

    void read_places(const Scan::Subprogram& function, Definition& definition) {
        constexpr ptrdiff_t kLastPosition = UINT8_MAX;
        const std::span sources =
            std::span(parameter_sources_).first(std::min<size_t>(parameter_sources_.size(), kLastPosition));
        for_each_parameter(function, [&](const UnitReader& reader, const Die& die, const Facts& parameter) {
            ParameterPlace place = parameter_place(reader, die);
            place.position =
                static_cast<uint8_t>(std::ranges::find(sources, parameter.source) - sources.begin());
            definition.parameters.push_back(place);
        });
    }

    void read_variable(const Scan::Variable& variable) {
        const UnitGroup::Part& part = group_.part_at(variable.position);
        const Die die = die_at(part, variable.position, buffer_);
        const Facts facts = gather(variable.position, die);
        const StaticLocation location =
            static_location(part.reader, die).value_or(StaticLocation{.thread_local_storage = true});
        const auto address = location.thread_local_storage ? std::nullopt : std::optional(location.address);
        const std::string_view name = facts.name_text();
        if (name.empty() && facts.linkage_name.empty()) return;  // a string literal
        if (!options_.wants_definition(
                {Kind::Variable, name, facts.linkage_name, address, variable.in_function}))
            return;

        Definition& definition = add(Kind::Variable, part, facts, type_at(facts.type), address);
        definition.thread_local_storage = location.thread_local_storage;
        definition.in_function = variable.in_function;
        read_annotations(variable.position, definition);
    }

    Definition& add(Kind kind, const UnitGroup::Part& part, const Facts& facts, TypeId type,
                    std::optional<uint64_t> address) {
        const NameId name = facts.name.present() ? token_of(facts) : unit_.name(facts.linkage_name);
        unit_.symbols.push_back(unit_.store.add({.kind = kind, .name = name, .target = type}));
        Definition& definition = definitions_.emplace_back();
        definition.kind = kind;
        definition.unit = part.index;
        definition.address = address.value_or(0);
        definition.has_address = address.has_value();
        definition.external = facts.external;
        definition.artificial = facts.artificial;
        definition.in_assembly = part.reader.language() == Language::Assembly;
        definition.from_clang = part.reader.from_clang();
        if (!facts.linkage_name.empty() && facts.name.present() && facts.linkage_name != facts.name_text()) {
            extras_of(definition).linkage_name = facts.linkage_name;
        }
        return definition;
    }

    static Definition::Extras& extras_of(Definition& definition) {
        if (!definition.extras) definition.extras = std::make_unique<Definition::Extras>();
        return *definition.extras;
    }

    void read_annotations(Position owner, Definition& definition) {
        for (const Scan::Tagging& tagging :
             std::ranges::equal_range(scan_.taggings, owner, {}, &Scan::Tagging::owner)) {
            for_each_annotation(
                group_, tagging.annotation, [&](std::string_view name, std::string_view text) {
                    if (name == "btf_decl_tag")
                        extras_of(definition).annotations.push_back({std::string(text), tagging.component});
                });
        }
    }

    UnitGroup& group_;
    const Scan& scan_;
    StringTokens tokens_;
    const Options& options_;
    UnwantedNames& unwanted_;
    Unit& unit_;
    Position scanned_end_ = group_.end();
    bool has_types_ = unit_.store.size() > 1;
    std::vector<Definition> definitions_;

    DieBuffer buffer_;
    DieBuffer parameter_buffer_;
    DieBuffer origin_buffer_;
    std::vector<Member> parameters_;
    std::vector<Position> parameter_sources_;
};

}  // namespace

std::vector<Definition> read_definitions(UnitGroup& group, size_t own_parts, const Scan& scan,
                                         StringTokens tokens, const Options& options, UnwantedNames& unwanted,
                                         Unit& unit) {
    if (!options.wants_definition) return {};
    const Position own_end = own_parts < group.size() ? group[own_parts].base : group.end();
    return DefinitionReader(group, scan, tokens, options, unwanted, unit).run(own_end);
}

}  // namespace symtype::dwarf
