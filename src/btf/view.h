#pragma once

#include "btf/file.h"
#include "types/type_graph.h"

namespace symtype::btf {

/// The only sign of the word size that BTF has. Nothing if it has no `long`.
std::optional<uint8_t> size_of_long(const File& file);

/// BTF as a type graph. It keeps the file's ids, and decodes a record only when asked for it.
class View final : public TypeGraph {
public:
    /// BTF does not store the size of a pointer. Without one from the container, that of `long` is taken.
    explicit View(std::shared_ptr<const File> file, std::optional<uint8_t> pointer_size = std::nullopt);

    [[nodiscard]] const File& file() const { return *file_; }

    [[nodiscard]] uint32_t size() const override { return file_->end_id(); }
    [[nodiscard]] Type type(TypeId id) const override;
    [[nodiscard]] Members members(TypeId id, std::vector<Member>& scratch) const override;
    [[nodiscard]] std::string_view name(NameId id) const override { return file_->string(index_of(id)); }
    [[nodiscard]] Target target() const override { return {file_->order(), pointer_size_}; }
    [[nodiscard]] std::vector<TypeId> select(KindSet kinds,
                                             std::optional<std::string_view> wanted) const override;

private:
    [[nodiscard]] TypeId checked(uint32_t id) const;
    [[nodiscard]] bool is_plain_int(uint32_t id) const;

    std::shared_ptr<const File> file_;
    uint8_t pointer_size_;
};

}  // namespace symtype::btf
