// A matrix product in the manner of Goto and van de Geijn: a tile of c stays in registers, while a
// panel of b streams from the cache. Each element is summed in the order of k, wherever it lies.
#include "kernel/core/cpu/vector/lanes.h"
#include "kernel/dense/cpu/vector/kernels.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

constexpr int kTileRows = 6;
constexpr int kMaxTileVectors = MXDGL_VECTOR_BYTES == 64 ? 4 : 2;  // For 32 registers, or 16.

// Spreads the prefetches evenly over the steps of a product. Its position is in fixed point.
struct Prefetches {
  void Step() {
    __builtin_prefetch(lines[position >> 32], 0, 2);
    position += increment;
  }

  const void* const* lines;
  uint64_t increment;
  uint64_t position = 0;
};

template <class Acc, int kVectors>
[[gnu::flatten, gnu::noinline]] void MultiplyPanel(const TileProduct& product, int64_t column,
                                                   Prefetches& all_prefetches) {
  constexpr int kLanes = kNativeLanes<Acc>;
  using V = Vector<Acc, kLanes>;
  const int64_t a_step = product.a_depth_stride, b_step = product.b_stride;
  Prefetches prefetches = all_prefetches;
  for (int64_t first = 0; first < product.rows; first += kTileRows) {
    // A tile that overhangs repeats the last row.
    const auto row = [&](int i) { return first + i < product.rows ? first + i : product.rows - 1; };
    const Acc* a[kTileRows];
    Unrolled<kTileRows>(
        [&](int i) { a[i] = static_cast<const Acc*>(product.a) + row(i) * product.a_row_stride; });
    const Acc* b = static_cast<const Acc*>(product.b) + column;

    V tile[kTileRows * kVectors];
    Unrolled<kTileRows * kVectors>([&](int i) { tile[i] = V{}; });
    for (int64_t k = 0, end = product.depth * a_step; k != end; k += a_step, b += b_step) {
      prefetches.Step();
      Unrolled<kTileRows * kVectors>(
          [&](int i) { tile[i] += a[i / kVectors][k] * Load<kLanes>(b + i % kVectors * kLanes); });
    }

    Acc* c[kTileRows];
    Unrolled<kTileRows>(
        [&](int i) { c[i] = static_cast<Acc*>(product.c) + row(i) * product.c_stride + column; });
    const auto place = [&](int i) { return c[i / kVectors] + i % kVectors * kLanes; };
    if (product.accumulates) {
      Unrolled<kTileRows * kVectors>([&](int i) { tile[i] += Load<kLanes>(place(i)); });
    }
    Unrolled<kTileRows * kVectors>([&](int i) { Store(tile[i], place(i)); });
  }
  all_prefetches = prefetches;
}

template <class Acc>
void Multiply(const TileProduct& product) {
  constexpr int kLanes = kNativeLanes<Acc>;
  const int64_t vectors = (product.columns + kLanes - 1) / kLanes;
  const int64_t panels = (vectors + kMaxTileVectors - 1) / kMaxTileVectors;
  const int64_t steps = panels * ((product.rows + kTileRows - 1) / kTileRows) * product.depth;
  Prefetches prefetches = {product.num_upcoming ? product.upcoming : &product.b,
                           (static_cast<uint64_t>(product.num_upcoming) << 32) / (steps + 1)};
  // Panels are of nearly equal width, since a narrow one does fewer multiplications for each load.
  for (int64_t panel = 0; panel < panels; ++panel) {
    const int64_t begin = vectors * panel / panels, end = vectors * (panel + 1) / panels;
    WithConstant<kMaxTileVectors>(end - begin, [&](auto count) {
      MultiplyPanel<Acc, count>(product, begin * kLanes, prefetches);
    });
  }
}

}  // namespace

void Gemm(const TileProduct& product) {
  product.dtype == DType::kFloat64 ? Multiply<double>(product) : Multiply<float>(product);
}

}  // namespace mxdgl::cpu::MXDGL_ISA
