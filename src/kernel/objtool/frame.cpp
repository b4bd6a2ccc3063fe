#include "kernel/objtool/frame.h"

#include <elf.h>
#include <fmt/format.h>

namespace symtype::objtool {

using code::Value;

bool Frame::has_record() const {
    if (is_realigned()) return saved_frame_pointer().known();
    return base == kBp && !is_indirect && offset == 16 && saved_frame_pointer() == Value::cfa(-16);
}

bool Frame::agrees_with(const Frame& other) const {
    const auto rule = [](const Frame& frame) {
        return std::tie(frame.saved, frame.offset, frame.type, frame.base, frame.is_indirect, frame.holder);
    };
    return rule(*this) == rule(other);
}

std::string to_text(const Frame& frame) {
    if (frame.type == FrameType::EndOfStack) return "end of stack";
    if (frame.base == code::kNoRegister) return "unknown";
    const code::Architecture& x86 = *code::Architecture::of(EM_X86_64);
    const std::string base = x86.name_of(frame.base);
    std::string text = fmt::format("cfa={}{:+}", base, frame.offset);
    if (frame.is_indirect && frame.base == kSp) text = fmt::format("cfa=[{}]{:+}", base, frame.offset);
    if (frame.is_indirect && frame.base != kSp) text = fmt::format("cfa=[{}{:+}]", base, frame.offset);
    if (frame.type == FrameType::Registers) text += " (registers)";
    if (frame.type == FrameType::PartialRegisters) text += " (interrupt)";
    for (size_t slot = 0; slot < frame.saved.size(); ++slot) {
        const Value place = frame.saved[slot];
        if (!place.known()) continue;
        text += fmt::format(" {}=[{}{:+}]", x86.name_of(Frame::kCalleeSaved[slot]),
                            place.is_at(Value::kCfa) ? "cfa" : "aligned", place.offset());
    }
    return text;
}

uint32_t FrameTable::intern(const Frame& frame) {
    const auto [entry, is_new] = ids_.try_emplace(frame, static_cast<uint32_t>(frames_.size()));
    if (is_new) frames_.push_back(frame);
    return entry->second;
}

}  // namespace symtype::objtool
