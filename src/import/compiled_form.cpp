#include "import/compiled_form.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "kernel/argument_registers.h"
#include "types/definition.h"

namespace symtype::imports {
namespace {

Refusal changed(std::string cause) { return {Reason::Convention, std::move(cause)}; }

/// The names and versions of all that had a part in building the file.
std::string tools_of(const object::ElfFile& file) {
    const object::Section* section = file.find_section(".comment");
    return section != nullptr ? std::string(as_text(file.contents(*section).bytes())) : "";
}

/// gcc renames what it changes, except on i386. clang does not.
bool keeps_conventions(const object::ElfFile& file) {
    const std::string tools = tools_of(file);
    return file.machine() != EM_386 && tools.find("GCC:") != std::string::npos &&
           tools.find("clang") == std::string::npos;
}

/// Before version 15, clang removes a result that no caller uses, and leaves no trace.
bool hides_removed_results(const object::ElfFile& file) {
    constexpr std::string_view kPrefix = "clang version ";
    constexpr unsigned long kFirstToTell = 15;
    const std::string tools = tools_of(file);
    for (size_t at = tools.find(kPrefix); at != std::string::npos; at = tools.find(kPrefix, at + 1)) {
        if (std::strtoul(&tools[at + kPrefix.size()], nullptr, 10) < kFirstToTell) return true;
    }
    return false;
}

/// What clang may do, without saying so, to a function all of whose callers it sees.
std::optional<Refusal> check_unmarked_changes(const SymbolInfo& function, const object::ElfFile& file) {
    const Definition& definition = *function.definition;
    // Link-time optimisation makes a hidden function a static one. GNU ld's symbols do not show whether it
    // did.
    const bool may_be_static =
        !definition.external || (function.placement->binding == "local" && !function.placement->is_hidden);
    if (!definition.from_clang || !may_be_static) return std::nullopt;
    const Type prototype = function.graph->type(function.type);
    // It removes an unused parameter, and passes what a pointer leads to in its place.
    const auto placed = std::ranges::count_if(definition.parameters, &ParameterPlace::has_location);
    if (std::cmp_less(placed, prototype.member_count))
        return changed(
            "the compiler may have changed its calling convention: a parameter was optimised away");
    const auto is_spilled = [](const ParameterPlace& place) {
        return place.reg == ParameterPlace::kNoRegister;
    };
    const bool is_unoptimised = placed != 0 && std::ranges::all_of(definition.parameters, is_spilled);
    if (is_unoptimised || function.graph->unqualified(prototype.target) == TypeId::Void ||
        !hides_removed_results(file))
        return std::nullopt;
    return changed("the compiler may have removed its result, which clang tells only since version 15");
}

/// The first parameter that arrives in another argument register than the ABI's. It follows only scalars,
/// since the place of all that comes after a struct depends on more than the types tell.
std::optional<size_t> misplaced_parameter(const TypeGraph& graph, const Definition& function,
                                          uint16_t machine) {
    if (machine == EM_386) {
        constexpr uint8_t kLastScratchRegister = 2;  // of eax, ecx and edx
        const auto found = std::ranges::find_if(function.parameters, [](const ParameterPlace& place) {
            return place.reg <= kLastScratchRegister;
        });
        return found == function.parameters.end() ? std::nullopt : std::optional<size_t>(found->position);
    }
    const auto core_of = [&](TypeId id) { return graph.type(graph.unqualified(id)); };
    const auto is_scalar = [&](TypeId id) {
        const Type type = core_of(id);
        return !type.is_record() && type.kind != Kind::Array && !type.has(Flag::Complex) &&
               graph.size_of(id).value_or(0) <= graph.target().pointer_size;
    };
    const std::span<const uint8_t> registers = kernel::argument_registers(machine);
    std::vector<Member> scratch;
    const Members parameters = graph.members(function.type, scratch);
    const auto starting_at = [&](size_t next) -> std::optional<size_t> {
        for (size_t at = 0;
             at < parameters.size() && next < registers.size() && is_scalar(parameters[at].type); ++at) {
            if (core_of(parameters[at].type).kind == Kind::Float) {
                if (machine == EM_ARM) break;  // it has ABIs with and without floating-point registers
                continue;
            }
            const uint8_t expected = registers[next++];
            const auto place = std::ranges::find(function.parameters, at, &ParameterPlace::position);
            if (place != function.parameters.end() && place->reg != expected &&
                std::ranges::find(registers, place->reg) != registers.end())
                return at;
        }
        return std::nullopt;
    };
    // A struct may be returned through a hidden first parameter.
    if (!is_scalar(graph.type(function.type).target) && !starting_at(1)) return std::nullopt;
    return starting_at(0);
}

/// Whether an object of this type may be larger than the type: it ends in an array without a count.
bool is_open_ended(const TypeGraph& graph, TypeId id) {
    std::vector<Member> scratch;
    for (uint32_t steps = 0; steps < graph.size(); ++steps) {
        id = graph.unqualified(id);
        const Type type = graph.type(id);
        if (type.kind != Kind::Struct || type.member_count == 0)
            return type.kind == Kind::Array && type.size == 0;
        id = graph.members(id, scratch).back().type;
    }
    return false;
}

}  // namespace

std::optional<Refusal> check_convention(const SymbolInfo& function, const object::ElfFile& file) {
    if (function.placement->is_indirect) return std::nullopt;
    if (!function.definition) {
        if (function.placement->binding != "local" || keeps_conventions(file)) return std::nullopt;
        return changed(
            fmt::format("the compiler may have changed the calling convention of a local function, "
                        "which {} cannot tell; its DWARF is needed",
                        function.format));
    }
    const Definition& definition = *function.definition;
    if (definition.convention_changed) return changed("the compiler changed its calling convention");
    if (definition.has_own_convention) return changed("it does not have the standard calling convention");
    if (const auto at = misplaced_parameter(*function.graph, definition, file.machine())) {
        return changed(
            fmt::format("its calling convention is not the standard one: parameter {} arrives in "
                        "another register",
                        *at + 1));
    }
    return check_unmarked_changes(function, file);
}

std::optional<Refusal> check_size(const SymbolInfo& variable, const TypeGraph& graph, TypeId type) {
    const std::optional<uint64_t> size = graph.size_of(type);
    const uint64_t stored = variable.size.value_or(0);
    if (!size || *size == stored || (*size < stored && is_open_ended(graph, type))) return std::nullopt;
    return Refusal{Reason::Size,
                   fmt::format("its symbol has the size {}, but its type has {}", stored, *size)};
}

}  // namespace symtype::imports
