#pragma once

#include <cstdint>
#include <vector>

#include "kernel/array.h"

namespace mxdgl {

// Consecutive runs of the rows of an array.
class Segments {
 public:
  // The lengths must be whole, not negative, and add up to the number of `rows`' rows.
  Segments(const Array& lengths, const Array& rows);

  int64_t size() const { return static_cast<int64_t>(offsets_.size()) - 1; }
  const int64_t* offsets() const { return offsets_.data(); }

  // Segments are destinations, rows are edges in storage order, and there are no sources.
  Csr AsGraph() const {
    return {"the segments", size(),  0,       offsets_.back(),
            offsets(),      nullptr, nullptr, DType::kFloat32};
  }

 private:
  std::vector<int64_t> offsets_;
};

}  // namespace mxdgl
