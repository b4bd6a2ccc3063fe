#include "api/scoped_graph.h"
#include "diff/diff.h"
#include "support/printable.h"
#include "types/compare/comparison.h"
#include "types/print/change_text.h"

namespace symtype::api {
namespace {

using detail::Access;

static_assert(static_cast<int>(Impact::Breaking) == static_cast<int>(symtype::Impact::Breaking));

std::vector<Change> list_changes(const std::vector<Finding>& findings, const Side& before,
                                 const Side& after) {
    ChangePrinter printer(before, after);
    std::vector<Change> changes;
    for (const Finding& finding : findings) {
        const std::string subject = printable(finding.title());
        const std::string path = finding.path.empty() ? "" : path_text(finding);
        for (const symtype::Change& change : finding.changes) {
            changes.push_back({static_cast<Impact>(change.impact), subject,
                               std::string(change_name(change.kind)), printer(change), path});
        }
    }
    return changes;
}

Side side_of(Type type, const TypeGraph& types) {
    const detail::Graph& graph = Access::graph_of(type);
    return {types, Vocabulary::of(graph.format), graph.place};
}

/// A function or variable stands for its type.
Type comparable(Type type) {
    if (type.kind() == Kind::DataSection || type.kind() == Kind::DeclTag)
        fail(Access::graph_of(type).place, "{} is a section or a tag, and no type to compare", type.id());
    return type.kind() == Kind::Function || type.kind() == Kind::Variable ? type.target() : type;
}

}  // namespace

std::vector<Change> compare(Type before, Type after) {
    const detail::ScopedGraph old_types(before);
    const detail::ScopedGraph new_types(after);
    Side old_side = side_of(before, old_types);
    Side new_side = side_of(after, new_types);
    before = comparable(before);
    after = comparable(after);
    const std::string title = SidePrinter(old_side)(Access::id_of(before));
    const bool is_function = before.resolved().kind() == Kind::Prototype;
    Comparison comparison(old_side, new_side);
    comparison.add_symbol(is_function ? symtype::Kind::Function : symtype::Kind::Variable, title,
                          Access::id_of(before), Access::id_of(after));
    return list_changes(std::move(comparison).finish(), old_side, new_side);
}

std::vector<Change> diff(const File& before, const File& after, const DiffOptions& options) {
    const auto input_for = [](const File& file) {
        auto [image, open_options] = Access::source_of(file);
        return symtype::diff::DiffInput{image.origin().file, std::move(open_options), image};
    };
    symtype::diff::Scope scope;
    for (const std::string& name : options.names) scope.add_name(name);
    if (options.private_symbols) scope.coverage = symtype::diff::Coverage::All;
    scope.all_types = options.all_types;
    const symtype::diff::DiffInput old_input = input_for(before);
    const symtype::diff::DiffInput new_input = input_for(after);
    symtype::diff::Diff result(old_input, new_input, scope,
                               std::min(old_input.options.jobs, new_input.options.jobs));
    if (!result.missing.empty())
        fail(old_input.path, "no symbol or type is named '{}', here or in {}", result.missing[0],
             new_input.path);
    return list_changes(result.findings, result.before->side(), result.after->side());
}

}  // namespace symtype::api
