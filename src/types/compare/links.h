#pragma once

#include <span>
#include <vector>

#include "types/type.h"

namespace symtype {

/// What has been paired up between the two sides, and which pair leads to which. Node 0 is none.
struct LinkGraph {
    enum class Role : uint8_t {
        Symbol,
        Type,      ///< A struct, union, enum, typedef or base type: something that a change can be blamed on.
        Junction,  ///< A prototype within a type. It only joins the links of its parameters.
    };

    struct Node {
        TypeId before = TypeId::Void;
        TypeId after = TypeId::Void;
        uint32_t first_link = 0;
        uint32_t link_count = 0;
        Role role = Role::Type;
    };

    struct Link {
        static constexpr uint32_t kResult = (1U << 31) - 1;

        uint32_t to = 0;
        NameId name = NameId::None;   ///< Of the member or parameter, on the new side.
        uint32_t parameter : 31 = 0;  ///< From 1, or kResult.
        /// It is held by value, and early enough to account for every change of size or offset in the holder.
        bool bears_layout : 1 = false;
    };

    [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(nodes.size()); }
    uint32_t add(Role role, TypeId before, TypeId after) {
        nodes.push_back({.before = before, .after = after, .role = role});
        return size() - 1;
    }
    void set_links(uint32_t node, std::span<const Link> own) {
        nodes[node].first_link = static_cast<uint32_t>(links.size());
        nodes[node].link_count = static_cast<uint32_t>(own.size());
        links.insert(links.end(), own.begin(), own.end());
    }
    [[nodiscard]] std::span<const Link> links_of(uint32_t node) const {
        return {links.data() + nodes[node].first_link, nodes[node].link_count};
    }

    std::vector<Node> nodes{1};
    std::vector<Link> links;
};

}  // namespace symtype
