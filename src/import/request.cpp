#include "import/request.h"

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <set>

namespace symtype::imports {

std::optional<Request> parse_request(std::string_view record) {
    if (!record.starts_with('o') && !record.starts_with('p')) return std::nullopt;
    std::vector<std::string> fields;
    boost::split(fields, record.substr(1), [](char letter) { return letter == '\t'; });
    if (fields.size() != 4 || std::ranges::any_of(std::span(fields).first(3), &std::string::empty))
        return std::nullopt;
    return Request{fields[0], fields[1], fields[2], fields[3], record.front() == 'p'};
}

std::vector<Request> read_requests(const object::ElfFile& file) {
    std::vector<Request> requests;
    std::set<std::string> seen;
    for (const object::Section& section : file.sections()) {
        if (section.name != kRecordSection) continue;
        const Blob records = file.contents(section);
        for (size_t at = 0; at < records.size(); ++at) {
            const std::string_view record = records.string_at(at);
            if (record.empty()) continue;
            std::optional<Request> request = parse_request(record);
            if (!request) fail(records.origin().describe(at), "corrupt: not the record of an import");
            if (seen.emplace(record).second) requests.push_back(std::move(*request));
            at += record.size();
        }
    }
    // gcc lays them out backwards when it optimises.
    std::ranges::stable_sort(requests, {}, &Request::name);
    return requests;
}

}  // namespace symtype::imports
