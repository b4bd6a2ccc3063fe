#include "kernel/objtool/orc.h"

#include <algorithm>
#include <fmt/format.h>
#include <utility>

#include "support/bytes.h"

namespace symtype::objtool {
namespace {

struct BaseMeaning {
    OrcBase base;
    code::Register reg;
    bool is_indirect;
    std::string_view name;
};

constexpr auto kBases = std::to_array<BaseMeaning>({{OrcBase::None, code::kNoRegister, false, "(und)"},
                                                    {OrcBase::Ax, kAx, false, "ax"},
                                                    {OrcBase::Dx, kDx, false, "dx"},
                                                    {OrcBase::Sp, kSp, false, "sp"},
                                                    {OrcBase::Bp, kBp, false, "bp"},
                                                    {OrcBase::Di, kDi, false, "di"},
                                                    {OrcBase::R10, kR10, false, "r10"},
                                                    {OrcBase::R13, kR13, false, "r13"},
                                                    {OrcBase::PreviousSp, code::kTemporary, false, "prevsp"},
                                                    {OrcBase::SpIndirect, kSp, true, "sp"},
                                                    {OrcBase::BpIndirect, kBp, true, "bp"}});

size_t number_of(OrcBase base, const Dialect& dialect) {
    return static_cast<size_t>(std::ranges::find(dialect.orc_bases, base) - dialect.orc_bases.begin());
}

}  // namespace

std::optional<OrcEntry> to_orc(const Frame& frame, const Dialect& dialect) {
    if (frame.type == FrameType::Undefined || frame.type == FrameType::EndOfStack)
        return OrcEntry{.type = frame.type};
    const auto* meaning = std::ranges::find_if(kBases, [&](const BaseMeaning& each) {
        return each.reg == frame.base && each.is_indirect == frame.is_indirect;
    });
    if (meaning == kBases.end() || meaning->base == OrcBase::None ||
        number_of(meaning->base, dialect) == dialect.orc_bases.size())
        return std::nullopt;
    const code::Value saved = frame.saved_frame_pointer();
    const bool from_cfa = saved.is_at(code::Value::kCfa);
    if (!std::in_range<int16_t>(frame.offset) || (from_cfa && !std::in_range<int16_t>(saved.offset())))
        return std::nullopt;
    if (saved.known() && !from_cfa && !frame.is_realigned()) return std::nullopt;
    return OrcEntry{.sp_offset = static_cast<int16_t>(frame.offset),
                    .bp_offset = static_cast<int16_t>(from_cfa ? saved.offset() : 0),
                    .sp_base = meaning->base,
                    .bp_base = from_cfa        ? OrcBase::PreviousSp
                               : saved.known() ? OrcBase::Bp
                                               : OrcBase::None,
                    .type = frame.type,
                    .is_signal = frame.is_signal};
}

bool set_base(Frame& frame, OrcBase base) {
    const BaseMeaning& meaning = kBases[static_cast<size_t>(base)];
    frame.base = meaning.reg;
    frame.is_indirect = meaning.is_indirect;
    return base != OrcBase::PreviousSp;
}

void append_entry(std::vector<uint8_t>& out, const OrcEntry& entry, const Dialect& dialect) {
    const uint64_t bits = number_of(entry.sp_base, dialect) | number_of(entry.bp_base, dialect) << 4 |
                          uint64_t{static_cast<uint8_t>(entry.type)} << 8 | uint64_t{entry.is_signal} << 11;
    append_sized(out, OrcEntry::kSize,
                 static_cast<uint16_t>(entry.sp_offset) |
                     uint64_t{static_cast<uint16_t>(entry.bp_offset)} << 16 | bits << 32,
                 ByteOrder::Little);
}

std::optional<OrcEntry> decode_entry(const uint8_t* bytes, const Dialect& dialect) {
    const size_t sp = bytes[4] & 15U;
    const size_t bp = bytes[4] >> 4U;
    const auto type = static_cast<FrameType>(bytes[5] & 7);
    if (std::max(sp, bp) >= dialect.orc_bases.size() || type > FrameType::PartialRegisters)
        return std::nullopt;
    return OrcEntry{static_cast<int16_t>(load<uint16_t>(bytes, ByteOrder::Little)),
                    static_cast<int16_t>(load<uint16_t>(bytes + 2, ByteOrder::Little)),
                    dialect.orc_bases[sp],
                    dialect.orc_bases[bp],
                    type,
                    (bytes[5] & 8) != 0};
}

std::string_view name_of(FrameType type) {
    static constexpr std::array<std::string_view, 5> kNames = {"(und)", "end", "call", "regs",
                                                               "regs (partial)"};
    return kNames[static_cast<size_t>(type)];
}

std::string to_text(OrcBase base, int offset) {
    const std::string_view name = kBases[static_cast<size_t>(base)].name;
    if (base == OrcBase::None) return std::string(name);
    if (base == OrcBase::SpIndirect) return fmt::format("({}){:+}", name, offset);
    return base == OrcBase::BpIndirect ? fmt::format("({}{:+})", name, offset)
                                       : fmt::format("{}{:+}", name, offset);
}

}  // namespace symtype::objtool
