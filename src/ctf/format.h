#pragma once

// The constants of GNU CTF version 3. docs/ctf.md describes the format.

#include <array>
#include <cstdint>
#include <string_view>

namespace symtype::ctf {

inline constexpr std::string_view kSectionName = ".ctf";
/// Holds the different format of illumos and FreeBSD.
inline constexpr std::string_view kSunSectionName = ".SUNW_ctf";
/// What libctf takes an archive's parent to be called, unless it is told otherwise.
inline constexpr std::string_view kDefaultParentName = ".ctf";

inline constexpr uint16_t kMagic = 0xdff2;
inline constexpr uint8_t kVersion3 = 4;
inline constexpr uint32_t kHeaderSize = 52;

inline constexpr uint8_t kCompressed = 1;
inline constexpr uint8_t kHasFunctionTable = 2;
inline constexpr uint8_t kIndexesSorted = 4;
inline constexpr uint8_t kUsesDynamicSymbols = 8;
inline constexpr uint8_t kKnownFlags = 0xf;

/// A dict's sections, in their stored order.
enum class Part : uint8_t {
    Labels,
    Objects,
    Functions,
    ObjectIndex,
    FunctionIndex,
    Variables,
    Types,
    Strings
};
inline constexpr size_t kPartCount = 8;

/// One of a dict's two tables from symbols to types, and the index that may name its entries.
struct TableParts {
    Part types;
    Part index;
    std::string_view noun;
};
/// By whether the symbols are functions.
inline constexpr std::array kTables = {TableParts{Part::Objects, Part::ObjectIndex, "data"},
                                       TableParts{Part::Functions, Part::FunctionIndex, "function"}};

inline constexpr uint64_t kArchiveMagic = 0x8b47f2a4d7623eeb;
inline constexpr uint64_t kArchiveHeaderSize = 40;
inline constexpr uint64_t kArchiveEntrySize = 16;
inline constexpr uint64_t kModelIlp32 = 1;
inline constexpr uint64_t kModelLp64 = 2;

/// In a type id: the type is a child's own. In a name: it is in the ELF file's string table.
inline constexpr uint32_t kChildBit = 1U << 31;
inline constexpr uint32_t kExternalBit = 1U << 31;

enum class RecordKind : uint8_t {
    Unknown,
    Integer,
    Float,
    Pointer,
    Array,
    Function,
    Struct,
    Union,
    Enum,
    Forward,
    Typedef,
    Volatile,
    Const,
    Restrict,
    Slice,
};

inline constexpr uint32_t kMaxVlen = 0xffffff;
/// In the size word: two more words hold the size.
inline constexpr uint32_t kLongSize = UINT32_MAX;
/// From this size on, a struct's members have 64-bit offsets.
inline constexpr uint64_t kLongStructSize = uint64_t{1} << 29;

constexpr uint32_t make_info(RecordKind kind, bool root, uint32_t vlen) {
    return uint32_t{static_cast<uint8_t>(kind)} << 26 | uint32_t{root} << 25 | vlen;
}

// An integer's or float's word is its format, bit offset and width.
inline constexpr uint32_t kIntSigned = 1;
inline constexpr uint32_t kIntChar = 2;
inline constexpr uint32_t kIntBool = 4;

enum class FloatFormat : uint8_t {
    Single = 1,
    Double,
    Complex,
    DoubleComplex,
    LongDoubleComplex,
    LongDouble
};

constexpr uint32_t make_encoding(uint32_t format, uint32_t offset, uint32_t width) {
    return format << 24 | offset << 16 | width;
}

/// gcc marks these as characters. DWARF's reader and BTF do not, so in the graph the name alone says it.
constexpr bool is_character_name(std::string_view name) { return name.ends_with("char"); }

}  // namespace symtype::ctf
