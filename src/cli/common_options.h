#pragma once

#include "cli/command.h"
#include "support/parallel.h"

namespace symtype::cli {

inline void declare_debug_dir(Arguments arguments, std::vector<std::string>& folders) {
    arguments.add("--debug-dir", folders, "Look for debug files here, before /usr/lib/debug").shown_as("DIR");
}

/// It also sets the default.
inline void declare_jobs(Arguments arguments, unsigned& jobs) {
    jobs = available_processors();
    arguments.add("-j,--jobs", jobs, 1, "Use up to N threads; the default is one a processor");
}

}  // namespace symtype::cli
