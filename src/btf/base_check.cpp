#include "btf/base_check.h"

#include <fmt/format.h>

namespace symtype::btf {
namespace {

/// Whether a record of the first kind may refer to one of the second.
bool may_refer_to(RecordKind from, Record to) {
    using enum RecordKind;
    if (!to.known()) return true;
    if (from == Func) return to.kind() == FuncProto;
    if (from == Datasec) return to.kind() == Var || to.kind() == Func;
    if (from == DeclTag)
        return to.is_composite() || to.kind() == Func || to.kind() == Var || to.kind() == Typedef;
    if (to.kind() == FuncProto)
        return from != Struct && from != Union && from != Array && from != Var && from != FuncProto;
    return to.kind() != Func && to.kind() != Var && to.kind() != Datasec && to.kind() != DeclTag;
}

class BaseChecker {
public:
    explicit BaseChecker(const File& split) : split_(split) {}

    std::optional<std::string> run() {
        bool all_known = true;
        for (id_ = split_.first_id(); id_ < split_.end_id() && !mismatch_; ++id_) {
            const Record record = split_.record(id_);
            all_known &= record.known();
            record.for_each_name([&](uint32_t offset) { check_name(offset); });
            record.for_each_id([&](uint32_t target) { check_reference(record, target); });
            if (!mismatch_) check_sizes(record);
        }
        // A larger base swallows all the offsets that were meant for the file's own strings.
        if (!mismatch_ && all_known && !uses_own_strings_ && split_.first_id() != split_.end_id() &&
            !split_.strings().empty())
            return "none of its types would use any of its own strings";
        return mismatch_;
    }

private:
    template <typename... Args>
    void report(fmt::format_string<Args...> text, Args&&... arguments) {
        if (!mismatch_)
            mismatch_ = fmt::format("type {} {}", id_, fmt::format(text, std::forward<Args>(arguments)...));
    }

    void check_name(uint32_t offset) {
        if (offset >= split_.end_string()) return report("has a name at {:#x}, past the last string", offset);
        uses_own_strings_ |= offset >= split_.first_string();
        if (offset != 0 && !split_.string(offset - 1).empty())
            report("has a name that starts in the middle of a string, at {:#x}", offset);
    }

    void check_reference(Record record, uint32_t target) {
        if (target >= split_.end_id())
            return report("refers to type {}, but the last is {}", target, split_.end_id() - 1);
        if (target != 0 && !may_refer_to(record.kind(), split_.record(target)))
            report("is a {} that refers to a {}", record.layout().name, split_.record(target).layout().name);
    }

    void check_sizes(Record record) {
        if (!record.is_composite()) return;
        for (uint32_t i = 0; i < record.vlen(); ++i) {
            const uint32_t* member = record.element(i);
            const Record type = split_.record(member[1]);
            const uint64_t offset = (record.flag() ? member[2] & 0xffffff : member[2]) / 8;
            if (member[0] != 0 && member[1] < split_.first_id() && type.is_composite() &&
                offset + type.size() > record.size())
                report("has a member that is larger than the room for it");
        }
    }

    const File& split_;
    uint32_t id_ = 0;
    bool uses_own_strings_ = false;
    std::optional<std::string> mismatch_;
};

}  // namespace

std::optional<std::string> find_base_mismatch(const File& split) { return BaseChecker(split).run(); }

}  // namespace symtype::btf
