#include "kernel/sampling/cpu/weight_tables.h"

#include <mutex>
#include <numeric>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/edge_values.h"

namespace mxdgl::cpu {
namespace {

struct Latest {
  std::mutex mutex;
  std::weak_ptr<Prepared> weights;
  std::shared_ptr<RowTables<WeightTable>> tables;
};

}  // namespace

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
  if (!weights.prepared) {
    tables_ = make();
    return;
  }
  Latest& latest = graph.prepared->Get([] { return Latest(); });
  const std::lock_guard lock(latest.mutex);
  if (latest.weights.lock() != weights.prepared) {
    latest.tables = make();
    latest.weights = weights.prepared;
  }
  tables_ = latest.tables;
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
