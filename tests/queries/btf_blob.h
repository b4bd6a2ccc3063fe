#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "btf/format.h"
#include "support/bytes.h"

namespace symtype::test {

/// Makes BTF word by word, for what no compiler writes.
struct BtfBlob {
    /// Type 1 is `int`.
    BtfBlob() { add(btf::RecordKind::Int, "int", 4, {btf::kIntSigned | 32}); }

    uint32_t text(std::string_view name) {
        if (name.empty()) return 0;
        strings.append(name).push_back('\0');
        return static_cast<uint32_t>(strings.size() - name.size() - 1);
    }

    /// Returns the id. `vlen` follows from the tail for the kinds that have elements.
    uint32_t add(btf::RecordKind kind, std::string_view name, uint32_t third, std::vector<uint32_t> tail = {},
                 uint32_t vlen = 0, bool flag = false) {
        const auto number = static_cast<size_t>(kind);
        if (number < btf::kKindCount && btf::kKindLayouts[number].element_words != 0)
            vlen = static_cast<uint32_t>(tail.size() / btf::kKindLayouts[number].element_words);
        words.insert(words.end(), {text(name), btf::make_info(kind, vlen, flag), third});
        words.insert(words.end(), tail.begin(), tail.end());
        return ++count;
    }

    [[nodiscard]] std::string bytes(ByteOrder order = kHostOrder) const {
        std::vector<uint8_t> out;
        const auto put = [&](size_t width, uint64_t value) { append_sized(out, width, value, order); };
        const size_t types = words.size() * 4;
        put(2, btf::kMagic);
        out.insert(out.end(), {1, 0});
        for (const size_t field : {(layout.empty() ? 24 : 32) + longer_header.size(), size_t{0}, types,
                                   types + layout.size(), strings.size()})
            put(4, field);
        if (!layout.empty()) {
            put(4, types);
            put(4, layout.size());
        }
        out.insert(out.end(), longer_header.begin(), longer_header.end());
        for (const uint32_t word : words) put(4, word);
        return std::string(as_text(out)) + layout + strings;
    }

    std::string strings{'\0'};
    std::vector<uint32_t> words;
    std::string layout;
    std::string longer_header;
    uint32_t count = 0;
};

}  // namespace symtype::test
