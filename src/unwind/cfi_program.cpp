#include "unwind/cfi_program.h"

#include "support/leb128.h"
#include "unwind/cfi_format.h"

namespace symtype::unwind {
namespace {

using code::Architecture;
using code::CfaRule;
using code::Frame;
using code::Location;
using code::Register;

class Encoder {
public:
    Encoder(const Cie& cie, const CfiRow& initial, const code::Image& image, uint64_t start)
        : cie_(cie),
          initial_(initial),
          architecture_(image.architecture()),
          order_(image.elf().order()),
          address_(start) {
        if (initial.cfa.kind == CfiRule::Kind::FromRegister)
            cfa_ = {.base = initial.cfa.base, .offset = static_cast<int32_t>(initial.cfa.offset)};
        code::for_each_register(architecture_.preserved(), [&](Register reg) {
            const CfiRule& rule = initial.registers[reg];
            if (rule.kind == CfiRule::Kind::AtCfa) {
                locations_[reg] = {reg, Location::Kind::AtCfa, code::kNoRegister,
                                   static_cast<int32_t>(rule.offset)};
            } else if (rule.kind != CfiRule::Kind::Same) {
                locations_[reg] = Location();  // equal to no real location
            }
        });
    }

    void add(uint64_t address, const Frame& frame) {
        target_ = address;
        const Register link = architecture_.return_address;
        if (frame.cfa.base == code::kNoRegister) return set_location(link, Location{link});
        if (frame.cfa != cfa_) set_cfa(frame.cfa);
        code::for_each_register(architecture_.preserved(), [&](Register reg) {
            const Location* location = frame.find(reg);
            set_location(reg, location != nullptr ? std::optional(*location) : std::nullopt);
        });
        if (is_signed_ != (frame.signing_key != 0)) emit(DW_CFA_AARCH64_negate_ra_state);
        is_signed_ = frame.signing_key != 0;
        fits_ = fits_ && (!is_signed_ || cie_.uses_b_key == (frame.signing_key == 2));
    }

    std::optional<std::vector<uint8_t>> finish() {
        return fits_ ? std::optional(std::move(out_)) : std::nullopt;
    }

private:
    void emit(unsigned opcode) {
        const uint64_t distance = (target_ - address_) / cie_.code_alignment;
        fits_ = fits_ && (target_ - address_) % cie_.code_alignment == 0 && distance <= UINT32_MAX;
        if (distance >= 0x40) {
            const unsigned step = distance <= UINT8_MAX ? 0 : distance <= UINT16_MAX ? 1 : 2;
            out_.push_back(static_cast<uint8_t>(DW_CFA_advance_loc1 + step));
            append_sized(out_, 1U << step, distance, order_);
        } else if (distance != 0) {
            out_.push_back(static_cast<uint8_t>(DW_CFA_advance_loc | distance));
        }
        address_ = target_;
        out_.push_back(static_cast<uint8_t>(opcode));
    }
    void emit(unsigned opcode, Register reg) {
        emit(opcode);
        append_uleb(out_, Architecture::dwarf_number(reg));
    }
    void append_block(const std::vector<uint8_t>& expression) {
        append_uleb(out_, expression.size());
        out_.insert(out_.end(), expression.begin(), expression.end());
    }
    static std::vector<uint8_t> register_plus(Register base, int64_t offset) {
        std::vector<uint8_t> expression = {DW_OP_bregx};
        if (base < 32) expression[0] = DW_OP_breg0 + base;
        if (base >= 32) append_uleb(expression, Architecture::dwarf_number(base));
        append_sleb(expression, offset);
        return expression;
    }
    static void append_plus(std::vector<uint8_t>& expression, int64_t amount) {
        if (amount == 0) return;
        expression.push_back(amount > 0 ? DW_OP_plus_uconst : DW_OP_constu);
        append_uleb(expression, static_cast<uint64_t>(std::abs(amount)));
        if (amount < 0) expression.push_back(DW_OP_minus);
    }

    void set_cfa(const CfaRule& cfa) {
        if (cfa.indirect || cfa.offset < 0) {
            std::vector<uint8_t> expression = register_plus(cfa.base, cfa.offset);
            if (cfa.indirect) expression.push_back(DW_OP_deref);
            append_plus(expression, cfa.addend);
            emit(DW_CFA_def_cfa_expression);
            append_block(expression);
        } else {
            const bool keeps_base = cfa.base == cfa_.base && !cfa_.indirect && cfa_.offset >= 0;
            keeps_base ? emit(DW_CFA_def_cfa_offset) : emit(DW_CFA_def_cfa, cfa.base);
            append_uleb(out_, static_cast<uint64_t>(cfa.offset));
        }
        cfa_ = cfa;
    }

    void set_slot(Register reg, int64_t offset) {
        const int64_t factored = offset / cie_.data_alignment;
        if (offset % cie_.data_alignment != 0) {
            std::vector<uint8_t> expression;
            append_plus(expression, offset);
            emit(DW_CFA_expression, reg);
            append_block(expression);
        } else if (factored >= 0 && reg < 32) {
            emit(DW_CFA_offset | reg);
            append_uleb(out_, static_cast<uint64_t>(factored));
        } else {
            emit(DW_CFA_offset_extended_sf, reg);
            append_sleb(out_, factored);
        }
    }

    void set_location(Register reg, const std::optional<Location>& location) {
        if (std::exchange(locations_[reg], location) == location) return;
        if (!location) {
            const bool restores = reg < 32 && initial_.registers[reg].kind == CfiRule::Kind::Same;
            return restores ? emit(DW_CFA_restore | reg) : emit(DW_CFA_same_value, reg);
        }
        switch (location->kind) {
            case Location::Kind::Lost:
                return emit(DW_CFA_undefined, reg);
            case Location::Kind::AtCfa:
                return set_slot(reg, location->offset);
            case Location::Kind::InRegister:
                emit(DW_CFA_register, reg);
                return append_uleb(out_, Architecture::dwarf_number(location->base));
            case Location::Kind::AtRegister:
                emit(DW_CFA_expression, reg);
                return append_block(register_plus(location->base, location->offset));
        }
    }

    const Cie& cie_;
    const CfiRow& initial_;
    const Architecture& architecture_;
    ByteOrder order_;
    uint64_t address_;
    uint64_t target_ = 0;
    CfaRule cfa_;
    std::array<std::optional<Location>, code::kRegisterCount> locations_;
    bool is_signed_ = false;
    bool fits_ = true;
    std::vector<uint8_t> out_;
};

}  // namespace

std::optional<std::vector<uint8_t>> encode_cfi_program(std::span<const Row> rows, code::Range range,
                                                       const Cie& cie, const CfiRow& initial,
                                                       const code::Image& image) {
    if (cie.code_alignment == 0 || cie.data_alignment == 0 || initial.is_signed ||
        cie.return_column != image.architecture().return_address)
        return std::nullopt;
    Encoder encoder(cie, initial, image, range.start);
    uint64_t at = range.start;
    for (const Row& row : rows) {
        if (row.range.end <= range.start || row.range.start >= range.end) continue;
        if (at < row.range.start) encoder.add(at, {});
        encoder.add(std::max(row.range.start, range.start), row.frame);
        at = row.range.end;
    }
    if (at < range.end) encoder.add(at, {});
    return encoder.finish();
}

}  // namespace symtype::unwind
