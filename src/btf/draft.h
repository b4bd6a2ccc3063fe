#pragma once

#include "btf/file.h"
#include "types/name_table.h"

namespace symtype::btf {

/// BTF records on their way out. Their name words are ids in a NameTable, not yet string offsets.
class Draft {
public:
    /// `first_id` is more than 1 for split BTF.
    explicit Draft(uint32_t first_id = 1) : first_id_(first_id) {}

    [[nodiscard]] uint32_t first_id() const { return first_id_; }
    [[nodiscard]] uint32_t end_id() const { return first_id_ + static_cast<uint32_t>(starts_.size()); }
    [[nodiscard]] std::span<const uint32_t> words() const { return words_; }
    [[nodiscard]] Record record(uint32_t id) const { return Record(&words_[starts_[id - first_id_]]); }
    MutableRecord record(uint32_t id) { return MutableRecord(&words_[starts_[id - first_id_]]); }

    void reserve(size_t records, size_t words) {
        starts_.reserve(records);
        words_.reserve(words);
    }

    /// Starts a record; append() adds its tail.
    void add(uint32_t name, uint32_t info, uint32_t size_or_target) {
        starts_.push_back(static_cast<uint32_t>(words_.size()));
        append(name, info, size_or_target);
    }
    void append(std::same_as<uint32_t> auto... words) { (words_.push_back(words), ...); }

    /// Adds a copy of a record from elsewhere. The result is valid until the next is added.
    MutableRecord add(std::span<const uint32_t> words) {
        starts_.push_back(static_cast<uint32_t>(words_.size()));
        words_.insert(words_.end(), words.begin(), words.end());
        return record(end_id() - 1);
    }
    /// The same for a stored record, whose names it interns.
    MutableRecord add(const File& file, uint32_t id, NameTable& names);

private:
    uint32_t first_id_;
    std::vector<uint32_t> words_;
    std::vector<uint32_t> starts_;
};

/// Where a base has each of a table's names, so that split BTF need not repeat them.
class BaseStrings {
public:
    static constexpr uint32_t kAbsent = UINT32_MAX;

    /// For BTF that has no base.
    BaseStrings() = default;
    /// Streams the base's strings past the table, since hashing them all would cost more than a whole module.
    BaseStrings(const File& base, const NameTable& names);

    [[nodiscard]] uint32_t offset_of(uint32_t name) const {
        return name == 0 ? 0 : name < offsets_.size() ? offsets_[name] : kAbsent;
    }
    /// The first offset after the base's strings.
    [[nodiscard]] uint32_t end() const { return end_; }

private:
    std::vector<uint32_t> offsets_;
    uint32_t end_ = 0;
};

struct WriteOptions {
    ByteOrder order = kHostOrder;
    /// Add the section that gives each kind's length. Kernels that do not know it refuse the BTF.
    bool layout = false;
};

std::vector<uint8_t> serialize(const Draft& draft, const NameTable& names, const BaseStrings& base,
                               WriteOptions options);

}  // namespace symtype::btf
