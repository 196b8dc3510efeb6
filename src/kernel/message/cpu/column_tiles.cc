#include "kernel/message/cpu/column_tiles.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace mxdgl::cpu {
namespace {

constexpr int64_t kTileBytes = 2 * kCacheLine;
// Typical sizes of a core's TLB reach, and of a last-level cache.
constexpr int64_t kTlbReachBytes = 8 << 20;
constexpr int64_t kCacheBytes = 32 << 20;
// How often the average row must be read, to pay for its copy.
constexpr int64_t kMinReads = 10;

// Whether edges that are close in the order read rows that are far apart. In a mesh, or a graph
// numbered by community, they do not, and whole rows stay in the cache.
bool IsScattered(const EdgeOrder& order, const Operand& operand) {
  constexpr int64_t kSamples = 64, kApart = 256;
  const int64_t span = order.graph().num_edges - kApart;
  const int64_t row_bytes = operand.array.bytes() / operand.array.rows();
  int64_t num_far = 0;
  for (int64_t i = 0; i < kSamples; ++i) {
    uint32_t first, second;
    order.ReadNodes(operand.target, order.Run(span * i / kSamples, 1), &first);
    order.ReadNodes(operand.target, order.Run(span * i / kSamples + kApart, 1), &second);
    num_far += std::abs(int64_t{first} - second) * row_bytes > kTlbReachBytes / 4;
  }
  return num_far > kSamples / 2;
}

template <class T>
Buffer<T> ComputeFactors(const MessagePlan<T>& plan) {
  Buffer<T> factors(plan.order.graph().num_edges);
  ParallelFor(factors.size(), kGrain, [&](int64_t begin, int64_t end) {
    for (MessageReader<T> reader(plan); begin < end; begin += kBatchSize) {
      const RowSpan edges = {begin, std::min(begin + kBatchSize, end)};
      const auto* read = static_cast<const T*>(reader.Read(SingletonGroups(edges)).factors);
      std::copy_n(read, edges.size(), &factors[begin]);
    }
  });
  return factors;
}

template <class T>
void CopyColumns(const Array& from, int64_t first, const Array& to) {
  constexpr int64_t kRowsAhead = 16;
  const int64_t stride = from.width(), width = to.width();
  ParallelFor(from.rows(), EdgeGrain(width), [&](int64_t row, int64_t end) {
    const T* in = from.As<T>() + row * stride + first;
    for (T* out = to.As<T>() + row * width; row < end; ++row, in += stride, out += width) {
      const char* ahead = reinterpret_cast<const char*>(in + kRowsAhead * stride);
      for (const int64_t offset : {0, 1}) __builtin_prefetch(ahead + offset * kCacheLine, 0, 0);
      __builtin_prefetch(ahead + width * sizeof(T) - 1, 0, 0);
      // A copy of constant size is inlined.
      width * sizeof(T) == kTileBytes ? std::memcpy(out, in, kTileBytes)
                                      : std::memcpy(out, in, width * sizeof(T));
    }
  });
}

}  // namespace

template <class T>
bool GainsFromColumnTiles(const MessagePlan<T>& plan) {
  const SpmmArgs& args = plan.args;
  const Operand& lhs = args.message.lhs;
  const bool copies_whole_rows = plan.op == BinaryOp::kCopy && plan.factors_per_edge == 1 &&
                                 lhs.array.width() == args.out.array.width() &&
                                 lhs.array.width() == plan.broadcast.run_length;
  const bool is_plain =
      !args.argmax && !args.terms.argmax && !args.terms.denominator && !args.make_weights;
  const int64_t rows = lhs.array.rows(), bytes = lhs.array.bytes();
  return copies_whole_rows && is_plain && lhs.target != Target::kEdge && bytes > kTlbReachBytes &&
         bytes >= 2 * rows * kTileBytes && rows * kTileBytes <= kCacheBytes &&
         plan.order.graph().num_edges >= std::max<int64_t>(kMinReads * rows, kGrain) &&
         IsScattered(plan.order, lhs);
}

template <class T>
void ForEachColumnTile(const MessagePlan<T>& plan,
                       const std::function<void(const SpmmArgs&)>& reduce) {
  const SpmmArgs& args = plan.args;
  const Array& features = args.message.lhs.array;
  Buffer<T> computed;
  const T* factors = plan.ListedFactors();
  if (plan.has_factors() && !factors) factors = (computed = ComputeFactors(plan)).data();

  // The last tile takes the remainder, and may be up to 1.5 times as wide.
  constexpr int64_t kWidth = kTileBytes / sizeof(T);
  const int64_t width = features.width(), num_tiles = (width + kWidth / 2) / kWidth;
  const int64_t last_width = width - (num_tiles - 1) * kWidth;
  const Buffer<T> packed(features.rows() * std::max(kWidth, last_width));

  Message copy;
  copy.lhs = args.message.lhs;
  copy.lhs.array.data = packed.data();
  if (args.out.target == Target::kSource) copy.source_norm = args.message.source_norm;
  if (args.out.target == Target::kDestination)
    copy.destination_norm = args.message.destination_norm;
  Operand out = args.out;
  for (int64_t tile = 0; tile < num_tiles; ++tile) {
    const int64_t tile_width = tile + 1 < num_tiles ? kWidth : last_width;
    copy.lhs.array.shape = {features.rows(), tile_width};
    out.array.shape = {out.array.rows(), tile_width};
    out.array.data = args.out.array.As<T>() + tile * kWidth;
    CopyColumns<T>(features, tile * kWidth, copy.lhs.array);
    reduce({copy, args.reducer, out, {}, nullptr, nullptr, factors, width});
  }
}

template bool GainsFromColumnTiles(const MessagePlan<float>&);
template bool GainsFromColumnTiles(const MessagePlan<double>&);
template void ForEachColumnTile(const MessagePlan<float>&,
                                const std::function<void(const SpmmArgs&)>&);
template void ForEachColumnTile(const MessagePlan<double>&,
                                const std::function<void(const SpmmArgs&)>&);

}  // namespace mxdgl::cpu
