#include "kernel/message/cpu/batches.h"

#include <algorithm>
#include <mutex>

namespace mxdgl::cpu {

void ReadBatchRows(const EdgeOrder& order, const Operand& operand, RowSpan edges, BatchRows& rows) {
  const int64_t end = std::min(edges.end + kLookahead, order.graph().num_edges);
  const EdgeRun run = order.Run(edges.begin, end - edges.begin);
  if (operand.is_by_position) {
    ReadPositions(run, rows.data());
  } else if (operand.target == Target::kEdge) {
    order.ReadEdgeIds(operand.array, run, rows.data());
  } else {
    order.ReadNodes(operand.target, run, rows.data());
  }
  std::fill_n(rows.data() + run.count, kLookahead, 0);
}

bool BatchCursor::Next(int64_t max_groups) {
  for (first_group += num_groups; first_group < end_; hubs.push_back(first_group++)) {
    const int64_t* from = all_offsets_ + first_group;
    const int64_t limit = std::min(max_groups, end_ - first_group);
    int count = 0;
    for (; count < limit && from[count + 1] - from[0] <= kBatchSize; ++count) {
      own_offsets_[count + 1] = static_cast<uint32_t>(from[count + 1] - from[0]);
    }
    num_groups = count;
    edges = {from[0], from[count]};
    if (count > 0) return true;
  }
  return false;
}

Hubs ForEachBatch(const EdgeOrder& order, int64_t grain,
                  const std::function<void(BatchCursor&)>& task) {
  Hubs hubs;
  std::mutex mutex;
  ParallelForRows(order.offsets(), order.num_groups(), grain, [&](int64_t begin, int64_t end) {
    BatchCursor cursor(order.offsets(), begin, end);
    task(cursor);
    const std::lock_guard lock(mutex);
    hubs.groups.insert(hubs.groups.end(), cursor.hubs.begin(), cursor.hubs.end());
  });
  for (const int64_t hub : hubs.groups) {
    const int64_t end = order.offsets()[hub + 1];
    for (int64_t begin = order.offsets()[hub]; begin < end; begin += kBatchSize) {
      const auto size = static_cast<uint32_t>(std::min<int64_t>(kBatchSize, end - begin));
      hubs.pieces.push_back({begin, {0, size}});
    }
    hubs.first_piece.push_back(hubs.pieces.size());
  }
  return hubs;
}

}  // namespace mxdgl::cpu
