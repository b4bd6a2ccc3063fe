#include <algorithm>

#include "cli/commands.h"
#include "cli/query.h"
#include "types/print/c_header.h"
#include "types/print/dot.h"
#include "types/print/graph_dump.h"
#include "types/query/reach.h"

namespace symtype::cli {
namespace {

/// A type, a function, a variable, or the enum that has such an enumerator.
std::vector<TypeId> find_anything(const TypeGraph& graph, const std::string& text) {
    const TypeName wanted(text);
    std::vector<TypeId> ids = find_types(graph, wanted);
    const auto is_incomplete = [&](TypeId id) { return graph.type(id).has(Flag::Incomplete); };
    if (!std::ranges::all_of(ids, is_incomplete)) std::erase_if(ids, is_incomplete);
    if (wanted.tag || wanted.name.empty()) return ids;
    std::ranges::copy(graph.select(kDeclarations, wanted.name), std::back_inserter(ids));
    return ids.empty() ? find_enumerator(graph, wanted.name) : ids;
}

/// Escapes control characters, but for the dump's own line ends and indentation.
void write_for_terminal(std::string_view text, TextOutput& out) {
    for (size_t end = 0; (end = text.find_first_of("\n\t")) != std::string_view::npos;
         text.remove_prefix(end + 1))
        out << printable(text.substr(0, end)) << text[end];
}

class DumpCommand final : public Query {
public:
    void declare(Arguments arguments) override {
        declare_input(arguments);
        arguments.add("NAME", names_,
                      "Only these types, functions, variables or enumerators, and what they need");
        arguments.add("--format", format_, "What to print; the default is raw")
            .one_of({"raw", "c", "json", "dot"});
        arguments.add("--depth", depth_, 1, "For dot: follow up to N references; the default is 1");
        arguments.add_examples(
            "  symtype dump /sys/kernel/btf/vmlinux --format c > vmlinux.h\n"
            "  symtype dump vmlinuz task_struct bpf_task_acquire --format c\n"
            "  symtype dump nf_tables.ko.xz --base vmlinuz\n"
            "  symtype dump vmlinux sk_buff --format dot | dot -Tsvg > sk_buff.svg");
    }

private:
    void prepare(OpenOptions& options) override {
        if (wants_json() && !format_.empty() && format_ != "json")
            throw Error("--json excludes --format " + format_);
        if (format_.empty()) format_ = wants_json() ? "json" : "raw";
        if (format_ == "dot" && names_.empty()) throw Error("--format dot needs the NAME of a type to draw");
        options.keep_distilled = format_ == "raw";
    }

    int answer(TypedFile& file, TextOutput& out) override {
        std::vector<TypeId> roots;
        std::vector<std::string> missing;
        TypeSource* source = nullptr;
        file.first_source([&](TypeSource& candidate) {
            const TypeGraph& graph = *candidate.graph();
            std::vector<TypeId> found;
            missing.clear();
            for (const std::string& name : names_) {
                const std::vector<TypeId> ids = find_anything(graph, name);
                if (ids.empty()) missing.push_back(name);
                for (const TypeId id : ids) {
                    if (std::ranges::find(found, id) == found.end()) found.push_back(id);
                }
            }
            if (!missing.empty()) return false;
            const bool defined =
                std::ranges::none_of(found, [&](TypeId id) { return graph.type(id).has(Flag::Incomplete); });
            if (defined || source == nullptr) std::tie(source, roots) = std::pair(&candidate, found);
            return defined;
        });
        if (source != nullptr) {
            dump(*source, roots, file.name(), out);
            return Success;
        }
        for (const std::string& name : missing) {
            NearNames near(TypeName(name).name);
            near.consider_all(*file.primary().graph(), kNamedTypes);
            near.consider_all(*file.primary().graph(), kDeclarations);
            report_missing(file, fmt::format("nothing is named '{}'", name), near.best());
        }
        return NegativeAnswer;
    }

    void dump(TypeSource& source, std::span<const TypeId> roots, const std::string& place,
              TextOutput& out) const {
        const TypeGraph& graph = *source.graph();
        if (format_ == "c") return write_c_header(graph, roots, out, place);
        if (format_ == "dot") return write_dot(graph, roots, depth_, out, place);
        const std::vector<TypeId> types =
            roots.empty() ? types_from(graph, source.first_own_type()) : types_needed_by(graph, roots);
        if (format_ == "json") return write_json(graph, types, source.format(), out);
        if (!output_is_terminal()) return source.dump_raw(types, out);
        std::string text;
        TextOutput unescaped(text);
        source.dump_raw(types, unescaped);
        unescaped.flush();
        write_for_terminal(text, out);
    }

    std::vector<std::string> names_;
    std::string format_;
    unsigned depth_ = 1;
};

}  // namespace

std::unique_ptr<Command> make_dump_command() { return std::make_unique<DumpCommand>(); }

}  // namespace symtype::cli
