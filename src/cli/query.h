#pragma once

// What the commands that ask about one file share.

#include "cli/command.h"
#include "cli/program.h"
#include "open/typed_file.h"
#include "types/query/type_names.h"

namespace symtype::cli {

/// Standard output. When its reader has gone, the program ends without a word.
TextOutput::Sink standard_output();
bool output_is_terminal();

/// ANSI colours, or empty strings if the output is no terminal or NO_COLOR is set.
struct Palette {
    static Palette for_output();

    std::string_view strong;
    std::string_view faint;
    std::string_view warning;
    std::string_view plain;
};

/// Decimal, or hexadecimal after "0x". Nothing if the text is not such a number.
std::optional<uint64_t> parse_number(std::string_view text);

/// "1 hole", "2 holes".
std::string count_of(uint64_t count, std::string_view noun);

/// Writes "FILE: TEXT" to standard error, with the names that may have been meant.
void report_missing(const TypedFile& file, const std::string& text, std::span<const std::string> near = {});

class Query : public Command {
public:
    int run() final;

protected:
    struct FoundTypes {
        TypeSource* source = nullptr;
        std::vector<TypeId> ids;
    };

    /// FILE, and the options that say how to open it.
    void declare_input(Arguments arguments);
    /// Returns the exit status.
    virtual int answer(TypedFile& file, TextOutput& out) = 0;
    /// Checks the arguments, and may change `options`, before the file is opened.
    virtual void prepare(OpenOptions& /*options*/) {}

    [[nodiscard]] bool wants_json() const { return json_; }

    /// From the first source that defines the type, or else the first that declares it.
    /// If there is none, it says so and the result has no source.
    static FoundTypes find_type(TypedFile& file, const std::string& text);

private:
    std::string path_;
    OpenOptions options_;
    bool json_ = false;
};

}  // namespace symtype::cli
