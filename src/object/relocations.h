#pragma once

#include "object/elf_file.h"

namespace symtype::object {

struct Relocation {
    uint64_t offset = 0;
    uint32_t symbol = 0;
    uint32_t type = 0;
    int64_t addend = 0;  ///< Zero in a SHT_REL table, where the place itself holds the addend.
};

/// A view of one SHT_REL or SHT_RELA section.
class RelocationTable {
public:
    RelocationTable(const ElfFile& file, const Section& table)
        : records_(file.contents(table)), encoding_(file.encoding()), has_addends_(table.type == SHT_RELA) {}

    static bool is_table(const Section& section) {
        return section.type == SHT_RELA || section.type == SHT_REL;
    }

    [[nodiscard]] size_t size() const { return records_.size() / encoding_.relocation_size(has_addends_); }
    [[nodiscard]] bool has_addends() const { return has_addends_; }
    [[nodiscard]] const Blob& records() const { return records_; }

    [[nodiscard]] Relocation operator[](size_t index) const {
        return decode(records_.data(), index, encoding_, has_addends_);
    }

    static Relocation decode(const uint8_t* records, size_t index, Encoding encoding, bool has_addends) {
        FieldReader fields{records + index * encoding.relocation_size(has_addends), encoding};
        uint64_t offset = 0;
        uint64_t info = 0;
        uint64_t addend = 0;
        fields.words(offset, info);
        if (has_addends) fields.words(addend);
        if (encoding.wide()) {
            return {offset, static_cast<uint32_t>(ELF64_R_SYM(info)), static_cast<uint32_t>(info),
                    static_cast<int64_t>(addend)};
        }
        return {offset, static_cast<uint32_t>(ELF32_R_SYM(info)), static_cast<uint32_t>(ELF32_R_TYPE(info)),
                sign_extend(addend, 32)};
    }

private:
    Blob records_;
    Encoding encoding_;
    bool has_addends_;
};

}  // namespace symtype::object
