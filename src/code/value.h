#pragma once

#include <cstdint>

#include "code/architecture.h"

namespace symtype::code {

/// What is known of the content of a register or a stack slot.
class Value {
public:
    enum class Kind : uint8_t {
        Unknown,
        Caller,    ///< What a register held when the routine was entered.
        Stack,     ///< An anchor plus an offset.
        Constant,  ///< A number or an address.
        Bounded,   ///< At most `number`.
        Indexed,   ///< The address `number` plus something unknown.
        Table,     ///< Read from, or computed from an entry of, the table with the id `number`.
    };
    /// The canonical frame address: the stack pointer before the call. Any other anchor is a place on the
    /// stack at an unknown distance from it, such as the result of an alignment.
    static constexpr uint32_t kCfa = 0;

    constexpr Value() = default;
    static constexpr Value of(Kind kind, int64_t number) {
        const Value value(static_cast<uint64_t>(number) << 3 | static_cast<uint64_t>(kind));
        return value.number() == number ? value : Value();
    }
    static constexpr Value caller(Register reg) { return of(Kind::Caller, reg); }
    static constexpr Value constant(int64_t number) { return of(Kind::Constant, number); }
    static constexpr Value stack(uint32_t anchor, int64_t offset) {
        if (offset <= INT32_MIN || offset > INT32_MAX) return {};
        return Value(static_cast<uint64_t>(offset) << 32 | uint64_t{anchor} << 3 |
                     static_cast<uint64_t>(Kind::Stack));
    }
    static constexpr Value cfa(int64_t offset = 0) { return stack(kCfa, offset); }

    [[nodiscard]] constexpr Kind kind() const { return static_cast<Kind>(bits_ & 7); }
    [[nodiscard]] constexpr bool is(Kind wanted) const { return kind() == wanted; }
    [[nodiscard]] constexpr bool known() const { return bits_ != 0; }
    [[nodiscard]] constexpr int64_t number() const { return static_cast<int64_t>(bits_) >> 3; }
    [[nodiscard]] constexpr uint32_t anchor() const { return static_cast<uint32_t>(bits_) >> 3; }
    [[nodiscard]] constexpr int64_t offset() const { return static_cast<int64_t>(bits_) >> 32; }
    [[nodiscard]] constexpr bool is_at(uint32_t wanted) const {
        return static_cast<uint32_t>(bits_) == static_cast<uint32_t>(stack(wanted, 0).bits_);
    }

    [[nodiscard]] constexpr Value plus(int64_t amount) const {
        if (amount == 0) return *this;
        const auto sum = [&](int64_t start) {
            return static_cast<int64_t>(static_cast<uint64_t>(start) + static_cast<uint64_t>(amount));
        };
        if (is(Kind::Stack)) return stack(anchor(), sum(offset()));
        return is(Kind::Constant) || is(Kind::Indexed) ? of(kind(), sum(number())) : Value();
    }

    constexpr bool operator==(const Value&) const = default;

private:
    constexpr explicit Value(uint64_t encoded) : bits_(encoded) {}

    uint64_t bits_ = 0;
};

}  // namespace symtype::code
