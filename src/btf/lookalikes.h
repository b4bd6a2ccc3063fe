#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "btf/draft.h"
#include "support/work_limit.h"

namespace symtype::btf {

/// Finds the base's records that may match one of a draft, whose names must be the base's string offsets.
class LookalikeIndex {
public:
    LookalikeIndex(const File& base, WorkLimit& limit);

    /// Calls `is_last(id)` for each that has the record's fingerprint, from the lowest id up, until it holds.
    void search(Record record, auto is_last) const {
        const uint32_t print = fingerprint(record.words());
        for (const Layer& layer : layers_) {
            for (uint32_t i = layer.first[print >> (32 - kBits)]; i != 0; i = layer.later[i - 1]) {
                const bool is_like = layer.file->fingerprints()[i - 1] == print;
                limit_.spend(is_like ? 2 + record.words().size() / 4 : 1);
                if (is_like && is_last(layer.file->first_id() + i - 1)) return;
            }
        }
    }

    /// Those worth comparing with a named type as graphs, ascending. Valid until the next call.
    ///
    /// In C they are its few namesakes. But C++ has a typedef of one name for each use of an alias template,
    /// so a crowd of namesakes is first sorted by what they lead to.
    std::span<const uint32_t> candidates_for(const Draft& draft, uint32_t id);

private:
    static constexpr unsigned kBits = 16;

    /// Chains of one file's records, counted from 1.
    struct Layer {
        const File* file;
        std::vector<uint32_t> first;
        std::vector<uint32_t> later;
    };
    using Crowd = boost::unordered_flat_map<uint64_t, std::vector<uint32_t>>;

    const File& base_;
    WorkLimit& limit_;
    std::vector<Layer> layers_;
    boost::unordered_flat_map<uint32_t, Crowd> crowds_;  ///< By name, and then by outline.
    std::vector<uint32_t> namesakes_;
};

}  // namespace symtype::btf
