#include "ctf_workspace.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <set>
#include <sstream>

namespace symtype::test {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
    std::vector<std::string> parts;
    std::istringstream stream(text);
    for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
    return parts;
}

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

std::string CtfWorkspace::objects(const std::vector<std::string>& sources, std::string_view compiler) const {
    std::string names;
    for (char letter = 'a'; const std::string& source : sources) {
        compile(fmt::format("{}.c", letter), source, fmt::format("{} -w -fPIC -c", compiler));
        names += fmt::format("{}.o ", letter++);
    }
    return names;
}

void CtfWorkspace::library(const std::vector<std::string>& sources, std::string_view compiler,
                           std::string_view linker, std::string_view options) const {
    sh(fmt::format("{0} -shared {1} -o lib.so; symtype encode {1} --format ctf --into lib.so {2}", linker,
                   objects(sources, compiler), options));
}

std::multimap<std::string, Answer> CtfWorkspace::ask(std::string_view mode, std::string_view file) const {
    std::multimap<std::string, Answer> answers;
    for (const std::string& line : split(sh(fmt::format("libctf-probe {} {}", mode, file)), '\n')) {
        std::vector<std::string> fields = split(line, '\t');
        fields.resize(6);
        answers.emplace(fields[0], Answer{fields[1], base_name(fields[2]), fields[3], fields[4], fields[5]});
    }
    return answers;
}

std::map<std::string, std::string> CtfWorkspace::symbol_types(std::string_view file) const {
    std::map<std::string, std::multiset<std::string>> all;
    for (const auto& [name, answer] : ask("symbols", file)) all[name].insert(answer.type);
    std::map<std::string, std::string> joined;
    for (const auto& [name, types] : all) joined[name] = fmt::format("{}", fmt::join(types, " | "));
    return joined;
}

std::vector<std::string> CtfWorkspace::placed_types(std::string_view file) const {
    std::vector<std::string> types;
    for (const std::string& line : split(sh(fmt::format("libctf-probe types {}", file)), '\n')) {
        const std::vector<std::string> fields = split(line, '\t');
        types.push_back(fmt::format("{}: {}", base_name(fields[0]), fields[2]));
    }
    std::ranges::sort(types);
    return types;
}

}  // namespace symtype::test
