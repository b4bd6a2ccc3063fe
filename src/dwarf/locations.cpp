#include "dwarf/locations.h"

namespace symtype::dwarf {
namespace {

bool in_range(Op op, Op first, Op last) { return op >= first && op <= last; }
uint8_t number_from(Op op, Op first) {
    return static_cast<uint8_t>(static_cast<int>(op) - static_cast<int>(first));
}

/// Consumes the operator if it is next.
bool accept(Cursor& expression, Op op) {
    if (expression.done() || Op{*expression.position()} != op) return false;
    expression.skip(1);
    return true;
}

/// Steps over an operator's operands. False for one that is not known.
bool skip_operands(Op op, Cursor& expression, Encoding encoding) {
    switch (const auto code = static_cast<uint8_t>(op)) {
        case 0x03:
            expression.skip(encoding.address_size);
            return true;
        case 0x08:
        case 0x09:
        case 0x15:
        case 0x94:
        case 0x95:
            expression.skip(1);
            return true;
        case 0x0a:
        case 0x0b:
        case 0x28:
        case 0x2f:
        case 0x98:
            expression.skip(2);
            return true;
        case 0x0c:
        case 0x0d:
        case 0x99:
        case 0xfa:
            expression.skip(4);
            return true;
        case 0x0e:
        case 0x0f:
            expression.skip(8);
            return true;
        case 0x92:
        case 0x9d:
        case 0xa5:
        case 0xf5:
            expression.uleb();
            expression.uleb();
            return true;
        case 0x9e:
        case 0xa3:
        case 0xf3:
            expression.skip(expression.uleb());
            return true;
        case 0xa0:
        case 0xf2:
            expression.skip(encoding.offset_size);
            expression.uleb();
            return true;
        case 0xa4:
        case 0xf4:
            expression.uleb();
            expression.skip(expression.u8());
            return true;
        case 0xa6:
        case 0xf6:
            expression.skip(1);
            expression.uleb();
            return true;
        case 0x10:
        case 0x11:
        case 0x23:
        case 0x90:
        case 0x91:
        case 0x93:
        case 0xa1:
        case 0xa2:
        case 0xa8:
        case 0xa9:
        case 0xf7:
        case 0xf9:
        case 0xfb:
        case 0xfc:
            expression.uleb();
            return true;
        default:
            if (in_range(op, Op::Breg0, Op::Breg31)) expression.uleb();
            return code <= 0x97 || code == 0x9b || code == 0x9c || code == 0x9f || code == 0xe0 ||
                   code == 0xf0;
    }
}

bool ends_here(Cursor expression) {
    accept(expression, Op::StackValue);
    return expression.done();
}

/// For `DW_OP_regN`, and for `DW_OP_bregN` as a value.
std::optional<uint8_t> plain_register(Cursor expression) {
    if (expression.done()) return std::nullopt;
    const Op op{expression.u8()};
    if (in_range(op, Op::Reg0, Op::Reg31) && ends_here(expression)) return number_from(op, Op::Reg0);
    if (!in_range(op, Op::Breg0, Op::Breg31)) return std::nullopt;
    expression.uleb();
    if (accept(expression, Op::Constu)) {  // clang masks a bool, and then converts it
        expression.uleb();
        if (!accept(expression, Op::And)) return std::nullopt;
        while (accept(expression, Op::Convert)) expression.uleb();
    }
    if (accept(expression, Op::StackValue) && expression.done()) return number_from(op, Op::Breg0);
    return std::nullopt;
}

std::optional<uint8_t> entry_value_register(Cursor expression) {
    if (!accept(expression, Op::EntryValue) && !accept(expression, Op::GnuEntryValue)) return std::nullopt;
    const Cursor inner = expression.split(expression.uleb());
    return ends_here(expression) ? plain_register(inner) : std::nullopt;
}

std::optional<uint8_t> first_piece_register(Cursor expression, Encoding encoding) {
    while (!expression.done()) {
        const Op op{expression.u8()};
        if (in_range(op, Op::Reg0, Op::Reg31) && accept(expression, Op::Piece))
            return number_from(op, Op::Reg0);
        if (!skip_operands(op, expression, encoding)) break;
    }
    return std::nullopt;
}

/// Where in .debug_loclists or .debug_rnglists the list that a field names starts.
Cursor open_list(const UnitReader& unit, const Die& die, Field field, SectionId id, uint64_t base) {
    const Encoding encoding = unit.encoding();
    const Blob& section = unit.header().file->section(id);
    if (die.class_of(field) != ValueClass::ListIndex) return {section, encoding.order, die[field]};
    Cursor table(section, encoding.order, base + die[field] * encoding.offset_size);
    return {section, encoding.order, base + table.sized(encoding.offset_size)};
}

uint64_t largest_address(Encoding encoding) { return ~uint64_t{0} >> (64 - 8 * encoding.address_size); }

/// The expressions of a location list in order, in any of its three encodings.
class LocationList {
public:
    LocationList(const UnitReader& unit, const Die& die)
        : encoding_(unit.encoding()),
          split_(unit.header().file->split()),
          cursor_(encoding_.version >= 5
                      ? open_list(unit, die, Field::Location, SectionId::Loclists, unit.bases().loclists)
                      : Cursor(unit.header().file->section(SectionId::Loc), encoding_.order,
                               unit.bases().loclists + die[Field::Location])) {}

    std::optional<Cursor> next() {
        if (!(encoding_.version >= 5 || split_ ? skip_tagged_bounds() : skip_address_pair()))
            return std::nullopt;
        return cursor_.split(encoding_.version >= 5 ? cursor_.uleb() : cursor_.u16());
    }

private:
    bool skip_address_pair() {
        while (true) {
            const uint64_t begin = cursor_.sized(encoding_.address_size);
            const uint64_t end = cursor_.sized(encoding_.address_size);
            if (begin != largest_address(encoding_)) return begin != 0 || end != 0;
        }
    }

    bool skip_tagged_bounds() {
        while (true) {
            switch (ListEntry{cursor_.u8()}) {
                case ListEntry::EndOfList:
                    return false;
                case ListEntry::BaseAddressx:
                    cursor_.uleb();
                    break;
                case ListEntry::BaseAddress:
                    cursor_.skip(encoding_.address_size);
                    break;
                case ListEntry::GnuViewPair:
                    cursor_.uleb();
                    cursor_.uleb();
                    break;
                case ListEntry::StartxEndx:
                case ListEntry::OffsetPair:
                    cursor_.uleb();
                    cursor_.uleb();
                    return true;
                case ListEntry::StartxLength:
                    cursor_.uleb();
                    encoding_.version >= 5 ? cursor_.uleb() : cursor_.u32();
                    return true;
                case ListEntry::DefaultLocation:
                    return true;
                case ListEntry::StartEnd:
                    cursor_.skip(uint64_t{2} * encoding_.address_size);
                    return true;
                case ListEntry::StartLength:
                    cursor_.skip(encoding_.address_size);
                    cursor_.uleb();
                    return true;
                default:
                    cursor_.fail("corrupt: unknown kind of location list entry");
            }
        }
    }

    Encoding encoding_;
    bool split_;
    Cursor cursor_;
};

std::optional<uint64_t> first_old_range_start(const UnitReader& unit, uint64_t offset) {
    const Encoding encoding = unit.encoding();
    Cursor list(unit.linked_file().section(SectionId::Ranges), encoding.order,
                unit.bases().rnglists + offset);
    for (uint64_t base = unit.bases().low_pc;;) {
        const uint64_t begin = list.sized(encoding.address_size);
        const uint64_t end = list.sized(encoding.address_size);
        if (begin == 0 && end == 0) return std::nullopt;
        if (begin != largest_address(encoding)) return base + begin;
        base = end;
    }
}

}  // namespace

std::optional<StaticLocation> static_location(const UnitReader& unit, const Die& variable) {
    if (variable.class_of(Field::Location) != ValueClass::Block) return std::nullopt;
    Cursor expression = unit.block(variable, Field::Location);
    if (expression.done()) return std::nullopt;
    const Op op{expression.u8()};
    StaticLocation location;
    const bool is_address = op == Op::Addr || op == Op::Addrx || op == Op::GnuAddrIndex;
    if (op == Op::Addr) {
        location.address = expression.sized(unit.encoding().address_size);
    } else if (is_address) {
        location.address = unit.address_at_index(expression.uleb());
    } else if (op == Op::Const4u || op == Op::Const8u || op == Op::Constx || op == Op::GnuConstIndex) {
        skip_operands(op, expression, unit.encoding());
    } else {
        return std::nullopt;
    }
    if (accept(expression, Op::PlusUconst)) location.address += expression.uleb();
    location.thread_local_storage =
        accept(expression, Op::FormTlsAddress) || accept(expression, Op::GnuPushTlsAddress);
    if (!expression.done() || (!is_address && !location.thread_local_storage)) return std::nullopt;
    return location;
}

std::optional<uint64_t> member_offset(const UnitReader& unit, const Die& member) {
    if (!member.has(Field::Location) || member.is_constant(Field::Location)) return member[Field::Location];
    if (member.class_of(Field::Location) != ValueClass::Block) return std::nullopt;
    Cursor expression = unit.block(member, Field::Location);
    if (!accept(expression, Op::PlusUconst) && !accept(expression, Op::Constu)) return std::nullopt;
    const uint64_t offset = expression.uleb();
    accept(expression, Op::Plus);
    return expression.done() ? std::optional(offset) : std::nullopt;
}

std::optional<uint64_t> first_range_start(const UnitReader& unit, const Die& function) {
    if (!function.has(Field::Ranges)) return std::nullopt;
    const Encoding encoding = unit.encoding();
    if (encoding.version < 5) return first_old_range_start(unit, function[Field::Ranges]);
    Cursor list = open_list(unit, function, Field::Ranges, SectionId::Rnglists, unit.bases().rnglists);
    for (uint64_t base = unit.bases().low_pc;;) {
        const uint8_t code = list.u8();
        switch (
            ListEntry{static_cast<uint8_t>(ListEntry{code} < ListEntry::DefaultLocation ? code : code + 1)}) {
            case ListEntry::EndOfList:
                return std::nullopt;
            case ListEntry::BaseAddressx:
                base = unit.address_at_index(list.uleb());
                break;
            case ListEntry::BaseAddress:
                base = list.sized(encoding.address_size);
                break;
            case ListEntry::StartxEndx:
            case ListEntry::StartxLength:
                return unit.address_at_index(list.uleb());
            case ListEntry::OffsetPair:
                return base + list.uleb();
            case ListEntry::StartEnd:
            case ListEntry::StartLength:
                return list.sized(encoding.address_size);
            default:
                list.fail("corrupt: unknown kind of range list entry");
        }
    }
}

ParameterPlace parameter_place(const UnitReader& unit, const Die& parameter) {
    if (!parameter.has(Field::Location)) return {};
    std::optional<LocationList> list;
    if (parameter.class_of(Field::Location) != ValueClass::Block) list.emplace(unit, parameter);
    std::optional<Cursor> expression = list ? list->next() : unit.block(parameter, Field::Location);

    ParameterPlace place{.has_location = true};
    if (!expression) return place;
    std::optional<uint8_t> reg = plain_register(*expression);
    std::optional<uint8_t> piece_reg;
    for (; !reg && expression; expression = list ? list->next() : std::nullopt) {
        if (!piece_reg) piece_reg = first_piece_register(*expression, unit.encoding());
        reg = entry_value_register(*expression);
    }
    place.piece_reg = piece_reg.value_or(ParameterPlace::kNoRegister);
    place.reg = reg.value_or(ParameterPlace::kNoRegister);
    return place;
}

}  // namespace symtype::dwarf
