#pragma once

#include "kernel/objtool/analysis.h"
#include "object/symbol_editor.h"

namespace symtype::objtool {

/// Adds to an object the sections that list places in its code.
class TableWriter {
public:
    TableWriter(Analysis& analysis, object::ElfEditor& editor)
        : analysis_(analysis), editor_(editor), symbols_(editor) {}

    struct Layout {
        std::string_view name;
        uint64_t record_size = 4;
        uint64_t alignment = 1;
        uint64_t flags = SHF_ALLOC;
    };

    [[nodiscard]] Analysis& analysis() { return analysis_; }
    [[nodiscard]] object::SymbolEditor& symbols() { return symbols_; }

    /// A relocation at `offset` that points at code.
    object::Relocation reference(uint64_t offset, Location place, uint32_t type = R_X86_64_PC32);
    void add_section(const Layout& layout, std::vector<uint8_t> contents,
                     std::vector<object::Relocation> relocations = {});
    /// A section of records that are each the relative address of a place.
    void add_places(std::string_view name, std::span<const Location> places);

private:
    Analysis& analysis_;
    object::ElfEditor& editor_;
    object::SymbolEditor symbols_;
};

// prefixes.cpp: names the padding before functions, and gives it their frame. Before the ORC, therefore.
void write_prefix_symbols(TableWriter& writer);
// orc_writer.cpp
void write_orc(TableWriter& writer);

/// Patches the code, and adds all tables and symbols that the options ask for.
void write_results(Analysis& analysis, object::ElfEditor& editor);

}  // namespace symtype::objtool
