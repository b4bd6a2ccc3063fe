#include "btf/lookalikes.h"

#include "btf/pair_graph.h"
#include "support/hash.h"

namespace symtype::btf {
namespace {

/// A hash of the first records that a type leads to, which is equal for types that match in a PairGraph. It
/// stops at each tag, since that may be a forward on one side.
uint64_t outline(const auto& types, uint32_t root, WorkLimit& limit) {
    constexpr size_t kMostRecords = 64;
    std::vector<uint32_t> ids{root};
    std::vector<uint32_t> words;
    uint64_t hash = 0;
    for (size_t at = 0; at < ids.size() && at < kMostRecords; ++at) {
        const Record record = types.record(ids[at]);
        if (at != 0 && is_named_tag(record)) {
            hash = hash_step(hash, record.name(), static_cast<uint64_t>(record.tag_kind()));
            continue;
        }
        words.assign(record.words().begin(), record.words().end());
        limit.spend(words.size());
        MutableRecord(words.data()).for_each_id([&](uint32_t& id) {
            if (id != 0) ids.push_back(std::exchange(id, 1));
        });
        hash = hash_step(hash, hash_text({reinterpret_cast<const char*>(words.data()), words.size() * 4}), 0);
    }
    return hash;
}

}  // namespace

LookalikeIndex::LookalikeIndex(const File& base, WorkLimit& limit) : base_(base), limit_(limit) {
    for (const File* file : base.chain()) {
        Layer& layer = layers_.emplace_back(Layer{file, std::vector<uint32_t>(size_t{1} << kBits), {}});
        const std::span<const uint32_t> prints = file->fingerprints();
        layer.later.resize(prints.size());
        for (auto i = static_cast<uint32_t>(prints.size()); i > 0; --i)
            layer.later[i - 1] = std::exchange(layer.first[prints[i - 1] >> (32 - kBits)], i);
    }
}

std::span<const uint32_t> LookalikeIndex::candidates_for(const Draft& draft, uint32_t id) {
    constexpr size_t kCrowd = 64;
    const Record record = draft.record(id);
    auto crowd = crowds_.find(record.name());
    if (crowd == crowds_.end()) {
        namesakes_.clear();
        search(record, [&](uint32_t other) {
            namesakes_.push_back(other);
            return false;
        });
        if (namesakes_.size() < kCrowd) return namesakes_;
        crowd = crowds_.try_emplace(record.name()).first;
        for (const uint32_t other : namesakes_) crowd->second[outline(base_, other, limit_)].push_back(other);
    }
    const auto found = crowd->second.find(outline(draft, id, limit_));
    if (found == crowd->second.end()) return {};
    limit_.spend(found->second.size() * record.words().size());
    return found->second;
}

}  // namespace symtype::btf
