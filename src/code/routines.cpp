#include "code/routines.h"

#include <algorithm>

#include "support/hash.h"

namespace symtype::code {
namespace {

using object::Symbol;

bool is_function(const Symbol& symbol) { return symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC; }

/// The name of the function that a cold part was split from, or nothing.
std::string_view parent_name(std::string_view name) {
    const size_t suffix = name.rfind(".cold");
    const bool is_part = suffix != std::string_view::npos &&
                         name.find_first_not_of(".0123456789", suffix + 5) == std::string_view::npos;
    return is_part ? name.substr(0, suffix) : std::string_view();
}

uint64_t start_of(const Routine& routine) { return routine.range.start; }

}  // namespace

bool is_program_symbol(const Symbol& symbol) {
    return symbol.in_section() && symbol.type != STT_SECTION && symbol.type != STT_FILE &&
           !symbol.name.empty() &&
           !(symbol.binding == STB_LOCAL && (symbol.name.starts_with('$') || symbol.name.starts_with(".L")));
}

Routines::Routines(const Image& image, const Facts& facts) : image_(&image) {
    add_symbols();
    add_known_code(facts);
    index_first_routines();
    for (size_t index = 0; index < routines_.size(); ++index) {
        Routine& routine = routines_[index];
        if (!routine.sized) routine.range.end = end_of_space(routine.range.start);
        by_start_.emplace(routine.range.start, static_cast<uint32_t>(index));
    }
    index_first_routines();

    boost::unordered_flat_map<std::string_view, std::vector<uint64_t>, TextHash> parts;
    for (const Routine& routine : routines_) {
        if (routine.kind == Routine::Kind::Part && routine.symbol != nullptr)
            parts[parent_name(routine.symbol->name)].push_back(routine.range.start);
    }
    if (parts.empty()) return;
    for (const Symbol& symbol : image.symbols()) {
        const auto found = is_function(symbol) ? parts.find(symbol.name) : parts.end();
        // In a linked file, static functions may share a name.
        if (found != parts.end() && found->second.size() == 1)
            parent_of_part_[found->second[0]] = symbol.address;
    }
}

void Routines::add_symbols() {
    std::vector<const Symbol*> symbols;
    for (const Symbol& symbol : image_->symbols()) {
        if (!is_program_symbol(symbol) || symbol.type == STT_TLS || image_->code_at(symbol.address).empty())
            continue;
        if (symbol.type != STT_OBJECT) symbols.push_back(&symbol);
        if (symbol.type == STT_OBJECT && symbol.size != 0) data_.push_back(&symbol);
    }
    std::ranges::sort(data_, {}, &Symbol::address);
    std::ranges::sort(symbols, {}, [](const Symbol* symbol) {
        return std::tuple(symbol->address, symbol->size == 0, !is_function(*symbol),
                          symbol->binding == STB_LOCAL, symbol->binding != STB_GLOBAL, ~symbol->size, symbol);
    });
    uint64_t covered_until = 0;
    for (const Symbol* symbol : symbols) {
        if (!routines_.empty() && routines_.back().range.start == symbol->address) continue;
        const bool is_label = symbol->size == 0 && !is_function(*symbol);
        if (is_label && (symbol->binding == STB_LOCAL || symbol->address < covered_until ||
                         data_around(symbol->address) != nullptr)) {
            labels_.push_back(symbol);
            continue;
        }
        const uint64_t size = std::min<uint64_t>(symbol->size, image_->code_at(symbol->address).size());
        Routine routine{
            {symbol->address, symbol->address + size}, Routine::Kind::Function, size != 0, symbol};
        if (!is_function(*symbol) && routine.sized) routine.kind = Routine::Kind::Special;
        if (!parent_name(symbol->name).empty()) routine.kind = Routine::Kind::Part;
        routines_.push_back(routine);
        covered_until = std::max(covered_until, routine.range.end);
    }
    index_first_routines();
}

void Routines::add_known_code(const Facts& facts) {
    std::vector<Routine> more;
    for (const KnownCode& known : facts.known_code) {
        const uint64_t start = known.range.start;
        const uint64_t size = std::min<uint64_t>(known.range.size(), image_->code_at(start).size());
        const auto next = std::ranges::lower_bound(routines_, start, {}, start_of);
        // The entry of a signal's return path starts a byte early, on purpose.
        const bool has_symbol =
            next != routines_.end() && next->range.start - start <= (known.starts_with_frame ? 1 : 0);
        if (has_symbol && known.starts_with_frame) next->said_to_start_with_frame = true;
        if (size == 0 || has_symbol || around(start) != nullptr ||
            (!more.empty() && more.back().range.start == start))
            continue;
        more.push_back({{start, start + size},
                        known.starts_with_frame ? Routine::Kind::Part : Routine::Kind::Function,
                        true,
                        label_at(start)});
    }
    routines_.insert(routines_.end(), more.begin(), more.end());
    std::ranges::inplace_merge(routines_, routines_.end() - std::ssize(more), {}, start_of);
}

void Routines::index_first_routines() {
    first_count_ = routines_.size();
    enclosing_.resize(first_count_);
    for (uint32_t index = 0; index < first_count_; ++index) {
        uint32_t outer = index - 1;
        while (outer != kNone && routines_[outer].range.end <= routines_[index].range.end)
            outer = enclosing_[outer];
        enclosing_[index] = outer;
    }
}

const Routine* Routines::around(uint64_t address) const {
    const std::span first(routines_.data(), first_count_);
    auto index =
        static_cast<uint32_t>(std::ranges::upper_bound(first, address, {}, start_of) - first.begin() - 1);
    while (index != kNone && !first[index].range.contains(address)) index = enclosing_[index];
    return index == kNone ? nullptr : &first[index];
}

const Symbol* Routines::data_around(uint64_t address) const {
    const auto after = std::ranges::upper_bound(data_, address, {}, &Symbol::address);
    return after != data_.begin() && address - after[-1]->address < after[-1]->size ? after[-1] : nullptr;
}

const Symbol* Routines::label_at(uint64_t address) const {
    const auto found = std::ranges::lower_bound(labels_, address, {}, &Symbol::address);
    return found != labels_.end() && (*found)->address == address ? *found : nullptr;
}

std::span<const Symbol* const> Routines::labels_in(Range range) const {
    return {std::ranges::lower_bound(labels_, range.start, {}, &Symbol::address),
            std::ranges::lower_bound(labels_, range.end, {}, &Symbol::address)};
}

bool Routines::may_belong_to(const Routine& part, const Routine& parent) const {
    const auto found = parent_of_part_.find(part.range.start);
    if (found != parent_of_part_.end()) return found->second == parent.range.start;
    return part.kind == Routine::Kind::Part || part.symbol == nullptr;
}

uint64_t Routines::end_of_space(uint64_t start) const {
    uint64_t end = start + image_->code_at(start).size();
    const std::span first(routines_.data(), first_count_);
    const auto routine = std::ranges::upper_bound(first, start, {}, start_of);
    if (routine != first.end()) end = std::min(end, routine->range.start);
    const auto data = std::ranges::upper_bound(data_, start, {}, &Symbol::address);
    return data == data_.end() ? end : std::min(end, (*data)->address);
}

Routine Routines::make(uint64_t start, Routine::Kind kind) const {
    const Routine* outer = around(start);
    return {{start, outer != nullptr ? outer->range.end : end_of_space(start)}, kind, false, label_at(start)};
}

uint32_t Routines::add(const Routine& routine) {
    const auto index = static_cast<uint32_t>(routines_.size());
    by_start_.emplace(routine.range.start, index);
    routines_.push_back(routine);
    return index;
}

}  // namespace symtype::code
