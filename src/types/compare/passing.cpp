#include "types/compare/passing.h"

#include <algorithm>
#include <array>

namespace symtype {
namespace {

constexpr uint64_t kMostBytes = 64;  // four floats of 16 bytes

struct Scalar {
    uint64_t bit_offset = 0;
    uint64_t bit_size = 0;
    bool is_float = false;

    auto operator<=>(const Scalar&) const = default;
};

/// Sorted. Empty if there are too many.
std::vector<Scalar> scalars_of(Side& side, TypeId record) {
    constexpr size_t kMostParts = 4096;
    std::vector<Scalar> scalars;
    std::vector<Field> parts{{.type = record}};
    for (size_t at = 0; at < parts.size(); ++at) {
        if (parts.size() > kMostParts) return {};
        const Field part = parts[at];
        const TypeId id = side.peel(part.type).core;
        const Type type = side.graph().type(id);
        if (type.is_record()) {
            for (const Field& field : side.fields_of(id)) {
                if (field.bit_size != 0) parts.emplace_back(field).bit_offset += part.bit_offset;
            }
        } else if (type.kind == Kind::Array) {
            for (uint64_t index = 0; index < std::min(type.size, kMostBytes); ++index) {
                const uint64_t stride = part.bit_size / type.size;
                parts.push_back({.type = type.target,
                                 .bit_offset = part.bit_offset + index * stride,
                                 .bit_size = stride});
            }
        } else {
            scalars.push_back({part.bit_offset, part.bit_size, type.kind == Kind::Float});
        }
    }
    std::ranges::sort(scalars);
    return scalars;
}

enum class Bank : uint8_t { None, Float, Integer };

/// x86-64 gives each half of a small struct a register, which is an integer one if any integer lies there.
std::array<Bank, 2> banks_of(const std::vector<Scalar>& scalars) {
    std::array<Bank, 2> banks{};
    for (const Scalar& scalar : scalars) {
        for (uint64_t half = 0; half < banks.size(); ++half) {
            if (scalar.bit_offset < (half + 1) * 64 && scalar.bit_offset + scalar.bit_size > half * 64)
                banks[half] = std::max(banks[half], scalar.is_float ? Bank::Float : Bank::Integer);
        }
    }
    return banks;
}

/// AArch64 passes up to four floats of one size in floating-point registers.
bool is_homogeneous(const std::vector<Scalar>& scalars, uint64_t bytes) {
    return std::ranges::all_of(scalars, [&](const Scalar& scalar) {
        return scalar.is_float && scalar.bit_size == scalars[0].bit_size && bytes * 8 <= scalar.bit_size * 4;
    });
}

}  // namespace

bool is_passed_differently(Side& before, TypeId old_record, Side& after, TypeId new_record) {
    const uint64_t bytes = before.graph().type(old_record).size;
    if (bytes > kMostBytes || bytes != after.graph().type(new_record).size) return false;
    const std::vector<Scalar> olds = scalars_of(before, old_record);
    const std::vector<Scalar> news = scalars_of(after, new_record);
    if (olds.empty() || !std::ranges::includes(news, olds)) return false;
    return (bytes <= 16 && banks_of(olds) != banks_of(news)) ||
           is_homogeneous(olds, bytes) != is_homogeneous(news, bytes);
}

}  // namespace symtype
