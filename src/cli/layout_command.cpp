#include <algorithm>
#include <set>

#include "cli/commands.h"
#include "cli/layout_picture.h"
#include "support/json_writer.h"
#include "types/print/declaration.h"

namespace symtype::cli {
namespace {

using Role = LayoutRow::Role;

std::string_view role_name(Role role) {
    return role == Role::Member ? "member" : role == Role::Hole ? "hole" : "padding";
}

/// "12", or "12:3" for three bits more.
std::string bytes_and_bits(uint64_t bits) {
    return bits % 8 == 0 ? fmt::format("{}", bits / 8) : fmt::format("{}:{}", bits / 8, bits % 8);
}

std::string amount(uint64_t bits) {
    if (bits % 8 == 0) return count_of(bits / 8, "byte");
    return (bits < 8 ? "" : count_of(bits / 8, "byte") + " ") + count_of(bits % 8, "bit");
}

/// Prints the answers about the types of one graph.
struct LayoutPrinter {
    const TypeGraph& graph;
    DeclarationPrinter spell;
    TextOutput& out;
    uint64_t line_size;
    Palette colours = Palette::for_output();

    [[nodiscard]] uint64_t cache_lines(uint64_t size) const { return (size + line_size - 1) / line_size; }

    void write_table(TypeId type, const Layout& layout) {
        out << colours.strong << spell(type) << colours.plain;
        out.print(": {}, {}, {}", count_of(layout.size, "byte"),
                  count_of(cache_lines(layout.size), "cache line"), count_of(layout.members, "member"));
        if (layout.holes != 0)
            out.print(", {} ({})", count_of(layout.holes, "hole"), amount(layout.hole_bits));
        if (layout.padding_bits != 0) out.print(", {} of padding", amount(layout.padding_bits));
        out << '\n' << colours.faint << "  offset    size" << colours.plain << '\n';
        uint64_t line = 0;
        for (const LayoutRow& row : layout.rows) {
            const Field& field = row.field;
            if (field.bit_offset / 8 / line_size > line && field.bit_offset / 8 < layout.size) {
                line = field.bit_offset / 8 / line_size;
                out.print("{}{:18}-- cache line {}, from {}{}\n", colours.faint, "", line, line * line_size,
                          colours.plain);
            }
            out.print("{:>8}{:>8}{:{}}", bytes_and_bits(field.bit_offset), bytes_and_bits(field.bit_size), "",
                      row.depth * 2);
            if (row.role != Role::Member) {
                out << colours.warning << "/* " << role_name(row.role) << " */" << colours.plain << '\n';
                continue;
            }
            out << spell(field.type, graph.name(field.name));
            if (field.is_bit_field) out << " : " << field.bit_size;
            out << (field.is_base_class ? " /* base class */\n" : "\n");
        }
    }

    void write_hit(const LayoutRow& row, uint64_t offset) {
        const Field& field = row.field;
        if (row.role != Role::Member) {
            out << colours.warning << role_name(row.role) << colours.plain << (row.path.empty() ? "" : " in ")
                << printable(row.path);
        } else {
            out << colours.strong << printable(row.path) << colours.plain;
            if (!field.is_bit_field && offset * 8 > field.bit_offset)
                out << '+' << offset - field.bit_offset / 8;
            out << ": " << spell(field.type);
        }
        out.print(", {} at {}\n",
                  field.is_bit_field ? count_of(field.bit_size, "bit") : amount(field.bit_size),
                  bytes_and_bits(field.bit_offset));
    }

    void write_rows(std::span<const LayoutRow> rows, JsonWriter& json) {
        json.key("rows").array([&] {
            for (const LayoutRow& row : rows) json.object([&] { write_fields(row, json); });
        });
    }

    void write_fields(const LayoutRow& row, JsonWriter& json) {
        const Field& field = row.field;
        json.field("role", role_name(row.role));
        json.field("path", row.path);
        if (field.name != NameId::None) json.field("name", graph.name(field.name));
        if (row.role == Role::Member) json.field("type", spell(field.type));
        json.field("depth", row.depth);
        json.field("offset", field.bit_offset / 8);
        json.field("size", (field.bit_end() + 7) / 8 - field.bit_offset / 8);
        json.field("bit_offset", field.bit_offset);
        json.field("bit_size", field.bit_size);
        json.field("cache_line", field.bit_offset / 8 / line_size);
        if (field.is_bit_field) json.field("bit_field", true);
        if (field.is_base_class) json.field("base_class", true);
    }
};

class LayoutCommand final : public Query {
public:
    void declare(Arguments arguments) override {
        declare_input(arguments);
        arguments.add("TYPE", words_, "A struct or union, with or without that word, or a typedef of one")
            .required();
        const Argument at =
            arguments.add("--at", offset_text_, "Only what is at this byte offset, decimal or 0x...")
                .shown_as("OFFSET");
        arguments.add("--nested", nested_, "Also show the members of members").excludes(at);
        arguments.add("--picture", picture_, "Draw the bytes, as is the default on a terminal").excludes(at);
        arguments.add("--first", first_,
                      "Only the first type of this name; the rest of the DWARF is not read");
        arguments.add("--cache-line", line_size_, 1, "Bytes in a cache line; the default is 64");
        arguments.add_examples(
            "  symtype layout /sys/kernel/btf/vmlinux task_struct\n"
            "  symtype layout vmlinuz 'struct sk_buff' --at 0x80\n"
            "  symtype layout nf_conntrack.ko.xz nf_conn --nested");
    }

private:
    [[nodiscard]] std::string type_text() const { return fmt::to_string(fmt::join(words_, " ")); }

    void prepare(OpenOptions& options) override {
        const TypeName wanted(type_text());
        options.layouts = {.name = wanted.name, .tag = wanted.tag, .only_first = first_};
        offset_ = parse_number(offset_text_);
        if (!offset_ && !offset_text_.empty())
            throw Error(fmt::format("--at: '{}' is not an offset, such as 24 or 0x18", offset_text_));
    }

    int answer(TypedFile& file, TextOutput& out) override {
        const std::string text = type_text();
        const FoundTypes found = find_type(file, text);
        if (found.source == nullptr) return NegativeAnswer;
        const TypeGraph& graph = *found.source->graph();
        std::vector<TypeId> records = distinct_records(graph, found.ids);
        if (first_ && !records.empty()) records = {records.front()};
        if (records.size() > 1) drop_look_alikes(file, graph, records);
        LayoutPrinter printer{graph, {graph, file.name()}, out, line_size_};
        if (records.empty()) {
            const std::optional<uint64_t> size = graph.size_of(found.ids.front());
            const TypeId behind = graph.unqualified(found.ids.front());
            report_missing(
                file, graph.type(behind).has(Flag::Incomplete)
                          ? fmt::format("'{}' is only declared here", text)
                          : fmt::format("'{}' is no struct or union, but {}{}", text, printer.spell(behind),
                                        size ? ", of " + count_of(*size, "byte") : ""));
            return NegativeAnswer;
        }
        bool answered = false;
        JsonWriter json(out);
        const auto write_all = [&] {
            for (const TypeId type : records) {
                if (type != records.front() && !wants_json()) out << '\n';
                answered |= offset_ ? write_offset(file, printer, type, records.size() > 1, json)
                                    : write_layout(file, printer, type, json);
            }
        };
        if (wants_json()) {
            json.array(write_all);
        } else {
            write_all();
        }
        return answered ? Success : NegativeAnswer;
    }

    /// A typedef and the tag of the same name are one answer.
    static std::vector<TypeId> distinct_records(const TypeGraph& graph, std::vector<TypeId> ids) {
        std::ranges::stable_partition(ids, [&](TypeId id) { return graph.type(id).is_record(); });
        std::vector<TypeId> records;
        std::set<TypeId> seen;
        for (const TypeId id : ids) {
            const TypeId record = graph.unqualified(id);
            if (!graph.type(record).is_record() || graph.type(record).has(Flag::Incomplete)) continue;
            if (seen.insert(record).second) records.push_back(id);
        }
        return records;
    }

    /// Types may differ only where the answer does not look, as in what their members point to.
    void drop_look_alikes(const TypedFile& file, const TypeGraph& graph, std::vector<TypeId>& records) const {
        std::string text;
        TextOutput out(text);
        LayoutPrinter printer{graph, {graph, file.name()}, out, line_size_};
        std::set<std::string> seen;
        std::erase_if(records, [&](TypeId type) {
            printer.write_table(type, layout_of(graph, type, nested_, file.name()));
            if (offset_) {
                for (const LayoutRow& row : members_at(graph, type, *offset_, file.name()))
                    printer.write_hit(row, *offset_);
            }
            out.flush();
            return !seen.insert(std::exchange(text, {})).second;
        });
    }

    bool write_layout(const TypedFile& file, LayoutPrinter& printer, TypeId type, JsonWriter& json) const {
        const Layout layout = layout_of(printer.graph, type, nested_, file.name());
        if (!wants_json()) {
            printer.write_table(type, layout);
            if (picture_ || output_is_terminal()) draw_layout(layout, printer.colours, printer.out);
            return true;
        }
        json.object([&] {
            json.field("type", printer.spell(type));
            json.field("size", layout.size);
            json.field("cache_lines", printer.cache_lines(layout.size));
            json.field("members", layout.members);
            json.field("holes", layout.holes);
            json.field("hole_bits", layout.hole_bits);
            json.field("padding_bits", layout.padding_bits);
            printer.write_rows(layout.rows, json);
        });
        return true;
    }

    bool write_offset(const TypedFile& file, LayoutPrinter& printer, TypeId type, bool one_of_several,
                      JsonWriter& json) const {
        const std::vector<LayoutRow> rows = members_at(printer.graph, type, *offset_, file.name());
        const uint64_t size = printer.graph.size_of(type).value_or(0);
        if (rows.empty())
            report_missing(file, fmt::format("offset {} is outside {}, which has {}", *offset_,
                                             printer.spell(type), count_of(size, "byte")));
        if (wants_json()) {
            json.object([&] {
                json.field("type", printer.spell(type));
                json.field("size", size);
                printer.write_rows(rows, json);
            });
        } else {
            if (one_of_several) printer.out << printer.spell(type) << ", " << count_of(size, "byte") << ":\n";
            for (const LayoutRow& row : rows) printer.write_hit(row, *offset_);
        }
        return !rows.empty();
    }

    std::vector<std::string> words_;
    std::string offset_text_;
    std::optional<uint64_t> offset_;
    bool nested_ = false;
    bool first_ = false;
    bool picture_ = false;
    unsigned line_size_ = 64;
};

}  // namespace

std::unique_ptr<Command> make_layout_command() { return std::make_unique<LayoutCommand>(); }

}  // namespace symtype::cli
