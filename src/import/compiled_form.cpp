#include "import/compiled_form.h"

#include <algorithm>

#include "kernel/argument_registers.h"
#include "types/definition.h"

namespace symtype::imports {
namespace {

Refusal changed(std::string cause) { return {Reason::Convention, std::move(cause)}; }

/// gcc renames what it changes, except on i386. clang does not.
bool keeps_conventions(const object::ElfFile& file) {
    const object::Section* section = file.find_section(".comment");
    if (section == nullptr || file.machine() == EM_386) return false;
    const Blob comments = file.contents(*section);
    const std::string_view text = as_text(comments.bytes());
    return text.find("GCC:") != std::string_view::npos && text.find("clang") == std::string_view::npos;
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
    // A struct may be returned through a hidden first parameter.
    if (!is_scalar(graph.type(function.type).target)) return std::nullopt;
    const std::span<const uint8_t> registers = kernel::argument_registers(machine);
    std::vector<Member> scratch;
    const Members parameters = graph.members(function.type, scratch);
    size_t next = 0;
    for (size_t at = 0; at < parameters.size() && next < registers.size() && is_scalar(parameters[at].type);
         ++at) {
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
    // Before version 15, clang removes a parameter without saying so.
    const auto has_place = [](const ParameterPlace& place) { return place.has_location; };
    const auto placed = static_cast<size_t>(std::ranges::count_if(definition.parameters, has_place));
    if (definition.from_clang && !definition.external &&
        placed < function.graph->type(function.type).member_count)
        return changed(
            "the compiler may have changed its calling convention: a parameter was optimised away");
    return std::nullopt;
}

std::optional<Refusal> check_size(const SymbolInfo& variable, const TypeGraph& graph, TypeId type) {
    const std::optional<uint64_t> size = graph.size_of(type);
    const uint64_t stored = variable.size.value_or(0);
    if (!size || *size == stored || (*size < stored && is_open_ended(graph, type))) return std::nullopt;
    return Refusal{Reason::Size,
                   fmt::format("its symbol has the size {}, but its type has {}", stored, *size)};
}

}  // namespace symtype::imports
