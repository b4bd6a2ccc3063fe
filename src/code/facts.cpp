#include "code/facts.h"

#include <algorithm>

#include "support/cursor.h"

namespace symtype::code {
namespace {

using namespace std::string_view_literals;

constexpr std::array kNoreturn = {"_Exit"sv,
                                  "_Unwind_Resume"sv,
                                  "_ZSt9terminatev"sv,
                                  "__assert_fail"sv,
                                  "__assert_perror_fail"sv,
                                  "__chk_fail"sv,
                                  "__cxa_bad_cast"sv,
                                  "__cxa_bad_typeid"sv,
                                  "__cxa_call_unexpected"sv,
                                  "__cxa_rethrow"sv,
                                  "__cxa_throw"sv,
                                  "__cxa_throw_bad_array_new_length"sv,
                                  "__fortify_fail"sv,
                                  "__libc_start_main"sv,
                                  "__longjmp_chk"sv,
                                  "__stack_chk_fail"sv,
                                  "_exit"sv,
                                  "_longjmp"sv,
                                  "abort"sv,
                                  "err"sv,
                                  "errx"sv,
                                  "exit"sv,
                                  "longjmp"sv,
                                  "pthread_exit"sv,
                                  "quick_exit"sv,
                                  "siglongjmp"sv,
                                  "thrd_exit"sv,
                                  "verr"sv,
                                  "verrx"sv};
static_assert(std::ranges::is_sorted(kNoreturn));

/// By a name's first byte, a bit for each length that such a name has in kNoreturn. It spares most searches.
constexpr auto kNoreturnLengths = [] {
    std::array<uint64_t, 256> lengths{};
    for (const std::string_view name : kNoreturn)
        lengths[static_cast<uint8_t>(name[0])] |= uint64_t{1} << name.size();
    return lengths;
}();

constexpr std::string_view kHintSection = ".symtype.hints";
/// The kind of a record that cancels the hints before it at its address: they have no instruction to
/// describe.
constexpr uint8_t kEndOfSymbol = 0;

}  // namespace

std::span<const Hint> Facts::hints_in(Range range) const {
    return {std::ranges::lower_bound(hints, range.start, {}, &Hint::address),
            std::ranges::lower_bound(hints, range.end, {}, &Hint::address)};
}

const ExtraEdge* Facts::edge_from(uint64_t address) const {
    const auto after =
        std::ranges::upper_bound(edges, address, {}, [](const ExtraEdge& edge) { return edge.from.start; });
    return after != edges.begin() && after[-1].from.contains(address) ? &after[-1] : nullptr;
}

int64_t Facts::pushed_arguments_at(uint64_t address) const {
    const auto after = std::ranges::upper_bound(pushed_arguments, address, {}, &PushedArguments::address);
    return after == pushed_arguments.begin() ? 0 : after[-1].size;
}

bool Facts::never_returns(std::string_view function) const {
    const bool may_be_listed =
        !function.empty() &&
        (kNoreturnLengths[static_cast<uint8_t>(function[0])] >> function.size() % 64 & 1) != 0;
    return (may_be_listed && std::ranges::binary_search(kNoreturn, function)) ||
           std::ranges::find(noreturn, function) != noreturn.end() ||
           (function.starts_with("_ZSt") && function.find("__throw_") != std::string_view::npos);
}

std::vector<Hint> read_hints(const Image& image) {
    std::vector<Hint> hints;
    const Architecture& architecture = image.architecture();
    for (const object::Section& section : image.elf().sections()) {
        if (section.name != kHintSection) continue;
        const Blob contents = image.contents(section);
        for (Cursor cursor(contents, image.elf().order()); !cursor.done();) {
            const Cursor start = cursor;
            Hint hint{.address = cursor.u64()};
            hint.offset = static_cast<int32_t>(cursor.u32());
            hint.addend = static_cast<int32_t>(cursor.u32());
            hint.kind = static_cast<Hint::Kind>(cursor.u16());
            hint.reg = architecture.from_dwarf(cursor.u8());
            hint.base = architecture.from_dwarf(cursor.u8());
            if (hint.kind == Hint::Kind{kEndOfSymbol}) {
                while (!hints.empty() && hints.back().address == hint.address) hints.pop_back();
                continue;
            }
            if (hint.kind < Hint::Kind::Function || hint.kind > Hint::Kind::Restore)
                start.fail("unknown kind of unwind hint");
            if (hint.reg == kNoRegister || hint.base == kNoRegister)
                start.fail("the unwind hint names an unknown register");
            // The linker may have discarded the code.
            if (!image.code_at(hint.address).empty()) hints.push_back(hint);
        }
    }
    std::ranges::stable_sort(hints, {}, &Hint::address);
    return hints;
}

std::optional<Problem> contradiction(const Hint& hint, const Architecture& architecture, const State& state,
                                     const State* saved) {
    using enum Hint::Kind;
    const auto compare = [&](Value actual, Value stated) -> std::optional<Problem> {
        if (!actual.is_at(Value::kCfa) || !stated.is_at(Value::kCfa) || actual == stated) return std::nullopt;
        return Problem{Problem::Kind::HintedCfa, hint.address, actual.offset() - stated.offset()};
    };
    const Register sp = architecture.stack_pointer;
    if (hint.kind == Function) return compare(state.registers[sp], Value::cfa(-architecture.pushed_by_call));
    if (hint.kind == Cfa) return compare(state.registers[hint.base], Value::cfa(-int64_t{hint.offset}));
    if (hint.kind == CfaIndirect)
        return compare(state.load(state.registers[hint.base].plus(hint.offset)),
                       Value::cfa(-int64_t{hint.addend}));
    if (hint.kind == Restore && saved != nullptr && saved->mode == State::Mode::Tracked)
        return compare(state.registers[sp], saved->registers[sp]);
    if (hint.kind != Saved && hint.kind != InRegister) return std::nullopt;

    const Value wanted = Value::caller(hint.reg);
    const Value found = hint.kind == Saved ? state.load(Value::cfa(hint.offset)) : state.registers[hint.base];
    const bool is_in_another_slot = hint.kind == Saved && (state.escaped & bit(hint.reg)) == 0 &&
                                    std::ranges::any_of(state.slots(), [&](const Slot& slot) {
                                        return slot.content == wanted && slot.address.is_at(Value::kCfa);
                                    });
    if (found == wanted || (!found.is(Value::Kind::Caller) && !is_in_another_slot)) return std::nullopt;
    return Problem{Problem::Kind::HintedSave, hint.address, hint.reg};
}

void apply_hint(const Hint& hint, const Architecture& architecture, uint32_t anchor, State& state) {
    using enum Hint::Kind;
    if (hint.kind == Save || hint.kind == Restore) return;
    if (hint.kind == Function || state.mode != State::Mode::Tracked) state = State::at_entry(architecture);
    if (hint.kind == EndOfStack) state.mode = State::Mode::Outermost;
    if (hint.kind == Undefined) state.mode = State::Mode::Undefined;
    if (hint.kind == Cfa || hint.kind == CfaIndirect) {
        // What the code has saved stays where it is, but nothing else is known to lead to it.
        const Value stated = Value::cfa(-int64_t{hint.offset});
        if (hint.kind == Cfa && state.registers[hint.base] == stated) return;
        for (Value& value : state.registers) {
            if (value.is(Value::Kind::Stack)) value = {};
        }
        state.forget_slots_if([](const Slot& slot) {
            return !slot.address.is_at(Value::kCfa) || slot.content.is(Value::Kind::Stack);
        });
        state.registers[architecture.stack_pointer] = Value::stack(anchor, 0);
        state.registers[hint.base] = stated;
    }
    if (hint.kind == CfaIndirect) {
        state.registers[hint.base] =
            Value::stack(hint.base == architecture.stack_pointer ? anchor : anchor + 1, 0);
        state.store(state.registers[hint.base].plus(hint.offset), 8, Value::cfa(-int64_t{hint.addend}));
    }
    if (hint.kind == Saved || hint.kind == InRegister) {
        const Value saved = Value::caller(hint.reg);
        state.forget_slots_if([&](const Slot& slot) { return slot.content == saved; });
        std::ranges::replace(state.registers, saved, Value());
        if (hint.kind == Saved) state.store(Value::cfa(hint.offset), 8, saved);
        if (hint.kind == InRegister) state.registers[hint.base] = saved;
    }
}

}  // namespace symtype::code
