#include "unwind/cfi_rows.h"

#include "unwind/cfi_format.h"

namespace symtype::unwind {
namespace {

using Kind = CfiRule::Kind;

constexpr size_t kMaxRememberedRows = 1024;

CfiRule take_expression(Kind kind, Cursor& cursor) {
    const CfiRule rule{.kind = kind, .offset = static_cast<int64_t>(cursor.offset())};
    cursor.skip(cursor.uleb());
    return rule;
}

}  // namespace

CfiRows::CfiRows(const EhFrame& eh_frame, const Fde& fde)
    : eh_frame_(&eh_frame),
      architecture_(&eh_frame.image().architecture()),
      cie_(&eh_frame.cie_of(fde)),
      cursor_(eh_frame.contents(), eh_frame.image().elf().order(), fde.program),
      next_address_(fde.range.start) {
    for (Cursor cursor(eh_frame.contents(), cursor_.order(), cie_->program); !cursor.done();) execute(cursor);
    initial_ = row_;
}

CfiRule CfiRows::return_address() const {
    const code::Register column = architecture_->from_dwarf(cie_->return_column);
    const CfiRule rule = row_.registers[column];
    return rule.kind == Kind::Same ? CfiRule{Kind::FromRegister, column} : rule;
}

void CfiRows::set_cfa_offset(int64_t offset) {
    (row_.cfa.kind == Kind::Expression ? row_.cfa_offset : row_.cfa.offset) = offset;
}

void CfiRows::run_to(uint64_t address) {
    while (next_address_ <= address) {
        if (cursor_.done()) {
            next_address_ = UINT64_MAX;
            return;
        }
        execute(cursor_);
    }
}

void CfiRows::execute(Cursor& cursor) {
    const uint8_t opcode = cursor.u8();
    const uint8_t operand = opcode & 0x3f;
    switch (opcode & 0xc0) {
        case DW_CFA_advance_loc:
            next_address_ += operand * cie_->code_alignment;
            break;
        case DW_CFA_offset:
            row_.registers[architecture_->from_dwarf(operand)] = {.kind = Kind::AtCfa,
                                                                  .offset = scaled(cursor.uleb())};
            break;
        case DW_CFA_restore:
            row_.registers[architecture_->from_dwarf(operand)] =
                initial_.registers[architecture_->from_dwarf(operand)];
            break;
        default:
            execute_extended(opcode, cursor);
    }
}

void CfiRows::execute_extended(uint8_t opcode, Cursor& cursor) {
    const auto next_register = [&] { return architecture_->from_dwarf(cursor.uleb()); };
    const auto next_signed = [&] { return scaled(static_cast<uint64_t>(cursor.sleb())); };
    switch (opcode) {
        case DW_CFA_nop:
            return;
        case DW_CFA_set_loc:
            next_address_ = read_pointer(cursor, cie_->pointer_encoding, eh_frame_->section()->address);
            return;
        case DW_CFA_advance_loc1:
        case DW_CFA_advance_loc2:
        case DW_CFA_advance_loc4:
            next_address_ += cursor.sized(1U << (opcode - DW_CFA_advance_loc1)) * cie_->code_alignment;
            return;
        case DW_CFA_remember_state:
            if (remembered_.size() == kMaxRememberedRows)
                cursor.fail("more than {} rows are remembered at once", kMaxRememberedRows);
            return remembered_.push_back(row_);
        case DW_CFA_restore_state:
            if (remembered_.empty()) cursor.fail("a row is restored that was not remembered");
            row_ = remembered_.back();
            return remembered_.pop_back();
        case DW_CFA_def_cfa:
            row_.cfa = {Kind::FromRegister, next_register(), static_cast<int64_t>(cursor.uleb())};
            return;
        case DW_CFA_def_cfa_sf:
            row_.cfa = {Kind::FromRegister, next_register(), next_signed()};
            return;
        case DW_CFA_def_cfa_register:
            row_.cfa = {Kind::FromRegister, next_register(),
                        row_.cfa.kind == Kind::Expression ? row_.cfa_offset : row_.cfa.offset};
            return;
        case DW_CFA_def_cfa_offset:
            return set_cfa_offset(static_cast<int64_t>(cursor.uleb()));
        case DW_CFA_def_cfa_offset_sf:
            return set_cfa_offset(next_signed());
        case DW_CFA_def_cfa_expression:
            if (row_.cfa.kind == Kind::FromRegister) row_.cfa_offset = row_.cfa.offset;
            row_.cfa = take_expression(Kind::Expression, cursor);
            return;
        case DW_CFA_AARCH64_negate_ra_state:
            row_.is_signed = !row_.is_signed;
            return;
        case DW_CFA_GNU_args_size:
            pushed_arguments_ = static_cast<int32_t>(cursor.uleb());
            return;
        default:
            break;
    }
    const code::Register reg = next_register();
    CfiRule& rule = row_.registers[reg];
    switch (opcode) {
        case DW_CFA_offset_extended:
            rule = {.kind = Kind::AtCfa, .offset = scaled(cursor.uleb())};
            break;
        case DW_CFA_offset_extended_sf:
            rule = {.kind = Kind::AtCfa, .offset = next_signed()};
            break;
        case DW_CFA_GNU_negative_offset_extended:
            rule = {.kind = Kind::AtCfa, .offset = scaled(-cursor.uleb())};
            break;
        case DW_CFA_val_offset:
            rule = {.kind = Kind::FromCfa, .offset = scaled(cursor.uleb())};
            break;
        case DW_CFA_val_offset_sf:
            rule = {.kind = Kind::FromCfa, .offset = next_signed()};
            break;
        case DW_CFA_restore_extended:
            rule = initial_.registers[reg];
            break;
        case DW_CFA_undefined:
            rule = {Kind::Undefined};
            break;
        case DW_CFA_same_value:
            rule = {};
            break;
        case DW_CFA_register:
            rule = {Kind::FromRegister, next_register()};
            break;
        case DW_CFA_expression:
            rule = take_expression(Kind::AtExpression, cursor);
            break;
        case DW_CFA_val_expression:
            rule = take_expression(Kind::Expression, cursor);
            break;
        default:
            cursor.fail("unknown call frame instruction {:#x}", opcode);
    }
}

}  // namespace symtype::unwind
