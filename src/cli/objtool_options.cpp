#include "cli/objtool_options.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "cli/switches.h"

namespace symtype::cli {
namespace {

constexpr std::string_view kObjtoolHelp = R"(Usage: symtype-objtool ACTION... [OPTION...] FILE.o

Checks an x86-64 kernel object and adds its tables, in place of objtool:
  make objtool=/path/to/symtype-objtool

Actions:
  --orc               Write ORC unwind tables
  -s, --stackval      Check frame pointers
  -u, --uaccess       Check that user access is closed at calls and returns
  -n, --noinstr       Check that uninstrumented code calls no other
  --unret             Check that entry code untrains the branch predictor in time
  -r, --retpoline     Check indirect branches, and list the calls of their thunks
  --rethunk           Check returns, and list the jumps to their thunk
  -l, --sls           Check for INT3 after returns and indirect jumps
  -i, --ibt           Check for ENDBR, and list those that can be sealed
  -t, --static-call   List static calls
  -m, --mcount        List the calls of __fentry__; with --mnop, replace them by NOPs
  -h, --hacks[=LIST]  Any of jump_label, noinstr and skylake; the default is all
  --prefix=N          Name the N bytes of padding before each function
  --cfi, --fineibt    Describe kCFI's preambles
  --noabs             Check that there are no absolute addresses
  --dump[=orc]        Print the ORC tables, and do nothing else

Options:
  --link              FILE was linked from several objects
  --module            FILE is part of a module
  --no-unreachable    Allow code that nothing leads to
  --werror            On a warning, write nothing and fail
  --dry-run           Write nothing
  --output FILE       Leave the input as it is
  --backup            Keep the input as FILE.o.orig
  --sec-address, -v   Add section and offset to warnings
  --stats             Say how much was analysed
  --kernel-tree DIR   The kernel's sources or headers; the default is $srctree
  --kernel 6.12|7.2   Read no tree, and behave as that release's objtool
  --help, --version)";

std::string_view environment(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

/// The last value of a long option. This is needed before the others are parsed, since it gives them meaning.
std::string_view value_of(std::span<const std::string> arguments, std::string_view name) {
    std::string_view value;
    for (size_t at = 1; at < arguments.size(); ++at) {
        const std::string_view argument = arguments[at];
        if (argument == name && at + 1 < arguments.size()) value = arguments[at + 1];
        if (argument.starts_with(name) && argument.substr(name.size()).starts_with('='))
            value = argument.substr(name.size() + 1);
    }
    return value;
}

objtool::Kernel find_kernel(std::string_view name, std::string_view tree) {
    if (!name.empty() && !tree.empty()) throw Error("give --kernel or --kernel-tree, not both");
    if (!name.empty()) return {&objtool::dialect_named(name)};
    if (tree.empty()) tree = environment("srctree");
    return tree.empty() ? objtool::Kernel() : objtool::detect_kernel(std::string(tree));
}

class ObjtoolParser {
public:
    ObjtoolOptions run(std::vector<std::string> arguments) && {
        const auto has = [&](std::string_view word) {
            return std::ranges::find(arguments, word) != arguments.end();
        };
        if (has("klp")) throw Error("the klp commands are not supported; use objtool for them");
        kernel_name_ = value_of(arguments, "--kernel");
        kernel_tree_ = value_of(arguments, "--kernel-tree");
        if (!has("--help") && !has("--version")) analysis_.kernel = find_kernel(kernel_name_, kernel_tree_);
        is_later_ = analysis_.kernel.dialect == nullptr || analysis_.kernel.dialect->later_options;
        options_.section_addresses = environment("OBJTOOL_VERBOSE") == "1";
        std::vector<char*> pointers(arguments.size());
        std::ranges::transform(arguments, pointers.begin(), [](std::string& each) { return each.data(); });
        const std::vector<std::string> files =
            parse_switches(pointers, list_switches(), "", [&] { return !options_.answer.empty(); });
        if (!options_.answer.empty()) return std::move(options_);
        if (files.size() != 1) throw Error("give one object file (see --help)");
        options_.input = files.front();
        refuse_misfits();
        return std::move(options_);
    }

private:
    void refuse_misfits() const {
        const auto require = [](bool holds, const char* complaint) {
            if (!holds) throw Error(complaint);
        };
        require(options_.dump || has_action_, "no action was asked for (see --help)");
        require(!options_.dump || !has_action_, "--dump cannot be combined with other actions");
        require(options_.dump || analysis_.kernel.dialect != nullptr,
                "the kernel is not known, and each release needs other tables: outside kbuild, give "
                "--kernel-tree or --kernel");
        require(analysis_.linked || !(analysis_.ibt || analysis_.noinstr || analysis_.unret),
                "--ibt, --noinstr and --unret need --link");
        require(analysis_.mcount || !analysis_.blank_mcount, "--mnop needs --mcount");
        require(analysis_.prefix != 0 || !analysis_.kcfi, "--cfi needs --prefix");
        require(!is_later_ || analysis_.kcfi || !analysis_.cfi_sites, "--fineibt needs --cfi");
    }

    void set_hacks(std::string_view list) {
        has_action_ = true;
        for (const std::string_view hack : split_list(list.empty() ? "jump_label,noinstr,skylake" : list)) {
            if (hack == "jump_label") {
                analysis_.blank_jump_labels = true;
            } else if (hack == "noinstr") {
                analysis_.blank_coverage = true;
            } else if (hack == "skylake") {
                analysis_.call_sites = true;
            } else {
                throw Error(fmt::format("the hack '{}' is not known (see --help)", hack));
            }
        }
    }

    void set_prefix(std::string_view text) {
        has_action_ = true;
        const auto [end, error] = std::from_chars(text.begin(), text.end(), analysis_.prefix);
        if (error != std::errc() || end != text.end())
            throw Error(fmt::format("--prefix needs a number of bytes, not '{}'", text));
    }

    void set_dump(std::string_view what) {
        if (!what.empty() && what != "orc")
            throw Error(fmt::format("--dump can print only orc, not '{}'", what));
        options_.dump = true;
    }

    std::vector<Switch> list_switches() {
        const auto flag = [](const char* name, bool& setting, char letter = 0) {
            return Switch{name, no_argument, [&setting](std::string_view) { setting = true; }, letter};
        };
        const auto action = [this](const char* name, bool& setting, char letter = 0) {
            return Switch{name, no_argument,
                          [this, &setting](std::string_view) { setting = has_action_ = true; }, letter};
        };
        const auto missing = [](const char* name, char letter = 0) {
            const auto refuse = [name](std::string_view) {
                throw Error(fmt::format("--{} is not supported; use objtool for it", name));
            };
            return Switch{name, optional_argument, refuse, letter};
        };
        const auto read_earlier = [](const char* name, const std::string& seen) {
            const auto confirm = [name, &seen](std::string_view value) {
                if (value.empty() || value != seen)
                    throw Error(fmt::format("give --{} once, in full, and with a value", name));
            };
            return Switch{name, required_argument, confirm};
        };
        std::vector<Switch> switches = {
            action("orc", analysis_.orc, is_later_ ? '\0' : 'o'),
            action("stackval", analysis_.frame_pointers, 's'),
            action("uaccess", analysis_.user_access, 'u'),
            action("noinstr", analysis_.noinstr, 'n'),
            action("unret", analysis_.unret),
            action("retpoline", analysis_.retpoline, 'r'),
            action("rethunk", analysis_.rethunk),
            action("sls", analysis_.straight_line, 'l'),
            action("ibt", analysis_.ibt, 'i'),
            action("static-call", analysis_.static_calls, 't'),
            action("mcount", analysis_.mcount, 'm'),
            action("noabs", analysis_.no_absolute),
            action("cfi", is_later_ ? analysis_.kcfi : analysis_.cfi_sites),
            {"hacks", optional_argument, [this](auto list) { set_hacks(list); }, 'h'},
            {"prefix", required_argument, [this](auto text) { set_prefix(text); }},
            {"dump", optional_argument, [this](auto what) { set_dump(what); }},
            flag("mnop", analysis_.blank_mcount),
            flag("link", analysis_.linked),
            flag("module", analysis_.module),
            flag("no-unreachable", analysis_.allow_unreachable),
            flag("werror", options_.warnings_are_errors),
            flag("dry-run", options_.dry_run),
            flag("backup", options_.backup),
            flag("sec-address", options_.section_addresses),
            flag("verbose", options_.section_addresses, 'v'),
            flag("stats", options_.statistics),
            {"output", required_argument, [this](auto path) { options_.output = path; },
             is_later_ ? 'o' : '\0'},
            read_earlier("kernel", kernel_name_),
            read_earlier("kernel-tree", kernel_tree_),
            {"help", no_argument, [this](auto) { options_.answer = kObjtoolHelp; }},
            {"version", no_argument, [this](auto) { options_.answer = "symtype-objtool " SYMTYPE_VERSION; }},
            missing("backtrace"),
            missing("disas", 'd'),
            missing("trace"),
            missing("wide"),
            missing("klp-symids"),
        };
        if (is_later_) switches.push_back(flag("fineibt", analysis_.cfi_sites));
        return switches;
    }

    ObjtoolOptions options_;
    objtool::Options& analysis_ = options_.analysis;
    std::string kernel_name_;
    std::string kernel_tree_;
    bool is_later_ = false;
    bool has_action_ = false;
};

}  // namespace

ObjtoolOptions parse_objtool_options(int argc, char** argv) {
    std::vector<std::string> arguments = {"symtype-objtool"};
    for (const auto word : std::views::split(environment("OBJTOOL_ARGS"), ' ')) {
        if (!word.empty()) arguments.emplace_back(word.begin(), word.end());
    }
    arguments.insert(arguments.end(), argv + std::min(argc, 1), argv + argc);
    return ObjtoolParser().run(std::move(arguments));
}

}  // namespace symtype::cli
