#pragma once

#include <optional>
#include <string>
#include <vector>

#include "object/elf_file.h"

namespace symtype::imports {

inline constexpr std::string_view kRecordSection = ".symtype.imports";

/// What one SYMTYPE_IMPORT asks for.
struct Request {
    std::string tag;          ///< Of the struct whose first member points to the expected type.
    std::string name;         ///< As the importer declares it.
    std::string symbol;       ///< As the provider defines it.
    std::string source_file;  ///< Empty if none is named.
    bool is_per_cpu = false;

    auto operator<=>(const Request&) const = default;
};

/// From a record's text, with the letter before it. Nothing if it is malformed.
std::optional<Request> parse_request(std::string_view record);

/// The file's requests, by name and without repeats. Throws if a record is malformed.
std::vector<Request> read_requests(const object::ElfFile& file);

}  // namespace symtype::imports
