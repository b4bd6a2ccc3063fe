#pragma once

#include <span>
#include <string>

#include <symtype/import.h>

namespace symtype::imports {

/// Binds all the slots to one loaded object, or none of them. Returns the refusals, a few lines each; empty
/// if there is none. Throws if the object is not loaded or a file is corrupt. Thread-safe.
std::string bind_slots(const char* object, std::span<symtype_slot* const> slots);

void release_slot(symtype_slot& slot);

}  // namespace symtype::imports
