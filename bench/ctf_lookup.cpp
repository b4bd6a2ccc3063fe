// The counterpart of `libctf_probe time`, through the public interface: prints how many symbols have a type,
// the CPU nanoseconds to open a file and look up every index, those for one warm look-up by name, and the
// part of the first that went into opening.
#include <ctime>

#include "ctf/symbol_tables.h"
#include <symtype/symtype.hpp>

namespace {

using namespace symtype;

double cpu_nanoseconds() {
    timespec now{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) * 1e9 + static_cast<double>(now.tv_nsec);
}

void time_lookups(const std::string& path) {
    const object::ElfFile elf(Blob::open(path));
    const object::Section* section = elf.find_section_of_type(SHT_DYNSYM);
    if (section == nullptr) fail(path, "has no .dynsym");
    const object::SymbolTable table(elf, *section);

    const double start = cpu_nanoseconds();
    const api::File file = api::File::open(path);
    const double opening = cpu_nanoseconds() - start;
    size_t typed = 0;
    for (uint32_t index = 0; index < table.size(); ++index)
        typed += file.symbol_type(api::SymbolTable::Dynamic, index) ? 1U : 0U;
    const double cold = cpu_nanoseconds() - start;

    constexpr size_t kWarmPasses = 200;
    std::vector<const char*> names;  // as C strings, like libctf's
    for (const object::Symbol& symbol : table.all()) {
        if (ctf::Slots::has_slot(symbol)) names.push_back(symbol.name.data());
    }
    size_t found = 0;
    const double warm_start = cpu_nanoseconds();
    for (size_t pass = 0; pass < kWarmPasses; ++pass) {
        for (const char* name : names) found += file.symbol_type(name) ? 1U : 0U;
    }
    const double warm = (cpu_nanoseconds() - warm_start) / static_cast<double>(kWarmPasses * names.size());
    fmt::print("{}\t{:.0f}\t{:.1f}\t{:.0f}\n", std::min(typed, found / kWarmPasses), cold, warm, opening);
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 2) throw Error("usage: ctf-lookup-bench FILE");
    time_lookups(argv[1]);
} catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 2;
}
