#include "kernel/sampling/cpu/weight_tables.h"

#include <numeric>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/edge_values.h"
#include "kernel/sampling/latest_weights.h"

namespace mxdgl::cpu {

WeightTable::WeightTable(std::vector<double> weights) : totals_(std::move(weights)) {
  std::partial_sum(totals_.begin(), totals_.end(), totals_.begin());
  if (total() == 0) return;
  // The guide of an interval is the number of totals before it. The last total is in none of those.
  guides_.resize(totals_.size() + 1);
  for (size_t i = 0; i + 1 < totals_.size(); ++i) ++guides_[IntervalOf(totals_[i]) + 1];
  std::partial_sum(guides_.begin(), guides_.end(), guides_.begin());
}

WeightTables::WeightTables(const Csr& graph, const Array& weights)
    : graph_(graph), weights_(weights) {
  const auto make = [&] { return std::make_shared<RowTables<WeightTable>>(graph.num_rows); };
  tables_ = ForLatestWeights(graph, weights, make);
}

const WeightTable& WeightTables::Of(int64_t row) const {
  return tables_->Of(row, [&] {
    const RowSpan span = CheckedRow(graph_, row);
    std::vector<double> weights(span.size());
    for (int64_t i = 0; i < span.size(); ++i) {
      weights[i] = CheckedWeight(weights_, EdgeIdAt(graph_, span.begin + i), "edge");
    }
    return WeightTable(std::move(weights));
  });
}

}  // namespace mxdgl::cpu
