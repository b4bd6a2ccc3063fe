#include "import/expected_types.h"

#include "dwarf/reader.h"

namespace symtype::imports {
namespace {

OpenOptions options_for(const Blob& importer, OpenOptions options) {
    // A module's BTF rests on its kernel's, which holds the definitions of what the module left opaque.
    const object::ElfFile elf(importer);
    options.dwarf_only = elf.relocatable() && dwarf::unit_bytes(elf) != 0;
    options.may_be_untyped = true;
    options.binds_forwards = true;
    return options;
}

}  // namespace

ExpectedTypes::ExpectedTypes(const Blob& importer, const OpenOptions& options)
    : file_(importer, options_for(importer, options)) {}

ExpectedTypes::Source::Source(TypeSource& source, const std::string& file)
    : graph(source.graph()), side(*graph, Vocabulary::of(source.format()), file) {
    std::vector<Member> scratch;
    for (const TypeId record : graph->select({Kind::Struct}, std::nullopt)) {
        // In C++ its namespaces come first.
        const std::string_view name = graph->name_of(record);
        const size_t start = name.find("symtype_import_");
        if (start == std::string_view::npos) continue;
        const Members members = graph->members(record, scratch);
        const Type pointer = members.empty() ? Type{} : side.core_of(members[0].type);
        if (pointer.kind != Kind::Pointer) continue;
        Declared& declared = by_tag[name.substr(start)];
        declared.side = &side;
        declared.types.push_back(pointer.target);
        declared.scope = name.substr(0, start);
    }
}

ExpectedTypes::Declared ExpectedTypes::find(const Request& request) {
    Declared declared;
    file_.first_source([&](TypeSource& format) {
        Source& source = sources_.try_emplace(&format, format, file_.name()).first->second;
        const auto found = source.by_tag.find(request.tag);
        if (found != source.by_tag.end()) declared = found->second;
        return declared.side != nullptr;
    });
    return declared;
}

std::string ExpectedTypes::why_not() const {
    return fmt::format(
        "{} {}; compile it with -g, and run `symtype encode FILE --into FILE` before you strip it",
        file_.name(), file_.why_untyped().empty() ? "has no type for your declaration" : file_.why_untyped());
}

}  // namespace symtype::imports
