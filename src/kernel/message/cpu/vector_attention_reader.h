// What both passes of vector attention read about a batch of edges.
#pragma once

#include <algorithm>
#include <vector>

#include "kernel/core/cpu/widened.h"
#include "kernel/dense/cpu/gemm.h"
#include "kernel/message/cpu/batches.h"
#include "kernel/message/vector_attention.h"

namespace mxdgl::cpu {

// What all threads share. All but the edge features are in the accumulator's type.
template <class T>
struct AttentionInputs : VectorAttentionArgs {
  using Acc = Accumulator<T>;

  explicit AttentionInputs(const VectorAttentionArgs& given)
      : VectorAttentionArgs(given),
        width(key.width()),
        edge_width(edge_feat ? edge_feat->width() : 0),
        projection(edge_width, width),
        zeros(width),
        ones(kBatchSize * heads(), 1) {
    query = Widened(query), key = Widened(key), value = attn ? key : Widened(value);
    if (attn) attn = Widened(*attn);
    if (edge_feat) projection.Read(WeightMatrix().Transposed(), 0, edge_width);
  }

  Matrix<T> WeightMatrix() const { return {edge_weight->As<T>(), width, edge_width, edge_width}; }

  const int64_t width;
  const int64_t edge_width;
  const Tile<Acc> projection;  // The transpose of edge_weight.
  const std::vector<Acc> zeros;
  const std::vector<Acc> ones;
};

// The ends and the projected features of up to `capacity` edges. One for each thread.
template <class T>
class AttentionReader {
 public:
  using Acc = Accumulator<T>;

  AttentionReader(const EdgeOrder& order, const AttentionInputs<T>& in, int64_t capacity)
      : features(in.edge_feat ? capacity : 0, in.edge_width),
        projected(in.edge_feat ? capacity : 0, in.width),
        order_(order),
        in_(in),
        scores_(capacity * in.heads()) {}

  void Read(RowSpan edges) {
    count = static_cast<int>(edges.size());
    ReadBatchRows(order_, {{}, Target::kSource}, edges, sources);
    ReadBatchRows(order_, {{}, Target::kDestination}, edges, destinations);
    if (!in_.edge_feat) return;
    ReadBatchRows(order_, {*in_.edge_feat, Target::kEdge}, edges, ids);
    const auto row = [&](int i) {
      return in_.edge_feat->template As<T>() + ids[i] * in_.edge_width;
    };
    for (int i = 0; i < count; ++i) {
      Prefetch(row(i + kLookahead), in_.edge_width * sizeof(T));
      features.ReadRow(i, row(i));
    }
    for (int first = 0; first < count; first += kTileRows) {
      const int64_t rows = std::min<int64_t>(kTileRows, count - first);
      gemm(features.Rows(first, rows), in_.projection.FirstRows(in_.edge_width),
           projected.Rows(first, rows));
    }
  }

  // The scores' operands.
  EdgeVectors Vectors() const {
    EdgeVectors vectors = Pairs(RowsOf(in_.query, destinations), in_.key, sources, true);
    vectors.attn = in_.attn ? in_.attn->data : nullptr;
    vectors.scale = in_.scale;
    return vectors;
  }

  // The operands of a plain dot product, or with no `query` those of vector::AddKeys.
  EdgeVectors Pairs(RowSource query, const Array& key, const BatchRows& rows,
                    bool adds_edges) const {
    const bool is_added = adds_edges && in_.edge_feat;
    return {key.dtype,
            count,
            in_.heads(),
            in_.depth(),
            query,
            RowsOf(key, rows),
            is_added ? projected.Row(0) : in_.zeros.data(),
            is_added ? projected.stride() : 0,
            nullptr,
            1,
            in_.negative_slope};
  }

  static RowSource RowsOf(const Array& array, const BatchRows& rows) {
    return {array.data, rows.data(), array.width(), true, nullptr};
  }

  ScoreBatch Scores() const {
    vector::VectorScores(Vectors(), scores_.data());
    return {kFloatType<Acc>, {scores_.data(), kIota.data(), in_.heads(), true, nullptr}, {}, {}, 1};
  }

  // Sets `sums` for the vector code.
  template <class RowOf>
  void* const* SumsAt(RowOf row_of) {
    for (int i = 0; i < count; ++i) sums_[i] = row_of(i);
    return sums_;
  }

  int count = 0;
  BatchRows sources;
  BatchRows destinations;
  BatchRows ids;
  const Tile<Acc> features;
  const Tile<Acc> projected;
  Gemm<Acc> gemm;

 private:
  const EdgeOrder& order_;
  const AttentionInputs<T>& in_;
  const Buffer<Acc> scores_;
  void* sums_[kBatchSize];
};

}  // namespace mxdgl::cpu
