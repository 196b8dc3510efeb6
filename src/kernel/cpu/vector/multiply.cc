// A matrix product in the manner of Goto and van de Geijn: a tile of c fills twelve registers,
// while a panel of b streams from the first-level cache.
#include "kernel/cpu/vector/entry_points.h"
#include "kernel/cpu/vector/lanes.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

template <class Acc>
[[gnu::flatten]] void MultiplyAs(const MatrixProduct product) {
  constexpr int kLanes = kNativeLanes<Acc>;
  constexpr int kPanelWidth = kPanelVectors * kLanes;
  constexpr int kTileVectors = kProductRows * kPanelVectors;
  using V = Vector<Acc, kLanes>;
  const int64_t c_stride = product.num_panels * kPanelWidth;

  for (int64_t panel = 0; panel < product.num_panels; ++panel) {
    for (int64_t row = 0; row < product.rows; row += kProductRows) {
      const Acc* a = static_cast<const Acc*>(product.a) + row * product.a_row_stride;
      const Acc* b = static_cast<const Acc*>(product.b) + panel * product.depth * kPanelWidth;
      Acc* c = static_cast<Acc*>(product.c) + row * c_stride + panel * kPanelWidth;
      const auto place = [&](int i) {
        return c + i / kPanelVectors * c_stride + i % kPanelVectors * kLanes;
      };

      V tile[kTileVectors];
      Unrolled<kTileVectors>([&](int i) { tile[i] = V{}; });
      for (int64_t k = 0; k < product.depth; ++k, a += product.a_depth_stride, b += kPanelWidth) {
        Unrolled<kTileVectors>([&](int i) {
          tile[i] += a[i / kPanelVectors * product.a_row_stride] *
                     Load<kLanes>(b + i % kPanelVectors * kLanes);
        });
      }
      if (!product.overwrites) {
        Unrolled<kTileVectors>([&](int i) { tile[i] += Load<kLanes>(place(i)); });
      }
      Unrolled<kTileVectors>([&](int i) { Store(tile[i], place(i)); });
    }
  }
}

}  // namespace

void Multiply(const MatrixProduct& product) {
  product.dtype == DType::kFloat64 ? MultiplyAs<double>(product) : MultiplyAs<float>(product);
}

}  // namespace mxdgl::cpu::MXDGL_ISA
