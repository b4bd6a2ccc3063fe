#include "unwind/cfi_facts.h"

#include <algorithm>

#include "unwind/cfi_format.h"
#include "unwind/cfi_rows.h"

namespace symtype::unwind {
namespace {

/// Reads the call-site table, which all personality routines of GCC and LLVM share.
void add_landing_pads(const code::Image& image, const Fde& fde, code::Facts& facts) {
    const code::Image::Region* region = image.region_at(fde.lsda);
    if (region == nullptr || !region->section->name.starts_with(".gcc_except_table")) return;
    const uint64_t base = region->section->address;
    Cursor header(region->contents, image.elf().order(), fde.lsda - base);
    const uint8_t pads_encoding = header.u8();
    const uint64_t pads =
        pads_encoding == DW_EH_PE_omit ? fde.range.start : read_pointer(header, pads_encoding, base);
    if (header.u8() != DW_EH_PE_omit) header.uleb();
    const uint8_t encoding = header.u8();
    for (Cursor sites = header.split(header.uleb()); !sites.done();) {
        const uint64_t start = fde.range.start + read_pointer(sites, encoding, base);
        const uint64_t length = read_pointer(sites, encoding, base);
        const uint64_t pad = read_pointer(sites, encoding, base);
        sites.uleb();
        // With basic-block sections, the table of one FDE runs on into those of the next.
        if (!fde.range.contains(start) || (!facts.edges.empty() && facts.edges.back().from.contains(start)))
            break;
        if (pad != 0) facts.edges.push_back({{start, start + length}, pads + pad});
    }
}

void add_pushed_arguments(const EhFrame& eh_frame, const Fde& fde, code::Facts& facts) {
    if (std::ranges::find(fde.program, DW_CFA_GNU_args_size) == fde.program.end()) return;
    CfiRows rows(eh_frame, fde);
    for (uint64_t address = fde.range.start; address < fde.range.end; address = rows.next_address()) {
        rows.at(address);
        facts.pushed_arguments.push_back({address, rows.pushed_arguments()});
    }
    facts.pushed_arguments.push_back({fde.range.end, 0});
}

bool starts_with_frame(const EhFrame& eh_frame, const Fde& fde) {
    if (eh_frame.cie_of(fde).is_signal_frame) return true;

    const code::Architecture& architecture = eh_frame.image().architecture();
    const CfiRule on_entry{CfiRule::Kind::FromRegister, architecture.stack_pointer,
                           architecture.pushed_by_call};
    // gcc puts a NOP before a landing pad that would start a cold part, and gives the rows after it.
    const unsigned width = architecture.instruction_alignment;
    const bool starts_with_nop =
        eh_frame.image().read(fde.range.start, width) == (architecture.is_x86() ? 0x90 : 0xd503201f);
    return CfiRows(eh_frame, fde).at(fde.range.start + (starts_with_nop ? width : 0)).cfa != on_entry;
}

}  // namespace

void add_cfi_facts(const EhFrame& eh_frame, code::Facts& facts) {
    for (const Fde& fde : eh_frame.fdes()) {
        facts.known_code.push_back({fde.range, starts_with_frame(eh_frame, fde)});
        if (fde.lsda == 0) continue;
        add_landing_pads(eh_frame.image(), fde, facts);
        add_pushed_arguments(eh_frame, fde, facts);
    }
    std::ranges::sort(facts.edges, {}, [](const code::ExtraEdge& edge) { return edge.from.start; });
    std::ranges::stable_sort(facts.pushed_arguments, {}, &code::PushedArguments::address);
}

}  // namespace symtype::unwind
