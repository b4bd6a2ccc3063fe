#include "btf/draft.h"

#include <algorithm>

#include "support/string_scan.h"

namespace symtype::btf {

MutableRecord Draft::add(const File& file, uint32_t id, NameTable& names) {
    const Record stored = file.record(id);
    if (!stored.known()) {
        fail(file.origin().describe(), "type {} is of the unknown kind {}, so the types cannot be renumbered",
             id, static_cast<unsigned>(stored.kind()));
    }
    const MutableRecord added = add(stored.words());
    added.for_each_name([&](uint32_t& name) { name = index_of(names.intern(file.string(name))); });
    return added;
}

BaseStrings::BaseStrings(const File& base, const NameTable& names)
    : offsets_(names.size(), kAbsent), end_(base.end_string()) {
    StringFilter filter(names.size());
    for (uint32_t name = 1; name < names.size(); ++name) filter.add(names[NameId{name}]);
    for (const File* file : base.chain()) {
        filter.scan(file->strings(), [&](std::string_view text) {
            const std::optional<NameId> name = names.find(text);
            if (!name || offsets_[index_of(*name)] != kAbsent) return;
            offsets_[index_of(*name)] =
                file->first_string() + static_cast<uint32_t>(text.data() - file->strings().data());
        });
    }
}

std::vector<uint8_t> serialize(const Draft& draft, const NameTable& names, const BaseStrings& base,
                               WriteOptions options) {
    const uint64_t header_size = options.layout ? kLayoutHeaderSize : kShortHeaderSize;
    const uint64_t types_size = draft.words().size_bytes();
    const uint64_t layout_size = options.layout ? kKindCount * 4 : 0;
    const uint64_t strings_start = header_size + types_size + layout_size;
    std::vector<uint8_t> out;
    out.reserve(strings_start + names.text_size() + Blob::kSlack);  // so that `words` below stays valid
    out.resize(strings_start + (base.end() == 0 ? 1 : 0));

    const std::span words(reinterpret_cast<uint32_t*>(out.data() + header_size), draft.words().size());
    std::ranges::copy(draft.words(), words.begin());
    std::vector<uint32_t> offsets(names.size(), BaseStrings::kAbsent);
    for (size_t at = 0; at < words.size(); at += Record(&words[at]).words().size()) {
        MutableRecord(&words[at]).for_each_name([&](uint32_t& name) {
            uint32_t& offset = offsets[name];
            if (offset == BaseStrings::kAbsent) offset = base.offset_of(name);
            if (offset == BaseStrings::kAbsent) {
                offset = base.end() + static_cast<uint32_t>(out.size() - strings_start);
                const std::string_view text = names[NameId{name}];
                out.insert(out.end(), text.data(), text.data() + text.size() + 1);
            }
            name = offset;
        });
    }
    if (out.size() + base.end() > INT32_MAX) throw Error("the BTF would pass the format's limit of 2 GiB");
    if (options.order != kHostOrder) {
        for (uint32_t& word : words) word = reorder(word, options.order);
    }

    for (uint64_t kind = 0; kind * 4 < layout_size; ++kind) {
        uint8_t* entry = &out[header_size + types_size + kind * 4];
        entry[0] = static_cast<uint8_t>(kKindLayouts[kind].fixed_words * 4);
        entry[1] = static_cast<uint8_t>(kKindLayouts[kind].element_words * 4);
    }
    store(out.data(), kMagic, options.order);
    out[2] = 1;  // the version
    const std::array<uint64_t, 7> fields = {
        header_size, 0,          types_size, types_size + layout_size, out.size() - strings_start,
        types_size,  layout_size};
    for (size_t at = 4; at < header_size; at += 4)
        store(&out[at], static_cast<uint32_t>(fields[at / 4 - 1]), options.order);
    return out;
}

}  // namespace symtype::btf
