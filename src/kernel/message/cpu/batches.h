// Load balancing over an EdgeOrder's groups. Threads take ranges with equal numbers of edges, and
// go through them in batches of whole groups. A hub, which is a group longer than a batch, is cut
// into pieces at fixed places, so that no result depends on the thread count.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/message/cpu/vector/kernels.h"
#include "kernel/message/spmm.h"
#include "kernel/structure/cpu/edge_order.h"

namespace mxdgl::cpu {

// One id for each edge of a batch, with room for the vector code to look ahead.
using BatchRows = std::array<uint32_t, kBatchSize + 2 * kLookahead>;

// 0, 1, 2...: the offsets of groups of one edge each.
inline constexpr BatchRows kIota = [] {
  BatchRows numbers = {};
  for (uint32_t i = 0; i < numbers.size(); ++i) numbers[i] = i;
  return numbers;
}();

// Fills `rows` with `operand`'s row index for each of `edges`, and for kLookahead edges more.
void ReadBatchRows(const EdgeOrder& order, const Operand& operand, RowSpan edges, BatchRows& rows);

// Consecutive whole groups, or one piece of a hub.
struct Batch {
  RowSpan edges = {0, 0};
  int64_t first_group = 0;  // Unknown for a piece.
  int num_groups = 0;
  const uint32_t* offsets = nullptr;  // Relative to edges.begin.
  bool is_piece = false;
};

// A batch in which each of `edges` is a group of its own.
inline Batch SingletonGroups(RowSpan edges) {
  return {edges, edges.begin, static_cast<int>(edges.size()), kIota.data()};
}

// Steps through the batches of one range of groups, and sets its hubs aside.
class BatchCursor : public Batch {
 public:
  BatchCursor(const int64_t* offsets, int64_t begin, int64_t end)
      : Batch{{0, 0}, begin, 0, own_offsets_}, all_offsets_(offsets), end_(end) {}
  BatchCursor(const BatchCursor&) = delete;

  // Moves to the next batch, of at most `max_groups` groups, if there is one.
  bool Next(int64_t max_groups = kBatchSize);

  std::vector<int64_t> hubs;

 private:
  uint32_t own_offsets_[kBatchSize + 1] = {};
  const int64_t* all_offsets_;
  int64_t end_;
};

// Hub i is groups[i], and consists of pieces [first_piece[i], first_piece[i + 1]).
struct Hubs {
  struct Piece {
    int64_t begin;
    uint32_t offsets[2];
  };

  Batch PieceAt(int64_t i) const {
    const Piece& piece = pieces[i];
    return {{piece.begin, piece.begin + piece.offsets[1]}, 0, 1, piece.offsets, true};
  }

  std::vector<int64_t> groups;
  std::vector<int64_t> first_piece = {0};
  std::vector<Piece> pieces;
};

// Runs `task` on cursors that together cover the order, and returns the hubs that they skipped.
Hubs ForEachBatch(const EdgeOrder& order, int64_t grain,
                  const std::function<void(BatchCursor&)>& task);

}  // namespace mxdgl::cpu
