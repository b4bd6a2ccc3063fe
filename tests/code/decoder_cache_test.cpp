#include <gtest/gtest.h>
#include <random>

#include "code/decoder.h"
#include "support/blob.h"

namespace symtype::test {
namespace {

auto essence(const code::Instruction& instruction) {
    const code::Effect first = instruction.effect_count != 0 ? instruction.effect_storage[0] : code::Effect();
    return std::tuple(instruction.flow, instruction.length, instruction.target, instruction.clobbers,
                      instruction.assigns, instruction.effect_count, first.base, first.index, first.value);
}

TEST(X86Decoder, AnswersDoNotDependOnWhatItHasSeen) {
    // Memory operands with a prefix and an index, which have more shapes than the decoder keeps.
    constexpr size_t kCount = 120000;
    constexpr size_t kStride = 16;
    constexpr auto kOpcodes = std::to_array<uint8_t>({0x03, 0x81, 0x89, 0x8b, 0x8d});
    std::mt19937 random(3);
    std::vector<uint8_t> bytes(kCount * kStride + Blob::kSlack);
    for (size_t at = 0; at < kCount * kStride; at += kStride) {
        store(&bytes[at], uint64_t{random()} << 32 | random(), ByteOrder::Little);
        bytes[at] = 0x40 | (bytes[at] & 15);
        bytes[at + 1] = kOpcodes[bytes[at + 1] % kOpcodes.size()];
        bytes[at + 2] = (bytes[at + 2] & 0x78) | 4;
    }
    const auto decode = [&](code::Decoder& decoder, size_t index) {
        code::Instruction instruction;
        decoder.decode(Bytes(bytes).subspan(index * kStride, kStride), 0, instruction);
        return essence(instruction);
    };
    const std::unique_ptr<code::Decoder> seasoned = code::make_x86_decoder();
    for (size_t index = 0; index < kCount; ++index) {
        const auto learnt = decode(*seasoned, index);
        if (index % 61 != 0) continue;
        ASSERT_EQ(decode(*seasoned, index), learnt) << index;
        ASSERT_EQ(decode(*seasoned, index / 2), decode(*code::make_x86_decoder(), index / 2)) << index;
    }
}

}  // namespace
}  // namespace symtype::test
