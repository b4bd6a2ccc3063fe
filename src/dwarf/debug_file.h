#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "object/data_relocator.h"

namespace symtype::dwarf {

enum class SectionId : uint8_t {
    Abbrev,
    Str,
    LineStr,
    StrOffsets,
    Addr,
    Loc,
    Loclists,
    Ranges,
    Rnglists,
    Line,
    Aranges,
    CuIndex,
    TuIndex,
};

/// The DWARF sections of one ELF file, decompressed and relocated when they are first needed. Thread-safe.
class DebugFile {
public:
    /// With `split`, the sections that end in .dwo.
    explicit DebugFile(std::shared_ptr<const object::ElfFile> elf, bool split = false);

    /// How many bytes of units the file stores; zero if it has no DWARF.
    static uint64_t stored_unit_bytes(const object::ElfFile& elf);

    struct UnitSection {
        Blob contents;
        bool old_type_units;  ///< DWARF 4's .debug_types
    };

    [[nodiscard]] const object::ElfFile& elf() const { return *elf_; }
    [[nodiscard]] const std::shared_ptr<const object::ElfFile>& shared_elf() const { return elf_; }
    [[nodiscard]] ByteOrder order() const { return elf_->order(); }
    [[nodiscard]] bool split() const { return split_; }
    /// For AArch64 and AIX, clang gives a thread-local variable no location.
    [[nodiscard]] bool may_have_unplaced_thread_locals() const;

    /// Empty if the file has no such section.
    [[nodiscard]] const Blob& section(SectionId id) const;
    /// Every .debug_info and .debug_types section: an object file has one for each type unit.
    [[nodiscard]] std::vector<UnitSection> load_unit_sections(unsigned workers) const;
    /// Whether a linker left each string of .debug_str there just once.
    [[nodiscard]] bool has_merged_strings() const;
    /// Gives back the pages of the sections that are read only here and there.
    void evict_side_tables() const;

private:
    static constexpr size_t kSectionCount = static_cast<size_t>(SectionId::TuIndex) + 1;

    struct LazySection {
        const object::Section* header = nullptr;
        std::mutex mutex;
        std::atomic<bool> loaded = false;
        Blob contents;
    };

    std::shared_ptr<const object::ElfFile> elf_;
    object::DataRelocator relocator_;
    bool split_;
    bool has_thread_locals_ = false;
    std::vector<const object::Section*> unit_sections_;
    mutable std::array<LazySection, kSectionCount> sections_;
};

}  // namespace symtype::dwarf
