#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "support/hash.h"
#include "types/query/type_names.h"

namespace symtype {

/// Answers as find_types() does, for many names: the graph is read once. It must outlive this.
class TypeNameIndex {
public:
    explicit TypeNameIndex(const TypeGraph& graph);

    [[nodiscard]] std::vector<TypeId> find(const TypeName& wanted) const;

private:
    const TypeGraph& graph_;
    boost::unordered_flat_map<std::string_view, boost::container::small_vector<TypeId, 2>, TextHash> named_;
    std::vector<TypeId> integers_;
};

}  // namespace symtype
