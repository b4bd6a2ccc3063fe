// libFuzzer's entry points. $SYMTYPE_FUZZ_TARGET names the target, whose commands run in this process and in
// the current folder. An Error is a refusal; any other exception is a finding.

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "cli/commands.h"
#include "cli/kbuild_commands.h"
#include "mutator.h"
#include "support/bytes.h"
#include "support/error.h"
#include "support/hash.h"

namespace symtype::fuzz {
namespace {

constexpr const char* kInput = "input";

/// Seeds and findings meet every command. A mutant meets one, so that ten times as many can be tried.
bool is_mutating = false;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

const Target& chosen_target() {
    const char* name = std::getenv("SYMTYPE_FUZZ_TARGET");
    for (const Target& target : all_targets()) {
        if (name != nullptr && target.name == name) return target;
    }
    fail("SYMTYPE_FUZZ_TARGET", "names no target");
}

std::vector<std::string> words_of(std::string_view command, std::string_view text) {
    std::vector<std::string> words = {"symtype", ""};
    for (const char letter : command) {
        if (letter == ' ') {
            words.emplace_back();
        } else {
            words.back() += letter == '@' ? kInput : letter == '%' ? text : std::string_view(&letter, 1);
        }
    }
    return words;
}

void run(std::string_view command, std::string_view input) {
    std::ofstream(kInput, std::ios::binary) << input;  // again each time, since a command may edit it
    std::vector<std::string> words = words_of(command, input);
    std::vector<char*> arguments(words.size());
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    const auto count = static_cast<int>(words.size());
    try {
        if (words[1] == "pahole") {
            cli::run_pahole(count - 1, &arguments[1]);
        } else if (words[1] == "objtool") {
            cli::run_objtool(count - 1, &arguments[1]);
        } else {
            const std::span commands = cli::all_commands();
            const auto entry = std::ranges::find(commands, words[1], &cli::CommandEntry::name);
            cli::dispatch({entry, 1}, count, arguments.data());
        }
        if (!is_mutating) fmt::print(stderr, "answered: {}\n", command);
    } catch (const Error& error) {
        if (!is_mutating) fmt::print(stderr, "refused: {}\t{}\n", command, error.what());
    }
}

}  // namespace
}  // namespace symtype::fuzz

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
    using namespace symtype::fuzz;
    is_mutating = true;
    return mutate(chosen_target(), {data, room}, size, seed);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace symtype::fuzz;
    const std::string_view input = symtype::as_text({data, size});
    std::span commands = chosen_target().commands;
    if (is_mutating) commands = commands.subspan(symtype::TextHash()(input) % commands.size(), 1);
    for (const std::string_view command : commands) run(command, input);
    return 0;
}
// NOLINTEND(readability-identifier-naming)
