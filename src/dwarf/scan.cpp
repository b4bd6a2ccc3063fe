#include "dwarf/scan.h"

#include "dwarf/type_entries.h"

namespace symtype::dwarf {
namespace {

constexpr size_t kMaxScopeDepth = 1000;
/// How much is fetched into the cache at a time.
constexpr ptrdiff_t kStretch = 16 << 10;

/// An entry whose children are being read.
struct Level {
    Role role = Role::Skip;
    bool in_function = false;
    bool opens_scope = false;
    Position position = 0;
    /// Its node, or its index among the subprograms. For an array: the node of the latest dimension.
    uint32_t index = 0;
    /// For a member or parameter: which one. For an array or subprogram: how many children it has had.
    uint32_t count = 0;
};

/// Reads one unit of a group.
class Scanner {
public:
    Scanner(UnitGroup& group, const UnitGroup::Part& part, StringTokens tokens, Unit& unit, Scan& scan)
        : group_(group),
          part_(part),
          reader_(part.reader),
          unit_(unit),
          store_(unit.store),
          scan_(scan),
          name_of_(part.reader, tokens, unit),
          plain_children_(part.reader.abbreviations().plain_children().data()),
          last_offset_(part.reader.header().size - 1),
          scoped_(has_scopes(part.reader.language())) {}

    /// The byte order is a constant here, since every field that is read would otherwise test it.
    template <ByteOrder Order>
    [[gnu::flatten]] void run() {
        const UnitHeader& header = reader_.header();
        const AbbreviationTable::Lookup table = reader_.abbreviations().lookup(Order);
        const uint8_t* const start = header.data();
        const uint8_t* const end = start + header.size;
        const Position base = part_.base;
        const uint8_t* fetched = start;
        for (const uint8_t* at = start + header.header_size;;) {
            if (at >= fetched) [[unlikely]] {
                if (at == end) break;
                fetched = at + std::min(kStretch, end - at);
                warm_cache({at, fetched});
            }
            const Position position = base + static_cast<Position>(at - start);
            uint64_t code = *at++;
            if (code == 0) {
                close_level();
                continue;
            }
            if (code >= 0x80) code = long_code(at, end);
            const Abbreviation abbreviation = table.find(code);
            Die die = table.view(abbreviation, at);
            if (abbreviation.size != Abbreviation::kVariableSize) [[likely]] {
                at += abbreviation.size;
                if (at > end) [[unlikely]] {
                    reject(position, "truncated or corrupt: the entry passes the end of its unit");
                }
            } else {
                if (abbreviation.role == Role::Undefined) {
                    reject(position, "corrupt: the entry's abbreviation is not defined");
                }
                const auto [slots, next] = reader_.abbreviations().decode(abbreviation, at, header, buffer_);
                die = {slots, buffer_.data(), Order};
                at = next;
            }
            // Written in place, where it becomes the top of the stack if it has children.
            Level& entry = level_[1];
            entry = {abbreviation.role, level_->in_function, false, position};
            take(abbreviation, die, entry);
            if (abbreviation.has_children) {
                if (++level_ == &levels_.back()) [[unlikely]]
                    grow_levels();
            } else if (entry.opens_scope) [[unlikely]] {
                close_scope();
            }
            switch (level_->role) {
                case Role::Record:
                    at = take_plain_children<Order, Role::Record>(at, fetched);
                    break;
                case Role::Prototype:
                    at = take_plain_children<Order, Role::Prototype>(at, fetched);
                    break;
                case Role::Enumeration:
                    at = take_plain_children<Order, Role::Enumeration>(at, fetched);
                    break;
                case Role::Skip:
                    at = skip_children(table, at, fetched);
                    break;
                default:
                    break;
            }
        }
        // Padding may close more levels than were opened, but a record that is cut short has lost members.
        for (; level_ != levels_.data(); close_level()) {
            if (level_ - levels_.data() > 1)
                reject(level_->position, "truncated or corrupt: the entry's children never end");
        }
    }

private:
    [[noreturn, gnu::cold, gnu::noinline]] void reject(Position position, std::string_view cause) const {
        fail(group_.describe(position), "{}", cause);
    }

    uint64_t long_code(const uint8_t*& at, const uint8_t* end) const {
        Cursor cursor(*reader_.header().section, kHostOrder, Bytes(at - 1, end));
        const uint64_t code = cursor.uleb();
        at = cursor.position();
        return code;
    }

    void take(Abbreviation abbreviation, const Die& die, Level& entry) {
        switch (abbreviation.role) {
            case Role::Skip:
                return;
            case Role::Member:
                if (level_->role == Role::Record) add_plain_member(die, entry.position);
                return;
            case Role::Modifier:
                add_node({.kind = modifier_kind(tag(abbreviation)), .target = type_of(die)}, entry);
                return note_gnu_tags(die, entry.position);
            case Role::Typedef:
                add_node({.kind = Kind::Typedef, .name = qualified_name(die), .target = type_of(die)}, entry);
                return note_gnu_tags(die, entry.position);
            case Role::Record:
                return add_tagged(tag(abbreviation) == Tag::UnionType ? Kind::Union : Kind::Struct, die,
                                  entry);
            case Role::Enumeration:
                return add_tagged(Kind::Enum, die, entry);
            case Role::Enumerator:
                if (level_->role == Role::Enumeration) add_enumerator(die);
                return;
            case Role::Array:
                add_node({.kind = Kind::Array, .target = type_of(die)}, entry)
                    .set(Flag::Vector, die[Field::Vector] != 0);
                if (die.is_constant(Field::ByteSize) && die[Field::Vector] != 0) [[unlikely]]
                    scan_.padded_vectors.emplace_back(TypeId{entry.index}, die[Field::ByteSize]);
                return;
            case Role::Subrange:
                return add_subrange(die, entry);
            case Role::Prototype:
                add_node({.kind = Kind::Prototype, .target = type_of(die)}, entry);
                return;
            case Role::Parameter:
                return add_parameter(die, entry);
            case Role::Subprogram:
                return add_subprogram(die, entry);
            default:
                take_rare(abbreviation, die, entry);
        }
    }

    [[gnu::noinline]] void take_rare(Abbreviation abbreviation, Die die, Level& entry) {
        switch (abbreviation.role) {
            case Role::UnusualMember:
                add_unusual_member(tag(abbreviation) == Tag::Inheritance, die, entry);
                break;
            case Role::Base:
                add_node(base_type(reader_, die, unit_), entry);
                break;
            case Role::OtherType: {
                const Type& added =
                    add_node(other_type(reader_, tag(abbreviation), die, type_of(die)), entry);
                if (added.kind == Kind::MemberPointer) scan_.member_pointers.push_back(TypeId{entry.index});
                if (added.kind == Kind::Atomic && reader_.from_clang())
                    scan_.padded_atomics.push_back(TypeId{entry.index});
                break;
            }
            case Role::Ellipsis:
                if (level_->role == Role::Prototype) store_.types[level_->index].set(Flag::Variadic);
                if (level_->role == Role::Subprogram) scan_.subprograms[level_->index].variadic = true;
                break;
            case Role::ParameterPack:  // its parameters are the function's own
                if (level_->role == Role::Subprogram) entry = *level_;
                break;
            case Role::Variable:
                add_variable(die, entry);
                break;
            case Role::Namespace:
                if (scoped_)
                    open_scope(
                        die.has(Field::Name) ? reader_.text(die, Field::Name) : "(anonymous namespace)",
                        entry);
                break;
            case Role::Annotation:
                if (tag(abbreviation) == Tag::LlvmAnnotation) add_llvm_tag(entry.position);
                break;
            case Role::ImportedUnit:
                group_.target_of(part_, die, Field::Origin);
                break;
            default:
                break;
        }
    }

    [[nodiscard]] Tag tag(Abbreviation abbreviation) const {
        return reader_.abbreviations().tag(abbreviation);
    }
    TypeId type_of(const Die& die) { return TypeId{group_.target_of(part_, die, Field::Type)}; }

    Type& add_node(const Type& type, Level& entry) {
        scan_.types.mark(entry.position);
        entry.index = store_.size();
        Type& node = store_.types.emplace_back() = type;  // unlike push_back, this keeps `type` in registers
        node.first_member = static_cast<uint32_t>(store_.members.size());
        return node;
    }

    /// Adds a member to the type whose children are being read.
    void add_member(const Member& member) {
        Type& owner = store_.types[level_->index];
        if (owner.first_member + owner.member_count != store_.members.size()) [[unlikely]] {
            interrupted_.emplace_back() = {level_->index, member};  // a nested type's members came between
            return;
        }
        store_.members.emplace_back() = member;
        ++owner.member_count;
    }

    void add_plain_member(const Die& die, Position position) {
        const uint64_t offset = die[Field::Location];
        if (offset > Member::kMaxBitOffset / 8) [[unlikely]]
            reject(position, "the member's offset is past the limit of 16 TiB");
        add_member({name_of_(die), type_of(die), Member::place(offset * 8)});
        ++level_->count;
    }

    /// Takes the run of children at `at` that need no more than three loads each, and returns where it ends.
    /// Anything amiss is left to the general path.
    template <ByteOrder Order, Role Parent>
    const uint8_t* take_plain_children(const uint8_t* at, const uint8_t* end) {
        std::vector<Member>& members = store_.members;
        Type& owner = store_.types[level_->index];
        const size_t first = members.size();
        if (owner.first_member + owner.member_count != first) return at;
        const NameReader name_of = name_of_;
        const PlainChild* const plans = plain_children_;
        const uint32_t last_offset = last_offset_;
        const Position base = part_.base;
        for (const PlainChild* plan = plans + *at; plan->parent == Parent && at + plan->size <= end;
             plan = plans + *at) {
            Member member;
            if constexpr (Parent != Role::Enumeration) {
                const uint32_t type = load<uint32_t>(at + plan->type_offset, Order);
                if (type - 1 >= last_offset) break;
                member.type = TypeId{base + type};
            }
            if constexpr (Parent != Role::Prototype) {
                const uint64_t value = (load<uint32_t>(at + plan->value_offset, Order) & plan->value_mask) +
                                       plan->value_constant;
                member.value = Parent == Role::Record ? Member::place(value * 8) : value;
                member.name = name_of(
                    Value{load<uint32_t>(at + plan->name_offset, Order) & plan->name_mask, plan->name_class});
            }
            at += plan->size;
            members.emplace_back() = member;
        }
        const auto added = static_cast<uint32_t>(members.size() - first);
        owner.member_count += added;
        level_->count += added;
        if (at >= end || *at != 0) return at;
        close_level();
        return at + 1;
    }

    /// Steps over what a skipped entry holds, such as inlined calls and their arguments, for as long as the
    /// entries have fixed sizes and are of no interest.
    const uint8_t* skip_children(AbbreviationTable::Lookup table, const uint8_t* at, const uint8_t* end) {
        size_t depth = 0;
        while (at < end) {
            const uint8_t code = *at;
            const Abbreviation abbreviation = table.find(code < 0x80 ? code : 0);
            if (code == 0 && depth > 0) {
                --depth;
                ++at;
            } else if ((abbreviation.role == Role::Skip || abbreviation.role == Role::Parameter) &&
                       abbreviation.size < end - at) {
                depth += abbreviation.has_children ? 1 : 0;
                at += 1 + abbreviation.size;
            } else {
                break;
            }
        }
        for (; depth > 0; --depth) {
            level_[1] = {Role::Skip, level_->in_function, false, level_->position};
            if (++level_ == &levels_.back()) grow_levels();
        }
        return at;
    }

    [[gnu::always_inline]] void add_enumerator(const Die& die) {
        const uint64_t value = enumerator_value(reader_, die);
        // Without an underlying type, only the form tells -1 from 2^64 - 1.
        if (static_cast<int64_t>(value) < 0 && die.class_of(Field::Value) == ValueClass::Signed) [[unlikely]]
            store_.types[level_->index].set(Flag::Signed);
        add_member({name_of_(die), TypeId::Void, value});
    }

    void add_unusual_member(bool is_base, const Die& die, Level& entry) {
        entry.role = Role::Skip;
        if (level_->role != Role::Record || die[Field::Declaration] != 0) return;
        Type& owner = store_.types[level_->index];
        const std::optional<uint64_t> place =
            member_place(reader_, die, is_base, entry.position - part_.base);
        if (!place) return;  // a virtual base, or what follows an array of variable length
        if (is_base) owner.set(Flag::HasBases);
        add_member({is_base ? NameId::None : name_of_(die), type_of(die), *place});
        entry.role = Role::Member;
        entry.count = level_->count++;
        note_gnu_tags(die, level_->position, entry.count);
    }

    void add_tagged(Kind kind, const Die& die, Level& entry) {
        Type type{.kind = kind, .name = qualified_name(die), .size = die[Field::ByteSize]};
        if (kind == Kind::Enum) type.target = type_of(die);  // until link_types() has learned its sign
        if (scoped_ && die.has(Field::Name)) open_scope(reader_.text(die, Field::Name), entry);
        if (!die.is_constant(Field::ByteSize) || die.has(Field::Declaration) || die.has(Field::Signature) ||
            die.has(Field::Origin)) {
            type = unusual_tagged(type, die);
            if (scoped_) follow_declaration(type.name, die, entry);
            if (scoped_ && !entry.opens_scope && die.has(Field::Signature)) open_scope_of(type.target, entry);
            if (type.kind == Kind::Alias || type.has(Flag::Incomplete)) entry.role = Role::Skip;
        }
        add_node(type, entry);
        if (entry.role == Role::Enumeration) scan_.enums.push_back(TypeId{entry.index});
        if (entry.role == Role::Record && scoped_) scan_.unsorted_records.push_back(TypeId{entry.index});
        note_gnu_tags(die, entry.position);
    }

    Type unusual_tagged(Type type, const Die& die) {
        if (die.has(Field::Signature)) {
            return {.kind = Kind::Alias, .target = TypeId{group_.target_of(part_, die, Field::Signature)}};
        }
        if (die.has(Field::Origin)) {
            const Position origin = group_.target_of(part_, die, Field::Origin);
            if (!die.has(Field::ByteSize) && !die.has(Field::Declaration))
                return {.kind = Kind::Alias, .target = TypeId{origin}};
            scan_.specifications.emplace_back(store_.next_id(), origin);
        }
        // A C++ enum that is only declared has its size, and a struct of variable length has none to state.
        const bool sized = die.is_constant(Field::ByteSize) ||
                           (type.kind == Kind::Enum && die.has(Field::Type) && die[Field::Declaration] == 0);
        if (sized && (die[Field::Declaration] == 0 || type.kind == Kind::Enum)) return type;
        return {.kind = type.kind, .flags = static_cast<uint16_t>(Flag::Incomplete), .name = type.name};
    }

    /// A class that is defined away from its declaration gives its children the declaration's scope.
    [[gnu::noinline]] void follow_declaration(NameId name, Die die, const Level& entry) {
        if (!entry.opens_scope) return;
        if (die[Field::Declaration] != 0 && name != NameId::None)
            declared_names_.emplace(entry.position, name);
        const auto declared = declared_names_.find(group_.target_of(part_, die, Field::Origin));
        if (declared == declared_names_.end() || unit_.interned_text(declared->second).empty()) return;
        replaced_scopes_.emplace_back(scope_lengths_.size(), scope_);
        scope_.assign(unit_.interned_text(declared->second)).append("::");
    }

    /// Each dimension after the first is an array of its own, and stands at its subrange's position.
    void add_subrange(const Die& die, Level& entry) {
        if (level_->role != Role::Array) {
            add_node(other_type(reader_, Tag::SubrangeType, die, type_of(die)), entry);
            return;
        }
        if (level_->count++ > 0) {
            const TypeId element = std::exchange(store_.types[level_->index].target, TypeId{entry.position});
            add_node({.kind = Kind::Array, .target = element}, entry);
            level_->index = entry.index;
        }
        store_.types[level_->index].size = element_count(reader_, die);
    }

    void add_parameter(const Die& die, Level& entry) {
        if (level_->role == Role::Prototype) {
            add_member({NameId::None, type_of(die)});
        } else if (level_->role == Role::Subprogram) {
            Scan::Subprogram& function = scan_.subprograms[level_->index];
            const auto added = static_cast<uint32_t>(scan_.parameters.size());
            scan_.parameters.emplace_back() = {entry.position};
            (function.last_parameter == 0 ? function.first_parameter
                                          : scan_.parameters[function.last_parameter].next) = added;
            function.last_parameter = added;
            entry.count = level_->count++;
            note_gnu_tags(die, level_->position, entry.count);
            note_far_references(die);
            return;
        }
        entry.role = Role::Skip;
    }

    void add_subprogram(const Die& die, Level& entry) {
        entry.index = static_cast<uint32_t>(scan_.subprograms.size());
        entry.in_function = true;
        if (die.has(Field::LowPc)) reader_.prefetch_text(die.value(Field::Name));
        scan_.subprograms.emplace_back() = {.position = entry.position,
                                            .declaration = die[Field::Declaration] != 0};
        note_gnu_tags(die, entry.position);
        note_far_references(die);
    }

    void add_variable(const Die& die, const Level& entry) {
        if (die.has(Field::Location) ? !static_location(reader_, die) : entry.in_function) return;
        scan_.variables.push_back({entry.position, entry.in_function});
        note_gnu_tags(die, entry.position);
        note_far_references(die);
    }

    /// Functions and variables are read later, when the group can no longer grow.
    void note_far_references(const Die& die) {
        if (die.class_of(Field::Type) > ValueClass::UnitReference) group_.target_of(part_, die, Field::Type);
        if (die.class_of(Field::Origin) > ValueClass::UnitReference)
            group_.target_of(part_, die, Field::Origin);
    }

    void note_gnu_tags(const Die& die, Position owner, uint32_t component = kWholeDeclaration) {
        if (!die.has(Field::Annotation)) [[likely]]
            return;
        scan_.taggings.push_back({owner, component, group_.target_of(part_, die, Field::Annotation)});
    }

    void add_llvm_tag(Position annotation) {
        if (level_->role == Role::Member || level_->role == Role::Parameter) {
            scan_.taggings.push_back({level_[-1].position, level_->count, annotation});
        } else if (level_->role != Role::Skip) {
            scan_.taggings.push_back({level_->position, kWholeDeclaration, annotation});
        }
    }

    NameId qualified_name(const Die& die) {
        return scope_.empty() || !die.has(Field::Name) ? name_of_(die) : name_in_scope(die);
    }

    [[gnu::noinline]] NameId name_in_scope(Die die) {
        const size_t length = scope_.size();
        const NameId name = unit_.name(scope_.append(reader_.text(die, Field::Name)));
        scope_.resize(length);
        return name;
    }

    [[gnu::noinline]] void open_scope(std::string_view name, Level& entry) {
        if (scope_lengths_.size() >= kMaxScopeDepth)
            reject(entry.position, "scopes nest deeper than the limit of 1000");
        scope_lengths_.push_back(scope_.size());
        scope_.append(name).append("::");
        entry.opens_scope = true;
    }

    /// In a type unit, clang's stand-in for an enclosing class has no name, only the class's signature.
    [[gnu::noinline]] void open_scope_of(TypeId target, Level& entry) {
        const Position position = index_of(target);
        if (position == 0) return;
        const UnitGroup::Part& part = group_.part_at(position);
        DieBuffer buffer;
        const Die die = part.reader.entry_at(position - part.base, buffer).die;
        if (die.has(Field::Name)) open_scope(part.reader.text(die, Field::Name), entry);
    }

    [[gnu::noinline]] void close_scope() {
        if (!replaced_scopes_.empty() && replaced_scopes_.back().first == scope_lengths_.size()) {
            scope_ = std::move(replaced_scopes_.back().second);
            replaced_scopes_.pop_back();
        }
        scope_.resize(scope_lengths_.back());
        scope_lengths_.pop_back();
    }

    void close_level() {
        if (level_ == levels_.data()) return;
        if (!interrupted_.empty()) [[unlikely]]
            gather_members();
        if (level_->opens_scope) close_scope();
        --level_;
    }

    [[gnu::noinline]] void grow_levels() {
        const ptrdiff_t depth = level_ - levels_.data();
        levels_.resize(levels_.size() * 2);
        level_ = levels_.data() + depth;
    }

    /// Makes the members of the type that is being closed contiguous.
    [[gnu::noinline]] void gather_members() {
        if (level_->role != Role::Record && level_->role != Role::Prototype &&
            level_->role != Role::Enumeration)
            return;
        auto first_own = interrupted_.end();
        while (first_own != interrupted_.begin() && first_own[-1].first == level_->index) --first_own;
        if (first_own == interrupted_.end()) return;
        Type& owner = store_.types[level_->index];
        std::vector<Member>& members = store_.members;
        const uint32_t old_first = std::exchange(owner.first_member, static_cast<uint32_t>(members.size()));
        for (uint32_t i = 0; i < owner.member_count; ++i) members.push_back(members[old_first + i]);
        for (auto late = first_own; late != interrupted_.end(); ++late) members.push_back(late->second);
        owner.member_count = static_cast<uint32_t>(members.size()) - owner.first_member;
        interrupted_.erase(first_own, interrupted_.end());
    }

    UnitGroup& group_;
    const UnitGroup::Part& part_;
    const UnitReader& reader_;
    Unit& unit_;
    TypeStore& store_;
    Scan& scan_;
    NameReader name_of_;
    const PlainChild* plain_children_;
    uint32_t last_offset_;
    bool scoped_;

    DieBuffer buffer_;
    std::vector<Level> levels_{64};
    Level* level_ = levels_.data();  ///< The entry whose children are being read.
    std::vector<std::pair<uint32_t, Member>> interrupted_;
    std::string scope_;  ///< Such as "std::vector<int>::".
    std::vector<size_t> scope_lengths_;
    std::vector<std::pair<size_t, std::string>> replaced_scopes_;  ///< With their depth.
    boost::unordered_flat_map<Position, NameId> declared_names_;
};

}  // namespace

void scan_group(UnitGroup& group, StringTokens tokens, Unit& unit, Scan& scan) {
    scan.clear();
    for (size_t index = 0; index < group.size(); ++index) {
        scan.types.cover(group.end());
        scan.types.mark(0);  // void
        Scanner scanner(group, group[index], tokens, unit, scan);
        const bool little = group[index].reader.encoding().order == ByteOrder::Little;
        little ? scanner.run<ByteOrder::Little>() : scanner.run<ByteOrder::Big>();
    }
}

}  // namespace symtype::dwarf
