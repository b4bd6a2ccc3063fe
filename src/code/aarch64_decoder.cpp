// The groups and field names are those of the Arm Architecture Reference Manual, "A64 instruction set
// encoding". Within a group that computes something of no interest, only the destination is decoded.

#include "code/decoder.h"

namespace symtype::code {
namespace {

constexpr Register kLink = 30;

class Word {
public:
    Word(uint32_t word, uint64_t address, Instruction& out) : word_(word), address_(address), out_(out) {}

    void decode() {
        const uint32_t group = field(25, 4);
        if ((group & 0b1110) == 0b1000) return immediate_data();
        if ((group & 0b1110) == 0b1010) return control();
        if ((group & 0b0101) == 0b0100) return memory();
        if ((group & 0b0111) == 0b0101) return register_data();
        if ((group & 0b0111) == 0b0111) return vector_data();
        if (group == 0b0010) return scalable();
        if (field(16, 16) == 0) {  // UDF
            out_.flow = Flow::Trap;
            out_.mark = word_ == 0 ? Mark::Padding : Mark::None;
        } else if (group != 0 || !flag(31)) {
            out_.flow = Flow::Invalid;
        } else if (is(0xff3e0000, 0xc0020000)) {  // MOVA. The rest of SME writes its own array.
            clobber(vector(field(0, 5)));
        }
    }

private:
    [[nodiscard]] uint32_t field(unsigned low, unsigned count) const {
        return word_ >> low & ((1U << count) - 1);
    }
    [[nodiscard]] int64_t signed_field(unsigned low, unsigned count) const {
        return sign_extend(field(low, count), count);
    }
    [[nodiscard]] bool flag(unsigned position) const { return field(position, 1) != 0; }
    [[nodiscard]] bool is(uint32_t mask, uint32_t value) const { return (word_ & mask) == value; }
    [[nodiscard]] uint8_t width() const { return flag(31) ? 8 : 4; }

    [[nodiscard]] Register or_sp(unsigned low) const { return static_cast<Register>(field(low, 5)); }
    [[nodiscard]] Register or_zero(unsigned low) const { return or_sp(low) == 31 ? kNoRegister : or_sp(low); }
    static Register vector(uint32_t number) {
        return number >= 8 && number < 16 ? static_cast<Register>(number + 24) : kNoRegister;
    }

    /// Those that are tracked of `count` vector registers, from the one in the lowest field on.
    [[nodiscard]] RegisterSet vectors(unsigned count) const {
        RegisterSet set = 0;
        for (unsigned i = 0; i < count; ++i) set |= bit(vector((field(0, 5) + i) % 32));
        return set & ~bit(kNoRegister);
    }

    void clobber(Register reg) {
        if (reg != kNoRegister) out_.clobbers |= bit(reg);
    }
    void escape(Register reg) {
        if (reg != kNoRegister) out_.escapes |= bit(reg);
    }
    void assign(const Effect& effect) {
        if (effect.reg != kNoRegister) out_.add(effect);
    }
    void aim(int64_t distance) { out_.target = address_ + static_cast<uint64_t>(distance); }
    void go(Flow flow, unsigned low, unsigned count) {
        out_.flow = flow;
        aim(signed_field(low, count) * 4);
    }

    [[nodiscard]] int64_t bitmask_immediate() const {
        const unsigned size = std::bit_floor(field(22, 1) << 6 | (~field(10, 6) & 63) | 1);
        const unsigned ones = (field(10, 6) & (size - 1)) + 1;
        uint64_t pattern = ~uint64_t{0} >> (64 - ones);
        for (unsigned filled = size; filled < 64; filled *= 2) pattern |= pattern << filled;
        pattern = std::rotr(pattern, static_cast<int>(field(16, 6)));
        return static_cast<int64_t>(flag(31) ? pattern : pattern & UINT32_MAX);
    }

    void immediate_data() {
        out_.keeps_flags = true;
        switch (field(23, 3)) {
            case 0:
            case 1: {  // ADR, ADRP
                const int64_t distance = signed_field(5, 19) * 4 + field(29, 2);
                aim(flag(31) ? distance * 4096 - static_cast<int64_t>(address_ & 4095) : distance);
                return assign({.reg = or_zero(0), .value = static_cast<int64_t>(out_.target)});
            }
            case 2: {  // ADD, SUB
                const int64_t amount = int64_t{field(10, 12)} << (flag(22) ? 12 : 0);
                out_.keeps_flags = !flag(29);
                if (field(29, 2) == 3 && or_zero(0) == kNoRegister) {
                    return out_.add({.op = Op::Compare, .base = or_sp(5), .width = width(), .value = amount});
                }
                return assign({.reg = flag(29) ? or_zero(0) : or_sp(0),
                               .base = or_sp(5),
                               .width = width(),
                               .value = flag(30) ? -amount : amount});
            }
            case 4: {  // AND, ORR, EOR, ANDS
                out_.keeps_flags = field(29, 2) != 3;
                Effect effect{.reg = out_.keeps_flags ? or_sp(0) : or_zero(0),
                              .base = or_zero(5),
                              .width = width(),
                              .value = bitmask_immediate()};
                if (flag(29) == flag(30)) effect.op = Op::And;
                return effect.op == Op::And || effect.base == kNoRegister ? assign(effect)
                                                                          : clobber(effect.reg);
            }
            case 5: {  // MOVN, MOVZ, MOVK
                const auto shift = static_cast<uint8_t>(field(21, 2) * 16);
                if (field(29, 2) == 3) {
                    return assign(
                        {.op = Op::Insert, .reg = or_zero(0), .shift = shift, .value = field(5, 16)});
                }
                const auto value = static_cast<int64_t>(uint64_t{field(5, 16)} << shift);
                return assign({.reg = or_zero(0), .width = width(), .value = flag(30) ? value : ~value});
            }
            case 6: {  // SXTB, UXTH and the like
                const uint32_t kept = field(10, 6) + 1;
                if (flag(29) || field(16, 6) != 0 || (kept != 8 && kept != 16 && kept != 32)) break;
                return assign({.op = Op::Extend,
                               .reg = or_zero(0),
                               .base = or_zero(5),
                               .width = static_cast<uint8_t>(kept / 8),
                               .is_signed = !flag(30)});
            }
        }
        clobber(field(22, 4) == 0b0110 ? or_sp(0) : or_zero(0));
    }

    void register_data() {
        out_.keeps_flags = !flag(29);
        if (is(0x7fe0ffe0, 0x2a0003e0)) {  // MOV
            out_.keeps_flags = true;
            return assign({.op = flag(31) ? Op::Add : Op::Extend,
                           .reg = or_zero(0),
                           .base = or_zero(16),
                           .width = width()});
        }
        if (is(0x1fe00000, 0x1a400000) || is(0x1fe00c00, 0x1a000400) || is(0x1fe00c00, 0x1a000800))
            return;  // flags
        if (field(24, 5) != 0b01011 || field(22, 2) != 0) {
            if (field(24, 5) == 0b01010) out_.keeps_flags = field(29, 2) != 3;
            return clobber(or_zero(0));
        }
        const bool extended = flag(21);
        Effect effect{.op = flag(30) ? Op::Subtract : Op::Add,
                      .reg = extended && !flag(29) ? or_sp(0) : or_zero(0),
                      .base = extended ? or_sp(5) : or_zero(5),
                      .index = or_zero(16),
                      .shift = static_cast<uint8_t>(field(10, extended ? 3 : 6)),
                      .width = width()};
        if (extended && field(13, 2) != 3) {
            out_.add({.op = Op::Extend,
                      .reg = kTemporary,
                      .base = effect.index,
                      .width = static_cast<uint8_t>(1U << field(13, 2)),
                      .is_signed = flag(15)});
            effect.index = kTemporary;
        }
        if (field(29, 2) != 3 || effect.reg != kNoRegister || effect.shift != 0) return assign(effect);
        effect.op = Op::Compare;
        out_.add(effect);
    }

    void control() {
        static constexpr std::array kConditions = {
            Condition::Equal, Condition::NotEqual, Condition::NotBelow, Condition::Below,
            Condition::Other, Condition::Other,    Condition::Other,    Condition::Other,
            Condition::Above, Condition::NotAbove};
        out_.keeps_flags = true;
        if (is(0x7c000000, 0x14000000)) return go(flag(31) ? Flow::Call : Flow::Jump, 0, 26);
        if (is(0x7e000000, 0x34000000)) return go(Flow::Branch, 5, 19);
        if (is(0x7e000000, 0x36000000)) return go(Flow::Branch, 5, 14);
        if (is(0xff000000, 0x54000000)) {
            if (field(0, 4) < kConditions.size()) out_.condition = kConditions[field(0, 4)];
            return go(field(1, 3) == 7 ? Flow::Jump : Flow::Branch, 5, 19);
        }
        if (is(0xfffff01f, 0xd503201f)) return hint();
        if (is(0xfffffaff, 0xd503427f)) {  // SMSTART and SMSTOP zero all vectors.
            out_.clobbers = bits(vector(8), vector(15));
            return;
        }
        if (is(0xffc00000, 0xd5000000)) return flag(21) ? clobber(or_zero(0)) : void();
        if (is(0xffe00000, 0xd4000000)) {  // SVC, HVC, SMC
            if (field(0, 2) == 1) out_.flow = Flow::SystemCall;
            out_.add({Op::Add, kTemporary, 8});
            return clobber(0);
        }
        if (is(0xff000000, 0xd4000000)) {
            out_.flow = Flow::Breakpoint;
        } else if (is(0xfe1f0000, 0xd61f0000)) {
            branch_to_register();
        } else {
            out_.flow = Flow::Invalid;
        }
    }

    void branch_to_register() {
        static constexpr std::array kFlows = {Flow::IndirectJump, Flow::IndirectCall, Flow::Return,
                                              Flow::Invalid};
        out_.flow = flag(23) ? Flow::Trap : kFlows[field(21, 2)];
        const bool authenticates_link = out_.flow == Flow::Return && flag(11);
        if (authenticates_link) out_.add({Op::Sign});
        out_.add({Op::Add, kTemporary, authenticates_link ? kLink : or_zero(5)});
    }

    void hint() {
        switch (field(5, 7)) {
            case 0:
                out_.mark = Mark::Padding;
                break;
            case 25:  // PACIASP, PACIBSP
            case 27:
                out_.mark = Mark::CallLanding;
                [[fallthrough]];
            case 24:
            case 26:
                out_.add({.op = Op::Sign, .value = flag(6) ? 2 : 1});
                break;
            case 28:  // AUTIAZ to AUTIBSP
            case 29:
            case 30:
            case 31:
                out_.add({Op::Sign});
                break;
            case 34:  // BTI C, BTI JC
            case 38:
                out_.mark = Mark::CallLanding;
                break;
        }
    }

    /// One register of a load or store.
    void transfer(bool is_load, unsigned low, Effect effect) {
        effect.op = is_load ? Op::Load : Op::Store;
        effect.reg = flag(26) ? vector(field(low, 5)) : or_zero(low);
        is_load ? assign(effect) : out_.add(effect);
    }
    void write_back(int64_t amount) { out_.add({.reg = or_sp(5), .base = or_sp(5), .value = amount}); }

    void memory() {
        out_.keeps_flags = true;
        if (field(28, 2) == 2) return pair();
        if (field(28, 2) == 3) return single();
        if (is(0x3b000000, 0x18000000)) {  // a literal
            aim(signed_field(5, 19) * 4);
            out_.reads_target = true;
            if (flag(26)) return clobber(vector(field(0, 5)));
            return field(30, 2) == 3 ? void() : clobber(or_zero(0));
        }
        if (is(0xbe000000, 0x0c000000)) return structures();
        if (is(0x3f000000, 0x08000000)) return exclusive();
        if (is(0xff200000, 0xd9200000)) {  // memory tags
            if (flag(10)) write_back(signed_field(12, 9) * 16);
            return field(10, 2) == 0 && flag(22) ? clobber(or_zero(0)) : void();
        }
        if (is(0x3b200c00, 0x19000400)) {  // CPY, SET
            clobber(or_zero(0));
            clobber(or_zero(5));
            return field(22, 2) == 3 ? void() : clobber(or_zero(16));
        }
        if (!is(0x3f200c00, 0x19000000)) {
            out_.flow = Flow::Invalid;
        } else if (field(22, 2) != 0) {  // LDAPUR
            clobber(or_zero(0));
        }
    }

    void pair() {
        const unsigned size = flag(26) ? 4U << field(30, 2) : (flag(31) ? 8 : 4);
        const bool stores_tag = !flag(26) && field(30, 2) == 1 && !flag(22);
        const int64_t offset = signed_field(15, 7) * (stores_tag ? 16 : size);
        Effect first{
            .base = or_sp(5), .width = static_cast<uint8_t>(size), .value = field(23, 2) == 1 ? 0 : offset};
        Effect second = first;
        second.value += size;
        const bool overwrites_base = or_sp(0) == or_sp(5);
        if (!overwrites_base) transfer(flag(22), 0, first);
        transfer(flag(22), 10, second);
        if (overwrites_base) transfer(flag(22), 0, first);
        if (flag(23)) write_back(offset);
    }

    void single() {
        const unsigned scale = flag(26) && flag(23) ? 4 : field(30, 2);
        const bool is_load = flag(26) ? flag(22) : field(22, 2) != 0;
        Effect effect{
            .base = or_sp(5), .width = static_cast<uint8_t>(1U << scale), .is_signed = !flag(26) && flag(23)};
        if (!flag(24) && flag(21) && field(10, 2) != 2) {  // atomics, LDRAA
            if (flag(10) && flag(11)) clobber(or_sp(5));
            return clobber(or_zero(0));
        }
        if (effect.is_signed && scale == 3) return;  // PRFM
        if (flag(24)) {
            effect.value = int64_t{field(10, 12)} << scale;
        } else if (flag(21)) {
            effect.index = or_zero(16);
            effect.shift = static_cast<uint8_t>(flag(12) ? scale : 0);
        } else if (field(10, 2) != 1) {
            effect.value = signed_field(12, 9);
        }
        transfer(is_load, 0, effect);
        if (!flag(24) && !flag(21) && flag(10)) write_back(signed_field(12, 9));
    }

    /// Moves `count` vector registers to or from adjacent places of `size` bytes.
    void transfer_vectors(unsigned count, unsigned size) {
        // The list has at most one run that is tracked and one that is not, which leaves an effect to spare.
        for (unsigned first = 0, end = 0; first < count; first = end) {
            const auto listed = [&](unsigned i) { return vector((field(0, 5) + i) % 32); };
            const bool is_tracked = listed(first) != kNoRegister;
            while (end < count && (listed(end) != kNoRegister) == is_tracked) ++end;
            const Effect effect{.op = flag(22) ? Op::Load : Op::Store,
                                .reg = listed(first),
                                .base = or_sp(5),
                                .width = static_cast<uint8_t>(is_tracked ? size : size * (end - first)),
                                .count = static_cast<uint8_t>(is_tracked ? end - first : 1),
                                .value = first * size};
            flag(22) ? assign(effect) : out_.add(effect);
        }
    }

    /// LD1 to LD4, and their stores.
    void structures() {
        static constexpr std::array<uint8_t, 16> kCounts = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
        const bool by_lane = flag(24);
        const bool replicates = by_lane && field(14, 2) == 3;
        const unsigned count = by_lane ? (field(13, 1) << 1 | field(21, 1)) + 1 : kCounts[field(12, 4)];
        const unsigned scale =
            replicates ? field(10, 2) : field(14, 2) + (field(14, 2) == 2 ? field(10, 1) : 0);
        const unsigned size = by_lane ? 1U << scale : flag(30) ? 16 : 8;
        const bool is_upper_half = by_lane && !replicates && flag(30);
        // What keeps each register's low eight bytes together may be a save or a restore.
        if (by_lane ? size == 8 && !is_upper_half : flag(13)) {
            transfer_vectors(count, size);
        } else {
            const RegisterSet listed = is_upper_half ? 0 : vectors(count);
            (flag(22) ? out_.clobbers : out_.escapes) |= listed;
            if (!flag(22))
                out_.add({.op = Op::Store, .base = or_sp(5), .width = static_cast<uint8_t>(count * size)});
        }
        if (!flag(23)) return;
        if (or_zero(16) != kNoRegister) return out_.add({Op::Add, or_sp(5), or_sp(5), or_zero(16)});
        write_back(count * size);
    }

    void exclusive() {
        if (flag(21) && (flag(23) || !flag(31))) {  // CAS, CASP
            clobber(or_zero(16));
            if (!flag(23) && field(16, 5) < 30) clobber(static_cast<Register>(field(16, 5) + 1));
        } else if (flag(22)) {
            clobber(or_zero(0));
            if (flag(21)) clobber(or_zero(10));
        } else if (!flag(23)) {
            clobber(or_zero(16));
        }
    }

    /// Whether it leaves the low eight bytes of its destination alone, which are all that a function
    /// preserves.
    [[nodiscard]] bool writes_upper_half() const {
        const uint32_t opcode = field(12, 5);
        return is(0xfff0fc00, 0x4e101c00) || is(0xfff08400, 0x6e100400) ||                        // INS
               (is(0xdf3e0c00, 0x4e200800) && (opcode == 18 || opcode == 20 || opcode == 22)) ||  // XTN2
               is(0xffe0fc00, 0x4e00f400) ||                       // FCVTN2 to eight bits
               is(0xdf20dc00, 0x4e204000) ||                       // ADDHN2
               (is(0xdf80e400, 0x4f008400) && field(19, 4) != 0);  // SHRN2
    }

    void vector_data() {
        if (is(0x5f20fc00, 0x1e200000)) {  // between floating point and integers
            const uint32_t opcode = field(16, 3);
            if (is(0xfffe0000, 0x9e660000)) {
                return flag(16) ? move_to_vector(or_zero(5)) : move_from_vector(or_zero(0));
            }
            if (opcode == 7 && field(19, 2) == 1) return escape(or_zero(5));  // FMOV to the upper half
            return clobber(opcode == 2 || opcode == 3 || opcode == 7 ? vector(field(0, 5)) : or_zero(0));
        }
        if (is(0x5f200000, 0x1e000000))
            return clobber(flag(17) ? vector(field(0, 5)) : or_zero(0));             // fixed point
        if (is(0xfffffc00, 0x4e083c00)) return move_from_vector(or_zero(0));         // MOV Xd, Vn.D[0]
        if (is(0xfffffc00, 0x4e081c00)) return move_to_vector(or_zero(5));           // MOV Vd.D[0], Xn
        if (is(0xfffffc00, 0x6e080400)) return move_to_vector(vector(field(5, 5)));  // MOV Vd.D[0], Vn.D[0]
        // A saved register may be parked in the upper half of another.
        if (is(0xfffffc00, 0x6e180400)) return escape(vector(field(5, 5)));
        if (is(0xfffffc00, 0x4e181c00)) return escape(or_zero(5));
        if (writes_upper_half()) return;
        if (is(0xbfe0ec00, 0x0e002c00)) return clobber(or_zero(0));            // SMOV, UMOV
        if (is(0x5f203c00, 0x1e202000) || is(0x5f200c00, 0x1e200400)) return;  // FCMP, FCCMP
        if (is(0xfffffc00, 0x1e604000) || (is(0xbfe0fc00, 0x0ea01c00) && field(5, 5) == field(16, 5))) {
            return move_to_vector(vector(field(5, 5)));
        }
        clobber(vector(field(0, 5)));
    }

    void move_to_vector(Register from) {
        const Register to = vector(field(0, 5));
        if (from == kNoRegister) return clobber(to);
        out_.add(to == kNoRegister ? Effect{Op::Store, from} : Effect{Op::Add, to, from});
    }
    void move_from_vector(Register to) {
        const Register from = vector(field(5, 5));
        from == kNoRegister ? clobber(to) : assign({Op::Add, to, from});
    }

    /// SVE. The low eight bytes of z8 to z15 are d8 to d15.
    void scalable() {
        if (is(0xffa0f000, 0x04205000)) return clobber(or_sp(0));  // ADDVL, ADDPL
        const bool counts = is(0xfffff000, 0x04bf5000) || is(0xff20e000, 0x0420e000) ||
                            is(0xff3fc000, 0x25208000) || is(0xff38f800, 0x25288800);
        if (counts || is(0xff2ee000, 0x0520a000)) return clobber(or_zero(0));
        if (is(0xffe0fc00, 0x04603000) && field(5, 5) == field(16, 5))
            return move_to_vector(vector(field(5, 5)));
        // A place on the stack that depends on the vector length is not tracked.
        if (field(29, 3) == 7) return is(0xffc0e000, 0xe5800000) ? void() : escape(vector(field(0, 5)));
        if (!writes_no_vector()) out_.clobbers |= vectors(scalable_destinations());
    }

    /// The SVE instructions that write a predicate, or prefetch.
    [[nodiscard]] bool writes_no_vector() const {
        switch (field(25, 7)) {
            case 0x04 >> 1:
                return is(0xff20e000, 0x05204000) || is(0xff39fc00, 0x05283800);  // permutations, PMOV
            case 0x24 >> 1:
                return !is(0xff20c000, 0x2520c000) && !is(0xff38f800, 0x25288000);  // but immediates, INCP
            case 0x44 >> 1:
                return is(0xff20e000, 0x45208000);  // MATCH
            case 0x64 >> 1:
                return is(0xff204000, 0x65004000) || is(0xff3ce000, 0x65102000);  // comparisons
            case 0x84 >> 1:
                return is(0xffc0e000, 0x85800000) || is(0xffa08000, 0x84200000) ||  // LDR, PRFB
                       is(0xffc08000, 0x85c00000) || is(0xfe60c000, 0x8400c000);
            case 0xc4 >> 1:
                return is(0xffe08000, 0xc4608000) || is(0xffa08000, 0xc4200000) || is(0xfe60e000, 0xc400e000);
            default:
                return false;
        }
    }

    [[nodiscard]] unsigned scalable_destinations() const {
        if (is(0xfe00e000, 0xa400c000) || is(0xfe10e000, 0xa400e000)) return field(21, 2) + 1;  // LD2B
        if (is(0xfe70e000, 0xa410e000) || is(0xfe60e000, 0xa4208000)) return field(23, 2) + 1;  // LD2Q
        return 1;
    }

    uint32_t word_;
    uint64_t address_;
    Instruction& out_;
};

class AArch64Decoder final : public Decoder {
public:
    void decode(Bytes bytes, uint64_t address, Instruction& out) override {
        out = {.length = 4};
        if (bytes.size() < 4 || address % 4 != 0) {
            out.flow = Flow::Invalid;
            return;
        }
        // Instructions are little-endian whatever the data is.
        Word(load<uint32_t>(bytes.data(), ByteOrder::Little), address, out).decode();
    }
};

}  // namespace

std::unique_ptr<Decoder> make_aarch64_decoder() { return std::make_unique<AArch64Decoder>(); }

}  // namespace symtype::code
