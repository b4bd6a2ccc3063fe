// Zydis takes some 200 ns to decode an instruction with its operands, which is more than all the rest of the
// analysis. But the meaning of an instruction is fixed by its shape, the bytes before the displacement and
// the immediate, and a large program has only thousands of shapes. So Zydis sees each shape once.

#include <boost/unordered/unordered_flat_map.hpp>

#include "code/decoder.h"
#include "code/prefix_trie.h"
#include "code/x86_shape.h"

namespace symtype::code {
namespace {

using x86::Shape;
using x86::Source;

class X86Decoder final : public Decoder {
public:
    X86Decoder() { forget_all(); }

    void decode(Bytes bytes, uint64_t address, Instruction& out) override {
        const uint16_t known = index_.find(bytes.data());
        const Shape* shape = known != 0 ? &shapes_[known] : learn(bytes);
        if (shape == nullptr || shape->instruction.length > bytes.size()) {
            out = {.flow = Flow::Invalid, .length = 1};
            return;
        }
        out = shape->instruction;
        const auto displacement = static_cast<uint64_t>(shape->displacement.read(bytes.data()));
        const auto immediate = static_cast<uint64_t>(shape->immediate.read(bytes.data()));
        const uint64_t next = address + out.length;
        const std::array<uint64_t, 6> numbers = {0,         displacement, next + displacement,
                                                 immediate, -immediate,   next + immediate};
        if (shape->zero_does_nothing && immediate == 0) out.effect_count = 0;
        out.target = numbers[static_cast<size_t>(shape->target)];
        for (size_t i = 0; i < shape->varying_effects; ++i) {
            int64_t& value = out.effect_storage[i].value;
            value = static_cast<int64_t>(static_cast<uint64_t>(value) +
                                         numbers[static_cast<size_t>(shape->sources[i])]);
        }
    }

private:
    [[gnu::noinline]] const Shape* learn(Bytes bytes) {
        const std::optional<Shape> shape = x86::shape_of(bytes);
        if (!shape) return nullptr;
        latest_ = *shape;
        if (shape->key_length == 0) return &latest_;
        const Bytes key = bytes.first(shape->key_length);
        if (shapes_.size() > PrefixTrie::kMaxValue || !index_.has_room_for(key)) forget_all();
        index_.add(key, keep(latest_));
        return &latest_;
    }

    void forget_all() {
        index_.clear();
        plain_shapes_.clear();
        shapes_.resize(1);
    }

    /// Most shapes differ only in their vector registers. Sharing what they mean keeps it in the cache.
    uint16_t keep(const Shape& shape) {
        const Instruction& plain = shape.instruction;
        const auto fresh = static_cast<uint16_t>(shapes_.size());
        if (plain.flow == Flow::Next && plain.mark == Mark::None && plain.effect_count == 0 &&
            shape.target == Source::None) {
            const auto [entry, is_new] = plain_shapes_.emplace(
                plain.clobbers << 5 | uint64_t{plain.length} << 1 | uint64_t{plain.keeps_flags}, fresh);
            if (!is_new) return entry->second;
        }
        shapes_.push_back(shape);
        return fresh;
    }

    Shape latest_;
    std::vector<Shape> shapes_;  ///< The first is unused.
    boost::unordered_flat_map<uint64_t, uint16_t> plain_shapes_;
    PrefixTrie index_;
};

}  // namespace

std::unique_ptr<Decoder> make_x86_decoder() { return std::make_unique<X86Decoder>(); }

}  // namespace symtype::code
