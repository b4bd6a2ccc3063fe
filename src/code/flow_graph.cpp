#include "code/flow_graph.h"

#include <algorithm>

namespace symtype::code {

void FlowGraph::reset(const Program& program, const Routine& routine) {
    for (const Node& node : std::span(nodes_).first(size_)) {
        if (routine_.range.contains(node.address)) by_offset_[node.address - routine_.range.start] = kNone;
    }
    size_ = 0;
    leaders_.clear();
    if (!foreign_.empty()) foreign_ = {};
    overflowed_ = false;
    program_ = &program;
    routine_ = routine;
    const bool is_x86 = program.image.architecture().is_x86();
    std::unique_ptr<Decoder>& decoder = decoders_[is_x86 ? 0 : 1];
    if (!decoder) decoder = is_x86 ? make_x86_decoder() : make_aarch64_decoder();
    decoder_ = decoder.get();
}

FlowGraph::Index FlowGraph::find(uint64_t address) const {
    if (routine_.range.contains(address)) {
        const uint64_t offset = address - routine_.range.start;
        return offset < by_offset_.size() ? by_offset_[offset] : kNone;
    }
    const auto found = foreign_.find(address);
    return found == foreign_.end() ? kNone : found->second;
}

Range FlowGraph::range_around(uint64_t address) const {
    if (routine_.range.contains(address)) return routine_.range;
    const Routine* other = program_->routines.around(address);
    return other != nullptr ? other->range : program_->routines.make(address, Routine::Kind::Stray).range;
}

Instruction FlowGraph::decode(uint64_t address) {
    Instruction instruction{.flow = Flow::Invalid, .length = 1};
    const Bytes bytes = program_->image.code_at(address);
    if (!bytes.empty()) decoder_->decode(bytes, address, instruction);
    return instruction;
}

uint64_t FlowGraph::skip_padding(uint64_t address, uint64_t limit) {
    Bytes bytes = program_->image.code_at(address);
    const bool is_x86 = program_->image.architecture().is_x86();
    for (Instruction instruction; address < limit && !bytes.empty();) {
        size_t length = 1;
        if (bytes[0] != 0 || !(is_x86 || address % 4 != 0)) {
            decoder_->decode(bytes, address, instruction);
            length = instruction.length;
            // gas starts a long stretch of padding with a jump over it.
            const bool skips_padding = is_x86 && instruction.flow == Flow::Jump &&
                                       instruction.target == limit && bytes.size() > length;
            if (skips_padding) decoder_->decode(bytes.subspan(length), address + length, instruction);
            if (instruction.mark != Mark::Padding) break;
        }
        address += length;
        bytes = bytes.subspan(length);
    }
    return std::min(address, limit);
}

inline FlowGraph::Index FlowGraph::add_node(uint64_t address, Bytes bytes) {
    const Index index = size_++;
    if (index == nodes_.size()) nodes_.emplace_back();
    Node& node = nodes_[index];
    node.address = address;
    node.next = node.target = node.landing_pad = node.block = kNone;
    if (routine_.range.contains(address)) {
        const uint64_t offset = address - routine_.range.start;
        if (offset >= by_offset_.size()) by_offset_.resize(offset * 2 + 1, kNone);
        by_offset_[offset] = index;
    } else {
        foreign_.emplace(address, index);
        if (foreign_.size() > kMaxForeignNodes) overflowed_ = true;
    }
    if (size_ > kMaxNodes) overflowed_ = true;
    if (overflowed_ || bytes.empty()) {
        node.instruction = {.flow = Flow::Invalid, .length = 1};
    } else {
        decoder_->decode(bytes, address, node.instruction);
    }
    return index;
}

void FlowGraph::make_leader(Index index) {
    if (nodes_[index].block != kNone) return;
    nodes_[index].block = static_cast<Index>(leaders_.size());
    leaders_.push_back(index);
}

bool FlowGraph::is_followed(uint64_t from, uint64_t target) {
    if (routine_.range.contains(target) && (routine_.sized || target == routine_.range.start)) {
        return program_->routines.data_around(target) == nullptr;
    }
    // Whether a jump to a routine's start is a tail call, and one to the end an impossible case, depends on
    // the state.
    if (program_->routines.at(target) != nullptr || target == range_around(from).end) return false;
    return !program_->image.code_at(target).empty() && program_->routines.data_around(target) == nullptr;
}

void FlowGraph::add_edges(Index index) {
    Node& node = nodes_[index];
    Instruction& instruction = node.instruction;
    if (instruction.flow == Flow::Call && instruction.target == node.end() &&
        node.end() != range_around(node.address).end) {
        // A call to the next instruction only fetches its address.
        const Architecture& architecture = program_->image.architecture();
        const Register sp = architecture.stack_pointer;
        instruction.flow = Flow::Next;
        if (architecture.is_x86()) {
            instruction.add({.op = Op::Store, .base = sp, .value = -8});
            instruction.add({.reg = sp, .base = sp, .value = -8});
        } else {
            instruction.add({.reg = architecture.return_address, .value = static_cast<int64_t>(node.end())});
        }
    }
    const bool jumps = instruction.flow == Flow::Jump || instruction.flow == Flow::Branch;
    if (jumps && is_followed(node.address, instruction.target))
        pending_.push_back({instruction.target, index, &Node::target});
    if (!instruction.is_call()) return;
    const ExtraEdge* edge = program_->facts.edge_from(node.end() - 1);
    if (edge != nullptr) pending_.push_back({edge->to, index, &Node::landing_pad});
}

void FlowGraph::decode_run(uint64_t address) {
    const Range range = range_around(address);
    const uint64_t start = address;
    const Bytes bytes = program_->image.code_at(address);
    while (true) {
        const Index index =
            add_node(address, bytes.subspan(std::min<uint64_t>(address - start, bytes.size())));
        if (nodes_[index].instruction.flow != Flow::Next) add_edges(index);
        Node& node = nodes_[index];
        address = node.end();
        if (!node.instruction.may_go_on() || address >= range.end) return;
        if (node.instruction.flow == Flow::Call &&
            program_->facts.never_returns(program_->image.external_name(node.instruction.target)))
            return;
        node.next = find(address);
        if (node.next != kNone) return make_leader(node.next);
        node.next = index + 1;
    }
}

FlowGraph::Index FlowGraph::add_root(uint64_t address) {
    pending_.push_back({address, kNone, nullptr});
    while (!pending_.empty()) {
        const Pending edge = pending_.back();
        pending_.pop_back();
        Index index = find(edge.address);
        if (index == kNone) {
            index = size_;
            decode_run(edge.address);
        }
        make_leader(index);
        if (edge.from != kNone) nodes_[edge.from].*edge.link = index;
    }
    return find(address);
}

}  // namespace symtype::code
