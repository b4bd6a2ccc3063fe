#pragma once

// Compares the types of two declarations as they are written: `const struct sock *` against `struct sock *`.
// It stops at each struct, union, enum or typedef that both mention, and leaves a node for it in the link
// graph. That cut removes the cycles of C, and it is why a change is found once, in the type that has it.

#include <set>

#include "types/compare/change.h"
#include "types/compare/links.h"
#include "types/compare/side.h"

namespace symtype {

struct Match {
    uint32_t node = 0;  ///< Where the comparison goes on.
    Likeness likeness = Likeness::Same;
    bool by_value = false;  ///< No pointer lies between here and `node`.
};

class Matcher {
public:
    /// Repeated work past this is refused. Types that have one partner each never count towards it.
    static constexpr uint64_t kMaxRepeatedSteps = 1U << 23;

    /// For `exact`, see Comparison::Options.
    Matcher(Side& before, Side& after, LinkGraph& graph, bool exact);

    [[nodiscard]] Side& before() const { return before_; }
    [[nodiscard]] Side& after() const { return after_; }

    /// For members and variables.
    Match match(TypeId before, TypeId after);
    /// For parameters and results, whose outermost qualifiers are no part of a function's type.
    Match match_unqualified(TypeId before, TypeId after);

    /// Whether the old name is gone and the new one is new.
    bool is_renamed(std::string_view before, std::string_view after);

    /// Remembers the types of a parameter or a result, if they are structs or unions.
    void note_passed(TypeId before, TypeId after);
    [[nodiscard]] const std::set<std::pair<TypeId, TypeId>>& passed_records() const { return passed_; }

    /// Counts work that the size of the input does not bound. Throws past the limit.
    void spend(uint64_t steps);

private:
    struct Pair {
        TypeId before = TypeId::Void;
        TypeId after = TypeId::Void;
    };
    /// A pair whose result waits for those of its parts, which are in `parts_` from `first_part` on.
    struct Frame {
        Pair pair;
        Match match;
        size_t first_part = 0;
        size_t first_link = 0;
        bool holds_parts = true;  ///< By value.
    };
    struct Memo {
        static constexpr TypeId kFree{UINT32_MAX};

        TypeId partner = kFree;
        Match match;
    };

    /// The result so far, and whether the pair is new. The pointer is valid until the next call.
    std::pair<Match*, bool> remember(Pair pair);
    void open(Pair pair);
    Match close();
    void absorb(Match part);

    /// These decide what they can from a pair itself, and list its parts.
    void expand(Frame& frame);
    void expand_typedefs(Frame& frame, const Type& before, const Type& after);
    void expand_tagged(Frame& frame, const Type& before, const Type& after);
    void expand_forward(Frame& frame, const Type& before, const Type& after);
    void expand_pointers(Frame& frame, const Type& before, const Type& after);
    void expand_arrays(Frame& frame, Type before, Type after);
    void expand_prototypes(Frame& frame, const Type& before, const Type& after);
    void expand_scalars(Frame& frame, const Type& before, const Type& after);

    void add_part(TypeId before, TypeId after);
    void cut(Frame& frame);
    Likeness compare_qualifiers(TypeId before, TypeId after);
    /// Whether one side's format cannot hold what the other has here.
    bool is_inexpressible(Pair cores);
    /// Whether two structs, unions or enums have like members of the same names in the same places.
    bool look_alike(Pair pair);
    [[nodiscard]] bool both_have_source_kinds() const {
        return before_.vocabulary().source_kinds && after_.vocabulary().source_kinds;
    }

    Side& before_;
    Side& after_;
    LinkGraph& graph_;
    bool exact_;
    /// What other types are, that are stored and passed alike.
    Likeness stored_alike_ = exact_ ? Likeness::Different : Likeness::Equivalent;

    // Nearly every old type meets only one new type, so the first partner needs no hashing.
    std::vector<Memo> first_partners_;
    boost::unordered_flat_map<std::pair<TypeId, TypeId>, Match> later_partners_;
    std::vector<bool> has_partner_;  ///< By new type.
    uint64_t repeated_steps_ = 0;
    std::set<std::pair<TypeId, TypeId>> passed_;

    std::vector<Frame> frames_;
    std::vector<Pair> parts_;
    std::vector<LinkGraph::Link> links_;
    std::vector<Member> before_scratch_;
    std::vector<Member> after_scratch_;
};

}  // namespace symtype
