// Takes reduced rows to the output: sums the axes that were broadcast, applies the denominator and
// rounds to the output's type. When none of that is needed, the vector code writes in place.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "kernel/core/cpu/buffer.h"
#include "kernel/message/cpu/batches.h"
#include "kernel/message/cpu/broadcast.h"
#include "kernel/message/spmm.h"

namespace mxdgl::cpu {

template <class T>
class RowWriter {
 public:
  using Acc = Accumulator<T>;

  // Reduced rows have plan.num_runs runs of `run_length`. With no `out.data` they are discarded.
  // An `out_stride` makes `out` some columns of a wider array, which must be written in place.
  RowWriter(const BroadcastPlan& plan, int64_t run_length, const Array& out,
            const Array* denominator, int64_t out_stride = 0)
      : plan_(plan),
        run_length_(run_length),
        width_(run_length * plan.num_runs),
        stride_(out_stride ? out_stride : width_),
        array_(out),
        out_(out.As<T>()),
        denominator_(denominator ? denominator->As<T>() : nullptr),
        is_direct_(std::is_same_v<T, Acc> && out_ && !denominator && width_ == plan.out.width),
        streams_(is_direct_ && out.rows() * stride_ * sizeof(T) >= kStreamingBytes &&
                 (reinterpret_cast<uintptr_t>(out_) | (run_length | stride_) * sizeof(T)) %
                         kCacheLine ==
                     0) {}

  // How many rows to reduce at a time, so that those which need more work are still in the cache.
  int64_t MaxRows(int64_t limit) const {
    constexpr int64_t kScratchElements = 1 << 14;
    return std::clamp<int64_t>(kScratchElements / width_, 1, limit);
  }

  bool is_direct() const { return is_direct_; }

  // Whether WriteConsecutive's rows may bypass the cache.
  bool streams() const { return streams_; }

  // Calls reduce(Acc*) to produce `count` rows, for output rows first, first + 1...
  template <class Reduce>
  void WriteConsecutive(int64_t first, int64_t count, Reduce reduce) {
    if constexpr (std::is_same_v<T, Acc>) {
      if (is_direct_) return reduce(out_ + first * stride_);
    }
    Acc* rows = ReduceAndFold(count, reduce);
    if (out_) Finish(rows, first * plan_.out.width, count * plan_.out.width);
  }

  // Like WriteConsecutive, for the output rows that belong to a run of edges.
  template <class Reduce>
  void WriteEdges(const Csr& graph, EdgeIds layout, const EdgeRun& run, Reduce reduce) {
    const int64_t count = run.count;
    if (layout == EdgeIds::kPositions) return WriteConsecutive(run.begin, count, reduce);
    BatchRows ids;
    ReadEdgeIds(graph, array_, run, ids.data());
    Acc* rows = ReduceAndFold(count, reduce);
    const int64_t width = plan_.out.width;
    if (width == 1 && !denominator_) {
      for (int64_t i = 0; i < count; ++i) out_[ids[i]] = Narrow<T>(rows[i]);
    } else {
      for (int64_t i = 0; i < count; ++i) {
        if (i + kLookahead < count) __builtin_prefetch(out_ + ids[i + kLookahead] * width, 1);
        Finish(rows + i * width, ids[i] * width, width);
      }
    }
  }

 private:
  // Larger outputs use non-temporal stores, or they would evict the gathered rows from the cache.
  static constexpr size_t kStreamingBytes = 8 << 20;

  template <class Reduce>
  Acc* ReduceAndFold(int64_t count, Reduce reduce) {
    reduced_.resize(std::max<size_t>(reduced_.size(), count * width_));
    reduce(reduced_.data());
    if (width_ == plan_.out.width) return reduced_.data();

    folded_.assign(count * plan_.out.width, 0);
    const Acc* from = reduced_.data();
    for (int64_t row = 0; row < count; ++row) {
      for (const int64_t start : plan_.out.run_starts) {
        Acc* to = &folded_[row * plan_.out.width + start];
        if (plan_.out.steps) {
          for (int64_t i = 0; i < run_length_; ++i) to[i] += from[i];
        } else {
          *to += std::reduce(from, from + run_length_);
        }
        from += run_length_;
      }
    }
    return folded_.data();
  }

  void Finish(Acc* values, int64_t offset, int64_t count) const {
    for (int64_t i = 0; denominator_ && i < count; ++i) {
      // Zeros are not divided: an unselected edge has no gradient, even if its denominator is 0.
      const Acc denominator = Widen(denominator_[offset + i]);
      if (values[i] != 0) values[i] = values[i] / denominator / denominator;
    }
    CopyConverted(values, count, out_ + offset);
  }

  const BroadcastPlan& plan_;
  const int64_t run_length_;
  const int64_t width_;
  const int64_t stride_;
  const Array& array_;
  T* const out_;
  const T* const denominator_;
  const bool is_direct_;
  const bool streams_;
  std::vector<Acc> reduced_;
  std::vector<Acc> folded_;
};

}  // namespace mxdgl::cpu
