// Weighted draws whose cost does not grow with the row.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "kernel/core/array.h"
#include "kernel/core/cpu/row_tables.h"
#include "kernel/sampling/draw.h"

namespace mxdgl::cpu {

// A row's running totals, with the guide table of Chen and Asau: for each of as many equal
// intervals as there are entries, the first total that reaches it. So a search spans one entry on
// average.
class WeightTable {
 public:
  explicit WeightTable(std::vector<double> weights);

  double total() const { return totals_.back(); }

  // The total must be positive.
  uint32_t Draw(RandomStream& random) const {
    const double point = DrawPoint(random, total()), *first = totals_.data();
    const uint32_t* guide = &guides_[IntervalOf(point)];
    return static_cast<uint32_t>(std::lower_bound(first + guide[0], first + guide[1], point) -
                                 first);
  }

 private:
  size_t IntervalOf(double point) const {
    return static_cast<size_t>(point / total() * static_cast<double>(totals_.size() - 1));
  }

  std::vector<double> totals_;
  std::vector<uint32_t> guides_;
};

// The tables of a graph's rows under some weights.
class WeightTables {
 public:
  WeightTables(const Csr& graph, const Array& weights);

  const WeightTable& Of(int64_t row) const;

 private:
  const Csr& graph_;
  const Array& weights_;
  std::shared_ptr<RowTables<WeightTable>> tables_;
};

}  // namespace mxdgl::cpu
