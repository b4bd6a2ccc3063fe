#include "types/query/layout.h"

#include <algorithm>

#include "types/query/limits.h"

namespace symtype {
namespace {

using Role = LayoutRow::Role;

/// A struct of a distilled base has a size but no members, which does not make it padding.
bool has_members(const Type& type) { return type.is_record() && type.member_count != 0; }

class LayoutWalker {
public:
    LayoutWalker(const TypeGraph& graph, std::string_view place)
        : graph_(graph), resolver_(graph), limit_(place) {}

    void expand(const LayoutRow& parent, bool nested, bool counted, Layout& layout) {
        for (LayoutRow& row : rows_within(parent)) {
            const Type type = graph_.type(row.field.unqualified);
            row.expanded =
                has_members(type) && (nested || (row.field.is_transparent() && !row.field.is_base_class));
            const bool merges = row.expanded && row.field.is_transparent() && !row.field.is_base_class &&
                                type.kind == Kind::Struct;
            if (counted && !merges) count(row, layout);
            layout.rows.push_back(row);
            if (row.expanded) expand(row, nested, counted && merges, layout);
        }
    }

    /// `row` covers the byte at `bit`, or ends in a flexible array that may.
    void descend(LayoutRow row, uint64_t bit, std::vector<LayoutRow>& found) {
        Type type = graph_.type(row.field.unqualified);
        for (; type.kind == Kind::Array; type = graph_.type(row.field.unqualified)) {
            limit_.step(row.field.type, ++row.depth);
            const uint64_t stride = bits_in(graph_.size_of(type.target).value_or(0));
            if (stride == 0 || bit < row.field.bit_offset) return;
            const uint64_t index = (bit - row.field.bit_offset) / stride;
            if (type.size != 0 && index >= type.size) return;
            row.path += fmt::format("[{}]", index);
            row.field = {row.field.name, type.target, graph_.unqualified(type.target),
                         row.field.bit_offset + index * stride, stride};
        }
        if (!has_members(type)) {
            if (bit < row.field.bit_end()) found.push_back(std::move(row));
            return;
        }
        const std::vector<LayoutRow> rows = rows_within(row);
        uint64_t last_start = 0;
        for (const LayoutRow& inner : rows) {
            if (inner.role == Role::Member) last_start = inner.field.bit_offset;
        }
        const size_t before = found.size();
        for (const LayoutRow& inner : rows) {
            if (inner.field.bit_offset >= bit + 8) break;
            const bool covers = bit < inner.field.bit_end();
            // Padding that a flexible array runs through is not padding.
            if (inner.role == Role::Padding && found.size() != before && inner.field.bit_offset <= bit)
                continue;
            if (covers || (inner.role == Role::Member && inner.field.bit_offset == last_start))
                descend(inner, bit, found);
        }
    }

private:
    static void count(const LayoutRow& row, Layout& layout) {
        if (row.role == Role::Member) {
            ++layout.members;
        } else if (row.field.bit_end() == bits_in(layout.size)) {
            layout.padding_bits += row.field.bit_size;
        } else {
            ++layout.holes;
            layout.hole_bits += row.field.bit_size;
        }
    }

    std::vector<LayoutRow> rows_within(const LayoutRow& parent) {
        std::vector<LayoutRow> rows;
        uint64_t covered = parent.field.bit_offset;
        const auto add_gap = [&](Role role, uint64_t end) {
            if (end > covered)
                rows.push_back({role,
                                {.bit_offset = covered, .bit_size = end - covered},
                                parent.path,
                                parent.depth + 1});
        };
        for (Field field : resolver_.fields_of(parent.field.unqualified)) {
            field.bit_offset += parent.field.bit_offset;
            add_gap(Role::Hole, field.bit_offset);
            rows.push_back(
                {Role::Member, field, extend_path(parent.path, graph_.name(field.name)), parent.depth + 1});
            limit_.step(field.type, parent.depth,
                        2 * (sizeof(LayoutRow) + rows.back().path.size()));  // and a gap
            covered = std::max(covered, field.bit_end());
        }
        add_gap(Role::Padding, parent.field.bit_end());
        return rows;
    }

    const TypeGraph& graph_;
    FieldResolver resolver_;
    UnfoldingLimit limit_;
};

LayoutRow whole(const TypeGraph& graph, TypeId type) {
    return {
        .field = {NameId::None, type, graph.unqualified(type), 0, bits_in(graph.size_of(type).value_or(0))}};
}

}  // namespace

Layout layout_of(const TypeGraph& graph, TypeId record, bool nested, std::string_view place) {
    Layout layout{.size = graph.size_of(record).value_or(0)};
    LayoutWalker(graph, place).expand(whole(graph, record), nested, true, layout);
    return layout;
}

std::vector<LayoutRow> members_at(const TypeGraph& graph, TypeId type, uint64_t offset,
                                  std::string_view place) {
    std::vector<LayoutRow> found;
    if (offset < Member::kMaxBitOffset)
        LayoutWalker(graph, place).descend(whole(graph, type), offset * 8, found);
    return found;
}

std::string extend_path(std::string_view path, std::string_view name) {
    std::string result(path);
    if (!path.empty() && !name.empty()) result += '.';
    return result += name;
}

}  // namespace symtype
