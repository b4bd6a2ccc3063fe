#include "code/switch_table.h"

#include <algorithm>

#include "support/sorting.h"

namespace symtype::code {

SwitchTargets read_switch_table(const Program& program, const Routine& routine, uint64_t jump,
                                const Table& table) {
    SwitchTargets result{.extent = {table.address, table.address}};
    const bool is_relative = table.origin != 0;
    if (!is_relative && table.width < 4) return result;
    uint64_t end = program.image.next_boundary(table.address);
    const auto next_table = std::ranges::upper_bound(program.data_starts, table.address);
    if (next_table != program.data_starts.end()) end = std::min(end, *next_table);
    if (table.max_count != 0) end = std::min(end, table.address + uint64_t{table.max_count} * table.width);

    const Routine* home = program.routines.around(jump);
    for (uint64_t at = table.address; at < end; at += table.width) {
        std::optional<uint64_t> entry = program.image.read(at, table.width);
        // An index that counts from one may have been taken off the table's address.
        if (at == table.address && !is_relative && !program.image.touches_code(entry.value_or(0))) continue;
        if (!entry) break;
        if (table.is_signed) entry = sign_extend(*entry, table.width * 8U);
        const uint64_t target = table.origin + (*entry << table.shift);
        if (target == table.address || !program.image.touches_code(target)) break;
        const Routine* owner = program.routines.around(target);
        const bool inside = routine.range.contains(target) || (owner != nullptr && owner == home);
        // The starts of whole routines make a table of functions.
        const bool is_function = owner != nullptr && owner->range.start == target &&
                                 owner->kind != Routine::Kind::Part && !(is_relative && inside);
        if (!is_function &&
            (inside || (owner != nullptr && program.routines.may_belong_to(*owner, routine)))) {
            result.addresses.push_back(target);
            // In a code section, the cases may follow the table.
            if (target > at) end = std::min(end, target);
        } else {
            // A case that cannot happen gets a label at the very end of the function or of its cold part.
            const Routine* before = program.routines.around(target - 1);
            const bool is_section_edge = program.image.code_at(target).empty();
            if (!is_section_edge && (before == nullptr || before->range.end != target)) break;
        }
        result.extent.end = at + table.width;
    }
    sort_unique(result.addresses);
    return result;
}

}  // namespace symtype::code
