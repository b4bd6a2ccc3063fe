#include "btf/raw_dump.h"

namespace symtype::btf {
namespace {

std::string_view linkage_name(uint32_t linkage) {
    constexpr std::array<std::string_view, 3> kNames = {"static", "global", "extern"};
    return linkage < kNames.size() ? kNames[linkage] : "(unknown)";
}

std::string_view encoding_name(uint32_t word) {
    switch (word & 0x0f000000) {
        case 0:
            return "(none)";
        case kIntSigned:
            return "SIGNED";
        case kIntChar:
            return "CHAR";
        case kIntBool:
            return "BOOL";
        default:
            return "UNKN";
    }
}

class RawWriter {
public:
    RawWriter(const File& file, TextOutput& out) : file_(file), out_(out) {}

    void write(uint32_t id) {
        const Record record = file_.record(id);
        out_ << '[' << id << "] ";
        write_title(record);
        write_fields(record);
        for (uint32_t i = 0, count = record.element_count(); i < count; ++i)
            write_element(record, record.element(i));
        out_ << '\n';
    }

private:
    [[nodiscard]] std::string_view name(uint32_t offset) const {
        return offset == 0 ? "(anon)" : file_.string(offset);
    }

    void write_title(Record record) { out_ << record.layout().name << " '" << name(record.name()) << '\''; }

    void write_fields(Record record) {
        const uint32_t* tail = record.tail();
        if (record.is_enum()) out_ << (record.flag() ? " encoding=SIGNED" : " encoding=UNSIGNED");
        if (record.layout().has_target) {
            out_ << (record.kind() == RecordKind::FuncProto ? " ret_type_id=" : " type_id=")
                 << record.target();
        } else if (record.known() && record.kind() != RecordKind::Array && record.kind() != RecordKind::Fwd) {
            out_ << " size=" << record.size();
        }
        if (record.layout().element_words != 0) out_ << " vlen=" << record.vlen();
        switch (record.kind()) {
            case RecordKind::Int:
                out_ << " bits_offset=" << (tail[0] >> 16 & 0xff) << " nr_bits=" << (tail[0] & 0xff)
                     << " encoding=" << encoding_name(tail[0]);
                break;
            case RecordKind::Array:
                out_ << " type_id=" << tail[0] << " index_type_id=" << tail[1] << " nr_elems=" << tail[2];
                break;
            case RecordKind::Fwd:
                out_ << (record.flag() ? " fwd_kind=union" : " fwd_kind=struct");
                break;
            case RecordKind::Func:
                out_ << " linkage=" << linkage_name(record.vlen());
                break;
            case RecordKind::Var:
                out_ << ", linkage=" << linkage_name(tail[0]);
                break;
            case RecordKind::DeclTag:
                out_ << " component_idx=" << static_cast<int32_t>(tail[0]);
                break;
            default:
                break;
        }
    }

    void write_element(Record record, const uint32_t* words) {
        if (record.kind() == RecordKind::Datasec) {
            out_ << "\n\ttype_id=" << words[0] << " offset=" << words[1] << " size=" << words[2] << " (";
            write_title(file_.record(words[0]));
            out_ << ')';
            return;
        }
        out_ << "\n\t'" << name(words[0]);
        if (record.kind() == RecordKind::Enum) {
            out_ << "' val=" << (record.flag() ? sign_extend(words[1], 32) : int64_t{words[1]});
        } else if (record.kind() == RecordKind::Enum64) {
            const uint64_t value = words[1] | uint64_t{words[2]} << 32;
            if (record.flag()) {
                out_ << "' val=" << static_cast<int64_t>(value) << "LL";
            } else {
                out_ << "' val=" << value << "ULL";
            }
        } else {
            out_ << "' type_id=" << words[1];
            if (!record.is_composite()) return;
            out_ << " bits_offset=" << (record.flag() ? words[2] & 0xffffff : words[2]);
            if (record.flag() && words[2] >> 24 != 0) out_ << " bitfield_size=" << (words[2] >> 24);
        }
    }

    const File& file_;
    TextOutput& out_;
};

}  // namespace

void write_raw_dump(const File& file, std::span<const TypeId> types, TextOutput& out) {
    RawWriter writer(file, out);
    for (const TypeId id : types) writer.write(index_of(id));
}

}  // namespace symtype::btf
