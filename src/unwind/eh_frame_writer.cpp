#include "unwind/eh_frame_writer.h"

#include <algorithm>

#include "support/leb128.h"
#include "unwind/cfi_format.h"
#include "unwind/cfi_program.h"

namespace symtype::unwind {
namespace {

using code::Range;

class Writer {
public:
    Writer(const Survey& survey, const UnwindTable& table)
        : survey_(survey),
          table_(table),
          old_(survey.eh_frame()),
          image_(survey.image()),
          order_(image_.elf().order()),
          out_(draft_.bytes) {}

    SectionDraft run() {
        for (size_t index = 0; index < survey_.routines().size(); ++index) {
            if (!survey_.is_understood(index)) continue;
            for (const Mismatch& mismatch : survey_.record(index).audit.mismatches) correct(*mismatch.fde);
        }
        if (old_.section() != nullptr) copy_entries();
        for (const Run& run : table_.runs) {
            uint64_t at = run.range().start;
            for (const Fde& fde : old_.overlapping(run.range())) {
                if (at < fde.range.start) add_fde(run, {at, fde.range.start});
                at = std::max(at, fde.range.end);
            }
            if (at < run.range().end) add_fde(run, {at, run.range().end});
        }
        // Zeros that a linker put between two files' sections would read as a terminator.
        if (out_.size() % 8 != 0) {
            append_word(0);
            finish_entry(last_entry_);
        }
        out_.resize(out_.size() + old_.contents().size() - old_.end_offset());
        return std::move(draft_);
    }

private:
    struct Correction {
        uint64_t program_offset = 0;
        std::optional<std::vector<uint8_t>> program;
    };

    void append(Bytes bytes) { out_.insert(out_.end(), bytes.begin(), bytes.end()); }
    void append_word(uint64_t value) { append_sized(out_, 4, value, order_); }
    void finish_entry(size_t start) {
        out_.resize(start + align_up(out_.size() - start, 4), DW_CFA_nop);
        store_sized(&out_[start], 4, out_.size() - start - 4, order_);
        last_entry_ = start;
    }

    [[nodiscard]] bool drops_arguments(const Fde& fde) const {
        CfiRows rows(old_, fde);
        for (uint64_t at = fde.range.start; at < fde.range.end && rows.pushed_arguments() == 0;
             at = rows.next_address())
            rows.at(at);
        return rows.pushed_arguments() != 0;
    }

    void correct(const Fde& fde) {
        const auto [entry, is_new] = corrections_.try_emplace(fde.offset);
        if (!is_new) return;
        std::vector<Row> rows;
        auto run = std::ranges::upper_bound(table_.runs, fde.range.start, {},
                                            [](const Run& each) { return each.range().end; });
        for (; run != table_.runs.end() && run->range().start < fde.range.end; ++run)
            std::ranges::copy(run->rows, std::back_inserter(rows));
        Correction& correction = entry->second;
        correction.program_offset = static_cast<uint64_t>(fde.program.data() - old_.contents().data());
        if (!table_.touches_unknown(fde.range) && !drops_arguments(fde)) {
            correction.program =
                encode_cfi_program(rows, fde.range, old_.cie_of(fde), CfiRows(old_, fde).initial(), image_);
        }
        if (correction.program) {
            draft_.changes_anything = true;
        } else {
            draft_.omissions.push_back(
                {fde.range.start,
                 "its CFI is wrong but stays, since it also describes what the analysis cannot"});
        }
    }

    void copy_entries() {
        const Blob stored = image_.elf().contents(*old_.section());
        std::vector<object::Relocation> relocations;
        for (const object::Section& section : image_.elf().sections()) {
            if (section.type != SHT_RELA || section.info != old_.section()->index) continue;
            const object::RelocationTable table(image_.elf(), section);
            for (size_t index = 0; index < table.size(); ++index) relocations.push_back(table[index]);
        }
        std::ranges::stable_sort(relocations, {}, &object::Relocation::offset);
        auto relocation = relocations.begin();
        std::map<uint64_t, uint64_t> moved_cies;
        for (Cursor cursor(old_.contents(), order_); cursor.offset() < old_.end_offset();) {
            const uint64_t offset = cursor.offset();
            Cursor body = cursor.split(cursor.u32());
            if (body.done()) continue;
            const auto correction = corrections_.find(offset);
            const bool is_corrected = correction != corrections_.end() && correction->second.program;
            const uint64_t kept_end = is_corrected ? correction->second.program_offset : cursor.offset();
            const size_t start = out_.size();
            append(stored.bytes().subspan(offset, kept_end - offset));
            if (is_corrected) append(*correction->second.program);
            finish_entry(start);
            if (const uint32_t distance = body.u32(); distance == 0) {
                moved_cies[offset] = start;
            } else {
                store_sized(&out_[start + 4], 4, start + 4 - moved_cies[offset + 4 - distance], order_);
            }
            for (; relocation != relocations.end() && relocation->offset < cursor.offset(); ++relocation) {
                if (relocation->offset >= kept_end) continue;
                draft_.relocations.push_back(*relocation);
                draft_.relocations.back().offset += start - offset;
            }
        }
    }

    const Cie& own_cie(bool uses_b_key) {
        std::optional<Cie>& cie = own_cies_[uses_b_key ? 1 : 0];
        if (cie) return *cie;
        const code::Architecture& architecture = image_.architecture();
        cie = {.offset = out_.size(),
               .code_alignment = architecture.instruction_alignment,
               .return_column = architecture.return_address,
               .uses_b_key = uses_b_key};
        append_word(0);
        append_word(0);
        append(as_bytes(uses_b_key ? "\1zRB" : "\1zR"));
        out_.insert(out_.end(), {0, architecture.instruction_alignment});
        append_sleb(out_, cie->data_alignment);
        out_.insert(out_.end(), {architecture.return_address, 1, uint8_t{DW_EH_PE_pcrel} | DW_EH_PE_sdata4,
                                 DW_CFA_def_cfa, architecture.stack_pointer,
                                 static_cast<uint8_t>(architecture.pushed_by_call)});
        own_initial_.cfa = {CfiRule::Kind::FromRegister, architecture.stack_pointer,
                            architecture.pushed_by_call};
        if (architecture.is_x86()) {
            out_.insert(out_.end(), {static_cast<uint8_t>(DW_CFA_offset | architecture.return_address), 1});
            own_initial_.registers[architecture.return_address] = {.kind = CfiRule::Kind::AtCfa,
                                                                   .offset = -8};
        }
        finish_entry(cie->offset);
        return *cie;
    }

    void add_fde(const Run& run, Range range) {
        const Cie& cie =
            own_cie(std::ranges::any_of(run.rows, [](const Row& row) { return row.frame.signing_key == 2; }));
        const auto program = encode_cfi_program(run.rows, range, cie, own_initial_, image_);
        if (!program)
            return draft_.omissions.push_back(
                {range.start, "it signs the return address with both keys, which an FDE cannot say"});
        const size_t start = out_.size();
        append_word(0);
        append_word(start + 4 - cie.offset);
        draft_.references.push_back({out_.size(), range.start, 4});
        append_word(0);
        append_word(range.size());
        out_.push_back(0);
        append(*program);
        finish_entry(start);
        draft_.changes_anything = true;
    }

    const Survey& survey_;
    const UnwindTable& table_;
    const EhFrame& old_;
    const code::Image& image_;
    ByteOrder order_;
    SectionDraft draft_;
    std::vector<uint8_t>& out_;
    size_t last_entry_ = 0;
    std::map<uint64_t, Correction> corrections_;  ///< By the FDE's offset.
    std::array<std::optional<Cie>, 2> own_cies_;
    CfiRow own_initial_;
};

}  // namespace

SectionDraft draft_eh_frame(const Survey& survey, const UnwindTable& table) {
    return Writer(survey, table).run();
}

}  // namespace symtype::unwind
