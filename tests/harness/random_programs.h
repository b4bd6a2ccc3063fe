#pragma once

#include <random>
#include <string>
#include <vector>

#include "types/dedup/deduplicator.h"

namespace symtype::test {

class Dice {
public:
    explicit Dice(uint32_t seed) : engine_(seed + 1) { engine_.discard(3); }
    uint32_t below(uint32_t limit) { return static_cast<uint32_t>(engine_() >> 8) % limit; }
    bool one_in(uint32_t count) { return below(count) == 0; }

private:
    std::minstd_rand engine_;
};

/// The units of a made-up program, and the text of the names in all of them.
struct Program {
    struct Part {
        TypeStore store;
        std::vector<TypeId> symbols;  ///< The last nodes of the store.
    };

    /// Adds a variable of each type that the part has so far, so that the result tells what became of it.
    void add_probes(Part& part);

    NameTable names;
    std::vector<Part> parts;
};

/// Units that share a few headers. With `conflicts`, some see another version of a struct, or two at once.
Program random_program(uint32_t seed, bool conflicts);

/// Gives the units to the workers, and in an order, that the seed picks.
Deduplicator::Result deduplicate(const Program& program, unsigned workers = 1, uint32_t seed = 0);

/// All of a result, as text.
std::string spell(const Deduplicator::Result& result);

}  // namespace symtype::test
