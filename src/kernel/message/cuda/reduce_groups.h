// Reduces each group of an EdgeOrder into one row, without atomics and in a fixed order.
//
// A warp takes a group and a tile of its row. Its lanes look up 32 edges together, and then span
// the row, each with one unit of it. If the row is narrow, several subwarps take an edge each and
// merge at the end.
//
// A hub, which is a group longer than a chunk, is cut where chunks of the whole order end. A chunk
// then meets at most two hubs, at its two ends, so the pieces need neither a list nor a count.
//
// A Reduction is copied to the device, and has:
//   kEdgesInFlight                        how many terms a lane loads before it merges any
//   Edge ReadEdge(position, group)        what one lane loads about an edge for all of them
//   Place Locate(unit)                    what a lane works out once about its part of a row
//   State Term(Edge, group, Place)        the state of that edge alone
//   static State Empty()
//   static void Merge(State&, State)
//   void Write(State, group, unit)
#pragma once

#include <cstdint>

#include "kernel/core/cuda/warp.h"
#include "kernel/structure/cuda/edge_order.h"

namespace mxdgl::cuda {

constexpr int64_t kChunkEdges = 256;

template <class Reduction>
struct GroupReducer {
  using State = typename Reduction::State;
  static constexpr int64_t kNoHub = -1;

  // The pieces of hubs come first, so that the longest work does not start last.
  __device__ void operator()(int64_t warp) const {
    const int64_t task = num_tiles == 1 ? warp : warp / num_tiles;
    const int64_t unit = (warp - task * num_tiles) * kWarpLanes + subwarps.lane();
    const bool is_piece = task < num_pieces;
    const int64_t group = is_piece ? HubOf(task) : task - num_pieces;
    if (is_piece && LaneIndex() == 0 && unit == 0) hubs[task] = group;
    if (group == kNoHub) return;

    RowSpan entries = order.Group(group);
    if (is_piece) {
      const int64_t start = task / 2 * kChunkEdges;
      entries = {Max(entries.begin, start), Min(entries.end, start + kChunkEdges)};
    } else if (entries.size() > kChunkEdges) {
      return;
    }
    const State state = Reduce(entries, group, Min(unit, num_units - 1));
    if (subwarps.index() > 0 || unit >= num_units) return;
    if (is_piece) {
      pieces[task * num_units + unit] = state;
    } else {
      reduction.Write(state, group, unit);
    }
  }

  // Piece 2c belongs to a hub that continues into chunk c, and 2c + 1 to one that starts in it.
  __device__ int64_t HubOf(int64_t piece) const {
    const int64_t start = piece / 2 * kChunkEdges;
    const bool starts_here = piece % 2 == 1;
    const int64_t entry = starts_here ? Min(start + kChunkEdges, order.graph.num_edges) - 1 : start;
    const int64_t group = GroupOf(order.offsets, order.num_groups, entry);
    const RowSpan entries = order.Group(group);
    const bool is_its = entries.size() > kChunkEdges && (entries.begin >= start) == starts_here;
    return is_its ? group : kNoHub;
  }

  // Lanes past the last edge or unit repeat it, so that no branch stands between the loads.
  __device__ State Reduce(RowSpan entries, int64_t group, int64_t unit) const {
    constexpr int kInFlight = Reduction::kEdgesInFlight;
    const auto place = reduction.Locate(unit);
    State state = Reduction::Empty();
    for (int64_t first = entries.begin; first < entries.end; first += kWarpLanes) {
      const int count = static_cast<int>(Min<int64_t>(entries.end - first, kWarpLanes));
      const auto edge =
          reduction.ReadEdge(order.Position(first + Min(LaneIndex(), count - 1)), group);
      for (int done = 0; done < count; done += kInFlight * subwarps.count()) {
        State terms[kInFlight];
#pragma unroll
        for (int i = 0; i < kInFlight; ++i) {
          const int lane = Min(done + i * subwarps.count() + subwarps.index(), count - 1);
          terms[i] = reduction.Term(WarpShuffle(edge, lane), group, place);
        }
#pragma unroll
        for (int i = 0; i < kInFlight; ++i) {
          if (done + i * subwarps.count() + subwarps.index() < count)
            Reduction::Merge(state, terms[i]);
        }
      }
    }
    for (int distance = subwarps.size(); distance < kWarpLanes; distance *= 2) {
      Reduction::Merge(state, WarpShuffle(state, LaneIndex() ^ distance));
    }
    return state;
  }

  __device__ void MergeHub(int64_t chunk, int64_t unit) const {
    const int64_t first = 2 * chunk + 1, group = hubs[first];
    if (group == kNoHub) return;
    State state = pieces[first * num_units + unit];
    const int64_t end = 2 * DivideUp(order.Group(group).end, kChunkEdges);
#pragma unroll 8
    for (int64_t piece = first + 1; piece < end; piece += 2) {
      Reduction::Merge(state, pieces[piece * num_units + unit]);
    }
    reduction.Write(state, group, unit);
  }

  EdgeOrder order;
  Reduction reduction;
  int64_t num_units;
  int64_t num_tiles;
  Subwarps subwarps;
  int64_t num_pieces;
  int64_t* hubs;  // The group of each piece.
  State* pieces;
};

template <class Reduction>
void ReduceGroups(const EdgeOrder& order, int64_t num_units, const Reduction& reduction) {
  const ScratchScope scope;
  const int64_t num_edges = order.graph.num_edges;
  const int64_t num_chunks = num_edges > kChunkEdges ? DivideUp(num_edges, kChunkEdges) : 0;
  const GroupReducer<Reduction> reducer = {
      order,
      reduction,
      num_units,
      DivideUp(num_units, kWarpLanes),
      Subwarps(num_units),
      2 * num_chunks,
      Scratch<int64_t>(2 * num_chunks),
      Scratch<typename Reduction::State>(2 * num_chunks * num_units)};
  ForEachWarp((reducer.num_pieces + order.num_groups) * reducer.num_tiles, reducer);
  ForEach(num_chunks * num_units, [=] __device__(int64_t i) {
    reducer.MergeHub(i / reducer.num_units, i % reducer.num_units);
  });
}

}  // namespace mxdgl::cuda
