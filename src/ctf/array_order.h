#pragma once

// Before version 14, gcc stored `int a[2][3]` as three arrays of two. Nothing in a dict says so; the only
// witness is the ELF file's .comment section, which names the compilers.

#include "ctf/dict.h"
#include "object/elf_editor.h"

namespace symtype::ctf {

/// What an ELF file shows of who made its CTF.
class Producers {
public:
    explicit Producers(const object::ElfFile& elf);

    [[nodiscard]] bool reversed_arrays(const Dict& dict) const;
    /// clang pads the symbol of an empty array, so its size says nothing of the count.
    [[nodiscard]] bool only_gcc() const { return any_gcc_ && !clang_; }
    /// Call when CTF of ours goes into the file. It keeps readers from blaming the compiler for its arrays.
    void note_source_order(const object::ElfFile& elf, object::ElfEditor& editor) const;

private:
    bool any_gcc_ = false;
    bool clang_ = false;
    bool old_gcc_ = false;
    bool new_gcc_ = false;
    bool noted_ = false;
};

}  // namespace symtype::ctf
