#pragma once

#include <span>

#include "types/definition.h"
#include "types/type_graph.h"

namespace symtype::kernel {

/// For integers, in DWARF's numbering. As in pahole, some machines have only their count, with a number that
/// is no register's, and the rest nothing.
std::span<const uint8_t> argument_registers(uint16_t machine);

/// Ways in which compiled code may differ from its prototype. A BPF program that attached to such a function
/// would read the wrong arguments.
struct CallFacts {
    bool optimised = false;            ///< A parameter is missing, or not in any register.
    bool unexpected_register = false;  ///< A parameter is in another register than the ABI's.
    bool uncertain = false;  ///< A packed struct is on the stack, at an alignment that BTF cannot tell.
};

/// Compares where one copy of a function has its parameters with where the machine's ABI puts them.
CallFacts check_call(const OwnedGraph& graph, uint16_t machine, const Definition& function,
                     std::span<const ParameterPlace> places);

}  // namespace symtype::kernel
