#include "cli/switches.h"

#include <algorithm>
#include <ranges>

#include "support/error.h"

namespace symtype::cli {

std::vector<std::string> parse_switches(std::span<char*> arguments, std::span<const Switch> switches,
                                        std::string_view advice, const std::function<bool()>& is_done) {
    std::vector<option> long_options;
    std::string letters = ":";
    for (const Switch& entry : switches) {
        long_options.push_back({entry.name, entry.argument, nullptr, entry.letter});
        if (entry.letter != 0) (letters += entry.letter).append(static_cast<size_t>(entry.argument), ':');
    }
    long_options.push_back({});
    opterr = 0;
    optind = 0;
    const auto count = static_cast<int>(arguments.size());
    for (int index = -1, letter = 0; (letter = getopt_long(count, arguments.data(), letters.c_str(),
                                                           long_options.data(), &index)) != -1;) {
        const std::string_view given = arguments[static_cast<size_t>(optind - 1)];
        if (letter == ':') throw Error(fmt::format("the option {} needs a value", given));
        if (letter == '?') {
            const bool is_long = optopt == 0 || given.starts_with("--");
            throw Error(fmt::format(
                "the option {} is not supported{} (see --help)",
                is_long ? std::string(given) : fmt::format("-{}", static_cast<char>(optopt)), advice));
        }
        const Switch& entry = letter == 0 ? switches[static_cast<size_t>(index)]
                                          : *std::ranges::find(switches, letter, &Switch::letter);
        entry.apply(optarg != nullptr ? optarg : "");
        if (is_done()) return {};
    }
    return {arguments.begin() + optind, arguments.end()};
}

std::vector<std::string_view> split_list(std::string_view list) {
    std::vector<std::string_view> items;
    for (const auto item : std::views::split(list, ',')) {
        if (!item.empty()) items.emplace_back(item.begin(), item.end());
    }
    return items;
}

}  // namespace symtype::cli
