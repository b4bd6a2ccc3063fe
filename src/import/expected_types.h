#pragma once

#include <map>

#include "import/request.h"
#include "open/typed_file.h"
#include "types/compare/side.h"

namespace symtype::imports {

/// The types that an importer declared, from the structs of its records.
class ExpectedTypes {
public:
    struct Declared {
        Side* side = nullptr;
        /// Several if units that have the same record disagree. None if the importer's types lack the record.
        std::vector<TypeId> types;
        std::string_view scope;  ///< The C++ namespaces around the record, as in "net::".
    };

    ExpectedTypes(const Blob& importer, const OpenOptions& options);

    Declared find(const Request& request);
    /// Why find() found nothing, and what to do about it.
    [[nodiscard]] std::string why_not() const;

private:
    struct Source {
        Source(TypeSource& source, const std::string& file);
        Source(const Source&) = delete;
        Source& operator=(const Source&) = delete;

        std::shared_ptr<const TypeGraph> graph;
        Side side;
        std::map<std::string_view, Declared> by_tag;
    };

    TypedFile file_;
    std::map<const TypeSource*, Source> sources_;
};

}  // namespace symtype::imports
