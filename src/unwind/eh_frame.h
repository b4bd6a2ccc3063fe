#pragma once

#include "code/facts.h"
#include "support/cursor.h"

namespace symtype::unwind {

/// A common information entry: what several FDEs share.
struct Cie {
    uint64_t offset = 0;
    uint64_t code_alignment = 1;
    int64_t data_alignment = -8;
    uint64_t return_column = 0;
    uint8_t pointer_encoding = 0;
    uint8_t lsda_encoding = 0xff;
    bool has_augmentation_data = false;
    bool is_signal_frame = false;
    bool uses_b_key = false;
    Bytes program;
};

/// A frame description entry: the rows for one range of code.
struct Fde {
    uint64_t offset = 0;
    uint32_t cie = 0;
    code::Range range;
    uint64_t lsda = 0;  ///< The address of its exception table, or zero.
    Bytes program;      ///< It runs to the end of the entry.
};

/// A file's .eh_frame section, which may be missing.
class EhFrame {
public:
    /// The image must outlive this. Throws if the section is corrupt.
    explicit EhFrame(const code::Image& image);

    [[nodiscard]] const code::Image& image() const { return *image_; }
    [[nodiscard]] const object::Section* section() const { return section_; }
    /// Relocated.
    [[nodiscard]] const Blob& contents() const { return contents_; }
    /// Where the entries end: at a terminator, or with the section.
    [[nodiscard]] uint64_t end_offset() const { return end_offset_; }
    /// By address.
    [[nodiscard]] std::span<const Fde> fdes() const { return fdes_; }
    [[nodiscard]] const Cie& cie_of(const Fde& fde) const { return cies_[fde.cie]; }
    [[nodiscard]] const Fde* find(uint64_t address) const;
    /// Those that hold an address of the range.
    [[nodiscard]] std::span<const Fde> overlapping(code::Range range) const;

private:
    void read_cie(uint64_t offset, Cursor body);
    void read_fde(uint64_t offset, uint64_t cie_offset, Cursor body);

    const code::Image* image_;
    const object::Section* section_;
    Blob contents_;
    uint64_t end_offset_ = 0;
    std::vector<Cie> cies_;
    std::vector<Fde> fdes_;
};

/// Reads a pointer in one of the DW_EH_PE encodings. The cursor's blob lies at the address `base`.
uint64_t read_pointer(Cursor& cursor, uint8_t encoding, uint64_t base);

}  // namespace symtype::unwind
