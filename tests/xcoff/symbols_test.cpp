// Each symbol that llvm-nm lists is one of ours, or falls under a rule below. Each of ours is one of
// llvm-nm's.

#include <sstream>

#include "aix.h"
#include "object/archive.h"
#include "object/descriptors.h"
#include "object/symbol_size.h"
#include "open/btf_input.h"

namespace symtype::test {
namespace {

/// A line of llvm-nm, with what only llvm-objdump shows.
struct Listed {
    std::string name;
    uint64_t address = 0;
    uint64_t size = 0;
    char letter = 0;
    std::string mapping;  ///< Such as "PR". Empty for a symbol that is neither a csect nor a label.
    bool is_label = false;
    bool holds_labels = false;
    bool is_local = false;
    bool is_hidden = false;
};

std::vector<Listed> parse(const std::string& nm, const std::string& objdump) {
    std::vector<Listed> all;
    std::istringstream lines(nm);
    std::istringstream details(objdump);
    for (std::string line, detail; std::getline(lines, line) && std::getline(details, detail);) {
        // "NAME LETTER ADDRESS SIZE", where the name may be empty.
        Listed& listed = all.emplace_back();
        const auto pop_field = [&] {
            std::string field = line.substr(line.rfind(' ') + 1);
            line.resize(line.rfind(' '));
            return field;
        };
        listed.size = std::stoull(pop_field(), nullptr, 16);
        listed.address = std::stoull(pop_field(), nullptr, 16);
        listed.letter = pop_field()[0];
        listed.name = line;
        if (const size_t open = detail.rfind('['); open != std::string::npos)
            listed.mapping = detail.substr(open + 1, detail.rfind(']') - open - 1);
        listed.is_local = detail[detail.find(' ') + 1] == 'l';
        listed.is_hidden = detail.find(" .hidden ") != std::string::npos;
        const size_t csect = detail.find("(csect: ");
        listed.is_label = csect != std::string::npos;
        if (const size_t index = detail.find("(idx: "); !listed.is_label && index != std::string::npos) {
            const std::string mention =
                "(csect: " + detail.substr(index, detail.find(')', index) + 1 - index);
            const size_t label = objdump.find(mention);
            // Under a descriptor, a label of another name is an alias.
            listed.holds_labels =
                label != std::string::npos &&
                (listed.mapping != "DS" ||
                 objdump.substr(label, objdump.find('\n', label) - label).ends_with(' ' + listed.name));
        }
    }
    return all;
}

/// The rules for what is no function or variable.
bool stands_for_nothing(const Listed& listed) {
    const bool is_for_debuggers = listed.mapping.empty();  // source files, stabs, DWARF's sections
    const bool is_toc_slot = listed.mapping == "TC" || listed.mapping == "TE";
    const bool is_linkers_stub = listed.mapping == "GL";
    const bool is_nameless_data = testing::Value(
        listed.name,
        testing::MatchesRegex(R"(|\.text|\.data|\.rodata.*|L\.\..*|_\$STATIC|_.*\.(ro|rw|bss)_([0-9]+_)?)"));
    return is_for_debuggers || is_toc_slot || is_linkers_stub ||
           (listed.is_local && (listed.holds_labels || is_nameless_data));
}

class Symbols : public Workspace {
protected:
    /// Returns how many functions and variables there are.
    [[nodiscard]] size_t expect_agreement(const Blob& image, const std::string& file) const {
        const std::vector<Listed> listing =
            parse(sh("llvm-nm-19 -X32_64 --debug-syms --no-sort --portability " + file),
                  sh("llvm-objdump-19 -t --symbol-description " + file + " | sed '1,/^SYMBOL TABLE/d'"));
        const object::ElfFile elf(image);
        const object::Descriptors descriptors(elf);
        const std::vector<object::Symbol> ours = object::SymbolTable(elf).all();
        const auto anchor = std::ranges::find(listing, "TC0", &Listed::mapping);
        if (anchor == listing.end()) throw std::runtime_error(file + " has no TOC");

        std::set<const object::Symbol*> matched;
        for (const Listed& listed : listing) {
            if (&listed != &*anchor && stands_for_nothing(listed)) continue;
            SCOPED_TRACE(fmt::format("{}: {}[{}]", file, listed.name, listed.mapping));
            const bool is_code = listed.mapping == "PR";
            const bool is_defined = listed.letter != 'U' && listed.letter != 'w';
            const std::string name = &listed == &*anchor ? ".TOC." : listed.name.substr(is_code ? 1 : 0);
            const auto found = std::ranges::find_if(ours, [&](const object::Symbol& symbol) {
                const auto descriptor = is_code ? descriptors.of(symbol) : std::nullopt;
                return symbol.name == name && symbol.defined() == is_defined &&
                       (descriptor ? descriptor->entry : symbol.value) == listed.address;
            });
            if (found == ours.end()) {
                ADD_FAILURE() << "is missing";
                continue;
            }
            matched.insert(&*found);
            if (!is_defined || &listed == &*anchor) continue;
            expect_same_kind(listed, *found);
            if (found->type != STT_FUNC) continue;
            const auto descriptor = descriptors.of(*found);
            EXPECT_TRUE(descriptor || is_code);
            EXPECT_EQ(descriptor ? descriptor->toc : descriptors.toc_without_descriptor(*found),
                      anchor->address);
        }
        for (const object::Symbol& symbol : std::span(ours).subspan(1))
            EXPECT_TRUE(symbol.type == STT_FILE || matched.contains(&symbol)) << file << ": " << symbol.name;
        return static_cast<size_t>(std::ranges::count_if(
            ours, [](const auto& symbol) { return symbol.in_section() && symbol.type != 0; }));
    }

    static void expect_same_kind(const Listed& listed, const object::Symbol& symbol) {
        const bool is_function = listed.mapping == "PR" || listed.mapping == "DS";
        const bool is_thread_local = listed.mapping == "TL" || listed.mapping == "UL";
        EXPECT_EQ(symbol.type, is_function ? STT_FUNC : is_thread_local ? STT_TLS : STT_OBJECT);
        // llvm-nm has one letter for local and global common symbols.
        const bool is_local = listed.letter == 'C' ? listed.is_local : std::islower(listed.letter) != 0;
        EXPECT_EQ(symbol.binding, listed.letter == 'W' ? STB_WEAK : is_local ? STB_LOCAL : STB_GLOBAL);
        EXPECT_EQ(ELF64_ST_VISIBILITY(symbol.other) == STV_HIDDEN, listed.is_hidden);
        // It has no sizes for labels, and a function's is that of its code.
        if (!listed.is_label && listed.mapping != "DS") {
            EXPECT_EQ(symbol.size, listed.size);
        }
        EXPECT_EQ((symbol.other & object::kSizeIsBound) != 0, listed.is_label && !is_function);
    }
};

TEST_F(Symbols, OfClangsObjectsAreLlvmNms) {
    for (const int bits : {32, 64}) {
        for (const char* flags : {"-O0 -fno-data-sections", "-O2 -ffunction-sections",
                                  "-xc++ -O0 -ffunction-sections", "-xc++ -O2 -fno-data-sections"}) {
            SCOPED_TRACE(fmt::format("{} bits, {}", bits, flags));
            sh(fmt::format("{} {} {} -o a.o", aix_clang(bits), flags,
                           source_path("tests/xcoff/data/symbols.c")));
            EXPECT_GE(expect_agreement(unpack_file(path("a.o")), "a.o"), 17);
        }
    }
}

TEST_F(Symbols, OfAixProgramsAreLlvmNms) {
    EXPECT_EQ(expect_agreement(unpack_file(aix_program(32)), aix_program(32)), 34);
    EXPECT_EQ(expect_agreement(unpack_file(aix_program(64)), aix_program(64)), 29);
}

TEST_F(Symbols, OfAixArchivesAreLlvmNms) {
    const std::string archive = aix_sample("bigar-ppc64");
    std::string names;
    for (const Blob& member : object::archive_members(Blob::open(archive))) {
        const std::string& whole = member.origin().file;
        const std::string name = whole.substr(archive.size() + 1, whole.size() - archive.size() - 2);
        sh(fmt::format("llvm-ar-19 x {} {}", archive, name));
        EXPECT_EQ(expect_agreement(member, name), 1);
        names += name + '\n';
    }
    EXPECT_EQ(names, sh("llvm-ar-19 t " + archive));
    EXPECT_THAT(object::archive_members(Blob::open(aix_sample("bigar-empty"))), testing::IsEmpty());
}

}  // namespace
}  // namespace symtype::test
