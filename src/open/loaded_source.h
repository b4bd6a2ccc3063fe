#pragma once

#include "open/type_loader.h"
#include "open/typed_file.h"

namespace symtype {

/// All of an image's types and declarations, and the definitions that those were made from.
struct LoadedTypes {
    LoadedTypes(const Blob& image, const OpenOptions& options, std::shared_ptr<const btf::File> base,
                bool prefers_ctf = false);

    TypeLoader loader;
    std::shared_ptr<OwnedGraph> graph;
};

/// Types that must be read and deduplicated before use: DWARF, or the BTF of several objects.
/// `files` has the image's DWARF, if it is an ELF file that has any. Nothing is read until it is asked for.
std::unique_ptr<TypeSource> open_loaded_source(Blob image, ObjectFiles files, const OpenOptions& options,
                                               std::string_view format);

}  // namespace symtype
