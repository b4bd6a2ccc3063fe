#pragma once

// The passes over an analysis, in the order in which they run. Each is in the file that is named above it.

#include "kernel/objtool/analysis.h"

namespace symtype::objtool {

// annotations.cpp
/// Returns the instructions after which control goes on, whatever they seem to do.
std::vector<Index> read_annotations(Analysis& analysis);
void read_unwind_hints(Analysis& analysis);

// alternatives.cpp: the code that the kernel patches, and the ways that exceptions take.
void read_alternatives(Analysis& analysis);

// branches.cpp: where each direct jump and call goes, and which table lists it.
void resolve_branches(Analysis& analysis);

// noreturn.cpp: ends the paths at calls that never return, unless an annotation says that they go on.
void mark_dead_ends(Analysis& analysis, std::span<const Index> reachable);

// switch_tables.cpp
void find_switch_tables(Analysis& analysis);

// walker.cpp: gives each instruction its frame. Returns whether all walks were clean.
bool walk_code(Analysis& analysis);

// unreachable.cpp
void check_reachability(Analysis& analysis);

// untraining.cpp
void check_untraining(Analysis& analysis);

// mitigations.cpp
void check_mitigations(Analysis& analysis);

// endbr.cpp: checks the code whose address is taken, and lists the functions whose address is not.
void check_address_taking(Analysis& analysis);

}  // namespace symtype::objtool
