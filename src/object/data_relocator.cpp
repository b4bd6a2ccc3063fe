#include "object/data_relocator.h"

#include <algorithm>
#include <array>

#include "object/relocations.h"
#include "object/symbol_table.h"

namespace symtype::object {
namespace {

enum class Action : uint8_t { Unknown, Set, SetRelative, Add, Subtract };

/// How a relocation type changes its place.
struct Rule {
    static constexpr uint8_t kLeb128 = 0xff;

    uint16_t machine = EM_NONE;
    uint32_t type = 0;
    Action action = Action::Unknown;
    uint8_t bits = 0;  ///< The width of the place: 0, 6, whole bytes, or kLeb128.
};

// Numbers that glibc 2.36 lacks.
constexpr uint32_t kRiscvSetUleb128 = 60;
constexpr uint32_t kRiscvSubUleb128 = 61;
constexpr uint32_t kBpfAbs64 = 2;
constexpr uint32_t kBpfAbs32 = 3;
constexpr uint32_t kBpfNoDyld32 = 4;

// Thread-local offsets are set like addresses: readers tell such variables by their DWARF operator.
constexpr auto kRules = [] {
    using enum Action;
    return std::to_array<Rule>({
        {EM_X86_64, R_X86_64_32, Set, 32},
        {EM_X86_64, R_X86_64_64, Set, 64},
        {EM_X86_64, R_X86_64_32S, Set, 32},
        {EM_X86_64, R_X86_64_DTPOFF32, Set, 32},
        {EM_X86_64, R_X86_64_DTPOFF64, Set, 64},
        {EM_X86_64, R_X86_64_PC32, SetRelative, 32},
        {EM_X86_64, R_X86_64_PC64, SetRelative, 64},
        {EM_386, R_386_32, Set, 32},
        {EM_386, R_386_TLS_LDO_32, Set, 32},
        {EM_386, R_386_GOTOFF, Set, 32},
        {EM_386, R_386_PC32, SetRelative, 32},
        {EM_AARCH64, R_AARCH64_ABS32, Set, 32},
        {EM_AARCH64, R_AARCH64_ABS64, Set, 64},
        {EM_AARCH64, R_AARCH64_P32_ABS32, Set, 32},
        {EM_AARCH64, R_AARCH64_TLS_DTPREL, Set, 64},
        {EM_AARCH64, R_AARCH64_PREL32, SetRelative, 32},
        {EM_AARCH64, R_AARCH64_PREL64, SetRelative, 64},
        {EM_ARM, R_ARM_ABS32, Set, 32},
        {EM_ARM, R_ARM_TARGET1, Set, 32},
        {EM_ARM, R_ARM_TLS_LDO32, Set, 32},
        {EM_ARM, R_ARM_REL32, SetRelative, 32},
        {EM_S390, R_390_32, Set, 32},
        {EM_S390, R_390_64, Set, 64},
        {EM_S390, R_390_TLS_LDO32, Set, 32},
        {EM_S390, R_390_TLS_LDO64, Set, 64},
        {EM_S390, R_390_PC32, SetRelative, 32},
        {EM_S390, R_390_PC64, SetRelative, 64},
        {EM_PPC, R_PPC_ADDR32, Set, 32},
        {EM_PPC, R_PPC_UADDR32, Set, 32},
        {EM_PPC, R_PPC_DTPREL32, Set, 32},
        {EM_PPC, R_PPC_REL32, SetRelative, 32},
        {EM_PPC64, R_PPC64_ADDR32, Set, 32},
        {EM_PPC64, R_PPC64_ADDR64, Set, 64},
        {EM_PPC64, R_PPC64_UADDR32, Set, 32},
        {EM_PPC64, R_PPC64_UADDR64, Set, 64},
        {EM_PPC64, R_PPC64_DTPREL64, Set, 64},
        {EM_PPC64, R_PPC64_REL32, SetRelative, 32},
        {EM_PPC64, R_PPC64_REL64, SetRelative, 64},
        {EM_RISCV, R_RISCV_32, Set, 32},
        {EM_RISCV, R_RISCV_64, Set, 64},
        {EM_RISCV, R_RISCV_TLS_DTPREL32, Set, 32},
        {EM_RISCV, R_RISCV_TLS_DTPREL64, Set, 64},
        {EM_RISCV, R_RISCV_32_PCREL, SetRelative, 32},
        {EM_RISCV, R_RISCV_RELAX, Set, 0},
        {EM_RISCV, R_RISCV_SET6, Set, 6},
        {EM_RISCV, R_RISCV_SET8, Set, 8},
        {EM_RISCV, R_RISCV_SET16, Set, 16},
        {EM_RISCV, R_RISCV_SET32, Set, 32},
        {EM_RISCV, kRiscvSetUleb128, Set, Rule::kLeb128},
        {EM_RISCV, R_RISCV_ADD8, Add, 8},
        {EM_RISCV, R_RISCV_ADD16, Add, 16},
        {EM_RISCV, R_RISCV_ADD32, Add, 32},
        {EM_RISCV, R_RISCV_ADD64, Add, 64},
        {EM_RISCV, R_RISCV_SUB6, Subtract, 6},
        {EM_RISCV, R_RISCV_SUB8, Subtract, 8},
        {EM_RISCV, R_RISCV_SUB16, Subtract, 16},
        {EM_RISCV, R_RISCV_SUB32, Subtract, 32},
        {EM_RISCV, R_RISCV_SUB64, Subtract, 64},
        {EM_RISCV, kRiscvSubUleb128, Subtract, Rule::kLeb128},
        {EM_BPF, kBpfAbs64, Set, 64},
        {EM_BPF, kBpfAbs32, Set, 32},
        {EM_BPF, kBpfNoDyld32, Set, 32},
    });
}();

Rule find_rule(uint16_t machine, uint32_t type) {
    if (type == 0) return {machine, type, Action::Set, 0};  // R_*_NONE everywhere
    const auto* found = std::ranges::find_if(
        kRules, [&](const Rule& rule) { return rule.machine == machine && rule.type == type; });
    return found == kRules.end() ? Rule{machine, type} : *found;
}

/// The bytes that a relocation changes. A LEB128 number keeps the length that the assembler gave it.
class Place {
public:
    Place(std::span<uint8_t> rest, uint8_t bits, ByteOrder order)
        : at_(rest.data()), bits_(bits), order_(order) {
        const auto is_last = [](uint8_t byte) { return byte < 0x80; };
        size_ = bits == Rule::kLeb128
                    ? static_cast<size_t>(std::ranges::find_if(rest, is_last) - rest.begin()) + 1
                    : (bits + 7U) / 8;
    }

    [[nodiscard]] size_t size() const { return size_; }

    [[nodiscard]] uint64_t read() const {
        if (bits_ != Rule::kLeb128) return load_sized(at_, size_, order_);
        uint64_t value = 0;
        for (size_t i = size_; i-- > 0;) value = value << 7 | (at_[i] & 0x7fU);
        return value;
    }

    void write(uint64_t value) const {
        if (bits_ == 6) value = (*at_ & 0xc0U) | (value & 0x3f);
        if (bits_ != Rule::kLeb128) return store_sized(at_, size_, value, order_);
        for (size_t i = 0; i < size_; ++i, value >>= 7) {
            at_[i] = static_cast<uint8_t>((at_[i] & 0x80U) | (value & 0x7f));
        }
    }

private:
    uint8_t* at_;
    size_t size_;
    uint8_t bits_;
    ByteOrder order_;
};

/// Applies the run of relocations from `index` that are of this one type, which sets 32 bits, and returns
/// where it ends. Nearly all of a module's are such.
template <ByteOrder Order>
[[gnu::flatten]] size_t set_words(const RelocationTable& table, size_t index, uint32_t type,
                                  std::span<const uint64_t> addresses, std::span<uint8_t> bytes) {
    constexpr Encoding kEncoding{Order, 8};
    const uint8_t* const records = table.records().data();
    for (const size_t count = table.size(); index < count; ++index) {
        const Relocation relocation = RelocationTable::decode(records, index, kEncoding, true);
        if (relocation.type != type || relocation.symbol >= addresses.size() ||
            !fits(relocation.offset, 4, bytes.size()))
            break;
        store(&bytes[relocation.offset],
              static_cast<uint32_t>(addresses[relocation.symbol] + static_cast<uint64_t>(relocation.addend)),
              Order);
    }
    return index;
}

}  // namespace

DataRelocator::DataRelocator(const ElfFile& file) : file_(&file) {
    if (!file.relocatable()) return;
    for (const Section& section : file.sections()) {
        if (RelocationTable::is_table(section)) tables_.emplace_back(section.info, section.index);
    }
    std::ranges::sort(tables_);
    const SymbolTable symbols(file);
    symbol_addresses_.resize(symbols.size());
    for (uint32_t index = 0; index < symbols.size(); ++index) {
        const Symbol symbol = symbols.nameless_at(index);
        symbol_addresses_[index] = symbol.section == Symbol::kCommon ? 0 : symbol.address;
    }
}

Blob DataRelocator::contents(const Section& section) const {
    Blob stored = file_->contents(section);
    const auto tables =
        std::ranges::equal_range(tables_, section.index, {}, &std::pair<uint32_t, uint32_t>::first);
    if (tables.empty()) return stored;
    return Blob::make(stored.origin(), stored.size(), [&](std::span<uint8_t> bytes) {
        std::ranges::copy(stored.bytes(), bytes.begin());
        stored.evict();
        for (const auto& [target, table] : tables) apply(file_->section(table), section, bytes);
    });
}

void DataRelocator::apply(const Section& table, const Section& section, std::span<uint8_t> bytes) const {
    const RelocationTable relocations(*file_, table);
    const ByteOrder order = file_->order();
    // A section uses few types, so this tiny cache hides the search for the rule.
    std::array<Rule, 16> recent;
    recent.fill(find_rule(file_->machine(), 0));
    for (size_t index = 0, count = relocations.size(); index < count; ++index) {
        const Relocation relocation = relocations[index];
        const auto reject = [&](std::string_view cause) {
            fail(relocations.records().origin().describe(), "relocation {} (type {}, machine {}) {}",
                 index + 0, relocation.type + 0, file_->machine(), cause);
        };
        Rule& rule = recent[relocation.type % recent.size()];
        if (rule.type != relocation.type) rule = find_rule(file_->machine(), relocation.type);
        if (relocation.symbol >= symbol_addresses_.size()) reject("names a symbol that does not exist");
        if (relocation.offset > bytes.size()) reject("lies outside its section");
        const Place place(bytes.subspan(relocation.offset), rule.bits, order);
        if (place.size() > bytes.size() - relocation.offset) reject("lies outside its section");

        uint64_t value = symbol_addresses_[relocation.symbol] + static_cast<uint64_t>(relocation.addend);
        if (!relocations.has_addends()) value += place.read();
        if (rule.action != Action::Set) [[unlikely]] {
            if (rule.action == Action::Unknown) reject("is of a type that is not supported in data");
            if (rule.action == Action::SetRelative) value -= section.address + relocation.offset;
            if (rule.action == Action::Add) value = place.read() + value;
            if (rule.action == Action::Subtract) value = place.read() - value;
        }
        place.write(value);
        if (rule.action == Action::Set && rule.bits == 32 && relocations.has_addends() &&
            file_->encoding().wide()) {
            const auto run =
                order == ByteOrder::Little ? set_words<ByteOrder::Little> : set_words<ByteOrder::Big>;
            index = run(relocations, index + 1, rule.type, symbol_addresses_, bytes) - 1;
        }
    }
    relocations.records().evict();
}

}  // namespace symtype::object
