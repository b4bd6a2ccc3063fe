#include <algorithm>

#include "btf/verify/checks.h"

namespace symtype::btf {
namespace {

using enum RecordKind;

// The kernel's character classes are those of Latin-1.
bool is_letter(char text) {
    const auto byte = static_cast<uint8_t>(text);
    return static_cast<uint8_t>((byte | 0x20) - 'a') < 26 || (byte >= 0xc0 && byte != 0xd7 && byte != 0xf7);
}
bool is_printable(char text) { return (static_cast<uint8_t>(text) & 0x7f) >= ' ' && text != 0x7f; }
bool is_digit(char text) { return text >= '0' && text <= '9'; }

class RecordChecker {
public:
    RecordChecker(Verification& check, uint32_t id)
        : check_(check), id_(id), record_(check.file.record(id)) {}

    void run() {
        if (!record_.known())
            return report(
                "kind {} is not known, and the kernel refuses such kinds even with a layout section",
                static_cast<unsigned>(record_.kind()));
        if (!references_exist()) return;
        check_common_fields();
        check_name();
        const uint32_t* tail = record_.tail();
        switch (record_.kind()) {
            case Int:
                return check_integer(tail[0]);
            case Array:
                if (tail[0] == 0 || tail[1] == 0)
                    report("its {} type is void", tail[0] == 0 ? "element" : "index");
                return;
            case Struct:
            case Union:
                return check_members();
            case Enum:
            case Enum64:
                if (!std::has_single_bit(record_.size()) || record_.size() > 8)
                    report("its size is {}, not 1, 2, 4 or 8", record_.size());
                for (uint32_t i = 0; i < record_.vlen(); ++i)
                    check_identifier(record_.element(i)[0], "an enumerator's");
                return;
            case Func:
                return check_linkage(record_.vlen());
            case Var:
                if (record_.target() == 0) report("its type is void");
                return check_linkage(tail[0]);
            case Datasec:
                if (check_.rules != Rules::Object) check_section();
                return;
            case Float:
                if (const uint32_t size = record_.size();
                    size != 2 && (size % 4 != 0 || size == 0 || size > 16))
                    report("its size is {}, not 2, 4, 8, 12 or 16", size);
                return;
            case DeclTag:
                if (static_cast<int32_t>(tail[0]) < -1)
                    report("its component index, {}, is below -1", static_cast<int32_t>(tail[0]));
                return;
            default:
                return;
        }
    }

private:
    template <typename... Args>
    void report(fmt::format_string<Args...> text, Args&&... arguments) {
        check_.report(id_, text, std::forward<Args>(arguments)...);
    }

    bool references_exist() {
        const size_t before = check_.problems.size();
        record_.for_each_name([&](uint32_t offset) {
            if (offset >= check_.file.end_string())
                report("a name is at offset {}, past the end of the strings", offset);
        });
        record_.for_each_id([&](uint32_t id) {
            if (id >= check_.file.end_id())
                report("it refers to type {}, but the last is {}", id, check_.file.end_id() - 1);
        });
        return check_.problems.size() == before;
    }

    void check_common_fields() {
        const RecordKind kind = record_.kind();
        if (record_.vlen() != 0 && record_.layout().element_words == 0 && kind != Func)
            report("its vlen is {}, not 0", record_.vlen());
        const bool has_flag =
            record_.is_composite() || record_.is_enum() || kind == Fwd || kind == DeclTag || kind == TypeTag;
        if (record_.flag() && !has_flag) report("its kind flag is set, which means nothing for this kind");
        if ((kind == Array || kind == Fwd) && record_.size() != 0)
            report("its size field is {}, not 0", record_.size());
    }

    void check_identifier(uint32_t offset, std::string_view whose) {
        const std::string_view name = check_.file.string(offset);
        if (name.empty()) return report("{} name is missing", whose);
        if (name.size() > kNameLimit) return report("{} name is longer than {} bytes", whose, kNameLimit);
        if (!is_valid_identifier(name)) report("{} name, '{}', is not an identifier", whose, name);
    }

    void check_name() {
        const std::string_view name = check_.file.string(record_.name());
        switch (record_.kind()) {
            case Int:
            case Float:
                return;
            case Struct:
            case Union:
            case Enum:
            case Enum64:
                if (record_.name() == 0) return;
                [[fallthrough]];
            case Typedef:
            case Fwd:
            case Func:
            case Var:
                return check_identifier(record_.name(), "its");
            case Datasec:
                if (name.size() > kNameLimit || !std::ranges::all_of(name, is_printable))
                    report("its name is too long, or not printable");
                [[fallthrough]];
            case DeclTag:
            case TypeTag:
                if (name.empty()) report("its name is missing");
                return;
            default:
                if (record_.name() != 0) report("it has a name, which this kind may not");
        }
    }

    void check_linkage(uint32_t linkage) {
        if (linkage > (check_.rules == Rules::Object ? 2 : 1))
            report("its linkage is {}, not static or global",
                   linkage == 2 ? "extern" : std::to_string(linkage));
    }

    void check_integer(uint32_t word) {
        const uint32_t end = (word & 0xff) + (word >> 16 & 0xff);
        const uint32_t encoding = word & 0xff000000;
        if (end > 128) report("its bits end at {}; the limit is 128", end);
        if ((end + 7) / 8 > record_.size())
            report("its bits end at {}, past its {} bytes", end, record_.size());
        if (encoding != 0 && encoding != kIntSigned && encoding != kIntChar && encoding != kIntBool)
            report("its encoding, {:#x}, is not just one of signed, char and bool", encoding >> 24);
    }

    void check_members() {
        uint32_t previous = 0;
        for (uint32_t i = 0; i < record_.vlen(); ++i) {
            const uint32_t* member = record_.element(i);
            const uint32_t offset = record_.flag() ? member[2] & 0xffffff : member[2];
            const std::string_view name = check_.file.string(member[0]);
            if (member[0] != 0) check_identifier(member[0], "a member's");
            if (member[1] == 0) report("member '{}' is void", name);
            if (record_.kind() == Union && offset != 0)
                report("member '{}' is at bit {}, but a union's are at 0", name, offset);
            if (offset < previous)
                report("member '{}' is at bit {}, before the one ahead of it", name, offset);
            if ((uint64_t{offset} + 7) / 8 > record_.size())
                report("member '{}' is at bit {}, past the size of {} bytes", name, offset, record_.size());
            previous = offset;
        }
    }

    void check_section() {
        if (record_.size() == 0) return report("its size is 0");
        uint64_t end = 0;
        for (uint32_t i = 0; i < record_.vlen(); ++i) {
            const uint32_t* entry = record_.element(i);
            if (entry[0] == 0) report("entry {} is void", i);
            if (entry[2] == 0) report("entry {} has the size 0", i);
            if (entry[1] < end)
                report("entry {} is at {}, before the end of the one ahead of it", i, entry[1]);
            end = uint64_t{entry[1]} + entry[2];
            if (end > record_.size())
                report("entry {} ends at {}, past the size of {} bytes", i, end, record_.size());
        }
    }

    Verification& check_;
    uint32_t id_;
    Record record_;
};

}  // namespace

bool is_valid_identifier(std::string_view name) {
    return !name.empty() && name.size() <= kNameLimit && !is_digit(name[0]) &&
           std::ranges::all_of(name, [](char text) {
               return is_letter(text) || text == '_' || is_digit(text) || text == '.';
           });
}

void check_records(Verification& verification) {
    for (uint32_t id = verification.file.first_id(); id < verification.file.end_id(); ++id)
        RecordChecker(verification, id).run();
}

}  // namespace symtype::btf
