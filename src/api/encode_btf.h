#pragma once

#include "btf/simplify.h"
#include "object/elf_editor.h"
#include "open/type_loader.h"

namespace symtype {

struct BtfRequest {
    std::vector<std::string> inputs;
    /// `prepare` is set here. With `base`, the result is split BTF.
    TypeLoader::Options loading;
    btf::Features features;
    /// Add the kind layout section. Split BTF has none of its own: it borrows its base's.
    bool layout = false;
    /// Make split BTF rest on a distilled form of its base.
    bool distill = false;
    /// Read this in place of the one input, which then only names it.
    std::optional<Blob> image;
};

struct BtfOutput {
    ByteOrder order = kHostOrder;
    uint8_t word_size = 0;  ///< Zero if it is not known.
    std::vector<uint8_t> btf;
    std::vector<uint8_t> distilled_base;  ///< Empty unless it was asked for.
    std::vector<std::string> losses;  ///< A sentence for each thing that the inputs do not say and BTF needs.
};

/// Nothing if, with `dwarf_only`, no input has DWARF.
std::optional<BtfOutput> encode_btf(BtfRequest request);

/// A file that is to be edited. Throws if it is compressed.
Blob open_uncompressed(const std::string& path);

/// An ELF file that is to get BTF. Open it before encoding: a large one is copied in the meantime.
class BtfTarget {
public:
    explicit BtfTarget(const std::string& path);
    BtfTarget(const BtfTarget&) = delete;
    BtfTarget& operator=(const BtfTarget&) = delete;
    ~BtfTarget() = default;

    /// Puts the BTF into its sections, in place of any that it has. Atomic.
    void write(BtfOutput output);

private:
    object::ElfFile elf_;
    object::ElfEditor editor_;
};

}  // namespace symtype
