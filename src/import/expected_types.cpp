#include "import/expected_types.h"

#include "dwarf/reader.h"

namespace symtype::imports {
namespace {

OpenOptions options_for(const Blob& importer, OpenOptions options) {
    // A module's BTF rests on its kernel's, which holds the definitions of what the module left opaque.
    const object::ElfFile elf(importer);
    options.dwarf_only = elf.relocatable() && dwarf::unit_bytes(elf) != 0;
    options.may_be_untyped = true;
    return options;
}

}  // namespace

ExpectedTypes::ExpectedTypes(const Blob& importer, const OpenOptions& options)
    : file_(importer, options_for(importer, options)) {}

ExpectedTypes::Declared ExpectedTypes::find(const Request& request) {
    Declared declared;
    file_.first_source([&](TypeSource& source) {
        if (!sources_.contains(&source)) {
            const auto graph = source.graph();
            sources_.emplace(&source,
                             Source{graph, Side(*graph, Vocabulary::of(source.format()), file_.name())});
        }
        declared.side = &sources_.at(&source).side;
        const TypeGraph& graph = declared.side->graph();
        std::vector<Member> scratch;
        for (const TypeId record : declared.side->definitions_of(Kind::Struct, request.tag)) {
            const Members members = graph.members(record, scratch);
            const Type pointer = members.empty() ? Type{} : declared.side->core_of(members[0].type);
            if (pointer.kind == Kind::Pointer) declared.types.push_back(pointer.target);
        }
        return !declared.types.empty();
    });
    return declared;
}

std::string ExpectedTypes::why_not() const {
    return fmt::format(
        "{} {}; compile it with -g, and run `symtype encode FILE --into FILE` before you strip it",
        file_.name(), file_.why_untyped().empty() ? "has no type for your declaration" : file_.why_untyped());
}

}  // namespace symtype::imports
