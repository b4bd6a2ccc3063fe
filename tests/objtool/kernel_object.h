#pragma once

#include <array>

#include "harness/workspace.h"

namespace symtype::test {

struct Release {
    const char* name;
    const char* number;
    bool is_later;
    const char* peer_variable;  ///< Names the real objtool, if there is one.
};

inline constexpr std::array kReleases = {Release{"Linux6_12", "6.12", false, "SYMTYPE_OBJTOOL_6_12"},
                                         Release{"Linux7_2", "7.2", true, "SYMTYPE_OBJTOOL_7_2"}};

/// Tests of symtype-objtool, which run once for each release.
class KernelObject : public WorkspaceWith<Release> {
public:
    /// Makes a.o, from a source that may use the macros of data/kernel.h.
    void assemble(std::string_view source) const;
    /// Runs ours on a copy of a.o, ours.o.
    [[nodiscard]] Outcome run_ours(std::string_view options) const;
    /// Runs the real objtool on another copy, theirs.o. Nothing if there is none.
    [[nodiscard]] std::optional<Outcome> run_peer(std::string_view options) const;
    /// Runs ours, which must be silent, and checks that the real objtool makes the same object.
    void process(std::string_view options) const;

    /// The ORC of ours.o, without the parts that are mostly the same: "0 sp+8; 1 sp+16 bp=prevsp-16; 3 end".
    [[nodiscard]] std::string orc() const;
    /// What the relocations of one of its sections point at: ".text+0x5 key+0x1".
    [[nodiscard]] std::string targets(std::string_view section) const;
    [[nodiscard]] std::string bytes(std::string_view section) const;
};

}  // namespace symtype::test
