#include "kernel/structure/cpu/new_ids.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernel/core/cpu/buffer.h"
#include "kernel/core/cpu/edge_reads.h"

namespace mxdgl::cpu {
namespace {

// Up to this many possible ids for each one that occurs, marking them beats sorting.
constexpr uint64_t kMaxSparsity = 8;
constexpr int kBlock = 64;

// Fails, and changes nothing, if an id repeats.
bool RankByMarks(int64_t* ids, int64_t count, IdRange range, int64_t* sorted) {
  // A byte for each id, so that marking needs no read-modify-write. It then becomes the id's rank
  // within its block.
  const int64_t least = range.least, num_blocks = (range.most - least) / kBlock + 1;
  const Buffer<uint8_t> marks(num_blocks * kBlock);
  ZeroFill(marks.data(), marks.size());
  ParallelFor(count, 4 * kGrain, [&, marks = marks.data()](int64_t i, int64_t end) {
    for (; i < end; ++i) __atomic_store_n(marks + (ids[i] - least), 1, __ATOMIC_RELAXED);
  });
  const Buffer<int64_t> firsts(num_blocks + 1);
  ParallelFor(num_blocks, kGrain / 16, [&](int64_t block, int64_t end) {
    for (; block < end; ++block) {
      uint8_t *own = &marks[block * kBlock], rank = 0;
      for (int i = 0; i < kBlock; ++i) rank += std::exchange(own[i], rank);
      firsts[block] = rank;
    }
  });
  if (CountsToOffsets(firsts.data(), num_blocks) < count) return false;

  const bool has_gaps = range.most - least >= count;
  ParallelFor(count, 2 * kGrain, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      const int64_t offset = ids[i] - least;
      ids[i] = has_gaps ? firsts[offset / kBlock] + marks[offset] : offset;
      if (sorted) sorted[ids[i]] = least + offset;
    }
  });
  return true;
}

void RankBySorting(int64_t* ids, int64_t count, int64_t* sorted) {
  const Buffer<uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return ids[a] < ids[b]; });
  for (int64_t rank = 0; rank < count; ++rank) {
    const int64_t id = std::exchange(ids[order[rank]], rank);
    if (sorted) sorted[rank] = id;
  }
}

}  // namespace

int64_t NextEdgeId(const Csr& graph) {
  return std::min(RangeOfEdgeIds(graph).most, INT64_MAX - 1) + 1;
}

void CopyEdgeIds(const Csr& graph, RowSpan positions, int64_t shift, int64_t* out) {
  if (graph.has_weights()) return std::iota(out, out + positions.size(), positions.begin + shift);
  DispatchInteger(graph.dtype, [&](auto type) {
    const auto* ids = static_cast<const decltype(type)*>(graph.values);
    // Unsigned, since the sum of nonsensical ids may overflow.
    std::transform(ids + positions.begin, ids + positions.end, out,
                   [shift](int64_t id) { return id + static_cast<uint64_t>(shift); });
  });
}

void RankIds(int64_t* ids, int64_t count, int64_t* sorted) {
  if (count == 0) return;
  const IdRange range = RangeOfIds(ids, DType::kInt64, count);
  const bool is_dense = static_cast<uint64_t>(range.most) - range.least < kMaxSparsity * count;
  if (!is_dense || !RankByMarks(ids, count, range, sorted)) RankBySorting(ids, count, sorted);
}

int64_t* AllocateList(const CsrAllocator& allocate, int64_t count) {
  if (!allocate) return nullptr;
  const CsrBuffers list = allocate(count);
  list.indptr[0] = 0, list.indptr[1] = count;
  FillBytes(list.values, count, 1);
  return list.indices;
}

}  // namespace mxdgl::cpu
