#pragma once

// What `check` and `unwind` share.

#include "api/analyse_code.h"
#include "cli/command.h"
#include "support/json_writer.h"

namespace symtype::cli {

class CodeArguments {
public:
    void declare(Arguments arguments);
    /// Throws if a pattern names no rule.
    [[nodiscard]] CodeOptions options() const;

private:
    CodeOptions options_;
    std::vector<std::string> ignored_;
    std::vector<std::string> ignore_files_;
};

void print_findings(const CodeReport& report, TextOutput& out);
/// As elements of an array.
void print_findings(const CodeReport& report, JsonWriter& json);

}  // namespace symtype::cli
