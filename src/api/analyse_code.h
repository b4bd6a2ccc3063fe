#pragma once

#include "check/finding.h"
#include "unwind/repair.h"

namespace symtype {

struct CodeOptions {
    std::vector<std::string> noreturn;  ///< Functions that never return, besides the well-known ones.
    std::vector<std::string> debug_roots;
    std::string kernel;  ///< The dialect of x86-64 kernel code; empty to let each file show it.
    check::Silencer silencer;
    unsigned jobs = 1;
};

/// How much of a file was analysed.
struct CodeStatistics {
    uint64_t functions = 0;
    uint64_t analysed = 0;   ///< In full.
    uint64_t with_gaps = 0;  ///< Of those, the ones with bytes that nothing leads to.
    uint64_t compared = 0;   ///< Instructions that were held against CFI.
};

/// What was found in a file, or in one member of an archive.
struct CodeReport {
    std::string file;
    std::vector<check::Finding> findings;
    CodeStatistics statistics;
};

struct CheckRequest {
    CodeOptions options;
    bool frame_pointers = false;
    bool landing_pads = false;
};

std::vector<CodeReport> check_code(const std::string& path, const CheckRequest& request);

/// The computed rows of a stretch of code.
struct NamedRun {
    std::string symbol;
    uint64_t offset = 0;  ///< From the symbol.
    std::string section;
    uint64_t address = 0;  ///< In an object, from the start of the section.
    unwind::Run run;
};

struct UnwindReport : CodeReport {
    const code::Architecture* architecture = nullptr;
    std::vector<NamedRun> runs;
};

/// The findings say which code has no rows, and why.
std::vector<UnwindReport> compute_unwind_tables(const std::string& path, const CodeOptions& options);

struct RepairedFile {
    std::vector<uint8_t> bytes;
    std::vector<CodeReport> reports;  ///< Of the code that got no rows.
};

/// A copy of an object or an archive with unwind tables, and with types and sizes for its functions.
RepairedFile repair_unwind_tables(const std::string& path, unwind::Format format, const CodeOptions& options);

}  // namespace symtype
