#pragma once

#include "ctf/symbol_tables.h"

namespace symtype::ctf {

/// A View, followed by a Function or Variable node for each name that the archive lists: what queries expect.
class DeclaredView final : public TypeGraph {
public:
    explicit DeclaredView(std::shared_ptr<const Archive> archive);

    [[nodiscard]] const View& types() const { return view_; }
    /// The entry of a node from `types().size()` on.
    [[nodiscard]] const SymbolEntry& entry(TypeId id) const {
        return entries_.at(index_of(id) - view_.size());
    }
    [[nodiscard]] const SymbolTables& tables() const { return tables_; }

    [[nodiscard]] uint32_t size() const override {
        return view_.size() + static_cast<uint32_t>(entries_.size());
    }
    [[nodiscard]] Type type(TypeId id) const override;
    [[nodiscard]] Members members(TypeId id, std::vector<Member>& scratch) const override {
        return view_.members(id, scratch);
    }
    [[nodiscard]] std::string_view name(NameId id) const override;
    [[nodiscard]] Target target() const override { return view_.target(); }
    /// By name, it gives only one of the copies of a type that several children hold.
    [[nodiscard]] std::vector<TypeId> select(KindSet kinds,
                                             std::optional<std::string_view> wanted) const override;

    [[nodiscard]] bool are_copies(TypeId first, TypeId second) const;

private:
    View view_;
    SymbolTables tables_;
    std::vector<SymbolEntry> entries_;
};

}  // namespace symtype::ctf
