#include "api/analyse_code.h"

#include "api/kernel_code.h"
#include "check/places.h"
#include "check/rules.h"
#include "check/startup_code.h"
#include "object/archive_writer.h"
#include "open/code_input.h"
#include "support/parallel.h"

namespace symtype {
namespace {

using unwind::Survey;

CodeStatistics count(const Survey& survey) {
    CodeStatistics statistics;
    for (size_t index = 0; index < survey.routines().size(); ++index) {
        if (!survey.analysis().stands_alone(index)) continue;
        ++statistics.functions;
        statistics.analysed += survey.is_understood(index) ? 1U : 0U;
        statistics.with_gaps +=
            survey.is_understood(index) && survey.analysis().result(index).has_gaps ? 1U : 0U;
        statistics.compared += survey.record(index).audit.compared;
    }
    return statistics;
}

/// Surveys each member, and lets `fill(survey, member, report)` make its report.
/// A member is passed over if `report_otherwise(member)` has a report for it.
template <typename Report>
std::vector<Report> survey_members(
    const CodeInput& input, const CodeOptions& options, unwind::SurveyOptions survey_options, auto fill,
    const std::function<std::optional<Report>(const Blob&)>& report_otherwise = {}) {
    constexpr unsigned kMaxThreads = 256;
    survey_options.noreturn = options.noreturn;
    std::vector<Report> reports(input.members.size());
    std::vector<code::Walker> walkers(std::clamp(options.jobs, 1U, kMaxThreads));
    // The threads share out either the members, or the routines of the only one.
    const bool has_many = reports.size() > 1;
    parallel_for(reports.size(), static_cast<unsigned>(walkers.size()), [&](size_t member, unsigned worker) {
        Report& report = reports[member];
        if (auto other = report_otherwise ? report_otherwise(input.members[member]) : std::nullopt) {
            report = std::move(*other);
            return;
        }
        report.file = input.members[member].origin().file;
        const std::optional<code::Image> image = open_image(input, member, options.debug_roots);
        if (!image) return;
        const Survey survey(*image, survey_options,
                            has_many ? std::span(&walkers[worker], 1) : std::span(walkers));
        fill(survey, member, report);
        place_findings(survey, options.silencer, report.findings);
        report.statistics = count(survey);
    });
    return reports;
}

unwind::UnwindTable make_table(const Survey& survey, CodeReport& report) {
    unwind::UnwindTable table = unwind::make_table(survey);
    check::explain_missing_rows(survey, report.findings);
    for (const uint64_t address : table.disputed) {
        report.findings.push_back({check::Rule::NotWritten, address,
                                   "functions that share this code reach it with different frames"});
    }
    return table;
}

}  // namespace

std::vector<CodeReport> check_code(const std::string& path, const CheckRequest& request) {
    return survey_members<CodeReport>(
        open_code(path), request.options, {.check_frame_pointers = request.frame_pointers},
        [&](const Survey& survey, size_t, CodeReport& report) {
            check::check_symbols(survey, report.findings);
            check::check_routines(survey, report.findings);
            check::check_hardening(survey, request.landing_pads, report.findings);
            check::excuse_startup_code(survey, report.findings);
        },
        [&](const Blob& member) { return check_kernel_object(member, request); });
}

std::vector<UnwindReport> compute_unwind_tables(const std::string& path, const CodeOptions& options) {
    const auto fill = [](const Survey& survey, size_t, UnwindReport& report) {
        const code::Image& image = survey.image();
        report.architecture = &image.architecture();
        for (unwind::Run& run : make_table(survey, report).runs) {
            const uint64_t start = run.range().start;
            const check::Place place = check::place_of(survey, start);
            const object::Section& section = *image.region_at(start)->section;
            report.runs.push_back({std::string(place.symbol), place.offset, std::string(section.name),
                                   image.elf().relocatable() ? start - section.address : start,
                                   std::move(run)});
        }
    };
    return survey_members<UnwindReport>(open_code(path), options, {.keep_rows = true}, fill);
}

RepairedFile repair_unwind_tables(const std::string& path, unwind::Format format,
                                  const CodeOptions& options) {
    const CodeInput input = open_code(path);
    std::vector<object::ArchiveMember> members;
    members.reserve(input.members.size());
    for (const Blob& member : input.members) members.push_back({member});
    const auto fill = [&](const Survey& survey, size_t member, CodeReport& report) {
        if (!survey.image().elf().relocatable()) {
            fail(report.file,
                 "is already linked, so it has no room for new tables; give its objects or archives instead");
        }
        unwind::SectionDraft draft = draft_section(survey, make_table(survey, report), format);
        for (auto& [address, reason] : draft.omissions)
            report.findings.push_back({check::Rule::NotWritten, address, std::move(reason)});
        members[member].replacement = repair_object(survey, std::move(draft), format);
    };
    RepairedFile result{.reports = survey_members<CodeReport>(input, options, {.keep_rows = true}, fill)};
    if (input.is_archive) {
        result.bytes = rewrite_archive(input.file, members);
    } else if (members[0].replacement) {
        result.bytes = std::move(*members[0].replacement);
    } else {
        result.bytes.assign(input.file.bytes().begin(), input.file.bytes().end());
    }
    return result;
}

}  // namespace symtype
