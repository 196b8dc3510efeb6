// Edges are sorted by type, and within a type by node. The edges of one type and node, a run, are
// summed before their product, a tile of runs at a time. So there is one product for each run, and
// nothing leaves the cache between the sum and the product.
#include "kernel/message/relational_spmm.h"

#include <algorithm>
#include <vector>

#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/pieces.h"
#include "kernel/core/cpu/widened.h"
#include "kernel/dense/cpu/gemm.h"
#include "kernel/message/cpu/weighted_sum.h"

namespace mxdgl::cpu {
namespace {

// The edges of an order, sorted stably by type.
template <class Acc>
struct TypedEdges {
  TypedEdges(const EdgeOrder& order, const TypedMessage& message)
      : nodes(order.graph().num_edges),
        neighbors(nodes.size() + kLookahead),
        factors(nodes.size()) {
    const Csr& graph = order.graph();
    const Array& etypes = message.etypes;
    const Target end = order.grouped_by();
    const Buffer<int64_t> types = ReadIdsBelow(etypes, etypes.rows(), message.weight.rows());
    const Acc* norm = message.norm ? Widened(*message.norm).As<Acc>() : nullptr;
    const Buffer<uint32_t> all_nodes(nodes.size()), all_neighbors(nodes.size());
    const Buffer<int64_t> keys(nodes.size());
    const Buffer<Acc> scales(nodes.size());
    ParallelForRuns(nodes.size(), [&](const EdgeRun& entries) {
      const EdgeRun run = order.Run(entries.begin, entries.count);
      uint32_t ids[kRunLength];
      order.ReadEdgeIds(etypes, run, ids);
      order.ReadNodes(end, run, &all_nodes[run.begin]);
      order.ReadNodes(OtherEnd(end), run, &all_neighbors[run.begin]);
      for (int64_t i = 0; i < run.count; ++i) {
        keys[run.begin + i] = types[ids[i]];
        scales[run.begin + i] = norm ? norm[ids[i]] : 1;
      }
      if (message.use_stored_weights) MultiplyByWeights(graph, run, &scales[run.begin]);
    });
    by_type = GroupIndices(keys, message.weight.rows());
    ParallelFor(nodes.size(), kGrain, [&](int64_t i, int64_t stop) {
      for (; i < stop; ++i) {
        const int64_t entry = by_type.positions[i];
        nodes[i] = all_nodes[entry], neighbors[i] = all_neighbors[entry],
        factors[i] = scales[entry];
      }
    });
    std::fill(neighbors.end() - kLookahead, neighbors.end(), 0);
  }

  RowSpan OfType(int64_t type) const { return {by_type.offsets[type], by_type.offsets[type + 1]}; }

  RowSpan OfTypeAndNodes(int64_t type, int64_t begin, int64_t end) const {
    const RowSpan all = OfType(type);
    const auto find = [&](int64_t node) {
      return std::lower_bound(&nodes[all.begin], &nodes[all.end], node) - nodes.data();
    };
    return {find(begin), find(end)};
  }

  EdgeGroups by_type;
  Buffer<uint32_t> nodes;
  Buffer<uint32_t> neighbors;
  Buffer<Acc> factors;
};

// Steps through some edges of one type, and sums the neighbours' rows for a tile of runs at a time.
template <class Acc>
class RunSums {
 public:
  RunSums(const TypedEdges<Acc>& edges, const Array& rows)
      : edges_(edges), rows_(rows), sums_(kTileRows, rows.width()) {}

  // Takes the next runs off the front of `left`, if there are any.
  bool Next(RowSpan& left) {
    first_ = left.begin;
    for (count_ = 0; count_ < kTileRows && left.size() > 0;) {
      const uint32_t node = edges_.nodes[left.begin];
      while (++left.begin < left.end && edges_.nodes[left.begin] == node) {
      }
      offsets_[++count_] = static_cast<uint32_t>(left.begin - first_);
    }
    if (count_ == 0) return false;
    const int64_t start = 0, width = rows_.width();
    EdgeBatch batch = {};
    batch.dtype = rows_.dtype;
    batch.lhs = batch.rhs = {rows_.data, &edges_.neighbors[first_], width, true, &start};
    batch.run_length = width, batch.num_runs = 1, batch.out_stride = sums_.stride();
    batch.num_groups = count_, batch.offsets = offsets_;
    batch.factors = &edges_.factors[first_], batch.factors_per_edge = 1;
    batch.upcoming[0] = batch.upcoming[1] = offsets_;
    vector::ReduceGroups(batch, Reducer::kSum, sums_.Row(0), nullptr);
    return true;
  }

  int count() const { return count_; }
  Matrix<Acc> sums() const { return sums_.FirstRows(count_); }
  RowSpan EdgesOf(int run) const { return {first_ + offsets_[run], first_ + offsets_[run + 1]}; }
  int64_t NodeOf(int run) const { return edges_.nodes[EdgesOf(run).begin]; }

 private:
  const TypedEdges<Acc>& edges_;
  const Array& rows_;
  const Tile<Acc> sums_;
  int64_t first_ = 0;
  int count_ = 0;
  uint32_t offsets_[kTileRows + 1] = {};
};

// Multiplies a tile by the block-diagonal matrix of one type, or by its transpose.
template <class Acc>
class BlockProduct {
 public:
  BlockProduct(const Array& weight, bool is_transposed)
      : weight_(weight),
        is_transposed_(is_transposed),
        depth_(weight.shape[2 + is_transposed]),
        width_(weight.shape[3 - is_transposed]) {
    for (int64_t block = 0; block < weight.shape[1]; ++block) {
      blocks_.emplace_back(depth_, width_);
      results_.emplace_back(kTileRows, width_);
    }
  }

  void Select(int64_t type) {
    Acc* values = weight_.As<Acc>() + type * weight_.width();
    for (const Tile<Acc>& block : blocks_) {
      const Matrix<Acc> matrix = {values, weight_.shape[2], weight_.shape[3], weight_.shape[3]};
      block.Read(is_transposed_ ? matrix.Transposed() : matrix, 0, depth_);
      values += depth_ * width_;
    }
  }

  void Multiply(const Matrix<Acc>& rows) {
    for (size_t i = 0; i < blocks_.size(); ++i) {
      gemm(rows.Columns(i * depth_, depth_), blocks_[i].FirstRows(depth_),
           results_[i].FirstRows(rows.rows));
    }
  }

  void AddRowTo(int64_t row, Acc* sum) const {
    for (const Tile<Acc>& result : results_) {
      std::transform(sum, sum + width_, result.Row(row), sum, std::plus());
      sum += width_;
    }
  }

  Gemm<Acc> gemm;

 private:
  const Array& weight_;
  const bool is_transposed_;
  const int64_t depth_;
  const int64_t width_;
  std::vector<Tile<Acc>> blocks_;
  std::vector<Tile<Acc>> results_;
};

// Into destinations, this is the forward pass. Into sources, it gives the features' gradient.
template <class Acc>
void Propagate(const Csr& graph, const TypedMessage& message, const Array& rows, Target end,
               const Array& out) {
  const EdgeOrder order = EdgeOrder::ByNode(graph, end);
  const TypedEdges<Acc> edges(order, message);
  const Array weight = Widened(message.weight), sums = RoomToCompute(out);
  const int64_t width = out.width();
  // A task copies each matrix that it uses, so it should have many edges for each.
  const int64_t grain = std::max(kTileRows, kMultiplicationsPerTask / weight.width());
  ParallelForRows(order.offsets(), out.rows(), grain, [&](int64_t begin, int64_t stop) {
    const auto sum_of = [&](int64_t node) { return sums.As<Acc>() + node * width; };
    std::fill(sum_of(begin), sum_of(stop), 0);
    RunSums<Acc> runs(edges, rows);
    BlockProduct<Acc> product(weight, end == Target::kSource);
    for (int64_t type = 0; type < weight.rows(); ++type) {
      RowSpan left = edges.OfTypeAndNodes(type, begin, stop);
      if (left.size() > 0) product.Select(type);
      while (runs.Next(left)) {
        for (int i = 0; i < runs.count(); ++i)
          product.gemm.WillRead(sum_of(runs.NodeOf(i)), width * sizeof(Acc));
        product.Multiply(runs.sums());
        for (int i = 0; i < runs.count(); ++i) product.AddRowTo(i, sum_of(runs.NodeOf(i)));
      }
    }
  });
  RoundInto(sums, out);
}

// Calls visit(type, edges) for each type that has edges in the piece.
template <class Acc, class Visit>
void ForEachType(const TypedEdges<Acc>& edges, const Piece<Acc>& piece, Visit visit) {
  RowSpan own = {piece.entries.begin, piece.entries.begin};
  for (int64_t type = piece.first_group; own.end < piece.entries.end; ++type) {
    own = {own.end, std::min(edges.OfType(type).end, piece.entries.end)};
    if (own.size() > 0) visit(type, own);
  }
}

// Each type sums the outer products of its runs' sums and their destinations' gradients.
template <class Acc>
void WeightGradient(const TypedEdges<Acc>& edges, const Array& feat, const Array& out_grad,
                    const Array& weight_grad) {
  const Array sums = RoomToCompute(weight_grad);
  Clear(sums);
  const int64_t blocks = sums.shape[1], depth = sums.shape[2], width = sums.shape[3];
  const int64_t num_pieces = CountPieces(edges.nodes.size(), 32 * kTileRows);
  AddInPieces<Acc>(edges.by_type.offsets.data(), num_pieces, sums, [&](Piece<Acc>& piece) {
    RunSums<Acc> runs(edges, feat);
    const Tile<Acc> upstream(kTileRows, width), total(blocks * depth, width);
    Gemm<Acc> gemm;
    ForEachType(edges, piece, [&](int64_t type, RowSpan left) {
      for (bool accumulates = false; runs.Next(left); accumulates = true) {
        for (int64_t block = 0; block < blocks; ++block) {
          for (int i = 0; i < runs.count(); ++i)
            upstream.ReadRow(i, out_grad.As<Acc>() + (runs.NodeOf(i) * blocks + block) * width);
          gemm(runs.sums().Columns(block * depth, depth).Transposed(),
               upstream.FirstRows(runs.count()), total.Rows(block * depth, depth), accumulates);
        }
      }
      for (int64_t row = 0; row < blocks * depth; ++row)
        total.WriteRow(row, piece.SumOf(type) + row * width);
    });
  });
  RoundInto(sums, weight_grad);
}

// For each edge, in storage order: dot(feat[source], out_grad[destination] @ its matrix.T).
template <class Acc>
Array ScaleGradients(const TypedEdges<Acc>& edges, const Array& feat, const Array& weight,
                     const Array& out_grad) {
  const Array dots = Scratch(feat.dtype, {edges.nodes.size(), 1});
  const int64_t* offsets = edges.by_type.offsets.data();
  ParallelFor(dots.rows(), 32 * kTileRows, [&](int64_t begin, int64_t end) {
    const Tile<Acc> upstream(kTileRows, out_grad.width());
    const Buffer<Acc> rows(kTileRows * feat.width());
    BlockProduct<Acc> product(weight, /*is_transposed=*/true);
    HeadDots dot(feat.Reshaped({feat.rows(), 1, feat.width()}));
    for (int64_t type = -1, count; begin < end; begin += count) {
      if (type < 0 || begin == offsets[type + 1]) {
        type = std::upper_bound(offsets, offsets + weight.rows(), begin) - offsets - 1;
        product.Select(type);
      }
      count = std::min({kTileRows, end - begin, offsets[type + 1] - begin});
      BatchRows sources, runs = {};
      std::copy_n(&edges.neighbors[begin], count + kLookahead, sources.data());
      int num_runs = 0;
      for (int64_t i = 0; i < count; ++i) {
        const int64_t node = edges.nodes[begin + i];
        if (i == 0 || node != edges.nodes[begin + i - 1])
          upstream.ReadRow(num_runs++, out_grad.As<Acc>() + node * out_grad.width());
        runs[i] = num_runs - 1;
      }
      product.Multiply(upstream.FirstRows(num_runs));
      std::fill_n(rows.data(), num_runs * feat.width(), 0);
      for (int i = 0; i < num_runs; ++i) product.AddRowTo(i, &rows[i * feat.width()]);
      Acc results[kTileRows];
      dot(feat.data, sources, rows.data(), runs, count, results);
      for (int64_t i = 0; i < count; ++i)
        dots.As<Acc>()[edges.by_type.positions[begin + i]] = results[i];
    }
  });
  return dots;
}

template <class Acc>
void Differentiate(const Csr& graph, const TypedMessage& message, const Array& out_grad,
                   const TypedGradients& gradients) {
  if (gradients.feat) Propagate<Acc>(graph, message, out_grad, Target::kSource, *gradients.feat);
  if (!gradients.weight && !gradients.norm) return;
  const TypedEdges<Acc> edges(EdgeOrder::ByNode(graph, Target::kDestination), message);
  const Array feat = Widened(message.feat);
  if (gradients.weight) WeightGradient(edges, feat, out_grad, *gradients.weight);
  if (!gradients.norm) return;
  const Array dots = ScaleGradients(edges, feat, Widened(message.weight), out_grad);
  const Array by_id = RoomToCompute(*gradients.norm);
  ReorderEdges(graph, InStorageOrder(dots), {by_id, Target::kEdge});
  RoundInto(by_id, *gradients.norm);
}

void RelationalSpmm(const Csr& graph, const TypedMessage& message, const Array& out) {
  CheckIndptr(graph);
  DispatchFloat(out.dtype, [&](auto type) {
    Propagate<Accumulator<decltype(type)>>(graph, message, Widened(message.feat),
                                           Target::kDestination, out);
  });
}

void RelationalSpmmGradient(const Csr& graph, const TypedMessage& message, const Array& out_grad,
                            const TypedGradients& gradients) {
  CheckIndptr(graph);
  DispatchFloat(out_grad.dtype, [&](auto type) {
    Differentiate<Accumulator<decltype(type)>>(graph, message, Widened(out_grad), gradients);
  });
}

const int64_t* LookupColumns(const Csr& graph, const Array& etypes, int64_t num_types,
                             const Array& ids, int64_t count) {
  CheckIndptr(graph);
  const Buffer<int64_t> types = ReadIdsBelow(etypes, etypes.rows(), num_types);
  const Buffer<int64_t> rows = ReadIdsBelow(ids, ids.rows(), count);
  int64_t* columns = Scratch<int64_t>(graph.num_edges);
  ParallelForRuns(graph.num_edges, [&](const EdgeRun& run) {
    uint32_t edge_ids[kRunLength], sources[kRunLength];
    ReadEdgeIds(graph, etypes, run, edge_ids);
    ReadColumns(graph, run, sources);
    run.ForEach([&](int64_t i, int64_t position) {
      columns[position] = types[edge_ids[i]] * count + rows[sources[i]];
    });
  });
  return columns;
}

const OnCpu kRelationalSpmm(mxdgl::RelationalSpmm, RelationalSpmm);
const OnCpu kRelationalSpmmGradient(mxdgl::RelationalSpmmGradient, RelationalSpmmGradient);
const OnCpu kTypedColumns(mxdgl::LookupColumns, LookupColumns);

}  // namespace
}  // namespace mxdgl::cpu
