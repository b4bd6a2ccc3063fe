#include "assembly.h"
#include "code/decoder.h"

namespace symtype::test {
namespace {

constexpr code::RegisterSet kVectors = code::bits(32, 39);

/// Which of d8 to d15 an instruction writes, going by how LLVM spells it.
code::RegisterSet written_by(const std::string& mnemonic, const std::string& operands) {
    const bool is_list = operands.starts_with('{');
    const std::string first =
        is_list ? operands.substr(2, operands.find(" }") - 2) : operands.substr(0, operands.find(','));
    if (mnemonic.starts_with("st") || first.size() < 2 || std::isdigit(first[1]) == 0 ||
        std::string_view("zvqdshb").find(first[0]) == std::string_view::npos)
        return 0;
    const size_t dot = first.find('.');
    if (first[0] == 'v') {
        const size_t lane = is_list ? operands.find("}[") + 1 : first.find('[');
        const bool has_lane = lane != 0 && lane != std::string::npos;
        if (has_lane &&
            std::stoul(operands.substr(lane + 1)) << std::string_view("bhsd").find(first[dot + 1]) >= 8)
            return 0;
        if (mnemonic.ends_with("n2") && mnemonic != "trn2") return 0;
    }
    const size_t last_name = first.find_last_of(' ') + 1;
    const auto last = static_cast<unsigned>(std::stoul(first.substr(last_name + 1)));
    code::RegisterSet written = 0;
    for (auto number = static_cast<unsigned>(std::stoul(first.substr(1)));; number = (number + 1) % 32) {
        written |= code::bit(number + 24) & kVectors;
        if (number == last) return written;
    }
}

using VectorWrites = Assembly;

TEST_F(VectorWrites, AreThoseThatLlvmShows) {
    std::mt19937 random(5);
    std::string source;
    // SVE, Advanced SIMD, and its structure loads and stores; each with a destination near v8.
    for (const auto& [mask, value] :
         {std::pair{0x1e000018U, 0x04000008U}, {0x9e000018U, 0x0e000008U}, {0xbe1f0010U, 0x0c000000U}}) {
        for (int i = 0; i < 12000; ++i) source += fmt::format(".inst {:#x}\n", (random() & ~mask) | value);
    }
    write("a.s", source);
    std::istringstream lines(
        sh("aarch64-linux-gnu-as a.s -o a.o; llvm-objdump-19 -d --no-leading-addr --mattr=+all "
           "a.o | grep -v unknown"));
    const std::unique_ptr<code::Decoder> decoder = code::make_aarch64_decoder();
    size_t writers = 0;
    for (std::string line; std::getline(lines, line);) {
        std::istringstream fields(line);
        uint32_t word = 0;
        std::string mnemonic;
        std::string operands;
        if (!(fields >> std::hex >> word >> mnemonic >> std::ws) || !std::getline(fields, operands)) continue;
        std::array<uint8_t, 4> bytes{};
        store(bytes.data(), word, ByteOrder::Little);
        code::Instruction instruction;
        decoder->decode(bytes, 0, instruction);
        const code::RegisterSet written = (instruction.clobbers | instruction.assigns) & kVectors;
        EXPECT_EQ(written, written_by(mnemonic, operands)) << line;
        writers += written != 0 ? 1 : 0;
    }
    EXPECT_GT(writers, 5000);
}

}  // namespace
}  // namespace symtype::test
