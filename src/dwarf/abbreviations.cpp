#include "dwarf/abbreviations.h"

#include <optional>

namespace symtype::dwarf {
namespace {

constexpr uint64_t kMaxCode = 1 << 20;
constexpr auto kUnwanted = static_cast<uint8_t>(kFieldCount);

constexpr Role role_of(Tag tag) {
    switch (tag) {
        case Tag::Member:
            return Role::Member;
        case Tag::Inheritance:
            return Role::UnusualMember;
        case Tag::PointerType:
        case Tag::ReferenceType:
        case Tag::RvalueReferenceType:
        case Tag::ConstType:
        case Tag::VolatileType:
        case Tag::RestrictType:
        case Tag::ImmutableType:
            return Role::Modifier;
        case Tag::Typedef:
        case Tag::TemplateAlias:
            return Role::Typedef;
        case Tag::StructureType:
        case Tag::ClassType:
        case Tag::UnionType:
        case Tag::InterfaceType:
            return Role::Record;
        case Tag::EnumerationType:
            return Role::Enumeration;
        case Tag::Enumerator:
            return Role::Enumerator;
        case Tag::ArrayType:
            return Role::Array;
        case Tag::SubrangeType:
            return Role::Subrange;
        case Tag::SubroutineType:
            return Role::Prototype;
        case Tag::FormalParameter:
            return Role::Parameter;
        case Tag::UnspecifiedParameters:
            return Role::Ellipsis;
        case Tag::GnuFormalParameterPack:
            return Role::ParameterPack;
        case Tag::BaseType:
            return Role::Base;
        case Tag::AtomicType:
        case Tag::PtrToMemberType:
        case Tag::UnspecifiedType:
        case Tag::StringType:
        case Tag::SetType:
        case Tag::FileType:
        case Tag::PackedType:
        case Tag::SharedType:
        case Tag::LlvmPtrauthType:
            return Role::OtherType;
        case Tag::Subprogram:
            return Role::Subprogram;
        case Tag::Variable:
            return Role::Variable;
        case Tag::Namespace:
        case Tag::Module:
            return Role::Namespace;
        case Tag::LlvmAnnotation:
        case Tag::GnuAnnotation:
            return Role::Annotation;
        case Tag::ImportedUnit:
            return Role::ImportedUnit;
        case Tag::CompileUnit:
        case Tag::PartialUnit:
        case Tag::TypeUnit:
        case Tag::SkeletonUnit:
            return Role::Root;
    }
    return Role::Skip;
}

constexpr std::optional<Field> entry_field(Attribute attribute) {
    switch (attribute) {
        case Attribute::Name:
            return Field::Name;
        case Attribute::Type:
            return Field::Type;
        case Attribute::ByteSize:
            return Field::ByteSize;
        case Attribute::BitSize:
            return Field::BitSize;
        case Attribute::BitOffset:
            return Field::BitOffset;
        case Attribute::DataBitOffset:
            return Field::DataBitOffset;
        case Attribute::Location:
        case Attribute::DataMemberLocation:
            return Field::Location;
        case Attribute::ConstValue:
        case Attribute::Count:
            return Field::Value;
        case Attribute::Encoding:
            return Field::Encoding;
        case Attribute::Declaration:
            return Field::Declaration;
        case Attribute::External:
            return Field::External;
        case Attribute::Artificial:
            return Field::Artificial;
        case Attribute::AbstractOrigin:
        case Attribute::Specification:
        case Attribute::Import:
            return Field::Origin;
        case Attribute::Signature:
            return Field::Signature;
        case Attribute::LowPc:
            return Field::LowPc;
        case Attribute::Ranges:
            return Field::Ranges;
        case Attribute::LinkageName:
        case Attribute::MipsLinkageName:
            return Field::LinkageName;
        case Attribute::GnuAnnotation:
            return Field::Annotation;
        case Attribute::UpperBound:
            return Field::UpperBound;
        case Attribute::LowerBound:
            return Field::LowerBound;
        case Attribute::Prototyped:
            return Field::Prototyped;
        case Attribute::GnuVector:
            return Field::Vector;
        case Attribute::CallingConvention:
            return Field::CallingConvention;
        default:
            return std::nullopt;
    }
}

constexpr std::optional<Field> root_field(Attribute attribute) {
    switch (attribute) {
        case Attribute::Name:
            return Field::Name;
        case Attribute::LowPc:
            return Field::LowPc;
        case Attribute::Language:
            return Field::Language;
        case Attribute::Producer:
            return Field::Producer;
        case Attribute::CompDir:
            return Field::CompDir;
        case Attribute::DwoName:
        case Attribute::GnuDwoName:
            return Field::DwoName;
        case Attribute::GnuDwoId:
            return Field::DwoId;
        case Attribute::StrOffsetsBase:
            return Field::StrOffsetsBase;
        case Attribute::AddrBase:
        case Attribute::GnuAddrBase:
            return Field::AddrBase;
        case Attribute::LoclistsBase:
            return Field::LoclistsBase;
        case Attribute::RnglistsBase:
            return Field::RnglistsBase;
        case Attribute::GnuRangesBase:
            return Field::SplitRangesBase;
        case Attribute::StmtList:
            return Field::StmtList;
        default:
            return std::nullopt;
    }
}

constexpr uint8_t field_number(std::optional<Field> field) {
    return field ? static_cast<uint8_t>(*field) : kUnwanted;
}

/// The common attributes go through a table, since a switch over them is mispredicted.
uint8_t field_for(Role role, uint64_t attribute) {
    static constexpr auto kCommon = [] {
        std::array<uint8_t, 128> table{};
        for (uint16_t i = 0; i < table.size(); ++i) table[i] = field_number(entry_field(Attribute{i}));
        return table;
    }();
    if (role == Role::Skip || attribute > UINT16_MAX) return kUnwanted;
    const Attribute known{static_cast<uint16_t>(attribute)};
    if (role == Role::Root) return field_number(root_field(known));
    return attribute < kCommon.size() ? kCommon[attribute] : field_number(entry_field(known));
}

/// Lets the scanner pass over variables in registers, and take its shortest path for plain members.
Role narrow_role(Role role, bool has_children, const Die& fields, bool unplaced_thread_locals) {
    if (role == Role::Member) {
        const bool plain = !has_children &&
                           (fields.is_constant(Field::Location) || !fields.has(Field::Location)) &&
                           !fields.has(Field::BitSize) && !fields.has(Field::DataBitOffset) &&
                           !fields.has(Field::Declaration) && !fields.has(Field::Annotation);
        return plain ? Role::Member : Role::UnusualMember;
    }
    if (role != Role::Variable || fields.class_of(Field::Location) == ValueClass::Block) return role;
    return unplaced_thread_locals && !fields.has(Field::Location) && !fields.has(Field::Declaration)
               ? role
               : Role::Skip;
}

}  // namespace

AbbreviationTable::FormInfo AbbreviationTable::describe_form(uint64_t form, Encoding encoding) {
    using enum ValueClass;
    const uint8_t offset = encoding.offset_size;
    switch (Form{static_cast<uint16_t>(std::min<uint64_t>(form, UINT16_MAX))}) {
        case Form::Addr:
            return {Read::Fixed, encoding.address_size, Address};
        case Form::Addrx:
        case Form::GnuAddrIndex:
            return {Read::Uleb, 0, AddressIndex};
        case Form::Addrx1:
            return {Read::Fixed, 1, AddressIndex};
        case Form::Addrx2:
            return {Read::Fixed, 2, AddressIndex};
        case Form::Addrx3:
            return {Read::Fixed, 3, AddressIndex};
        case Form::Addrx4:
            return {Read::Fixed, 4, AddressIndex};
        case Form::Block1:
            return {Read::SizedBlock, 1, Block};
        case Form::Block2:
            return {Read::SizedBlock, 2, Block};
        case Form::Block4:
            return {Read::SizedBlock, 4, Block};
        case Form::Block:
        case Form::Exprloc:
            return {Read::UlebBlock, 0, Block};
        case Form::Data1:
        case Form::Flag:
            return {Read::Fixed, 1, Unsigned};
        case Form::Data2:
            return {Read::Fixed, 2, Unsigned};
        case Form::Data4:
            return {Read::Fixed, 4, Unsigned};
        case Form::Data8:
            return {Read::Fixed, 8, Unsigned};
        case Form::Data16:
            return {Read::Data16, 0, Block};
        case Form::Udata:
            return {Read::Uleb, 0, Unsigned};
        case Form::Sdata:
            return {Read::Sleb, 0, Signed};
        case Form::FlagPresent:
            return {Read::Constant, 0, Unsigned};
        case Form::ImplicitConst:
            return {Read::Constant, 0, Signed};
        case Form::String:
            return {Read::Text, 0, InlineText};
        case Form::Strp:
            return {Read::Fixed, offset, StrOffset};
        case Form::LineStrp:
            return {Read::Fixed, offset, LineStrOffset};
        case Form::StrpSup:
        case Form::GnuStrpAlt:
            return {Read::Fixed, offset, SupplementStrOffset};
        case Form::Strx:
        case Form::GnuStrIndex:
            return {Read::Uleb, 0, StrIndex};
        case Form::Strx1:
            return {Read::Fixed, 1, StrIndex};
        case Form::Strx2:
            return {Read::Fixed, 2, StrIndex};
        case Form::Strx3:
            return {Read::Fixed, 3, StrIndex};
        case Form::Strx4:
            return {Read::Fixed, 4, StrIndex};
        case Form::Ref1:
            return {Read::Fixed, 1, UnitReference};
        case Form::Ref2:
            return {Read::Fixed, 2, UnitReference};
        case Form::Ref4:
            return {Read::Fixed, 4, UnitReference};
        case Form::Ref8:
            return {Read::Fixed, 8, UnitReference};
        case Form::RefUdata:
            return {Read::Uleb, 0, UnitReference};
        case Form::RefAddr:
            return {Read::Fixed, encoding.version == 2 ? encoding.address_size : offset, SectionReference};
        case Form::RefSup4:
            return {Read::Fixed, 4, SupplementReference};
        case Form::RefSup8:
            return {Read::Fixed, 8, SupplementReference};
        case Form::GnuRefAlt:
            return {Read::Fixed, offset, SupplementReference};
        case Form::RefSig8:
            return {Read::Fixed, 8, SignatureReference};
        case Form::SecOffset:
            return {Read::Fixed, offset, SectionOffset};
        case Form::Loclistx:
        case Form::Rnglistx:
            return {Read::Uleb, 0, ListIndex};
        case Form::Indirect:
            return {Read::Indirect, 0, Block};  // Block keeps narrow_role() from assuming
    }
    return {};
}

void AbbreviationTable::for_each_abbreviation(const UnitHeader& unit, auto visit) {
    if (encoding_ != unit.encoding) {
        encoding_ = unit.encoding;
        for (size_t form = 0; form < forms_.size(); ++form) forms_[form] = describe_form(form, encoding_);
    }
    file_ = nullptr;
    unplaced_thread_locals_ = unit.file->may_have_unplaced_thread_locals();
    // Not all at once: one large code would then cost megabytes in each unit.
    for (const Plan& plan : plans_) {
        if (plan.code != 0) by_code_[plan.code] = {};
    }
    std::fill_n(plain_children_.begin(), 0x80, PlainChild{});
    plans_.resize(1);  // for codes that are not defined
    steps_.clear();
    Cursor cursor(unit.file->section(SectionId::Abbrev), encoding_.order, unit.abbrev_offset);
    for (uint64_t code = cursor.uleb(); code != 0; code = cursor.done() ? 0 : cursor.uleb()) {
        if (code > kMaxCode) cursor.fail("abbreviation code {} is past the limit of {}", code + 0, kMaxCode);
        if (!visit(code, cursor)) return;
    }
}

void AbbreviationTable::for_each_attribute(Cursor& cursor, Role role, auto visit) const {
    while (true) {
        const uint64_t attribute = cursor.uleb();
        const uint64_t form = cursor.uleb();
        if ((attribute | form) == 0) return;
        const FormInfo info = form < forms_.size() ? forms_[form] : describe_form(form, encoding_);
        if (info.read == Read::Invalid) cursor.fail("unknown attribute form {:#x}", form + 0);
        uint64_t constant = info.read == Read::Constant ? 1 : 0;
        if (form == static_cast<uint64_t>(Form::ImplicitConst))
            constant = static_cast<uint64_t>(cursor.sleb());
        visit(field_for(role, attribute), info, constant);
    }
}

[[gnu::flatten]] void AbbreviationTable::load(const UnitHeader& unit) {
    if (file_ == unit.file && offset_ == unit.abbrev_offset && encoding_ == unit.encoding) return;
    for_each_abbreviation(unit, [&](uint64_t code, Cursor& cursor) {
        compile(code, cursor);
        return true;
    });
    file_ = unit.file;
    offset_ = unit.abbrev_offset;
}

void AbbreviationTable::load_root(const UnitHeader& unit) {
    const uint64_t root = Cursor(*unit.section, unit.encoding.order, unit.offset + unit.header_size).uleb();
    for_each_abbreviation(unit, [&](uint64_t code, Cursor& cursor) {
        if (code == root) {
            compile(code, cursor);
            return false;
        }
        cursor.uleb();
        cursor.u8();
        for_each_attribute(cursor, Role::Skip, [](uint8_t, FormInfo, uint64_t) {});
        return true;
    });
}

void AbbreviationTable::compile(uint64_t code, Cursor& cursor) {
    constexpr uint64_t kMaxFixedSize = 0x7000;
    Plan& plan = plans_.emplace_back();
    plan.tag = Tag{static_cast<uint16_t>(std::min<uint64_t>(cursor.uleb(), UINT16_MAX))};
    const bool has_children = cursor.u8() != 0;
    const Role role = role_of(plan.tag);

    const Cursor attributes = cursor;
    constexpr std::array kInlineName = {static_cast<uint8_t>(Attribute::Name),
                                        static_cast<uint8_t>(Form::String)};
    const bool name_first =
        role != Role::Skip && std::memcmp(cursor.position(), kInlineName.data(), kInlineName.size()) == 0;
    if (name_first) cursor.skip(kInlineName.size());
    const bool big_endian = encoding_.order == ByteOrder::Big;
    uint64_t size = name_first ? kTailOffset : 0;
    bool fixed = true;
    for_each_attribute(cursor, role, [&](uint8_t field, FormInfo info, uint64_t constant) {
        const uint64_t word = big_endian && info.width != 0 ? size + info.width - 8 : size;
        plan.slots[field] = {static_cast<int16_t>(word), info.width, info.value_class,
                             static_cast<uint32_t>(constant)};
        fixed &= info.in_place() & ((constant <= UINT32_MAX) | (field == kUnwanted));
        size += info.width;
    });
    plan.name_then_fixed = name_first && fixed && size <= kTailOffset + kMaxTail;
    fixed &= size < kMaxFixedSize && !name_first;
    if (plan.name_then_fixed) {
        plan.tail = static_cast<uint32_t>(size - kTailOffset);
        plan.slots[static_cast<size_t>(Field::Name)] = {kNameIndex * sizeof(uint64_t), sizeof(uint64_t),
                                                        ValueClass::InlineText, 0};
    } else if (!fixed) {
        compile_steps(plan, role, attributes);
    }

    if (code >= by_code_.size()) by_code_.resize(code + 64);
    plan.code = static_cast<uint32_t>(code);
    by_code_[code] = {fixed ? static_cast<uint16_t>(size) : Abbreviation::kVariableSize,
                      narrow_role(role, has_children, {plan.slots.data(), nullptr, encoding_.order},
                                  unplaced_thread_locals_),
                      has_children, static_cast<uint32_t>(plans_.size() - 1)};
    if (code < 0x80) note_plain_child(code, plan.slots);
}

void AbbreviationTable::note_plain_child(uint64_t code, const Slots& slots) {
    const Abbreviation abbreviation = by_code_[code];
    const Role role = abbreviation.role;
    plain_children_[code] = {};
    if (role != Role::Member && role != Role::Enumerator && role != Role::Parameter) return;
    const auto slot = [&](Field field) { return slots[static_cast<size_t>(field)]; };
    const Slot name = role == Role::Parameter ? Slot{} : slot(Field::Name);
    const Slot type = slot(Field::Type);
    const Slot value =
        role == Role::Parameter ? Slot{} : slot(role == Role::Member ? Field::Location : Field::Value);
    const bool has_near_type = type.width == 4 && type.value_class == ValueClass::UnitReference;
    if (abbreviation.size >= INT8_MAX || abbreviation.has_children || name.width > 4 || name.constant != 0 ||
        (role != Role::Enumerator && !has_near_type) || value.width > 4 || value.constant > UINT16_MAX) {
        return;
    }
    const auto offset = [&](Slot field) {
        return static_cast<int8_t>(1 + field.offset +
                                   (encoding_.order == ByteOrder::Big && field.width != 0 ? 4 : 0));
    };
    const auto mask = [](Slot field) { return static_cast<uint32_t>((uint64_t{1} << 8 * field.width) - 1); };
    const Role parent = role == Role::Member      ? Role::Record
                        : role == Role::Parameter ? Role::Prototype
                                                  : Role::Enumeration;
    plain_children_[code] = {parent,
                             static_cast<uint8_t>(abbreviation.size + 1),
                             offset(name),
                             offset(type),
                             offset(value),
                             name.value_class,
                             static_cast<uint16_t>(value.constant),
                             mask(name),
                             mask(value)};
}

void AbbreviationTable::compile_steps(Plan& plan, Role role, Cursor attributes) {
    plan.first_step = static_cast<uint32_t>(steps_.size());
    for_each_attribute(attributes, role, [&](uint8_t field, FormInfo info, uint64_t constant) {
        if (field == kUnwanted && info.in_place()) {
            plan.tail += info.width;
            return;
        }
        steps_.emplace_back() = {std::exchange(plan.tail, 0), info.read, info.width, field, constant};
        plan.slots[field] = {static_cast<int16_t>(field * sizeof(uint64_t)), sizeof(uint64_t),
                             info.value_class, 0};
    });
    plan.step_count = static_cast<uint32_t>(steps_.size() - plan.first_step);
}

[[gnu::always_inline]] inline uint64_t AbbreviationTable::read_value(const Step& step, Cursor& cursor,
                                                                     const uint8_t* unit_start) {
    const auto extent = [&](Bytes bytes) {
        return std::bit_cast<uint64_t>(
            Extent{static_cast<uint32_t>(bytes.data() - unit_start), static_cast<uint32_t>(bytes.size())});
    };
    switch (step.read) {
        case Read::Fixed:
            return cursor.sized(step.width);
        case Read::Uleb:
            return cursor.uleb();
        case Read::Sleb:
            return static_cast<uint64_t>(cursor.sleb());
        case Read::Text:
            return extent(as_bytes(cursor.c_string()));
        case Read::SizedBlock:
            return extent(cursor.take(cursor.sized(step.width)));
        case Read::UlebBlock:
            return extent(cursor.take(cursor.uleb()));
        case Read::Data16:
            return extent(cursor.take(16));
        case Read::Constant:
            return step.constant;
        default:
            cursor.fail("corrupt: an indirect attribute has no usable form");
    }
}

[[gnu::flatten]] AbbreviationTable::Decoded AbbreviationTable::decode(Abbreviation abbreviation,
                                                                      const uint8_t* at,
                                                                      const UnitHeader& unit,
                                                                      DieBuffer& buffer) const {
    const Plan& plan = plans_[abbreviation.plan];
    const uint8_t* const unit_start = unit.data();
    Cursor cursor(*unit.section, encoding_.order, Bytes(at, unit_start + unit.size));
    const Slot* slots = plan.slots.data();
    if (plan.name_then_fixed) {
        buffer.values[kNameIndex] =
            reorder(read_value({.read = Read::Text}, cursor, unit_start), encoding_.order);
        std::memcpy(&buffer.values[kTailOffset / sizeof(uint64_t)], cursor.position(), kMaxTail);
    }
    for (Step step : std::span(steps_).subspan(plan.first_step, plan.step_count)) {
        cursor.skip(step.skip);
        if (step.read == Read::Indirect) [[unlikely]] {
            const FormInfo info = describe_form(cursor.uleb(), encoding_);
            const bool implicit = info.read == Read::Constant && info.value_class == ValueClass::Signed;
            step = {0, implicit ? Read::Sleb : info.read, info.width, step.field, 1};
            if (slots != buffer.slots.data()) buffer.slots = plan.slots;
            slots = buffer.slots.data();
            buffer.slots[step.field].value_class = info.value_class;
        }
        buffer.values[step.field] = reorder(read_value(step, cursor, unit_start), encoding_.order);
    }
    cursor.skip(plan.tail);
    return {slots, cursor.position()};
}

}  // namespace symtype::dwarf
