#include <algorithm>
#include <optional>

#include "btf/verify/checks.h"

namespace symtype::btf {
namespace {

using enum RecordKind;

constexpr size_t kMaxChain = 32;

bool is_modifier(Record record) {
    return (record.kind() >= Typedef && record.kind() <= Restrict) || record.kind() == TypeTag;
}
bool is_aggregate(Record record) { return record.is_composite() || record.kind() == Array; }
/// What declares something, and is no type.
bool is_declaration(Record record) {
    return record.kind() == Func || record.kind() == Var || record.kind() == Datasec ||
           record.kind() == DeclTag;
}

/// Whether an integer is a whole 1, 2, 4, 8 or 16 bytes.
bool is_regular(Record integer) {
    const uint32_t bits = integer.tail()[0] & 0xff;
    return (integer.tail()[0] >> 16 & 0xff) == 0 && bits >= 8 && std::has_single_bit(bits);
}

/// The kernel walks types depth first, in order of id, on a stack of 32. Behind a pointer it follows only
/// pointers and modifiers, and within an aggregate it stops at pointers. Whether a type is too deep therefore
/// depends on what was walked before it, and this takes the same ways.
class DepthChecker {
public:
    explicit DepthChecker(Verification& check)
        : check_(check), file_(check.file), states_(file_.end_id(), State::New) {
        std::fill_n(states_.begin(), file_.first_id(), State::Done);
    }

    /// Returns false if there is a loop.
    bool run() {
        for (uint32_t id = file_.first_id(); id < file_.end_id(); ++id) {
            const Record record = file_.record(id);
            if (record.kind() == FuncProto) {
                record.for_each_id([&](uint32_t part) { walk(part); });
            } else {
                walk(id);
            }
        }
        return !found_loop_;
    }

private:
    enum class State : uint8_t { New, Open, Done };
    enum class Within : uint8_t { Nothing, Pointer, Aggregate };
    struct Frame {
        uint32_t id;
        uint32_t next = 0;
    };

    [[nodiscard]] bool is_followed(uint32_t id) const {
        const Record record = file_.record(id);
        if (states_[id] == State::Done) return false;
        if (is_modifier(record)) return true;
        if (record.kind() == Ptr) return within_ != Within::Aggregate;
        return is_aggregate(record) ? within_ != Within::Pointer
                                    : is_declaration(record) && within_ == Within::Nothing;
    }

    /// The type behind modifiers that were already walked.
    [[nodiscard]] uint32_t behind_modifiers(uint32_t id) const { return ends_[id] != 0 ? ends_[id] : id; }

    std::optional<uint32_t> next_part(Frame& frame) const {
        const Record record = file_.record(frame.id);
        const uint32_t index = frame.next++;
        if (record.kind() == Array) return index < 2 ? std::optional(record.tail()[1 - index]) : std::nullopt;
        if (!record.layout().has_target)
            return index < record.vlen() ? std::optional(record.element(index)[record.layout().element_id])
                                         : std::nullopt;
        if (index == 0 && record.kind() != Func) return record.target();
        // The walk of a modifier within an aggregate stopped at a pointer, which may lead back here.
        const uint32_t end = behind_modifiers(record.target());
        if (index == 1 && (record.kind() == Ptr || record.kind() == Var) && file_.record(end).kind() == Ptr)
            return end;
        return std::nullopt;
    }

    void enter(uint32_t id) {
        const Record record = file_.record(id);
        if (within_ == Within::Nothing)
            within_ = record.kind() == Ptr   ? Within::Pointer
                      : is_aggregate(record) ? Within::Aggregate
                                             : within_;
        if (stack_.size() == kMaxChain && check_.rules != Rules::Kernel && !std::exchange(too_deep_, true))
            check_.report(stack_.front().id, "it is nested deeper than the kernel's limit of {}", kMaxChain);
        states_[id] = State::Open;
        stack_.push_back({id});
    }

    void leave(uint32_t id) {
        const Record record = file_.record(id);
        if (is_modifier(record)) ends_[id] = behind_modifiers(record.target());
        // A FUNC that was walked already passes for its prototype.
        if ((is_modifier(record) || record.kind() == Ptr) && file_.record(record.target()).kind() == Func &&
            states_[record.target()] != State::Done)
            check_.report(id, "it refers to a FUNC, which is no type");
        states_[id] = State::Done;
        stack_.pop_back();
    }

    void walk(uint32_t root) {
        within_ = Within::Nothing;
        too_deep_ = false;
        if (is_followed(root)) enter(root);
        while (!stack_.empty()) {
            const uint32_t id = stack_.back().id;
            if (file_.record(id).kind() == Datasec) within_ = Within::Nothing;
            const std::optional<uint32_t> part = next_part(stack_.back());
            if (!part) {
                leave(id);
            } else if (is_followed(*part) && states_[*part] == State::Open) {
                check_.report(*part, "it is part of itself, by way of type {}", id);
                found_loop_ = true;
            } else if (is_followed(*part)) {
                enter(*part);
            }
        }
    }

    Verification& check_;
    const File& file_;
    std::vector<State> states_;
    std::vector<uint32_t> ends_ = std::vector<uint32_t>(file_.end_id());
    std::vector<Frame> stack_;
    Within within_ = Within::Nothing;
    bool too_deep_ = false;
    bool found_loop_ = false;
};

class RelationChecker {
public:
    explicit RelationChecker(Verification& check)
        : check_(check), file_(check.file), shapes_(file_.end_id()) {}

    void run() {
        for (id_ = file_.first_id(); id_ < file_.end_id(); ++id_) check(file_.record(id_));
    }

private:
    /// What a type is behind its modifiers.
    struct Shape {
        static constexpr uint32_t kOpen = UINT32_MAX;

        uint32_t id = kOpen;
        bool sized = false;
        uint64_t size = 0;  ///< At most one above the 32-bit limit.
    };

    template <typename... Args>
    void report(fmt::format_string<Args...> text, Args&&... arguments) {
        check_.report(id_, text, std::forward<Args>(arguments)...);
    }

    Shape shape_of(uint32_t id) {
        path_.clear();
        while (shapes_[id].id == Shape::kOpen) {
            const Record record = file_.record(id);
            const bool has_size =
                record.kind() == Int || record.kind() == Float || record.is_composite() || record.is_enum();
            shapes_[id] = {id, has_size || record.kind() == Ptr,
                           has_size ? record.size() : check_.pointer_size};
            if (!is_modifier(record) && record.kind() != Array) break;
            path_.push_back(id);
            id = record.kind() == Array ? record.tail()[0] : record.target();
        }
        Shape shape = shapes_[id];
        for (size_t i = path_.size(); i-- > 0;) {
            if (const Record record = file_.record(path_[i]); record.kind() == Array)
                shape = {path_[i], shape.sized,
                         std::min(shape.size * record.tail()[2], uint64_t{UINT32_MAX} + 1)};
            shapes_[path_[i]] = shape;
        }
        return shape;
    }

    /// Reports a type that no value can have.
    std::optional<Shape> sized(uint32_t id, std::string_view what, std::string_view name = {}) {
        const Shape shape = shape_of(id);
        if (shape.sized) return shape;
        report("{}{} has type {}, which has no size", what, name.empty() ? "" : fmt::format(" '{}'", name),
               id);
        return std::nullopt;
    }

    void check(Record record) {
        if (is_modifier(record)) check_chain();
        if (is_modifier(record) || record.kind() == Ptr) {
            if (const Record target = file_.record(record.target());
                is_declaration(target) && target.kind() != Func)
                report("it refers to a {}, which is no type", target.layout().name);
        } else if (record.is_composite()) {
            for (uint32_t i = 0; i < record.vlen(); ++i) check_member(record, record.element(i));
        } else if (record.kind() == Array) {
            check_array(record);
        } else if (record.kind() == FuncProto) {
            check_prototype(record);
        } else if (record.kind() == Func) {
            check_function(record);
        } else if (record.kind() == Var && !(check_.rules == Rules::Object && record.tail()[0] == 2)) {
            sized(record.target(), "it");
        } else if (record.kind() == Datasec) {
            for (uint32_t i = 0; i < record.vlen(); ++i) check_entry(i, record.element(i));
        } else if (record.kind() == DeclTag) {
            check_tag(record);
        }
    }

    /// The kernel counts only up to the first modifier that it has passed before.
    void check_chain() {
        size_t length = 0;
        for (uint32_t id = id_; is_modifier(file_.record(id)); id = file_.record(id).target()) {
            if (++length > kMaxChain) return report("it starts a chain of more than {} modifiers", kMaxChain);
            if (id < id_) return;
        }
    }

    void check_array(Record array) {
        const Record index = file_.record(shape_of(array.tail()[1]).id);
        if (index.kind() != Int || !is_regular(index))
            report("its index type, {}, is not a whole integer", array.tail()[1]);
        const std::optional<Shape> element = sized(array.tail()[0], "its element");
        if (!element) return;
        if (const Record type = file_.record(element->id); type.kind() == Int && !is_regular(type))
            report("its elements are bit-fields");
        if (shape_of(id_).size > UINT32_MAX) report("its size is 4 GiB or more");
    }

    void check_member(Record record, const uint32_t* member) {
        const std::string_view name = file_.string(member[0]);
        const std::optional<Shape> shape = sized(member[1], "member", name);
        if (!shape) return;
        const Record type = file_.record(shape->id);
        const bool strict = check_.rules != Rules::Kernel;
        const uint32_t width = record.flag() ? member[2] >> 24 : 0;
        uint64_t offset = record.flag() ? member[2] & 0xffffff : member[2];
        uint64_t bits = shape->size * 8;
        uint64_t alignment = 8;
        if (type.kind() == Int) {
            bits = type.tail()[0] & 0xff;
            if (!record.flag()) {
                offset += type.tail()[0] >> 16 & 0xff;
                alignment = 1;
            } else if (!is_regular(type)) {
                return report("member '{}' has an integer type of odd width, although the kind flag is set",
                              name);
            }
        } else if (type.is_enum()) {
            // With the kind flag, the loader takes every enum to have 32 bits.
            if (record.flag() && strict) bits = 32;
        } else if (width != 0) {
            return report("member '{}' is a bit-field, but no integer or enum", name);
        } else if (type.kind() == Float && strict) {
            alignment = std::min<uint64_t>(shape->size, check_.pointer_size) * 8;
        }
        if (width > bits) return report("member '{}' has {} bits, but its type only {}", name, width, bits);
        if (width == 0 && offset % alignment != 0)
            return report("member '{}' is at bit {}, which is no multiple of {}", name, offset, alignment);
        if (width != 0) bits = width;
        if (type.kind() == Int && bits + offset % 8 > 128)
            report("member '{}' spans more than 128 bits", name);
        if ((offset + bits + 7) / 8 > record.size()) {
            report("member '{}' ends at bit {}{}, past the size of {} bytes", name, offset + bits,
                   width == 0 && type.is_enum() && bits != shape->size * 8
                       ? " (the kernel gives any enum 32 bits here)"
                       : "",
                   record.size());
        }
    }

    void check_prototype(Record prototype) {
        // A kernel may declare what it never defines; its own prototypes are not resolved.
        const auto check_type = [&](uint32_t id, std::string_view what, std::string_view name) {
            if (check_.rules != Rules::Kernel || id == 0 || is_declaration(file_.record(id)))
                sized(id, what, name);
        };
        if (prototype.target() != 0) check_type(prototype.target(), "its result", {});
        for (uint32_t i = 0; i < prototype.vlen(); ++i) {
            const uint32_t* parameter = prototype.element(i);
            const std::string_view name = file_.string(parameter[0]);
            if (parameter[1] == 0 && i + 1 == prototype.vlen()) {
                if (parameter[0] != 0) report("its '...' has a name");
                return;
            }
            if (parameter[0] != 0 && !is_valid_identifier(name))
                report("a parameter's name, '{}', is not an identifier", name);
            check_type(parameter[1], "parameter", name);
        }
    }

    void check_function(Record function) {
        const Record prototype = file_.record(function.target());
        if (prototype.kind() != FuncProto)
            return report("its type, {}, is not a FUNC_PROTO", function.target());
        if (check_.rules == Rules::Kernel || function.vlen() == 2) return;
        for (uint32_t i = 0; i < prototype.vlen(); ++i) {
            if (prototype.element(i)[0] == 0 && prototype.element(i)[1] != 0)
                return report("parameter {} has no name", i + 1);
        }
    }

    void check_entry(uint32_t index, const uint32_t* entry) {
        const Record variable = file_.record(entry[0]);
        if (check_.rules == Rules::Object && (variable.kind() == Func || variable.kind() == Var)) return;
        if (variable.kind() != Var)
            return report("entry {} is a {}, not a VAR", index, variable.layout().name);
        // The kernel compares sizes only for a variable that comes before its section.
        if (const Shape shape = shape_of(variable.target());
            entry[0] < id_ && shape.sized && shape.size > entry[2])
            report("entry {} has {} bytes, but its variable {}", index, entry[2], shape.size);
    }

    void check_tag(Record tag) {
        const Record target = file_.record(tag.target());
        if (!target.is_composite() && target.kind() != Func && target.kind() != Var &&
            target.kind() != Typedef)
            return report("it is on a {}, which takes no tags", target.layout().name);
        const Record owner = target.kind() == Func ? file_.record(target.target()) : target;
        if (tag.tail()[0] != UINT32_MAX && tag.tail()[0] >= owner.element_count())
            report("it is on component {}, but type {} has {}", tag.tail()[0], tag.target(),
                   owner.element_count());
    }

    Verification& check_;
    const File& file_;
    uint32_t id_ = 0;
    std::vector<Shape> shapes_;
    std::vector<uint32_t> path_;
};

}  // namespace

void check_relations(Verification& verification) {
    if (DepthChecker(verification).run()) RelationChecker(verification).run();
}

}  // namespace symtype::btf
