#pragma once

#include "code/decoder.h"
#include "code/routines.h"

namespace symtype::code {

/// What all walks of one file share. None of it changes while they run.
struct Program {
    const Image& image;
    const Facts& facts;
    const Routines& routines;
    std::span<const Summary> summaries;     ///< By routine, for those that have one yet.
    std::span<const uint64_t> data_starts;  ///< Of the tables and other data in use, sorted.
};

/// The instructions that a routine may reach, decoded by following its jumps. Bytes that nothing leads to are
/// never decoded, so constants may lie between them.
class FlowGraph {
public:
    using Index = uint32_t;
    static constexpr Index kNone = UINT32_MAX;
    static constexpr size_t kMaxNodes = 1 << 22;
    /// How many instructions of other routines are followed. Without a limit, time could be quadratic.
    static constexpr size_t kMaxForeignNodes = 1 << 16;

    struct Node {
        uint64_t address = 0;
        Index next = kNone;    ///< The instruction after it, unless its range ends or control cannot go on.
        Index target = kNone;  ///< Of a direct jump, unless that leaves the routine.
        Index landing_pad = kNone;  ///< The end of an extra edge.
        Index block = kNone;        ///< Set if anything but the instruction before it leads here.
        Instruction instruction;

        [[nodiscard]] uint64_t end() const { return address + instruction.length; }
    };

    /// Begins a new, empty graph. The arguments must outlive its use.
    void reset(const Program& program, const Routine& routine);
    /// Decodes all that can be reached from the address, and makes it the start of a block.
    Index add_root(uint64_t address);

    [[nodiscard]] size_t size() const { return size_; }
    [[nodiscard]] const Node& operator[](Index index) const { return nodes_[index]; }
    [[nodiscard]] Index find(uint64_t address) const;
    /// The first instruction of each block.
    [[nodiscard]] std::span<const Index> leaders() const { return leaders_; }
    [[nodiscard]] bool overflowed() const { return overflowed_; }

    /// The routine's own range if that holds the address, or else that of the routine which does.
    [[nodiscard]] Range range_around(uint64_t address) const;
    /// The first address from `address` on that is not padding, or `limit`.
    uint64_t skip_padding(uint64_t address, uint64_t limit);
    Instruction decode(uint64_t address);

private:
    Index add_node(uint64_t address, Bytes bytes);
    void decode_run(uint64_t address);
    void add_edges(Index index);
    void make_leader(Index index);
    [[nodiscard]] bool is_followed(uint64_t from, uint64_t target);

    const Program* program_ = nullptr;
    Routine routine_;
    std::array<std::unique_ptr<Decoder>, 2> decoders_;
    Decoder* decoder_ = nullptr;
    std::vector<Node> nodes_;  ///< It only grows, so that no node is cleared just to be overwritten.
    Index size_ = 0;
    std::vector<Index> leaders_;
    std::vector<Index> by_offset_;  ///< For the routine's own range; it grows on demand.
    boost::unordered_flat_map<uint64_t, Index> foreign_;
    struct Pending {
        uint64_t address;
        Index from;
        Index Node::* link;
    };
    std::vector<Pending> pending_;
    bool overflowed_ = false;
};

}  // namespace symtype::code
