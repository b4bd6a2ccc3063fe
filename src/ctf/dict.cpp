#include "ctf/dict.h"

#include "support/cursor.h"
#include "support/decompress.h"

namespace symtype::ctf {
namespace {

constexpr size_t kParentNameWord = 2;
constexpr size_t kFirstOffsetWord = 4;

/// Up to and with the last NUL, so that every offset within starts a terminated string.
std::string_view terminated(Bytes table) { return as_text(table).substr(0, as_text(table).rfind('\0') + 1); }

ByteOrder order_of(const Blob& dict) { return dict.starts_with("\xf2") ? ByteOrder::Little : ByteOrder::Big; }

}  // namespace

constinit const std::array<Record::TailSize, 64> Record::kTailSizes = [] {
    std::array<TailSize, 64> sizes{};
    const auto of = [&](RecordKind kind) -> TailSize& { return sizes[static_cast<size_t>(kind)]; };
    of(RecordKind::Integer).fixed = of(RecordKind::Float).fixed = 1;
    of(RecordKind::Slice).fixed = 2;
    of(RecordKind::Array).fixed = 3;
    of(RecordKind::Function) = {.each = 1, .padding = 1};
    of(RecordKind::Struct).each = of(RecordKind::Union).each = 3;
    of(RecordKind::Enum).each = 2;
    return sizes;
}();

bool Dict::is_child_without_symbols(const Blob& blob, uint64_t offset) {
    if (!fits(offset, kHeaderSize, blob.size())) return false;
    // Neither test depends on the byte order.
    const Words header(blob.bytes().subspan(offset, kHeaderSize), kHostOrder);
    const auto start_of = [&](Part part) { return header[kFirstOffsetWord + static_cast<size_t>(part)]; };
    return header[kParentNameWord] != 0 && start_of(Part::Objects) == start_of(Part::Types);
}

uint64_t Dict::stated_expansion(const Blob& blob, uint64_t offset) {
    if (!fits(offset, kHeaderSize, blob.size())) return 0;
    const Blob stored = blob.slice(offset, kHeaderSize, {});
    if (!recognises(stored) || (stored.data()[3] & kCompressed) == 0) return 0;
    const Words header(stored.bytes(), order_of(stored));
    return uint64_t{header[kFirstOffsetWord + kPartCount - 1]} + header[kFirstOffsetWord + kPartCount];
}

Dict::Dict(const Blob& blob, const Blob& dynamic_strings, const Blob& static_strings)
    : order_(order_of(blob)) {
    const auto refuse = [&]<typename... Args>(fmt::format_string<Args...> cause, Args... arguments) {
        fail(blob.origin().describe(), cause, std::move(arguments)...);
    };
    if (!recognises(blob)) refuse("corrupt: it does not start with CTF's magic number");
    Cursor header(blob, order_, 2);
    if (const unsigned version = header.u8(); version != kVersion3) {
        refuse("its CTF version byte is {}, but only version 3, whose byte is 4, can be read", version);
    }
    flags_ = header.u8();
    if (flags_ > kKnownFlags) refuse("its CTF header has unknown flags: {:#x}", flags_);
    header.skip(4);  // the parent's label
    parent_name_ = header.u32();
    unit_name_ = header.u32();
    for (size_t part = 0; part < kPartCount; ++part) {
        offsets_[part] = header.u32();
        const bool misaligned = offsets_[part] % 4 != 0;
        if (misaligned || (part > 0 && offsets_[part] < offsets_[part - 1]))
            refuse("corrupt: the CTF sections {}", misaligned ? "are not aligned" : "overlap");
    }
    const uint64_t size = offsets_[kPartCount] = offsets_[kPartCount - 1] + header.u32();

    const uint64_t available = header.remaining();
    if (has(kCompressed)) {
        Inflated inflated = inflate_prefix(blob.slice(kHeaderSize, available, blob.origin()), size);
        body_ = std::move(inflated.blob);
        stored_size_ = kHeaderSize + inflated.stored_size;
    } else {
        if (size > available)
            refuse("truncated: the CTF header promises {} bytes, but {} follow", size, available);
        body_ = blob.slice(kHeaderSize, size, blob.origin());
        stored_size_ = kHeaderSize + size;
    }
    strings_ = terminated(bytes(Part::Strings));
    external_strings_ = terminated((has(kUsesDynamicSymbols) ? dynamic_strings : static_strings).bytes());
    check_tables();
}

void Dict::check_tables() const {
    for (const TableParts& table : kTables) {
        const uint32_t names = words(table.index).size();
        if (names != 0 && names != words(table.types).size()) {
            fail(origin().describe(), "corrupt: the {} symbol table has {} types, but its index has {} names",
                 table.noun, words(table.types).size(), names);
        }
    }
    if (words(Part::Variables).size() % 2 != 0)
        fail(origin().describe(), "corrupt: the last variable has no type");
}

std::string_view Dict::unit_name() const {
    const bool valid = unit_name_ < strings_.size() || (unit_name_ ^ kExternalBit) < external_strings_.size();
    return valid ? string(unit_name_) : std::string_view();
}

std::string_view Dict::string(uint32_t reference) const {
    if (reference < strings_.size()) [[likely]]
        return strings_.data() + reference;
    if (reference == 0) return {};
    if (reference < kExternalBit)
        fail(origin().describe(), "corrupt: the name at {:#x} is past the end of the strings", reference);
    const uint32_t offset = reference ^ kExternalBit;
    if (offset < external_strings_.size()) return external_strings_.data() + offset;
    fail(origin().describe(), "a name is at {:#x} in the {} of the ELF file that this CTF was made for, {}",
         offset, has(kUsesDynamicSymbols) ? ".dynstr" : ".strtab",
         external_strings_.empty() ? "which is not there" : "but this one is shorter");
}

void Dict::refuse_record(Record record, uint32_t id, bool is_cut_short) const {
    if (is_cut_short) fail(origin().describe(), "corrupt: type {:#x} runs past the end of the types", id);
    fail(origin().describe(), "corrupt: type {:#x} is of the unknown kind {}", id,
         static_cast<unsigned>(record.kind()));
}

}  // namespace symtype::ctf
