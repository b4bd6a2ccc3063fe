#include "cli/command.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/program.h"
#include "support/error.h"

namespace symtype::cli {

Argument Argument::required() const { return Argument(option_->required()); }
Argument Argument::shown_as(const std::string& placeholder) const {
    return Argument(option_->option_text(placeholder));
}
Argument Argument::excludes(Argument other) const { return Argument(option_->excludes(other.option_)); }
Argument Argument::needs(Argument other) const { return Argument(option_->needs(other.option_)); }

Argument Argument::one_of(const std::vector<std::string>& values) const {
    option_->check(CLI::IsMember(values));
    return shown_as(fmt::format("{}", fmt::join(values, "|")));
}

Argument Arguments::add(const std::string& names, bool& flag, const std::string& help) {
    return Argument(app_->add_flag(names, flag, help));
}

Argument Arguments::add(const std::string& names, std::string& value, const std::string& help) {
    return Argument(app_->add_option(names, value, help)->type_name(""));
}

Argument Arguments::add(const std::string& names, std::vector<std::string>& values, const std::string& help) {
    return Argument(
        app_->add_option(names, values, help)->type_name("")->allow_extra_args(!names.starts_with('-')));
}

Argument Arguments::add(const std::string& names, unsigned& value, unsigned minimum,
                        const std::string& help) {
    return Argument(
               app_->add_option(names, value, help)->check(CLI::Range(int64_t{minimum}, int64_t{INT32_MAX})))
        .shown_as("N");
}

void Arguments::add_examples(const std::string& text) { app_->footer("Examples:\n" + text); }

int dispatch(std::span<const CommandEntry> commands, int argc, char** argv) {
    CLI::App app("The symbols and types of kernels and binaries.", "symtype");
    app.set_version_flag("--version", "symtype " SYMTYPE_VERSION);
    app.require_subcommand(0, 1);
    std::unique_ptr<Command> chosen;
    const auto named = std::ranges::find_if(commands, [&](const CommandEntry& entry) {
        return argc > 1 && std::string_view(argv[1]) == entry.name;
    });
    if (named != commands.end()) {
        chosen = named->make();
        chosen->declare(Arguments(*app.add_subcommand(named->name, named->summary)));
    } else {
        for (const CommandEntry& entry : commands) app.add_subcommand(entry.name, entry.summary);
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        throw Error(fmt::format("{} (see symtype {}{}--help)", error.what(), chosen ? argv[1] : "",
                                chosen ? " " : ""));
    }
    if (chosen) return chosen->run();
    static_cast<void>(std::fputs(app.help().c_str(), stderr));
    return BadInput;
}

}  // namespace symtype::cli
