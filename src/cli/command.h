#pragma once

// A thin layer over CLI11, whose header takes many seconds to compile: only command.cpp includes it.

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace symtype::cli {

/// One option or positional argument that was declared.
class Argument {
public:
    explicit Argument(CLI::Option* option) : option_(option) {}

    Argument required() const;                                      // NOLINT(modernize-use-nodiscard)
    Argument shown_as(const std::string& placeholder) const;        // NOLINT(modernize-use-nodiscard)
    Argument one_of(const std::vector<std::string>& values) const;  // NOLINT(modernize-use-nodiscard)
    Argument excludes(Argument other) const;                        // NOLINT(modernize-use-nodiscard)
    Argument needs(Argument other) const;                           // NOLINT(modernize-use-nodiscard)

private:
    CLI::Option* option_;
};

/// Declares a command's arguments. Names are as CLI11 takes them: "-o,--output", or "FILE" for a positional.
class Arguments {
public:
    explicit Arguments(CLI::App& app) : app_(&app) {}

    Argument add(const std::string& names, bool& flag, const std::string& help);
    Argument add(const std::string& names, std::string& value, const std::string& help);
    /// An option takes one value each time it is given; a positional takes all that are left.
    Argument add(const std::string& names, std::vector<std::string>& values, const std::string& help);
    /// A whole number, at least `minimum`.
    Argument add(const std::string& names, unsigned& value, unsigned minimum, const std::string& help);

    /// Text for the end of --help.
    void add_examples(const std::string& text);

private:
    CLI::App* app_;
};

/// A subcommand of symtype.
class Command {
public:
    Command() = default;
    Command(const Command&) = delete;
    Command& operator=(const Command&) = delete;
    virtual ~Command() = default;

    virtual void declare(Arguments arguments) = 0;
    /// Returns the exit status.
    virtual int run() = 0;
};

struct CommandEntry {
    const char* name;
    const char* summary;
    std::unique_ptr<Command> (*make)();
};

/// Parses the command line, and runs the command that it names or prints help. Returns the exit status.
int dispatch(std::span<const CommandEntry> commands, int argc, char** argv);

}  // namespace symtype::cli
