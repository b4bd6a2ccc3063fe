// SPDX-License-Identifier: MIT
//
// The symbols and types of kernels and binaries, for C++17 and later. docs/library.md is the guide.
//
// Bad input and misuse throw std::runtime_error, whose text names the file and the cause. Nothing is printed.
// Every string_view that is returned is followed by a NUL, and lives as long as its File or Builder.
#ifndef SYMTYPE_SYMTYPE_HPP
#define SYMTYPE_SYMTYPE_HPP

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <symtype/export.h>

namespace symtype::api {

namespace detail {
struct Access;
struct Graph;
class FileState;
class BuilderState;
}  // namespace detail

/// Of the library that is running, such as "0.1.0".
SYMTYPE_EXPORT const char* version() noexcept;

/// The comments say what Type::target() is.
enum class Kind : uint8_t {
    Void,
    Integer,
    Float,
    Pointer,  ///< What it points to, as for the next three.
    Reference,
    RvalueReference,
    MemberPointer,
    Array,  ///< The element.
    Struct,
    Union,
    Enum,
    Typedef,  ///< The type underneath, as for the next five.
    Const,
    Volatile,
    Restrict,
    Atomic,
    TypeTag,
    Prototype,  ///< The result.
    // BTF gives the next four an id, although they are no types. Only File::type() leads to them.
    Function,  ///< Its prototype.
    Variable,  ///< Its type.
    DataSection,
    DeclTag,  ///< What it annotates.
    Unknown,  ///< Something that the format cannot represent.
};

struct Member;
struct Enumerator;

/// A type of a File or a Builder, which must outlive it. It is two words: pass it by value.
class SYMTYPE_EXPORT Type {
public:
    /// No type, which is not `void`. It tests false, and its other functions throw.
    Type() = default;
    explicit operator bool() const { return graph_ != nullptr; }
    /// Whether it is the same node. One file may hold a type more than once: compare() goes by structure.
    bool operator==(const Type& other) const { return graph_ == other.graph_ && id_ == other.id_; }
    bool operator!=(const Type& other) const { return !(*this == other); }

    /// For a type from BTF or a Builder, its id in BTF. Otherwise it only serves for hashing.
    [[nodiscard]] uint32_t id() const;
    [[nodiscard]] Kind kind() const;
    /// Without "struct" and the like. Empty if it has none.
    [[nodiscard]] std::string_view name() const;
    /// In bytes. Nothing for void, a prototype, and a type that is only declared.
    [[nodiscard]] std::optional<uint64_t> size() const;
    /// An array's number of elements, and otherwise zero.
    [[nodiscard]] uint64_t count() const;
    /// Of an integer or enum.
    [[nodiscard]] bool is_signed() const;
    /// Of a prototype.
    [[nodiscard]] bool is_variadic() const;

    /// See Kind. No type for the kinds that have none.
    [[nodiscard]] Type target() const;
    /// The type behind all typedefs, qualifiers and type tags.
    [[nodiscard]] Type resolved() const;
    /// The fields of a struct or union, the parameters of a prototype, or the variables of a section.
    /// A base class is a field without a name. Virtual bases and static members are left out.
    [[nodiscard]] std::vector<Member> members() const;
    [[nodiscard]] std::vector<Enumerator> enumerators() const;

    /// One line of C, safe for a terminal: "int (*name)(void)", or without a name "int (*)(void)".
    [[nodiscard]] std::string declaration(std::string_view name = {}) const;
    /// A C header that defines the type, or the names that it mentions, as `symtype dump --format c` does.
    /// Where a file has several types of one name, the later ones get a suffix: `s___2`.
    [[nodiscard]] std::string definition() const;

private:
    friend struct detail::Access;

    const detail::Graph* graph_ = nullptr;
    uint32_t id_ = 0;
    uint32_t scope_ = 0;
};

struct Member {
    std::string_view name{};
    Type type{};
    uint64_t bit_offset = 0;
    uint32_t bit_width = 0;  ///< Zero unless it is a bit-field.
};

struct Enumerator {
    std::string_view name{};
    int64_t value = 0;  ///< If the enum is not signed, cast it to uint64_t.
};

/// A function or variable. Of one that no symbol table has, `index` is zero and `binding` is empty.
struct Symbol {
    std::string_view name;  ///< It may have a version: NAME@OLD, NAME@@DEFAULT.
    Type type;              ///< None if it is not known. For a function, its prototype.
    bool is_function = false;
    uint32_t index = 0;  ///< In .symtab or, if there is none, in .dynsym.
    uint64_t address = 0;
    uint64_t size = 0;
    std::string_view section;
    std::string_view binding;  ///< "local", "global", "weak" or "unique".
};

enum class SymbolTable : uint8_t {
    Dynamic,  ///< .dynsym
    Static,   ///< .symtab; for a stripped file, that of its debug file.
};

struct OpenOptions {
    /// What a module's BTF rests on, the outermost first. Without any, it is sought where it is evident.
    std::vector<std::string> bases{};
    /// Where to look for debug files, before /usr/lib/debug.
    std::vector<std::string> debug_dirs{};
    /// Pass over BTF and CTF.
    bool dwarf_only = false;
    /// How many threads may read DWARF. With one, the library starts none.
    unsigned jobs = 1;
};

/// Any file that has types: ELF, an archive, raw BTF or CTF or a kernel's boot image, compressed or not.
///
/// BTF or CTF answers first, and DWARF is read only for what that lacks. The first few look-ups of each sort
/// make an index, and later ones take no lock. Any number of threads may use a file and its types. Copies
/// share it.
class SYMTYPE_EXPORT File {
public:
    /// The file is mapped. It may be replaced while it is open, but not written to.
    static File open(const std::string& path, const OpenOptions& options = {});
    /// Copies the bytes.
    static File from_memory(const void* bytes, size_t size, const OpenOptions& options = {});

    // A move copies, so that no file is ever empty.
    File(const File&) = default;
    File& operator=(const File&) = default;

    /// What the symbol table defines, in its order, and then what only the types declare.
    [[nodiscard]] const std::vector<Symbol>& symbols() const;
    /// Those of this name, in any version unless it states one. In C++ it may be a qualified name.
    [[nodiscard]] std::vector<Symbol> find_symbols(std::string_view name) const;
    /// The type of the global symbol in its default version, or else of the static one. None if there is no
    /// such symbol, or its type is not known. Throws if the name fits several, unless their types are alike.
    [[nodiscard]] Type symbol_type(std::string_view name) const;
    /// None if the symbol is undefined, or its type is not known. Throws if there is no such entry.
    [[nodiscard]] Type symbol_type(SymbolTable table, uint32_t index) const;

    /// By a name such as "sock", "struct sock" or "unsigned long": the definitions or, if there are none, the
    /// declarations. Different units may define one name differently.
    [[nodiscard]] std::vector<Type> find_types(std::string_view name) const;
    /// Of the format that answers first. It counts void, which is number zero, and the types of a base.
    [[nodiscard]] uint32_t type_count() const;
    [[nodiscard]] Type type(uint32_t id) const;

private:
    friend struct detail::Access;
    explicit File(std::shared_ptr<detail::FileState> state);

    std::shared_ptr<detail::FileState> state_;
};

/// What a change means for code that was compiled before it.
enum class Impact : uint8_t {
    Unknown,  ///< Only one side has the type information.
    Compatible,
    Breaking,
};

/// The strings are those of `symtype diff`, and safe for a terminal.
struct Change {
    Impact impact = Impact::Unknown;
    std::string subject;  ///< The symbol or type that is the root cause: "struct sock".
    std::string kind;     ///< "member-added"
    std::string text;     ///< A line for people.
    std::string path;     ///< For a type, how it is reached from what was compared.
};

/// Compares by structure, through all pointers. The types may be of different files. Empty if they are alike.
SYMTYPE_EXPORT std::vector<Change> compare(Type before, Type after);

struct DiffOptions {
    /// Only these symbols and types, and what they lead to. Throws if neither file has one of them.
    std::vector<std::string> names{};
    /// Also the symbols that a library does not export.
    bool private_symbols = false;
    /// Also the types that no symbol leads to.
    bool all_types = false;
};

/// What changed between two versions of a library, program or kernel, as `symtype diff` finds it.
SYMTYPE_EXPORT std::vector<Change> diff(const File& before, const File& after,
                                        const DiffOptions& options = {});

enum class Format : uint8_t { Btf, Ctf };

/// As for `symtype encode`. An option of the other format is an error.
struct EncodeOptions {
    Format format = Format::Btf;
    /// Write split BTF on these, the outermost first.
    std::vector<std::string> bases{};
    std::vector<std::string> debug_dirs{};
    /// BTF: add the kind layout section.
    bool layout = false;
    /// BTF, into a module: add a distilled base.
    bool distill = false;
    /// CTF: also list the functions and data that are not exported.
    bool variables = false;
    /// CTF: compress nothing.
    bool uncompressed = false;
    unsigned jobs = 1;
};

struct Encoded {
    std::vector<uint8_t> bytes;
    /// A sentence for each thing that the format could not hold.
    std::vector<std::string> warnings;
};

/// Deduplicates the types of some files, and returns raw BTF or CTF.
SYMTYPE_EXPORT Encoded encode(const std::vector<std::string>& inputs, const EncodeOptions& options = {});
/// The same, as a section of an ELF file, which is replaced all at once or not at all. Returns the warnings.
SYMTYPE_EXPORT std::vector<std::string> encode_into(const std::string& elf,
                                                    const std::vector<std::string>& inputs,
                                                    const EncodeOptions& options = {});

enum class ByteOrder : uint8_t { Native, Little, Big };
enum class Encoding : uint8_t { Unsigned, Signed, Boolean, Float };

/// Makes new types and symbols, for one thread at a time. It takes only its own types, and copies names.
///
/// A call that would make an impossible type throws, and changes nothing. How names are spelled is checked
/// only on encoding. Sizes and offsets are the caller's, since they depend on the ABI.
class SYMTYPE_EXPORT Builder {
public:
    explicit Builder(unsigned pointer_size = sizeof(void*), ByteOrder order = ByteOrder::Native);
    Builder(Builder&& other) noexcept;
    Builder& operator=(Builder&& other) noexcept;
    ~Builder();

    [[nodiscard]] Type void_type() const;
    Type scalar(std::string_view name, uint64_t size, Encoding encoding);
    /// A Pointer, Const, Volatile or Restrict.
    Type derive(Kind kind, Type target);
    /// A count of zero makes a flexible array.
    Type array(Type element, uint64_t count);
    Type type_def(std::string_view name, Type target);
    /// Either all the parameters have a name, or none has.
    Type prototype(Type result, const std::vector<Member>& parameters, bool variadic = false);
    Type enumeration(std::string_view name, uint64_t size, bool is_signed,
                     const std::vector<Enumerator>& enumerators);
    /// A Struct or Union that can be pointed to before record() defines it, if it ever does.
    Type declare(Kind kind, std::string_view name);
    /// Defines a Struct or Union. The members are in order of offset. The name may be empty.
    Type record(Kind kind, std::string_view name, uint64_t size, const std::vector<Member>& members);

    /// A global function if the type is a prototype, and otherwise a global variable.
    void add_symbol(std::string_view name, Type type);

    /// Throws unless the types pass the kernel's rules. Raw BTF without a base keeps Type::id().
    [[nodiscard]] Encoded encode(const EncodeOptions& options = {}) const;
    /// Throws also if the ELF file lacks one of the symbols, or has it with another kind or size.
    std::vector<std::string> encode_into(const std::string& elf,  // NOLINT(modernize-use-nodiscard)
                                         const EncodeOptions& options = {}) const;

private:
    [[nodiscard]] detail::BuilderState& state() const;

    std::unique_ptr<detail::BuilderState> state_;
};

}  // namespace symtype::api

/// Types form cycles, so a walk needs a set of those that it has seen.
template <>
struct std::hash<symtype::api::Type> {
    size_t operator()(symtype::api::Type type) const { return type ? type.id() : 0; }
};

#endif
