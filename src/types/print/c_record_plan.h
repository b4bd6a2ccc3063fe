#pragma once

// No format records `packed`, `aligned` or nameless bit-fields. So that a compiler puts each member back
// where it was, a struct is packed if C's own rules cannot place it, and gets padding wherever they would
// leave less.

#include "types/query/fields.h"
#include "types/query/limits.h"

namespace symtype {

struct RecordPlan {
    /// Those that C can declare: not the ones that overlap another, as C++ allows, or that have no size.
    std::vector<Field> fields;
    /// For each field and then for the end, the bits of padding to write out before it.
    std::vector<uint64_t> padding;
    bool packed = false;
    uint8_t alignment = 1;
};

class RecordPlanner {
public:
    RecordPlanner(const TypeGraph& graph, std::string_view place)
        : graph_(graph),
          resolver_(graph),
          limit_(place),
          alignments_(graph.size()),
          wide_(graph.target().pointer_size == 8) {}

    RecordPlan plan(TypeId record) {
        limit_.restart();
        return plan(record, 0);
    }

private:
    RecordPlan plan(TypeId record, unsigned depth);
    /// In bytes, of the type as the header declares it. Zero if it cannot be a member.
    uint8_t alignment_of(TypeId id, unsigned depth);

    const TypeGraph& graph_;
    FieldResolver resolver_;
    UnfoldingLimit limit_;
    std::vector<uint8_t> alignments_;  ///< One more than the alignment, where that is known.
    bool wide_;
};

/// The size of a scalar's parts if C has a type for it on every target; otherwise zero, and it becomes bytes.
uint8_t portable_scalar_size(const Type& type);

}  // namespace symtype
