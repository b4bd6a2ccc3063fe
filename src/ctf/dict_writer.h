#pragma once

#include "ctf/dynamic_symbols.h"
#include "ctf/placement.h"

namespace symtype::ctf {

/// Writes the dicts of one placement. Thread-safe.
class DictWriter {
public:
    /// Without `dynamic`, tables are indexed and each dict has all its strings. `place` is for errors.
    DictWriter(const OwnedGraph& graph, const DictPlan& parent, const DynamicSymbols* dynamic,
               std::string place);

    /// Uncompressed. The parent has neither name.
    [[nodiscard]] std::vector<uint8_t> write(const DictPlan& plan, std::string_view parent_name,
                                             std::string_view unit_name) const;

private:
    class Job;

    const OwnedGraph& graph_;
    const DynamicSymbols* dynamic_;
    std::string place_;
    std::vector<uint32_t> parent_ids_;  ///< By type; zero if it is not the parent's.
    TypeId index_type_ = TypeId::Void;
};

}  // namespace symtype::ctf
