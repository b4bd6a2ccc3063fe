#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "support/blob.h"
#include "types/dedup/instances.h"
#include "types/dedup/shape_table.h"
#include "types/dedup/unit.h"
#include "types/type_graph.h"

namespace symtype {

/// A run of the deduplicator's workers that a reader may use.
struct Workers {
    unsigned first = 0;
    unsigned count = 1;
};

/// Merges the types of many units into one graph, in which each distinct type stands once.
///
/// Two different types never merge. A forward declaration is bound to a definition only if its name has just
/// one, or if the type, function or variable that holds it was seen with just one. The result depends on the
/// units and their keys, and not on which worker read which.
///
/// docs/deduplication.md explains the method.
class Deduplicator {
public:
    struct Options {
        unsigned workers = 1;
        /// Rewrites each unit first. A writer drops here what its format cannot tell apart.
        std::function<void(Unit&)> prepare;
        /// About how many distinct types there will be. It only spares growing the tables.
        size_t expected_types = 0;
    };

    struct FinishOptions {
        /// Tagged names that have another definition elsewhere, so that one here is not their only one.
        std::vector<std::pair<Kind, std::string>> defined_elsewhere;
        bool list_unit_types = false;
    };

    struct SymbolType {
        NameId name = NameId::None;
        TypeId type = TypeId::Void;
    };

    struct UnitResult {
        UnitKey key;
        std::vector<SymbolType> symbols;  ///< For each of Unit::symbols.
        std::vector<TypeId> types;        ///< All that the unit defined, ascending. Only on request.
    };

    struct Result {
        OwnedGraph graph;
        /// Types from here on are used only by symbols.
        uint32_t first_symbol_type = 0;
        std::vector<UnitResult> units;  ///< In order of their keys.
    };

    explicit Deduplicator(Options options);
    ~Deduplicator();

    [[nodiscard]] Workers workers() const { return {0, static_cast<unsigned>(workers_.size())}; }

    /// Lets units name the strings of a block by the returned token plus their offset, which spares reading
    /// them. It pays only if a block holds each string once. Returns nothing if tokens have run out.
    /// Thread-safe.
    std::optional<NameId> add_strings(Blob block);

    /// An empty unit to fill. Calls for different workers may overlap.
    Unit& begin_unit(unsigned worker);
    /// Takes the worker's unit. `place` names it in errors.
    void end_unit(unsigned worker, UnitKey key, const Origin& place);
    /// Forgets the units that these workers took since the last flush and for whose key `unwanted` holds.
    void discard(Workers workers, const std::function<bool(UnitKey)>& unwanted);
    /// Pools what the workers have, and frees their tables. Earlier tokens become invalid.
    void flush();

    /// May be called again, with other options.
    Result finish(const FinishOptions& options);

    /// Not while another thread may add strings.
    [[nodiscard]] std::string_view text_of(NameId token, const Unit& unit) const;

private:
    struct Worker;
    struct Block {
        uint32_t first_token;
        Blob strings;
    };

    void prefetch_text(const Type& shape, const TypeStore& store) const;
    void pool(Worker& worker);

    std::function<void(Unit&)> prepare_;
    size_t expected_types_;
    std::vector<std::unique_ptr<Worker>> workers_;
    std::mutex blocks_mutex_;
    std::vector<Block> blocks_;

    NameTable names_;
    dedup::ShapeTable shapes_;
    std::vector<dedup::UnitInstances> units_;
};

}  // namespace symtype
