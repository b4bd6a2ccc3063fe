#include "types/print/dot.h"

#include "support/printable.h"
#include "types/print/declaration.h"
#include "types/query/layout.h"

namespace symtype {
namespace {

/// Of one row. Graphviz refuses a text of 16 KiB, and a character takes up to 8 bytes.
constexpr size_t kMaxCharacters = 1000;

class DotWriter {
public:
    DotWriter(const TypeGraph& graph, TextOutput& out, std::string_view place)
        : graph_(graph), out_(out), place_(place), declare_(graph, place), seen_(graph.size()) {}

    void run(std::span<const TypeId> roots, unsigned depth) {
        out_ << "digraph types {\n\trankdir=LR;\n\tnode [shape=plain, fontname=monospace];\n";
        for (const TypeId id : roots) enqueue({id, id}, 0);
        for (size_t next = 0; next < queue_.size();) write_node(queue_[next++], depth);  // it grows
        out_ << "}\n";
    }

private:
    /// What a box stands for, and the type that gives it its title: a typedef, if it has no name of its own.
    struct Box {
        TypeId id;
        TypeId title;
        unsigned distance = 0;
    };

    void enqueue(Box box, unsigned distance) {
        if (seen_[index_of(box.id)]) return;
        seen_[index_of(box.id)] = true;
        queue_.push_back({box.id, box.title, distance});
    }

    void write_escaped(std::string_view text) {
        for (size_t count = 0; !text.empty() && count < kMaxCharacters; ++count) {
            const size_t length = utf8_length(text);
            // Labels are XML, which lacks these two characters.
            if (length == 0 || text.starts_with("\xef\xbf\xbe") || text.starts_with("\xef\xbf\xbf")) {
                out_ << "&#65533;";
            } else if (text[0] == '\\') {
                out_ << "\\\\";  // Graphviz would expand \N and the like, even if written as an entity
            } else if (std::string_view("<>&\"[]").find(text[0]) != std::string_view::npos) {
                out_ << "&#" << int{text[0]} << ';';
            } else {
                out_ << text.substr(0, length);
            }
            text.remove_prefix(std::max<size_t>(length, 1));
        }
        if (!text.empty()) out_ << "...";
    }

    void write_row(const Box& box, std::string_view text, TypeId type) {
        out_ << "\t\t<tr><td align=\"left\" port=\"m" << ++rows_ << "\">";
        write_escaped(text);
        out_ << "</td></tr>\n";
        bool pointed_to = false;
        TypeId title = TypeId::Void;
        UnfoldingLimit limit(place_);
        for (unsigned steps = 0; type != TypeId::Void; ++steps) {
            limit.step(type, steps);
            const Type node = graph_.type(type);
            if (node.is_tagged()) {
                enqueue({type, node.named() || title == TypeId::Void ? type : title}, box.distance + 1);
                edges_ += fmt::format("\tt{}:m{} -> t{}{};\n", index_of(box.id), rows_, index_of(type),
                                      pointed_to ? " [style=dashed]" : "");
                return;
            }
            if (node.kind == Kind::Prototype) return;
            title = node.kind == Kind::Typedef ? type : TypeId::Void;
            pointed_to |= !node.is_modifier() && node.kind != Kind::Array;
            type = node.target;
        }
    }

    void write_rows(const Box& box) {
        const Type type = graph_.type(box.id);
        std::vector<Member> scratch;
        if (type.is_record()) {
            for (const LayoutRow& row : layout_of(graph_, box.id, false, place_).rows) {
                if (row.role != LayoutRow::Role::Member || row.expanded) continue;
                write_row(box,
                          fmt::format("{}: {}", row.field.bit_offset / 8, declare_(row.field.type, row.path)),
                          row.field.type);
            }
        } else if (type.kind == Kind::Enum) {
            for (const Member& member : graph_.members(box.id, scratch))
                write_row(box, printable(graph_.name(member.name)), TypeId::Void);
        } else if (type.kind == Kind::Function) {
            const TypeId result = graph_.type(type.target).target;
            write_row(box, "returns " + declare_(result), result);
            for (const Member& member : graph_.members(type.target, scratch))
                write_row(box, declare_(member.type, graph_.name(member.name)), member.type);
        } else if (type.target != TypeId::Void) {
            write_row(box, declare_(type.target), type.target);
        }
    }

    void write_node(Box box, unsigned depth) {
        out_ << "\tt" << index_of(box.id)
             << " [label=<<table border=\"0\" cellborder=\"1\" cellspacing=\"0\">\n\t\t<tr><td "
                "bgcolor=\"lightgrey\">";
        write_escaped(graph_.type(box.id).is_declaration() ? printable(graph_.name_of(box.id))
                                                           : declare_(box.title));
        out_ << "</td></tr>\n";
        rows_ = 0;
        if (box.distance < depth) write_rows(box);
        out_ << "\t</table>>];\n" << std::exchange(edges_, {});
    }

    const TypeGraph& graph_;
    TextOutput& out_;
    std::string_view place_;
    DeclarationPrinter declare_;
    std::vector<bool> seen_;
    std::vector<Box> queue_;
    std::string edges_;
    unsigned rows_ = 0;
};

}  // namespace

void write_dot(const TypeGraph& graph, std::span<const TypeId> roots, unsigned depth, TextOutput& out,
               std::string_view place) {
    DotWriter(graph, out, place).run(roots, depth);
}

}  // namespace symtype
