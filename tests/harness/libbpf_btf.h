#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct btf;

namespace symtype::test {

/// BTF as libbpf reads it, put into words that tests can compare. It shares no code with symtype.
class LibbpfBtf {
public:
    /// Raw BTF, or an ELF file's section. `base` must outlive this. Throws if libbpf refuses it.
    explicit LibbpfBtf(const std::string& path, const LibbpfBtf* base = nullptr);

    [[nodiscard]] ::btf* get() const { return btf_.get(); }
    /// Without those of the base.
    [[nodiscard]] uint32_t type_count() const;

    /// One line for each named type, in sorted order, without those of the base. Qualifiers, pointers and
    /// arrays follow what they apply to; nameless types are spelled out; offsets count bits.
    ///
    ///     struct node: 16 {next: struct node* @0, flags: unsigned int:3 @64}
    ///     func walk: global (first: struct node const*, ...) -> void
    ///     var table: static int[3][2]
    [[nodiscard]] std::vector<std::string> lines() const;
    /// The lines of a kind and name such as "struct node", from after the colon.
    [[nodiscard]] std::vector<std::string> all(std::string_view kind_and_name) const;
    /// The same, joined by " | ". Empty if there are none.
    [[nodiscard]] std::string operator[](std::string_view kind_and_name) const;
    /// The sorted names of a kind such as "func".
    [[nodiscard]] std::vector<std::string> names(std::string_view kind) const;

private:
    std::shared_ptr<::btf> btf_;
    uint32_t first_id_ = 1;
};

}  // namespace symtype::test
