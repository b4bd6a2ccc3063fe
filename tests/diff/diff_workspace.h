#pragma once

#include "harness/workspace.h"

namespace symtype::test {

class DiffWorkspace : public Workspace {
public:
    /// Makes the files `old` and `new`. Without a second source, it is the first with -DNEW.
    void build(std::string_view before, std::string_view after = {},
               std::string_view compiler = "gcc -w -g -c") const {
        write("old.c", before);
        write("new.c", after.empty() ? before : after);
        sh(fmt::format("{0} old.c -o old; {0} -DNEW new.c -o new", compiler));
    }

    /// What it prints for two files that differ.
    [[nodiscard]] std::string diff(std::string_view arguments = "old new") const {
        const Outcome outcome = run(fmt::format("symtype diff {}", arguments));
        EXPECT_EQ(outcome.status, 1) << outcome.command << '\n' << outcome.err;
        return outcome.out;
    }

    /// Prints a Python expression, in which `report` is the JSON and `found` its findings by name.
    [[nodiscard]] std::string json(std::string_view arguments, std::string_view expression) const {
        write("query.py",
              fmt::format("import json, sys\nreport = json.load(sys.stdin)\n"
                          "found = {{f['name']: f for f in report['findings']}}\nprint({}, end='')",
                          expression));
        return sh(fmt::format("{{ symtype diff --json {} || true; }} | python3 -S query.py", arguments));
    }
};

}  // namespace symtype::test
