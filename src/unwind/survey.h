#pragma once

#include "code/analysis.h"
#include "code/frame.h"
#include "unwind/cfi_audit.h"

namespace symtype::unwind {

/// A frame, and the code for which it holds.
struct Row {
    code::Range range;
    code::Frame frame;
};

struct SurveyOptions {
    std::vector<std::string> noreturn;
    bool keep_rows = false;
    bool check_frame_pointers = false;
};

/// The analysis of a user-space file, and how its CFI compares.
class Survey {
public:
    /// What was seen of one routine, besides the result of its walk.
    struct Record {
        CfiAudit audit;
        std::vector<Row> rows;  ///< By address. Padding belongs to the row before it.
        std::optional<uint64_t> call_without_frame_record;
        std::optional<uint64_t> frame_pointer_misused;
        code::Instruction first_instruction;
    };

    /// The image must outlive this. There is a thread for each walker.
    Survey(const code::Image& image, SurveyOptions options, std::span<code::Walker> walkers);
    Survey(const Survey&) = delete;
    Survey& operator=(const Survey&) = delete;

    [[nodiscard]] const code::Image& image() const { return eh_frame_.image(); }
    [[nodiscard]] const EhFrame& eh_frame() const { return eh_frame_; }
    [[nodiscard]] const code::Analysis& analysis() const { return analysis_; }
    [[nodiscard]] const code::Routines& routines() const { return analysis_.routines(); }
    [[nodiscard]] const Record& record(size_t routine) const { return records_[routine]; }
    /// Whether the routine's frames were computed, and can be trusted.
    [[nodiscard]] bool is_understood(size_t routine) const;

    /// Whether it is an object that a compiler made, rather than an assembler alone.
    [[nodiscard]] bool is_compiled() const;
    [[nodiscard]] bool is_compiled_by_clang() const;

private:
    enum class Compiler : uint8_t { None, Gcc, Clang };

    [[nodiscard]] Compiler find_compiler() const;
    [[nodiscard]] code::Facts gather_facts() const;
    code::Analysis::Client make_client();

    void observe(Record& record, code::Walker& walker) const;
    [[nodiscard]] bool returns(const code::Doubt& doubt, bool callee_has_return) const;

    SurveyOptions options_;
    EhFrame eh_frame_;
    Compiler compiler_;
    code::Facts facts_;
    std::vector<Record> records_;
    code::Analysis analysis_;
};

}  // namespace symtype::unwind
