#include "btf/distill.h"

#include <algorithm>
#include <map>

namespace symtype::btf {
namespace {

bool belongs_in_distilled_base(Record record) {
    switch (record.kind()) {
        case RecordKind::Int:
        case RecordKind::Float:
        case RecordKind::Fwd:
            return true;
        default:
            return record.name() != 0 && (record.is_composite() || record.is_enum());
    }
}

/// The distilled types whose size matters to the split part, because it holds them by value.
std::vector<bool> find_embedded(const File& split) {
    std::vector<bool> embedded(split.end_id());
    std::vector<uint32_t> pending;
    const auto mark = [&](uint32_t id) {
        if (!embedded[id]) pending.push_back(id);
        embedded[id] = true;
    };
    for (uint32_t id = split.first_id(); id < split.end_id(); ++id) {
        if (split.record(id).is_composite()) split.record(id).for_each_id(mark);
    }
    while (!pending.empty()) {
        const Record record = split.record(pending.back());
        pending.pop_back();
        if (record.kind() != RecordKind::Ptr && !record.is_composite()) record.for_each_id(mark);
    }
    return embedded;
}

bool can_stand_for(Record real, Record distilled, bool size_matters) {
    if (distilled.kind() == RecordKind::Fwd) return real.tag_kind() == distilled.tag_kind();
    if (real.kind() == RecordKind::Fwd || real.tag_kind() != distilled.tag_kind()) return false;
    if (distilled.kind() == RecordKind::Int && (real.tail()[0] ^ distilled.tail()[0]) >> 24 != 0)
        return false;
    return real.size() == distilled.size() || (distilled.is_composite() && !size_matters);
}

/// By distilled id, the id in the real base.
std::vector<uint32_t> find_real_types(const File& split, const File& real_base) {
    const File& distilled = *split.base();
    NameTable names;
    for (uint32_t id = 1; id < distilled.end_id(); ++id)
        names.intern(distilled.string(distilled.record(id).name()));
    std::vector<std::vector<uint32_t>> namesakes(names.size());
    real_base.for_each_record([&](uint32_t id, Record record) {
        if (!belongs_in_distilled_base(record)) return;
        if (const auto name = names.find(real_base.string(record.name())))
            namesakes[index_of(*name)].push_back(id);
    });

    const std::vector<bool> embedded = find_embedded(split);
    std::vector<uint32_t> real_ids(distilled.end_id());
    for (uint32_t id = 1; id < distilled.end_id(); ++id) {
        const Record record = distilled.record(id);
        const std::string_view name = distilled.string(record.name());
        std::vector<uint32_t> matches = namesakes[index_of(names.intern(name))];
        const bool shared_name = std::ranges::count_if(matches, [&](uint32_t real) {
                                     return real_base.record(real).is_composite();
                                 }) > 1;
        std::erase_if(matches, [&](uint32_t real) {
            return !can_stand_for(real_base.record(real), record, embedded[id] || shared_name);
        });
        // A forward fits the base's own forward best.
        const auto same_kind = [&](uint32_t real) { return real_base.record(real).kind() == record.kind(); };
        if (record.kind() == RecordKind::Fwd && std::ranges::any_of(matches, same_kind))
            std::erase_if(matches, std::not_fn(same_kind));
        if (matches.size() != 1) {
            fail(split.origin().describe(), "it does not fit the base {}, which has {} {} {} of {} bytes",
                 real_base.origin().describe(), matches.empty() ? "no" : "more than one",
                 record.layout().name, name, record.size());
        }
        real_ids[id] = matches[0];
    }
    return real_ids;
}

}  // namespace

Distilled distill(const Draft& split, const File& base, NameTable& names) {
    std::map<uint32_t, uint32_t> new_ids;  // of the base types that are used, in their old order
    std::vector<uint32_t> pending;
    const auto use = [&](uint32_t id) {
        if (id != 0 && id < split.first_id() && new_ids.emplace(id, 0).second) pending.push_back(id);
    };
    for (uint32_t id = split.first_id(); id < split.end_id(); ++id) split.record(id).for_each_id(use);
    while (!pending.empty()) {
        const Record record = base.record(pending.back());
        pending.pop_back();
        if (!belongs_in_distilled_base(record)) record.for_each_id(use);
    }

    Draft distilled;
    for (auto& [id, new_id] : new_ids) {
        const Record record = base.record(id);
        if (!belongs_in_distilled_base(record)) continue;
        new_id = distilled.end_id();
        if (record.is_composite() || record.is_enum()) {
            distilled.add(index_of(names.intern(base.string(record.name()))), make_info(record.tag_kind()),
                          record.size());
        } else {
            distilled.add(base, id, names);
        }
    }

    Draft rebased(distilled.end_id());
    for (uint32_t id = split.first_id(); id < split.end_id(); ++id) rebased.add(split.record(id).words());
    for (auto& [id, new_id] : new_ids) {
        if (new_id != 0) continue;
        new_id = rebased.end_id();
        rebased.add(base, id, names);
    }
    for (uint32_t id = rebased.first_id(); id < rebased.end_id(); ++id) {
        rebased.record(id).for_each_id([&](uint32_t& child) {
            if (child != 0)
                child = child < split.first_id() ? new_ids.at(child)
                                                 : child - split.first_id() + rebased.first_id();
        });
    }
    return {std::move(distilled), std::move(rebased)};
}

std::shared_ptr<const File> relocate(const File& split, std::shared_ptr<const File> real_base) {
    split.check_references();
    split.check_rewritable();
    const std::vector<uint32_t> real_ids = find_real_types(split, *real_base);
    NameTable names;
    Draft draft(real_base->end_id());
    for (uint32_t id = split.first_id(); id < split.end_id(); ++id) {
        draft.add(split, id, names).for_each_id([&](uint32_t& child) {
            child = child < split.first_id() ? real_ids[child] : child - split.first_id() + draft.first_id();
        });
    }
    Blob bytes =
        Blob::adopt(split.origin(), serialize(draft, names, BaseStrings(*real_base, names), {split.order()}));
    return std::make_shared<const File>(std::move(bytes), std::move(real_base));
}

}  // namespace symtype::btf
