#include "unwind/survey.h"

#include <algorithm>

#include "unwind/cfi_facts.h"

namespace symtype::unwind {
namespace {

using code::State;
using code::Value;
using Node = code::Walker::Node;

void watch_frame_pointer(const Node& node, const State& state, const code::Architecture& architecture,
                         Survey::Record& record) {
    if (state.mode != State::Mode::Tracked) return;
    const Value pointer = state.registers[architecture.frame_pointer];
    const Value callers = Value::caller(architecture.frame_pointer);
    if (state.load(pointer) == callers &&
        state.load(pointer.plus(8)) == Value::caller(architecture.return_address))
        return;
    if (node.instruction.is_call() && !record.call_without_frame_record)
        record.call_without_frame_record = node.address;
    if (pointer != callers && !record.frame_pointer_misused) record.frame_pointer_misused = node.address;
}

/// `continues` is false after an instruction that has no row, even one that is padding.
void add_row(const Node& node, const code::Frame& frame, bool continues, code::FlowGraph& graph,
             std::vector<Row>& rows) {
    if (continues) {
        code::Range& last = rows.back().range;
        const bool follows =
            last.end == node.address ||
            (last.end < node.address && graph.range_around(node.address).contains(last.start) &&
             graph.skip_padding(last.end, node.address) == node.address);
        if (follows) last.end = node.address;
        if (node.address <= last.end && rows.back().frame == frame) {
            last.end = std::max(last.end, node.end());
            return;
        }
    }
    rows.push_back({{node.address, node.end()}, frame});
}

}  // namespace

Survey::Survey(const code::Image& image, SurveyOptions options, std::span<code::Walker> walkers)
    : options_(std::move(options)),
      eh_frame_(image),
      compiler_(find_compiler()),
      facts_(gather_facts()),
      analysis_(image, facts_, walkers, make_client()) {
    records_.resize(routines().size());
}

code::Facts Survey::gather_facts() const {
    code::Facts facts{.hints = read_hints(image()), .noreturn = options_.noreturn};
    add_cfi_facts(eh_frame_, facts);
    return facts;
}

code::Analysis::Client Survey::make_client() {
    return {.resize = [this](size_t count) { records_.resize(count); },
            .observe = [this](uint32_t routine, code::Walker& walker) { observe(records_[routine], walker); },
            .returns = [this](const code::Doubt& doubt,
                              bool callee_has_return) { return returns(doubt, callee_has_return); }};
}

void Survey::observe(Record& record, code::Walker& walker) const {
    const code::Architecture& architecture = image().architecture();
    record = {.first_instruction = walker.graph()[0].instruction};
    CfiAuditor auditor(eh_frame_, record.audit);
    code::Frame frame;
    walker.replay([&](const Node& node, const State& state) {
        auditor.visit(node, state);
        if (options_.check_frame_pointers) watch_frame_pointer(node, state, architecture, record);
        if (!options_.keep_rows) return;
        const bool continues = frame.known();
        describe_frame(state, architecture, frame);
        if (frame.known()) add_row(node, frame, continues, walker.graph(), record.rows);
    });
}

bool Survey::returns(const code::Doubt& doubt, bool callee_has_return) const {
    const Fde* fde = eh_frame_.find(doubt.address);
    if (doubt.otherwise.kind == code::Problem::Kind::FallsThrough) {
        if (is_compiled()) return false;
        const std::string_view undefined = image().external_name(doubt.callee);
        if (undefined.empty()) return callee_has_return && fde == nullptr;
        // Without a frame, the return is all that is missing. With one, a whole epilogue would be.
        if (!doubt.without_frame || facts_.never_returns(undefined)) return false;
        if (fde == nullptr) return true;
        CfiRows rows(eh_frame_, *fde);
        return rows.at(doubt.address).cfa == rows.initial().cfa;
    }
    // An author who gives the call and what follows it one row expects it to return.
    if (fde != nullptr && fde->range.contains(doubt.otherwise.address)) {
        CfiRows rows(eh_frame_, *fde);
        const CfiRule at_call = rows.at(doubt.address).cfa;
        return at_call.base == image().architecture().stack_pointer &&
               at_call == rows.at(doubt.otherwise.address).cfa;
    }
    return !is_compiled() && (callee_has_return || image().elf().relocatable());
}

bool Survey::is_compiled() const { return compiler_ != Compiler::None; }
bool Survey::is_compiled_by_clang() const { return compiler_ == Compiler::Clang; }

/// Compilers leave their name in an object, and assemblers do not.
Survey::Compiler Survey::find_compiler() const {
    const object::ElfFile& elf = image().elf();
    if (!elf.relocatable()) return Compiler::None;
    if (elf.find_section(".llvm_addrsig") != nullptr) return Compiler::Clang;
    const object::Section* comment = elf.find_section(".comment");
    const Blob contents = comment != nullptr ? elf.contents(*comment) : Blob();
    const auto names = [&](std::string_view name) {
        return as_text(contents.bytes()).find(name) != std::string_view::npos;
    };
    return names("clang") || names("rustc") ? Compiler::Clang : names("GCC") ? Compiler::Gcc : Compiler::None;
}

bool Survey::is_understood(size_t routine) const {
    const code::Routine& found = routines()[routine];
    if (found.kind == code::Routine::Kind::Stray && found.symbol == nullptr) return false;
    return analysis_.stands_alone(routine) &&
           std::ranges::none_of(analysis_.result(routine).problems, &code::Problem::spoils_frames);
}

}  // namespace symtype::unwind
