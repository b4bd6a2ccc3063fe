#include "objtool/kernel_object.h"

#include <fmt/ranges.h>

#include "kernel/objtool/orc_reader.h"
#include "kernel/objtool/symbols.h"

namespace symtype::test {

void KernelObject::assemble(std::string_view source) const {
    compile("a.S", fmt::format("#include \"{}\"\n{}\n", source_path("tests/objtool/data/kernel.h"), source),
            GetParam().is_later ? "gcc -DLATER -c -o a.o" : "gcc -c -o a.o");
}

Outcome KernelObject::run_ours(std::string_view options) const {
    write("ours.o", read("a.o"));
    return run(fmt::format("symtype-objtool --kernel {} {} ours.o", GetParam().number, options));
}

std::optional<Outcome> KernelObject::run_peer(std::string_view options) const {
    const char* peer = std::getenv(GetParam().peer_variable);
    if (peer == nullptr || *peer == 0) return std::nullopt;
    write("theirs.o", read("a.o"));
    return run(fmt::format("'{}' {} theirs.o", peer, options));
}

void KernelObject::process(std::string_view options) const {
    const Outcome ours = run_ours(options);
    ASSERT_EQ(ours.err, "");
    ASSERT_EQ(ours.status, 0);
    if (const auto theirs = run_peer(options)) {
        EXPECT_EQ(theirs->err, "");
        EXPECT_EQ(run(source_path("tools/same-object") + " theirs.o ours.o").out, "same\n");
    }
}

std::string KernelObject::orc() const {
    using namespace objtool;
    std::vector<std::string> rows;
    read_orc(object::ElfFile(Blob::open(path("ours.o"))), dialect_named(GetParam().number),
             [&](const OrcRow& row) {
                 const OrcEntry& entry = row.entry;
                 std::string text = fmt::format("{:x}", row.address);
                 if (entry.type != FrameType::Call) (text += ' ') += name_of(entry.type);
                 if (entry.sp_base != OrcBase::None) text += ' ' + to_text(entry.sp_base, entry.sp_offset);
                 if (entry.bp_base != OrcBase::None) text += " bp=" + to_text(entry.bp_base, entry.bp_offset);
                 rows.push_back(text + (entry.is_signal ? " signal" : ""));
             });
    return fmt::format("{}", fmt::join(rows, "; "));
}

std::string KernelObject::targets(std::string_view section) const {
    const object::ElfFile elf(Blob::open(path("ours.o")));
    const objtool::Symbols symbols(elf, {&objtool::dialect_named(GetParam().number)});
    const object::Section* table = elf.find_section(section);
    if (table == nullptr) return "no section";
    std::vector<std::string> places;
    for (const objtool::Relocation& relocation : symbols.relocations_of(table->index)) {
        const objtool::Symbol& symbol = symbols[relocation.symbol];
        if (relocation.type == R_X86_64_NONE) continue;
        places.push_back(fmt::format(
            "{}{:+#x}", symbol.type == STT_SECTION ? elf.section(symbol.section).name : symbol.name,
            relocation.addend));
    }
    return fmt::format("{}", fmt::join(places, " "));
}

std::string KernelObject::bytes(std::string_view section) const {
    const object::ElfFile elf(Blob::open(path("ours.o")));
    return fmt::format("{:02x}", fmt::join(elf.contents(*elf.find_section(section)).bytes(), ""));
}

}  // namespace symtype::test
