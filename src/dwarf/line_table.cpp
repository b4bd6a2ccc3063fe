// DWARF 5, section 6.2.

#include "dwarf/line_table.h"

#include <algorithm>

#include "dwarf/constants.h"
#include "support/cursor.h"

namespace symtype::dwarf {
namespace {

enum StandardOpcode : uint8_t {
    Extended,
    Copy,
    AdvancePc,
    AdvanceLine,
    SetFile,
    ConstAddPc = 8,
    FixedAdvancePc
};
enum ExtendedOpcode : uint8_t { EndSequence = 1, SetAddress };
enum Content : uint8_t { Path = 1, DirectoryIndex };

struct PathEntry {
    std::string_view name;
    uint64_t directory = 0;
};

class LineProgram {
public:
    LineProgram(const DebugFile& file, Cursor unit, size_t offset_size)
        : file_(file), cursor_(unit), offset_size_(offset_size) {
        const uint16_t version = cursor_.u16();
        if (version < 2 || version > 5) cursor_.fail("unknown version {} of a line table", version);
        if (version == 5) cursor_.skip(2);
        Cursor header = cursor_.split(cursor_.sized(offset_size));
        instruction_size_ = header.u8();
        header.skip(version >= 4 ? 2 : 1);
        line_base_ = sign_extend(header.u8(), 8);
        line_range_ = header.u8();
        opcode_base_ = header.u8();
        if (line_range_ == 0 || opcode_base_ == 0) header.fail("corrupt header of a line table");
        operand_counts_ = header.take(opcode_base_ - 1U);
        directories_ = version == 5 ? read_entries(header) : read_old_entries(header, false);
        files_ = version == 5 ? read_entries(header) : read_old_entries(header, true);
    }

    void run(std::span<const uint64_t> addresses, std::vector<std::optional<SourceLine>>& lines) {
        std::optional<Position> last;
        while (!cursor_.done()) {
            const Step step = execute();
            if (step == Step::Nothing) continue;
            // A linker leaves the sequences of discarded code at address zero.
            if (!last && now_.address == 0) discarded_ = true;
            if (last && last->line != 0 && !discarded_) {
                auto wanted = std::ranges::lower_bound(addresses, last->address);
                for (; wanted != addresses.end() && *wanted < now_.address; ++wanted) {
                    lines[static_cast<size_t>(wanted - addresses.begin())] = {path_of(last->file),
                                                                              last->line};
                }
            }
            last = now_;
            if (step != Step::End) continue;
            last.reset();
            now_ = {};
            discarded_ = false;
        }
    }

private:
    enum class Step : uint8_t { Nothing, Row, End };
    struct Position {
        uint64_t address = 0;
        uint64_t file = 1;
        uint64_t line = 1;
    };

    static std::vector<PathEntry> read_old_entries(Cursor& header, bool are_files) {
        std::vector<PathEntry> entries(1);
        for (std::string_view name; !(name = header.c_string()).empty();) {
            entries.push_back({name, are_files ? header.uleb() : 0});
            if (!are_files) continue;
            header.uleb();
            header.uleb();
        }
        return entries;
    }

    PathEntry read_field(Cursor& header, uint64_t form) const {
        switch (static_cast<Form>(form)) {
            case Form::String:
                return {header.c_string()};
            case Form::LineStrp:
                return {file_.section(SectionId::LineStr).string_at(header.sized(offset_size_))};
            case Form::Strp:
                return {file_.section(SectionId::Str).string_at(header.sized(offset_size_))};
            case Form::Udata:
                return {{}, header.uleb()};
            case Form::Data1:
                return {{}, header.u8()};
            case Form::Data2:
                return {{}, header.u16()};
            case Form::Data4:
                return {{}, header.u32()};
            case Form::Data8:
                return {{}, header.u64()};
            case Form::Data16:
                header.skip(16);
                return {};
            case Form::Block:
                header.skip(header.uleb());
                return {};
            default:
                header.fail("unknown form {:#x} in the header of a line table", form);
        }
    }

    std::vector<PathEntry> read_entries(Cursor& header) const {
        std::vector<std::pair<uint64_t, uint64_t>> fields(header.u8());
        for (auto& [content, form] : fields) {
            content = header.uleb();
            form = header.uleb();
        }
        const uint64_t count = header.uleb();
        if (count > header.remaining()) header.fail("corrupt header of a line table");
        std::vector<PathEntry> entries(count);
        for (PathEntry& entry : entries) {
            for (const auto& [content, form] : fields) {
                const PathEntry field = read_field(header, form);
                if (content == Path) entry.name = field.name;
                if (content == DirectoryIndex) entry.directory = field.directory;
            }
        }
        return entries;
    }

    [[nodiscard]] std::string path_of(uint64_t file) const {
        if (file >= files_.size()) return "?";
        const auto& [name, directory] = files_[file];
        if (directory == 0 || directory >= directories_.size() || name.starts_with('/'))
            return std::string(name);
        return fmt::format("{}/{}", directories_[directory].name, name);
    }

    Step execute() {
        const uint8_t opcode = cursor_.u8();
        if (opcode >= opcode_base_) {
            const unsigned special = opcode - opcode_base_;
            now_.address += special / line_range_ * instruction_size_;
            now_.line += static_cast<uint64_t>(line_base_ + special % line_range_);
            return Step::Row;
        }
        switch (opcode) {
            case Extended: {
                Cursor operands = cursor_.split(cursor_.uleb());
                const uint8_t extended = operands.u8();
                if (extended == SetAddress) now_.address = operands.sized(operands.remaining() < 8 ? 4 : 8);
                return extended == EndSequence ? Step::End : Step::Nothing;
            }
            case Copy:
                return Step::Row;
            case AdvancePc:
                now_.address += cursor_.uleb() * instruction_size_;
                break;
            case AdvanceLine:
                now_.line += static_cast<uint64_t>(cursor_.sleb());
                break;
            case SetFile:
                now_.file = cursor_.uleb();
                break;
            case ConstAddPc:
                now_.address += (255U - opcode_base_) / line_range_ * instruction_size_;
                break;
            case FixedAdvancePc:
                now_.address += cursor_.u16();
                break;
            default:
                for (unsigned i = 0; i < operand_counts_[opcode - 1U]; ++i) cursor_.uleb();
        }
        return Step::Nothing;
    }

    const DebugFile& file_;
    Cursor cursor_;
    size_t offset_size_;
    uint8_t instruction_size_ = 1;
    uint8_t line_range_ = 1;
    uint8_t opcode_base_ = 1;
    int64_t line_base_ = 0;
    Bytes operand_counts_;
    std::vector<PathEntry> directories_;
    std::vector<PathEntry> files_;
    Position now_;
    bool discarded_ = false;
};

}  // namespace

std::vector<std::optional<SourceLine>> find_source_lines(const DebugFile& file,
                                                         std::span<const uint64_t> addresses) {
    std::vector<std::optional<SourceLine>> lines(addresses.size());
    for (Cursor cursor(file.section(SectionId::Line), file.order()); !cursor.done();) {
        const uint32_t length = cursor.u32();
        const bool is_wide = length == UINT32_MAX;
        const Cursor unit = cursor.split(is_wide ? cursor.u64() : length);
        if (!unit.done()) LineProgram(file, unit, is_wide ? 8 : 4).run(addresses, lines);
    }
    return lines;
}

}  // namespace symtype::dwarf
