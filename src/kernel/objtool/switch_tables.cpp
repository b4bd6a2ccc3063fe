// The kernel is not position-independent, so a table is an array of relocations, and the code before an
// indirect jump names it with another. The jump's register is not traced back to it: the compiler may load
// the table long before, and ORC must list as reached just what objtool does.

#include <map>

#include "kernel/objtool/passes.h"

namespace symtype::objtool {
namespace {

/// Computed gotos in C keep their tables here, under symbols.
constexpr std::string_view kGotoTables = ".data.rel.ro.c_jump_table";

/// Each jump has its own list, also of a table that many share.
constexpr size_t kMaxCases = 1 << 22;

class TableFinder {
public:
    explicit TableFinder(Analysis& analysis)
        : analysis_(analysis), code_(analysis.code), symbols_(analysis.symbols) {}

    void search(SymbolId function) {
        // A forward jump over other cases is a short way back from its target.
        boost::unordered_flat_map<Index, Index> shortcuts;
        std::vector<std::pair<Index, std::span<const Relocation>>> found;
        Index reached = 0;
        analysis_.for_each_line(function, [&](Index index) {
            const Line& line = code_[index];
            if (reached == 0) reached = index;
            if (line.kind == Kind::Jump && line.target() != 0 && line.offset > code_[reached].offset &&
                code_[line.target()].offset > line.offset && shortcuts.emplace(line.target(), index).second)
                reached = line.target();
            if (line.kind != Kind::IndirectJump) return;
            if (const auto table = table_before(index, function, shortcuts); !table.empty())
                found.emplace_back(index, table);
        });
        boost::unordered_flat_set<const Relocation*> starts;
        for (const auto& [jump, table] : found) starts.insert(table.data());
        for (const auto& [jump, table] : found) add_cases(jump, function, table, starts);
    }

private:
    /// The relocations from the table's first on.
    std::span<const Relocation> table_before(Index jump, SymbolId function,
                                             const boost::unordered_flat_map<Index, Index>& shortcuts) {
        size_t steps_left =
            code_.of_symbol(function).size() + code_.of_symbol(symbols_[function].cold_part).size();
        for (Index index = jump; code_.function_of(code_[index]) == function && steps_left-- > 0;) {
            const Line& line = code_[index];
            if (index != jump && line.kind == Kind::IndirectJump) break;
            if (line.kind == Kind::Jump && line.target() != 0) {
                const uint32_t target = code_[line.target()].offset;
                if (target <= line.offset || target > code_[jump].offset) break;
            }
            const auto table = table_named_by(line);
            if (!table.empty() && code_.function_of(code_[case_of(table[0])]) == function) {
                // gcc then leaves dead code behind.
                if (code_.first_relocation(line)->type == R_X86_64_PC32) analysis_.allows_unreachable = true;
                return table;
            }
            const auto shortcut = shortcuts.find(index);
            const Index previous = code_.before(index);
            index = shortcut != shortcuts.end()             ? shortcut->second
                    : code_[previous].symbol == line.symbol ? previous
                                                            : 0;
        }
        return {};
    }

    std::span<const Relocation> table_named_by(const Line& line) {
        const Relocation* reference = code_.first_relocation(line);
        if (reference == nullptr) return {};
        const Symbol& symbol = symbols_[reference->symbol];
        if (symbol.type != STT_SECTION || !symbol.in_section()) return {};
        const std::string_view name = analysis_.elf.section(symbol.section).name;
        if (!name.starts_with(".rodata") && !name.starts_with(".data.rel.ro")) return {};
        const Location place = symbols_.target_of(*reference, reference->offset + 4);
        if (name != kGotoTables && symbols_.covering(place) != 0) return {};
        const auto [entry, is_new] = relocations_.try_emplace(place.section);
        if (is_new) entry->second = symbols_.relocations_of(place.section);
        const std::vector<Relocation>& all = entry->second;
        const Relocation* first = relocation_at(all, place.offset);
        return first == nullptr ? std::span<const Relocation>() : std::span(first, all.data() + all.size());
    }

    [[nodiscard]] Index case_of(const Relocation& entry) const { return code_.at(symbols_.target_of(entry)); }

    void add_cases(Index jump, SymbolId function, std::span<const Relocation> table,
                   const boost::unordered_flat_set<const Relocation*>& starts) {
        std::vector<Index> cases;
        for (const Relocation& entry : table) {
            const auto position = static_cast<uint64_t>(&entry - table.data());
            if (position != 0 && (starts.contains(&entry) || entry.offset != table[0].offset + 8 * position))
                break;
            const Location place = symbols_.target_of(entry);
            const Symbol& own = symbols_[function];
            // Compilers point cases that cannot happen at the end of the function.
            if (place.section == own.section && place.offset == own.value + own.size) continue;
            const Index target = code_.at(place);
            if ((place.section == own.section && place.offset == own.value) ||
                code_.function_of(code_[target]) != function)
                break;
            cases.push_back(target);
        }
        if (cases.empty()) analysis_.refuse(code_[jump].place(), "the table of this switch has no cases");
        if ((case_count_ += cases.size()) > kMaxCases)
            analysis_.refuse(code_[jump].place(),
                             fmt::format("the file's switches pass the limit of {} cases", kMaxCases));
        auto& detours = analysis_.detours[jump];
        detours.insert(detours.begin(), cases.rbegin(), cases.rend());
        code_[jump].has_detours = code_[jump].has_table = true;
    }

    Analysis& analysis_;
    Listing& code_;
    const Symbols& symbols_;
    std::map<uint32_t, std::vector<Relocation>> relocations_;
    size_t case_count_ = 0;
};

}  // namespace

void find_switch_tables(Analysis& analysis) {
    std::vector<bool> searched(analysis.symbols.all().size());
    TableFinder finder(analysis);
    for (const Index index : analysis.code.transfers()) {
        const Line& line = analysis.code[index];
        const SymbolId function = analysis.code.function_of(line);
        if (line.kind != Kind::IndirectJump || function == 0 || searched[function]) continue;
        searched[function] = true;
        finder.search(function);
    }
}

}  // namespace symtype::objtool
