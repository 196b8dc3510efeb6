#include "kernel/message/cpu/softmax.h"

#include <cmath>

#include "kernel/core/cpu/buffer.h"

namespace mxdgl::cpu {
namespace {

// Rescales the sums of a hub's pieces to their common maximum, and adds them in order.
template <class Acc>
void MergePieces(const Acc* pieces, int64_t count, int64_t width, Acc* out) {
  for (int64_t k = 0; k < width; ++k) {
    Acc maximum = pieces[k], sum = 0;
    for (int64_t i = 1; i < count; ++i) {
      if (IsNewExtremum(Reducer::kMax, pieces[2 * i * width + k], maximum))
        maximum = pieces[2 * i * width + k];
    }
    for (const Acc* piece = pieces + k; piece < pieces + 2 * count * width; piece += 2 * width) {
      if (piece[width] != 0) sum += piece[width] * std::exp(piece[0] - maximum);
    }
    out[k] = maximum;
    out[width + k] = sum;
  }
}

template <class Acc>
void Statistics(const EdgeOrder& order, const ScoreSource& scores, Groups which, Acc* statistics) {
  const auto kernel = vector::SoftmaxStatistics;
  const int64_t width = scores.width, grain = EdgeGrain(4 * width);
  const Hubs hubs = ForEachBatch(order, grain, [&](BatchCursor& cursor) {
    for (const auto read = which == Groups::kAll ? scores.make_reader() : nullptr; cursor.Next();) {
      if (!read) continue;
      kernel(read(cursor.edges), cursor.num_groups, cursor.offsets,
             statistics + cursor.first_group * 2 * width, nullptr);
    }
  });

  const Buffer<Acc> pieces(hubs.pieces.size() * 2 * width);
  ParallelFor(hubs.pieces.size(), grain / kBatchSize, [&](int64_t i, int64_t end) {
    for (const auto read = scores.make_reader(); i < end; ++i) {
      const Batch piece = hubs.PieceAt(i);
      kernel(read(piece.edges), 1, piece.offsets, &pieces[i * 2 * width], nullptr);
    }
  });
  ParallelFor(hubs.groups.size(), grain / 16, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      const int64_t first = hubs.first_piece[i];
      MergePieces(&pieces[first * 2 * width], hubs.first_piece[i + 1] - first, width,
                  statistics + hubs.groups[i] * 2 * width);
    }
  });
}

}  // namespace

ScoreBatch ScoreReader::Read(RowSpan edges) {
  const auto read = [&](const Operand& operand, BatchRows& rows) {
    ReadBatchRows(order_, operand, edges, rows);
    return RowSource{operand.array.data, rows.data(), operand.array.width(), true, nullptr};
  };
  return {scores_.lhs.array.dtype, read(scores_.lhs, lhs_rows_),
          scores_.rhs ? read(*scores_.rhs, rhs_rows_) : RowSource{},
          scores_.edge ? read(*scores_.edge, edge_rows_) : RowSource{}, scores_.negative_slope};
}

ScoreSource ScoreSource::Of(const EdgeOrder& order, const Scores& scores) {
  return {scores.lhs.array.dtype, scores.lhs.array.width(), [&]() -> Read {
            return [reader = std::make_shared<ScoreReader>(order, scores)](RowSpan edges) {
              return reader->Read(edges);
            };
          }};
}

void SoftmaxStatistics(const EdgeOrder& order, const ScoreSource& scores, Groups which,
                       void* statistics) {
  DispatchFloat(scores.dtype, [&](auto type) {
    Statistics(order, scores, which, static_cast<Accumulator<decltype(type)>*>(statistics));
  });
}

void AttentionWeights(const EdgeOrder& order, const Batch& batch, const ScoreBatch& scores,
                      void* statistics, void* weights) {
  if (batch.is_piece) {
    BatchRows groups;
    ReadBatchRows(order, {{}, Target::kDestination}, batch.edges, groups);
    return vector::SoftmaxWeights(scores, batch.edges.size(), groups.data(), statistics, weights);
  }
  const int64_t row_bytes = 2 * scores.lhs.width * SizeOf(AccumulatorOf(scores.dtype));
  vector::SoftmaxStatistics(scores, batch.num_groups, batch.offsets,
                            static_cast<char*>(statistics) + batch.first_group * row_bytes,
                            weights);
}

}  // namespace mxdgl::cpu
