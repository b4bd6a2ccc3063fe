#include "cli/query.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <unistd.h>

#include "cli/common_options.h"
#include "support/parallel.h"

namespace symtype::cli {

TextOutput::Sink standard_output() {
    static_cast<void>(std::signal(SIGPIPE, SIG_DFL));  // a parent may have left it ignored
    return [](std::string_view text) {
        while (!text.empty()) {
            const ssize_t count = write(STDOUT_FILENO, text.data(), text.size());
            if (count < 0 && errno != EINTR) fail_with_errno("standard output", "write");
            if (count > 0) text.remove_prefix(static_cast<size_t>(count));
        }
    };
}

bool output_is_terminal() { return isatty(STDOUT_FILENO) != 0; }

Palette Palette::for_output() {
    const auto variable = [](const char* name) -> std::string_view {
        const char* value = std::getenv(name);
        return value != nullptr ? value : "";
    };
    if (!output_is_terminal() || !variable("NO_COLOR").empty() || variable("TERM") == "dumb") return {};
    return {"\x1b[1m", "\x1b[2m", "\x1b[31m", "\x1b[0m"};
}

std::optional<uint64_t> parse_number(std::string_view text) {
    const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    if (hexadecimal) text.remove_prefix(2);
    uint64_t value = 0;
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), value, hexadecimal ? 16 : 10);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return value;
}

std::string count_of(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void Query::declare_input(Arguments arguments) {
    arguments
        .add("FILE", path_,
             "An ELF file, an archive, raw BTF or a vmlinuz, compressed or not; - for standard input")
        .required();
    arguments
        .add("--base", options_.bases,
             "The kernel that a module's BTF rests on; repeat it for a chain, outermost first")
        .shown_as("FILE");
    declare_debug_dir(arguments, options_.debug_roots);
    arguments.add("--dwarf", options_.dwarf_only,
                  "Read only DWARF, even if the file has a more compact format");
    arguments.add("--json", json_, "Print JSON");
}

int Query::run() {
    options_.jobs = available_processors();
    prepare(options_);
    TypedFile file(path_, options_);
    TextOutput out(standard_output());
    const int status = answer(file, out);
    out.flush();
    return status;
}

Query::FoundTypes Query::find_type(TypedFile& file, const std::string& text) {
    const TypeName wanted(text);
    FoundTypes found;
    const TypeSource* defining = file.first_source([&](TypeSource& source) {
        // The primary source is needed anyway, for suggestions.
        if (&source != &file.primary() && wanted.has_one_spelling() && !source.may_have_type(wanted.name))
            return false;
        const TypeGraph& graph = *source.graph();
        std::vector<TypeId> ids = find_types(graph, wanted);
        const bool defined = std::ranges::any_of(
            ids, [&](TypeId id) { return !graph.type(graph.unqualified(id)).has(Flag::Incomplete); });
        if (defined || (!ids.empty() && found.source == nullptr)) found = {&source, std::move(ids)};
        return defined;
    });
    if (defining != nullptr || found.source != nullptr) return found;
    const TypeGraph& graph = *file.primary().graph();
    NearNames near(wanted.name);
    near.consider_all(graph, kNamedTypes);
    std::vector<std::string> names = near.best();
    for (const TypeId id : graph.select(kNamedTypes, wanted.name)) {
        const Type other = graph.type(id);
        names = {other.is_tagged() ? fmt::format("{} {}", kind_name(other.kind), wanted.name) : wanted.name};
    }
    report_missing(file, fmt::format("no type is named '{}'", text), names);
    return {};
}

void report_missing(const TypedFile& file, const std::string& text, std::span<const std::string> near) {
    const std::string hint = near.empty() ? "" : fmt::format("; did you mean {}?", fmt::join(near, ", "));
    static_cast<void>(std::fputs(
        (printable(fmt::format("symtype: {}: {}{}", file.name(), text, hint)) + '\n').c_str(), stderr));
}

}  // namespace symtype::cli
