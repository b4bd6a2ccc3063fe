#include "btf/file.h"

#include <algorithm>

#include "support/cursor.h"
#include "support/long_names.h"
#include "support/string_scan.h"

namespace symtype::btf {
namespace {

struct Header {
    ByteOrder order;
    Bytes types;
    Bytes strings;
    Bytes layout;
    Bytes unknown_fields;
    uint64_t end = 0;
};

Header read_header(const Blob& blob) {
    if (!File::recognises(blob))
        fail(blob.origin().describe(), "not BTF: it does not start with the magic number 0xeb9f");
    Header header{File::order_of(blob), {}, {}, {}, {}};
    Cursor cursor(blob, header.order, sizeof kMagic);
    if (const uint8_t version = cursor.u8(); version != 1) {
        fail(blob.origin().describe(2), "BTF version {} is not supported", version);
    }
    if (const uint8_t flags = cursor.u8(); flags != 0)
        fail(blob.origin().describe(3), "unknown BTF flags {:#x}", flags);
    const uint32_t size = cursor.u32();
    if (size < kShortHeaderSize || size > blob.size()) {
        fail(blob.origin().describe(4), "truncated or corrupt: a BTF header of {} bytes in {} of data", size,
             blob.size());
    }
    header.end = size;
    const auto section = [&](std::string_view what) {
        const uint64_t field = cursor.offset();
        const uint64_t start = uint64_t{size} + cursor.u32();
        const uint32_t length = cursor.u32();
        if (!fits(start, length, blob.size())) {
            fail(blob.origin().describe(field),
                 "truncated or corrupt: the BTF {} end at {:#x}, but the data at {:#x}", what, start + length,
                 blob.size());
        }
        header.end = std::max(header.end, start + length);
        return blob.bytes().subspan(start, length);
    };
    header.types = section("types");
    header.strings = section("strings");
    if (size >= kLayoutHeaderSize) header.layout = section("kind layouts");
    header.unknown_fields = cursor.take(size - cursor.offset());
    return header;
}

bool continues_strings(const Header& header) { return header.strings.empty() || header.strings.front() != 0; }

void check_long_names(const File& file) {
    if (std::ranges::none_of(file.chain(), may_have_long_name, &File::strings)) return;
    LongNameLimit limit(file.origin().describe(), file.stored_size());
    for (uint32_t id = file.first_id(); id < file.end_id(); ++id) {
        file.record(id).for_each_name([&](uint32_t offset) {
            if (offset < file.end_string()) limit.count(file.string(offset));
        });
    }
}

}  // namespace

bool File::is_split(const Blob& blob) { return continues_strings(read_header(blob)); }

File::File(Blob blob, std::shared_ptr<const File> base) : blob_(std::move(blob)), base_(std::move(base)) {
    const Header header = read_header(blob_);
    const std::string place = origin().describe();
    order_ = header.order;
    stored_size_ = header.end;
    has_unknown_header_fields_ =
        std::ranges::any_of(header.unknown_fields, [](uint8_t byte) { return byte != 0; });
    strings_ = as_text(header.strings);
    layout_ = header.layout;
    if (!strings_.empty() && strings_.back() != '\0') fail(place, "corrupt: the last BTF string has no end");
    if (header.types.size() % 4 != 0) fail(place, "corrupt: the BTF types are not a whole number of words");
    if (base_) {
        if (base_->order_ != order_)
            fail(place, "its byte order is not that of its base, {}", base_->origin().describe());
        if (strings_.size() > UINT32_MAX - base_->end_string()) fail(place, "corrupt: too many strings");
        first_id_ = base_->end_id();
        first_string_ = base_->end_string();
        if (layout_.empty()) layout_ = base_->layout_;
    } else if (continues_strings(header)) {
        fail(place, "this is split BTF, which needs its base");
    }

    Bytes types = header.types;
    if (order_ != kHostOrder || reinterpret_cast<uintptr_t>(types.data()) % 4 != 0) {
        converted_ = Blob::make(origin(), types.size(), [&](std::span<uint8_t> out) {
            const ByteOrder order = order_;
            for (size_t at = 0; at < out.size(); at += 4)
                store(&out[at], load<uint32_t>(&types[at], order), kHostOrder);
        });
        types = converted_.bytes();
    }
    words_ = {reinterpret_cast<const uint32_t*>(types.data()), types.size() / 4};
    index_records(static_cast<uint64_t>(header.types.data() - blob_.data()));
    check_long_names(*this);
}

[[gnu::flatten]] void File::index_records(uint64_t types_offset) {
    // By kind, the words of a record without elements and of each element. A kind that is not known
    // is too long to fit anywhere, so that one test catches both.
    constexpr uint32_t kUnknown = UINT32_MAX;
    struct Lengths {
        uint32_t fixed = kUnknown;
        uint32_t element = 0;
    };
    std::array<Lengths, 128> lengths;
    for (size_t kind = 1; kind < lengths.size(); ++kind) {
        if (kind < kKindCount) {
            lengths[kind] = {static_cast<uint8_t>(kCommonWords + kKindLayouts[kind].fixed_words),
                             kKindLayouts[kind].element_words};
        } else if (kind < layout_.size() / 4 && (layout_[kind * 4] | layout_[kind * 4 + 1]) % 4 == 0) {
            lengths[kind] = {static_cast<uint8_t>(kCommonWords + layout_[kind * 4] / 4),
                             static_cast<uint8_t>(layout_[kind * 4 + 1] / 4)};
        }
    }
    const std::span<const uint32_t> words = words_;
    starts_.reserve(words.size() / 6);  // about the length of a kernel's average record
    fingerprints_.reserve(words.size() / 6);
    // A stretch at a time, so that its words are in the cache and its results need no test for room.
    constexpr size_t kStretch = 4096;
    std::array<uint32_t, kStretch / kCommonWords + 1>
        ends;                                        // NOLINT(*-member-init): written before it is read
    std::array<uint32_t, ends.size()> fingerprints;  // NOLINT(*-member-init)
    for (size_t at = 0; at < words.size();) {
        const size_t end = std::min(at + kStretch, words.size());
        warm_cache({reinterpret_cast<const uint8_t*>(&words[at]), (end - at) * 4});
        size_t count = 0;
        for (; at < end; ++count) {
            const Record record(&words[at]);  // the blob's slack covers one that is cut short
            const Lengths length = lengths[static_cast<size_t>(record.kind())];
            const size_t size = length.fixed + size_t{length.element} * record.vlen();
            if (at + size > words.size()) [[unlikely]] {
                const bool cut_short = length.fixed != kUnknown || at + kCommonWords > words.size();
                reject_record(types_offset + at * 4, end_id() + static_cast<uint32_t>(count),
                              cut_short ? std::nullopt : std::optional(record.kind()));
            }
            fingerprints[count] = fingerprint(words.subspan(at, size));
            at += size;
            ends[count] = static_cast<uint32_t>(at);
        }
        starts_.insert(starts_.end(), ends.data(), ends.data() + count);
        fingerprints_.insert(fingerprints_.end(), fingerprints.data(), fingerprints.data() + count);
    }
}

/// For a record that is cut short, or else of the unknown `kind`.
void File::reject_record(uint64_t offset, uint32_t id, std::optional<RecordKind> kind) const {
    const std::string place = origin().describe(offset);
    if (!kind) fail(place, "truncated or corrupt: type {} passes the end of the BTF types", id);
    fail(place, "type {} is of the unknown kind {}, and {}", id, static_cast<unsigned>(*kind),
         layout_.empty() ? "there is no layout section to give its length"
                         : "the layout section gives no usable length for it");
}

Record File::inherited_record(uint32_t id) const {
    static constexpr std::array<uint32_t, kCommonWords> kVoid{};
    if (id == 0) return Record(kVoid.data());
    if (id >= end_id())
        fail(origin().describe(), "corrupt: type {} is referred to, but the last is {}", id, end_id() - 1);
    const File* owner = base_.get();
    while (id < owner->first_id_) owner = owner->base_.get();
    return Record(owner->words_.data() + owner->starts_[id - owner->first_id_]);
}

std::string_view File::string(uint32_t offset) const {
    if (offset >= end_string()) {
        fail(origin().describe(), "corrupt: the string at {:#x} is referred to, but the strings end at {:#x}",
             offset, end_string());
    }
    const File* owner = this;
    while (offset < owner->first_string_) owner = owner->base_.get();
    return owner->strings_.data() + (offset - owner->first_string_);
}

std::vector<uint32_t> File::find_string(std::string_view text) const {
    const std::string terminated = std::string(text) + '\0';
    std::vector<uint32_t> offsets;
    for (const File* file : chain()) {
        for (size_t at = 0; (at = find_bytes(file->strings_, terminated, at)) != std::string_view::npos; ++at)
            offsets.push_back(file->first_string_ + static_cast<uint32_t>(at));
    }
    return offsets;
}

std::vector<const File*> File::chain() const {
    std::vector<const File*> files;
    for (const File* file = this; file != nullptr; file = file->base_.get()) files.push_back(file);
    std::ranges::reverse(files);
    return files;
}

void File::check_references() const {
    for (uint32_t id = first_id_; id < end_id(); ++id) {
        const auto check = [&](std::string_view what, uint32_t value, uint32_t end) {
            if (value < end) return;
            fail(origin().describe(), "corrupt{}: type {} refers to {} {}, but the last is {}",
                 base_ ? ", or not made for this base" : "", id, what, value, end - 1);
        };
        record(id).for_each_id([&](uint32_t target) { check("type", target, end_id()); });
        record(id).for_each_name([&](uint32_t offset) { check("string offset", offset, end_string()); });
    }
}

void File::check_rewritable() const {
    if (has_unknown_header_fields_) {
        fail(origin().describe(kLayoutHeaderSize),
             "the BTF header has fields that are not known, and a rewrite would lose them");
    }
}

}  // namespace symtype::btf
