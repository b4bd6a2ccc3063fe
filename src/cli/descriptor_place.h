#pragma once

#include <optional>
#include <string>

#include "support/json_writer.h"

namespace symtype::cli {

/// Where a function is, on a machine that has descriptors. The fields are those of SymbolInfo::Placement.
struct DescriptorPlace {
    uint64_t address;
    std::optional<uint64_t> entry;
    std::optional<uint64_t> toc;

    /// False for a variable, and on other machines.
    [[nodiscard]] bool known() const { return entry || toc; }

    [[nodiscard]] std::string text() const {
        return (entry ? fmt::format("entry {:#x}, descriptor {:#x}", *entry, address)
                      : fmt::format("entry {:#x}, no descriptor", address)) +
               (toc ? fmt::format(", TOC {:#x}", *toc) : "");
    }

    void write_fields(JsonWriter& json) const {
        if (!known()) return;
        const auto field = [&](std::string_view name, std::optional<uint64_t> value) {
            if (!value) return json.key(name).null();
            json.field(name, fmt::format("{:#x}", *value));
        };
        field("entry", entry.value_or(address));
        field("descriptor", entry ? std::optional(address) : std::nullopt);
        field("toc", toc);
    }
};

}  // namespace symtype::cli
