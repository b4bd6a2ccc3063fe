#include <algorithm>
#include <array>

#include "cli/commands.h"
#include "cli/query.h"
#include "support/json_writer.h"
#include "types/print/declaration.h"
#include "types/query/uses.h"

namespace symtype::cli {
namespace {

class FindCommand final : public Query {
public:
    void declare(Arguments arguments) override {
        declare_input(arguments);
        const auto add = [&](const char* name, Relation relation, const char* help) {
            arguments.add(name, types_[static_cast<size_t>(relation)], help).shown_as("TYPE");
        };
        add("--contains", Relation::Contains,
            "Structs, unions and variables that hold it by value, at any depth");
        add("--points-to", Relation::PointsTo, "Members and variables that are pointers to it");
        add("--takes", Relation::Takes, "Functions that take it, or a pointer to it");
        add("--returns", Relation::Returns, "Functions that return it, or a pointer to it");
        arguments.add_examples(
            "  symtype find /sys/kernel/btf/vmlinux --contains sock_common\n"
            "  symtype find vmlinuz --points-to 'struct mm_struct'\n"
            "  symtype find vmlinux --takes 'struct sk_buff **'");
    }

private:
    void prepare(OpenOptions& /*options*/) override {
        if (std::ranges::count(types_, "") != std::ssize(types_) - 1)
            throw Error("find needs one of --contains, --points-to, --takes and --returns, with a TYPE");
    }

    int answer(TypedFile& file, TextOutput& out) override {
        const auto* text = std::ranges::find_if_not(types_, &std::string::empty);
        const FoundTypes found = find_type(file, *text);
        if (found.source == nullptr) return NegativeAnswer;
        const TypeGraph& graph = *found.source->graph();
        const UseQuery query{static_cast<Relation>(text - types_.begin()), found.ids, TypeName(*text).stars};
        const std::vector<Use> uses = find_uses(graph, query, file.name());
        DeclarationPrinter spell(graph, file.name());
        if (wants_json()) {
            JsonWriter json(out);
            json.array([&] {
                for (const Use& use : uses) json.object([&] { write_fields(graph, use, spell, json); });
            });
        } else {
            for (const Use& use : uses) write_line(graph, use, spell, out);
        }
        return uses.empty() ? NegativeAnswer : Success;
    }

    static void write_line(const TypeGraph& graph, const Use& use, DeclarationPrinter& spell,
                           TextOutput& out) {
        out << spell(use.owner);
        if (use.path.empty() && graph.type(use.owner).is_declaration()) {
            out << ";\n";
        } else {
            out << ": " << (use.path.empty() ? spell(use.type) : printable(use.path)) << " at "
                << use.bit_offset / 8 << '\n';
        }
    }

    static void write_fields(const TypeGraph& graph, const Use& use, DeclarationPrinter& spell,
                             JsonWriter& json) {
        const Type owner = graph.type(use.owner);
        json.field("kind", kind_name(owner.kind));
        json.field("name", graph.name(owner.name));
        if (owner.is_declaration()) json.field("declaration", spell(use.owner));
        if (owner.kind == Kind::Function) return;
        json.field("path", use.path);
        json.field("offset", use.bit_offset / 8);
        json.field("type", spell(use.type));
    }

    std::array<std::string, 4> types_;  ///< By Relation.
};

}  // namespace

std::unique_ptr<Command> make_find_command() { return std::make_unique<FindCommand>(); }

}  // namespace symtype::cli
