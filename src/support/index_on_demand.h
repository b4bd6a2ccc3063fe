#pragma once

#include "support/lazy.h"

namespace symtype {

/// An index that is made only once the searches have cost about as much. Thread-safe.
template <typename Index>
class IndexOnDemand {
public:
    explicit IndexOnDemand(size_t searches_first) : searches_first_(searches_first) {}

    /// Null if the caller is to search. `make` returns a unique_ptr.
    const Index* get(auto make) const {
        if (index_.if_made() == nullptr && searches_++ < searches_first_) return nullptr;
        return &index_.get(mutex_, make);
    }

private:
    size_t searches_first_;
    mutable std::atomic<size_t> searches_ = 0;
    mutable std::mutex mutex_;
    Lazy<Index> index_;
};

}  // namespace symtype
