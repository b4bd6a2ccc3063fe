#pragma once

#include "btf/simplify.h"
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

/// Puts the BTF into an ELF file's sections, in place of any that it has. Atomic.
void write_btf_into(const std::string& path, BtfOutput output);

}  // namespace symtype
