#include "code/x86_shape.h"

#include "code/zydis.h"

namespace symtype::code::x86 {
namespace {

constexpr Register kRax = 0;
constexpr Register kRbp = 6;
constexpr Register kRsp = 7;

Register general_register(ZydisRegister reg) {
    static constexpr std::array<Register, 16> kDwarf = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    const ZydisRegister whole = zydis().enclosing_register(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15) return kNoRegister;
    return kDwarf[static_cast<size_t>(whole - ZYDIS_REGISTER_RAX)];
}

Condition condition_of(ZydisMnemonic mnemonic) {
    switch (mnemonic) {
        case ZYDIS_MNEMONIC_JZ:
            return Condition::Equal;
        case ZYDIS_MNEMONIC_JNZ:
            return Condition::NotEqual;
        case ZYDIS_MNEMONIC_JNBE:
            return Condition::Above;
        case ZYDIS_MNEMONIC_JBE:
            return Condition::NotAbove;
        case ZYDIS_MNEMONIC_JB:
            return Condition::Below;
        case ZYDIS_MNEMONIC_JNB:
            return Condition::NotBelow;
        default:
            return Condition::Other;
    }
}

Mark kernel_mark_of(const ZydisDecodedInstruction& decoded) {
    const bool is_far = decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    switch (decoded.mnemonic) {
        case ZYDIS_MNEMONIC_STAC:
            return Mark::SetAlignmentCheck;
        case ZYDIS_MNEMONIC_CLAC:
            return Mark::ClearAlignmentCheck;
        case ZYDIS_MNEMONIC_STD:
            return Mark::SetDirection;
        case ZYDIS_MNEMONIC_CLD:
            return Mark::ClearDirection;
        case ZYDIS_MNEMONIC_PUSHFQ:
            return Mark::PushFlags;
        case ZYDIS_MNEMONIC_POPFQ:
            return Mark::PopFlags;
        case ZYDIS_MNEMONIC_IRET:
        case ZYDIS_MNEMONIC_IRETD:
        case ZYDIS_MNEMONIC_IRETQ:
            return Mark::InterruptReturn;
        case ZYDIS_MNEMONIC_SYSENTER:
            return Mark::FarEntry;
        case ZYDIS_MNEMONIC_SYSRET:
        case ZYDIS_MNEMONIC_SYSEXIT:
            return Mark::FarReturn;
        case ZYDIS_MNEMONIC_RET:
            return is_far ? Mark::FarReturn : Mark::None;
        case ZYDIS_MNEMONIC_ENQCMD:
            return Mark::EnqueueCommand;
        default:
            if (decoded.mnemonic == ZYDIS_MNEMONIC_JMP && is_far) return Mark::FarEntry;
            return (decoded.attributes & ZYDIS_ATTRIB_HAS_NOTRACK) != 0 ? Mark::Untracked : Mark::None;
    }
}

/// The instructions that are newer than Zydis 4.0, or that it knows only in part.
std::optional<Instruction> decode_unlisted(Bytes bytes) {
    if (bytes[0] == 0xd6) return Instruction{.flow = Flow::Trap, .length = 1};  // UDB
    const uint32_t start = load<uint32_t>(bytes.data(), ByteOrder::Big);
    if ((start & 0xff1ffeff) == 0xc4077af6)  // RDMSR and WRMSRNS with an immediate
        return Instruction{.length = 9, .clobbers = bits(0, 15) & ~bit(kRsp)};
    const bool has_prefix = bytes[0] == 0xf3 || bytes[0] == 0xf2;
    const uint32_t rest = has_prefix ? start << 8 : start;
    const auto opcode = static_cast<uint16_t>(rest >> 16);
    const auto operands = static_cast<uint8_t>(rest >> 8);
    const uint8_t length = has_prefix ? 4 : 3;
    if (operands < 0xc0) return std::nullopt;
    if (opcode == 0x0f01 && operands == 0xca && has_prefix)  // ERETU and ERETS
        return Instruction{.flow = Flow::Trap, .mark = Mark::FarReturn, .length = length};
    const bool is_system = opcode == 0x0f01 || (opcode == 0x0f00 && bytes[0] == 0xf2);  // WRMSRNS, LKGS...
    const bool is_padlock = (opcode & 0xfffe) == 0x0fa6 && (operands & 7) == 0;         // VIA's and Zhaoxin's
    if (!is_system && !is_padlock) return std::nullopt;
    return Instruction{.length = length, .clobbers = bits(0, 2) | bits(4, 5)};
}

/// Translates what Zydis says of one instruction.
class Translator {
public:
    Translator(const ZydisDecodedInstruction& decoded, const ZydisDecodedOperand* operands, Shape& shape)
        : decoded_(decoded),
          operands_(operands, decoded.operand_count),
          first_(operands[0]),
          second_(operands[1]),
          shape_(shape),
          out_(shape.instruction) {}

    void run() {
        out_.length = decoded_.length;
        out_.mark = kernel_mark_of(decoded_);
        out_.keeps_flags = (decoded_.attributes & ZYDIS_ATTRIB_CPUFLAG_ACCESS) == 0 ||
                           (decoded_.cpu_flags->modified | decoded_.cpu_flags->set_0 |
                            decoded_.cpu_flags->set_1 | decoded_.cpu_flags->undefined) == 0;
        for (const ZydisDecodedOperand& operand : operands_) {
            if (!is_memory(operand) || operand.mem.base != ZYDIS_REGISTER_RIP) continue;
            shape_.target = Source::RipRelative;
            out_.reads_target = operand.mem.type == ZYDIS_MEMOP_TYPE_MEM;
        }
        if (!control() && !stack() && !move() && !arithmetic()) clobber_outputs();
    }

private:
    static bool is_memory(const ZydisDecodedOperand& operand) {
        return operand.type == ZYDIS_OPERAND_TYPE_MEMORY;
    }
    static bool is_immediate(const ZydisDecodedOperand& operand) {
        return operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    }
    static Register register_of(const ZydisDecodedOperand& operand) {
        return operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? general_register(operand.reg.value)
                                                           : kNoRegister;
    }
    static uint8_t width_of(const ZydisDecodedOperand& operand) {
        return static_cast<uint8_t>(std::min(operand.size / 8, UINT8_MAX));
    }
    [[nodiscard]] bool is_plain_memory(const ZydisDecodedOperand& operand) const {
        return is_memory(operand) && decoded_.address_width == 64 &&
               operand.mem.type != ZYDIS_MEMOP_TYPE_VSIB && operand.mem.segment != ZYDIS_REGISTER_FS &&
               operand.mem.segment != ZYDIS_REGISTER_GS;
    }

    bool add(const Effect& effect, Source source = Source::None) {
        shape_.sources[out_.effect_count] = source;
        out_.add(effect);
        if (source != Source::None) shape_.varying_effects = out_.effect_count;
        return true;
    }

    bool access(Op op, Register reg, const ZydisDecodedOperand& memory, uint8_t width,
                bool is_signed = false) {
        Effect effect{op, reg, general_register(memory.mem.base), general_register(memory.mem.index)};
        effect.shift = static_cast<uint8_t>(std::countr_zero(std::max<unsigned>(memory.mem.scale, 1)));
        effect.width = width;
        effect.is_signed = is_signed;
        if (memory.mem.base == ZYDIS_REGISTER_RIP) return add(effect, Source::RipRelative);
        if (decoded_.encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX || decoded_.raw.disp.size != 8) {
            return add(effect, Source::Displacement);
        }
        // EVEX scales a short displacement, so there it is part of the shape.
        effect.value = memory.mem.disp.value;
        shape_.displacement = {};
        return add(effect);
    }

    bool fetch(Register to, const ZydisDecodedOperand& from) {
        if (is_plain_memory(from)) return access(Op::Load, to, from, width_of(from));
        if (register_of(from) != kNoRegister) return add({Op::Add, to, register_of(from)});
        out_.clobbers |= bit(to);
        return true;
    }

    bool move_stack(int64_t bytes) { return add({.reg = kRsp, .base = kRsp, .value = bytes}); }

    bool transfer(Flow direct, Flow indirect) {
        out_.flow = is_immediate(first_) ? direct : indirect;
        if (!is_immediate(first_)) return fetch(kTemporary, first_);
        shape_.target = Source::Relative;
        return true;
    }

    bool control() {
        switch (decoded_.mnemonic) {
            case ZYDIS_MNEMONIC_CALL:
                return transfer(Flow::Call, Flow::IndirectCall);
            case ZYDIS_MNEMONIC_JMP:
                return transfer(Flow::Jump, Flow::IndirectJump);
            case ZYDIS_MNEMONIC_RET:
                out_.flow = decoded_.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ? Flow::Trap : Flow::Return;
                add({Op::Load, kTemporary, kRsp});
                return add({.reg = kRsp, .base = kRsp, .value = 8}, Source::Immediate);
            case ZYDIS_MNEMONIC_UD0:
            case ZYDIS_MNEMONIC_UD1:
            case ZYDIS_MNEMONIC_UD2:
            case ZYDIS_MNEMONIC_IRET:
            case ZYDIS_MNEMONIC_IRETD:
            case ZYDIS_MNEMONIC_IRETQ:
            case ZYDIS_MNEMONIC_SYSRET:
            case ZYDIS_MNEMONIC_SYSEXIT:
                out_.flow = Flow::Trap;
                return true;
            case ZYDIS_MNEMONIC_INT3:
                out_.mark = Mark::Padding;
                [[fallthrough]];
            case ZYDIS_MNEMONIC_HLT:
                out_.flow = Flow::Breakpoint;
                return true;
            case ZYDIS_MNEMONIC_NOP:
                out_.mark = Mark::Padding;
                return true;
            case ZYDIS_MNEMONIC_ENDBR64:
                out_.mark = Mark::CallLanding;
                return true;
            case ZYDIS_MNEMONIC_SYSCALL:
                out_.flow = Flow::SystemCall;
                add({Op::Add, kTemporary, kRax});
                [[fallthrough]];
            case ZYDIS_MNEMONIC_INT:
                out_.clobbers = bit(kRax) | bit(2) | bit(11);
                return true;
            default:
                break;
        }
        if (decoded_.meta.category != ZYDIS_CATEGORY_COND_BR || !is_immediate(first_)) return false;
        out_.condition = condition_of(decoded_.mnemonic);
        clobber_outputs();
        return transfer(Flow::Branch, Flow::Branch);
    }

    bool stack() {
        const auto width = static_cast<uint8_t>(decoded_.operand_width == 16 ? 2 : 8);
        Register reg = register_of(first_);
        switch (decoded_.mnemonic) {
            case ZYDIS_MNEMONIC_PUSH:
                if (is_plain_memory(first_)) fetch(reg = kTemporary, first_);
                [[fallthrough]];
            case ZYDIS_MNEMONIC_PUSHF:
            case ZYDIS_MNEMONIC_PUSHFQ:
                if (decoded_.operand_count_visible == 0) reg = kNoRegister;
                add({.op = Op::Store, .reg = reg, .base = kRsp, .width = width, .value = -width});
                return move_stack(-width);
            case ZYDIS_MNEMONIC_POP:
                add({.op = Op::Load, .reg = kTemporary, .base = kRsp, .width = width});
                move_stack(width);
                if (is_plain_memory(first_)) return access(Op::Store, kTemporary, first_, width);
                return reg == kNoRegister || add({Op::Add, reg, kTemporary});
            case ZYDIS_MNEMONIC_POPF:
            case ZYDIS_MNEMONIC_POPFQ:
                return move_stack(width);
            case ZYDIS_MNEMONIC_LEAVE:
                add({.reg = kRsp, .base = kRbp, .value = 8});
                return add({Op::Load, kRbp, kRbp});
            case ZYDIS_MNEMONIC_ENTER:
                shape_.immediate = shape_.displacement = {};
                if (second_.imm.value.u != 0) return false;
                add({.op = Op::Store, .reg = kRbp, .base = kRsp, .value = -8});
                add({.reg = kRbp, .base = kRsp, .value = -8});
                return move_stack(-8 - static_cast<int64_t>(first_.imm.value.u));
            default:
                return false;
        }
    }

    bool move() {
        const Register to = register_of(first_);
        const Register from = register_of(second_);
        bool is_signed = false;
        switch (decoded_.mnemonic) {
            case ZYDIS_MNEMONIC_CDQE:
                return add({.op = Op::Extend, .reg = kRax, .base = kRax, .width = 4, .is_signed = true});
            case ZYDIS_MNEMONIC_XCHG:
                if (first_.size != 64 || from == kNoRegister) return false;
                if (to == kNoRegister && !is_plain_memory(first_)) return false;
                fetch(kTemporary, first_);
                to == kNoRegister ? access(Op::Store, from, first_, 8) : add({Op::Add, to, from});
                return add({Op::Add, from, kTemporary});
            case ZYDIS_MNEMONIC_MOVQ:
            case ZYDIS_MNEMONIC_VMOVQ:  // A vector register is as good as memory that is not tracked.
                return from != kNoRegister && add({Op::Store, from});
            case ZYDIS_MNEMONIC_MOVSX:
            case ZYDIS_MNEMONIC_MOVSXD:
                is_signed = true;
                break;
            case ZYDIS_MNEMONIC_MOV:
            case ZYDIS_MNEMONIC_MOVZX:
                break;
            default:
                return false;
        }
        if (is_plain_memory(first_)) return access(Op::Store, from, first_, width_of(first_));
        if (is_memory(first_)) return add({Op::Store, from});
        if (to == kNoRegister || first_.size < 32) return false;
        if (is_immediate(second_)) return add({.reg = to, .width = width_of(first_)}, Source::Immediate);
        if (is_plain_memory(second_)) return access(Op::Load, to, second_, width_of(second_), is_signed);
        if (from == kNoRegister ||
            (second_.reg.value >= ZYDIS_REGISTER_AH && second_.reg.value <= ZYDIS_REGISTER_BH)) {
            return false;
        }
        if (second_.size == 64) return add({Op::Add, to, from});
        return add(
            {.op = Op::Extend, .reg = to, .base = from, .width = width_of(second_), .is_signed = is_signed});
    }

    bool arithmetic() {
        const Register to = register_of(first_);
        const Register from = register_of(second_);
        if (to == kNoRegister) return false;
        const bool immediate = is_immediate(second_);
        Effect effect{.reg = to, .base = to, .index = from, .width = width_of(first_)};
        if (decoded_.mnemonic == ZYDIS_MNEMONIC_CMP && (immediate || from != kNoRegister)) {
            effect.op = Op::Compare;
            effect.reg = kNoRegister;
            return add(effect, Source::Immediate);
        }
        if (first_.size < 32) return false;
        switch (decoded_.mnemonic) {
            case ZYDIS_MNEMONIC_LEA:
                return decoded_.address_width == 64 && access(Op::Add, to, second_, effect.width);
            case ZYDIS_MNEMONIC_ADD:
                if (immediate || from != kNoRegister) return add(effect, Source::Immediate);
                if (!is_plain_memory(second_)) return false;
                fetch(effect.index = kTemporary, second_);
                return add(effect);
            case ZYDIS_MNEMONIC_SUB:
                if (immediate) return add(effect, Source::NegatedImmediate);
                effect.op = Op::Subtract;
                return from != kNoRegister && add(effect);
            case ZYDIS_MNEMONIC_AND:
                effect.op = Op::And;
                return immediate && add(effect, Source::Immediate);
            default:
                return false;
        }
    }

    void clobber_outputs() {
        for (const ZydisDecodedOperand& operand : operands_) {
            if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0) continue;
            if (register_of(operand) != kNoRegister) out_.clobbers |= bit(register_of(operand));
            if (!is_plain_memory(operand) || out_.effect_count != 0) continue;
            // A masked store may write nothing. "not (%rsp)", twice, is how gas guards a return against
            // injection.
            const bool modifies =
                operand.actions == ZYDIS_OPERAND_ACTION_READWRITE && decoded_.mnemonic != ZYDIS_MNEMONIC_NOT;
            if (!modifies && operand.actions != ZYDIS_OPERAND_ACTION_WRITE) continue;
            access(Op::Store, kNoRegister, operand, width_of(operand));
            shape_.zero_does_nothing = modifies && is_immediate(second_) &&
                                       decoded_.mnemonic != ZYDIS_MNEMONIC_AND &&
                                       decoded_.meta.category != ZYDIS_CATEGORY_BITBYTE;
        }
    }

    const ZydisDecodedInstruction& decoded_;
    std::span<const ZydisDecodedOperand> operands_;
    const ZydisDecodedOperand& first_;
    const ZydisDecodedOperand& second_;
    Shape& shape_;
    Instruction& out_;
};

}  // namespace

std::optional<Shape> shape_of(Bytes bytes) {
    ZydisDecoder decoder;
    zydis().init_decoder(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
    if (!ZYAN_SUCCESS(zydis().decode(&decoder, bytes.data(), bytes.size(), &decoded, operands.data()))) {
        const std::optional<Instruction> unlisted = decode_unlisted(bytes);
        return unlisted ? std::optional(Shape{*unlisted}) : std::nullopt;
    }
    Shape shape;
    shape.displacement = {decoded.raw.disp.offset, decoded.raw.disp.size};
    shape.immediate = {decoded.raw.imm[0].offset, decoded.raw.imm[0].size};
    Translator(decoded, operands.data(), shape).run();
    shape.key_length = decoded.length;
    if (shape.immediate.bits != 0) shape.key_length = shape.immediate.offset;
    if (shape.displacement.bits != 0) shape.key_length = shape.displacement.offset;
    return shape;
}

size_t vector_instruction_length(Bytes bytes) {
    const uint8_t* at = bytes.data();  // a Blob's slack covers what is read past the end
    const bool is_evex = at[0] == 0x62;
    const unsigned map = at[1] & (is_evex ? 7U : 31U);
    if ((at[0] != 0xc4 && !is_evex) || (map != 2 && map != 3 && map != 5 && map != 6)) return 0;
    size_t length = is_evex ? 5 : 4;
    const unsigned mode = at[length] >> 6U;
    unsigned base = at[length++] & 7U;
    if (mode != 3 && base == 4) base = at[length++] & 7U;
    length += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    length += map == 3 ? 1 : 0;
    return length <= bytes.size() ? length : 0;
}

}  // namespace symtype::code::x86
