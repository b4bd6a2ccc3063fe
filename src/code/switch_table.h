#pragma once

#include "code/flow_graph.h"
#include "code/interpreter.h"

namespace symtype::code {

struct SwitchTargets {
    std::vector<uint64_t>
        addresses;  ///< Sorted and distinct. Empty if the table is not a switch of this routine.
    Range extent;   ///< Of the table itself.
};

/// Where the indirect jump at `jump`, which belongs to `routine`, can go through a table.
SwitchTargets read_switch_table(const Program& program, const Routine& routine, uint64_t jump,
                                const Table& table);

}  // namespace symtype::code
