#pragma once

#include "check/finding.h"
#include "unwind/survey.h"

namespace symtype::check {

/// An address in words that a user can look up.
struct Place {
    std::string_view symbol;  ///< Or a section's name. Empty if the address is in neither.
    uint64_t offset = 0;
};

Place place_of(const unwind::Survey& survey, uint64_t address);
/// "symbol" or "symbol+0x10".
std::string to_text(const Place& place);

/// Sorts findings by address, gives each its symbol and source line, and drops repeated and silenced ones.
void place_findings(const unwind::Survey& survey, const Silencer& silencer, std::vector<Finding>& findings);
/// The same for findings that have their symbols.
void finish_findings(const std::shared_ptr<const object::ElfFile>& debug_file, const Silencer& silencer,
                     std::vector<Finding>& findings);

}  // namespace symtype::check
