#include "code/frame.h"

#include <algorithm>
#include <fmt/format.h>

namespace symtype::code {
namespace {

int32_t distance(Value from, Value to) { return static_cast<int32_t>(to.offset() - from.offset()); }

}  // namespace

const Location* Frame::find(Register reg) const {
    const auto found = std::ranges::find(saved, reg, &Location::reg);
    return found == saved.end() ? nullptr : &*found;
}

CfaRule cfa_rule(const State& state, const Architecture& architecture) {
    const Value cfa = Value::cfa();
    const Register base = state.register_at(Value::kCfa, architecture);
    const Slot* slot = nullptr;
    // A slot outlasts a call, and a scratch register does not.
    if (base == kNoRegister || (architecture.scratch() & bit(base)) != 0)
        slot = state.slot_with_cfa(architecture);
    if (slot == nullptr) return {.base = base, .offset = distance(state.registers[base], cfa)};
    const Register holder = state.register_at(slot->address.anchor(), architecture);
    return {holder, true, distance(state.registers[holder], slot->address), distance(slot->content, cfa)};
}

std::optional<Location> locate(Register reg, const State& state, const Architecture& architecture) {
    using Kind = Location::Kind;
    const Value wanted = Value::caller(reg);
    const Value top = state.registers[architecture.stack_pointer];
    const bool in_place = state.registers[reg] == wanted;
    std::optional<Location> in_red_zone;
    for (const Slot& slot : state.slots()) {
        if (slot.content != wanted) continue;
        Location location{reg, Kind::AtCfa, kNoRegister, static_cast<int32_t>(slot.address.offset())};
        if (!slot.address.is_at(Value::kCfa)) {
            const Register base = state.register_at(slot.address.anchor(), architecture);
            if (base == kNoRegister) continue;
            location = {reg, Kind::AtRegister, base, distance(state.registers[base], slot.address)};
        }
        const int64_t depth = slot.address.is_at(top.anchor()) ? top.offset() - slot.address.offset() : 0;
        if (depth <= 0) return location;
        if (depth <= architecture.red_zone) in_red_zone = location;
    }
    if (in_place) return std::nullopt;
    const auto holder = std::find(state.registers.begin(), state.registers.begin() + kTemporary, wanted) -
                        state.registers.begin();
    if (holder != kTemporary) return Location{reg, Kind::InRegister, static_cast<Register>(holder)};
    return in_red_zone.value_or(Location{reg});
}

void describe_frame(const State& state, const Architecture& architecture, Frame& frame) {
    frame.outermost = state.mode == State::Mode::Outermost;
    frame.cfa = state.mode == State::Mode::Tracked ? cfa_rule(state, architecture) : CfaRule();
    frame.signing_key = 0;
    frame.saved.clear();
    if (frame.cfa.base == kNoRegister) {
        frame.cfa = {};
        return;
    }
    frame.signing_key = state.signing_key;
    for_each_register(architecture.preserved(), [&](Register reg) {
        if (const auto location = locate(reg, state, architecture)) frame.saved.push_back(*location);
    });
}

std::string to_text(const CfaRule& rule, const Architecture& architecture) {
    const std::string place = fmt::format("{}{:+}", architecture.name_of(rule.base), rule.offset);
    return rule.indirect ? fmt::format("[{}]{:+}", place, rule.addend) : place;
}

std::string to_text(const Location& location, const Architecture& architecture) {
    switch (location.kind) {
        case Location::Kind::InRegister:
            return architecture.name_of(location.base);
        case Location::Kind::AtCfa:
            return fmt::format("[cfa{:+}]", location.offset);
        case Location::Kind::AtRegister:
            return fmt::format("[{}{:+}]", architecture.name_of(location.base), location.offset);
        default:
            return "lost";
    }
}

}  // namespace symtype::code
