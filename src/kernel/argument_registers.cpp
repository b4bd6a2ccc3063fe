#include "kernel/argument_registers.h"

#include <algorithm>
#include <array>
#include <elf.h>

namespace symtype::kernel {
namespace {

constexpr uint8_t kAnyRegister = 0xfe;

bool is_struct_by_value(const OwnedGraph& graph, TypeId id) {
    return graph.type(graph.follow(id, {Kind::Const, Kind::Typedef}).type).kind == Kind::Struct;
}

uint64_t natural_alignment(const OwnedGraph& graph, TypeId root) {
    uint64_t alignment = 1;
    std::vector<TypeId> pending{root};
    // The bound stops a corrupt struct that contains itself.
    for (uint32_t steps = 0; !pending.empty() && steps < graph.size(); ++steps) {
        const TypeId id = graph.unqualified(pending.back());
        pending.pop_back();
        const Type& type = graph.store[id];
        if (type.kind == Kind::Array) {
            pending.push_back(type.target);
        } else if (type.is_record()) {
            for (const Member& member : graph.members(id)) pending.push_back(member.type);
        } else {
            alignment = std::max(alignment, graph.size_of(id).value_or(1));
        }
    }
    return alignment;
}

/// DWARF does not record `packed`. It shows as a misaligned member or size, in a struct without any gap.
bool looks_packed(const OwnedGraph& graph, TypeId id) {
    const Type& type = graph.store[id];
    if (type.kind != Kind::Struct || !type.named()) return false;
    uint64_t end = 0;
    bool misaligned = type.size % natural_alignment(graph, id) != 0;
    for (const Member& member : graph.members(id)) {
        const uint64_t size = graph.size_of(member.type).value_or(0);
        if (member.bit_offset() / 8 > (end + 7) / 8) return false;
        end = member.bit_offset() + (member.bit_width() != 0 ? member.bit_width() : size * 8);
        if (member.bit_width() == 0)
            misaligned |= member.bit_offset() / 8 % natural_alignment(graph, member.type) != 0;
    }
    return misaligned && (end + 7) / 8 >= type.size;
}

}  // namespace

std::span<const uint8_t> argument_registers(uint16_t machine) {
    static constexpr std::array<uint8_t, 6> kX86 = {5, 4, 1, 2, 8, 9};
    static constexpr std::array<uint8_t, 8> kArm = {0, 1, 2, 3, 4, 5, 6, 7};
    static constexpr std::array<uint8_t, 5> kS390 = {2, 3, 4, 5, 6};
    static constexpr std::array<uint8_t, 8> kUnchecked = {kAnyRegister, kAnyRegister, kAnyRegister,
                                                          kAnyRegister, kAnyRegister, kAnyRegister,
                                                          kAnyRegister, kAnyRegister};
    switch (machine) {
        case EM_RISCV:
        case EM_PPC:
        case EM_PPC64:
        case EM_MIPS:
            return kUnchecked;
        case EM_SPARCV9:
            return std::span(kUnchecked).first(6);
        case EM_X86_64:
            return kX86;
        case EM_ARM:
        case EM_AARCH64:
            return kArm;
        case EM_S390:
            return kS390;
        default:
            return {};
    }
}

CallFacts check_call(const OwnedGraph& graph, uint16_t machine, const Definition& function,
                     std::span<const ParameterPlace> places) {
    const std::span<const uint8_t> registers = argument_registers(machine);
    const Members parameters = graph.members(function.type);
    const uint64_t word = graph.built_for.pointer_size;
    CallFacts facts;
    bool has_struct = false;
    size_t next_register = 0;
    for (size_t position = 0; position < places.size(); ++position) {
        const ParameterPlace place = places[position];
        if (place.position >= parameters.size()) continue;
        const TypeId type = parameters[place.position].type;
        const uint64_t size =
            graph.store[type].kind == Kind::Pointer ? word : graph.size_of(type).value_or(0);
        has_struct |= is_struct_by_value(graph, type);
        if (position >= registers.size()) facts.uncertain |= looks_packed(graph, type);
        if (function.from_clang && size > 2 * word) continue;

        const uint8_t reg =
            size > word && place.piece_reg != ParameterPlace::kNoRegister ? place.piece_reg : place.reg;
        const bool has_register = reg != ParameterPlace::kNoRegister;
        if (!place.has_location) {
            facts.optimised = true;
        } else if (next_register < registers.size()) {
            facts.optimised |= !has_register;
            facts.unexpected_register |=
                has_register && registers[next_register] != kAnyRegister && reg != registers[next_register];
        }
        next_register += size > word && size <= 2 * word && machine != EM_S390 ? 2 : 1;
    }
    facts.unexpected_register &= !has_struct;
    return facts;
}

}  // namespace symtype::kernel
