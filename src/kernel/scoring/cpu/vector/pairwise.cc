// Lanes span a row. Forward keeps the sums of a tile of pairs in registers. Backward takes one
// vector of columns at a time, and gives both operands' gradients from one pass over the pairs.
#include "kernel/core/cpu/vector/lane_sums.h"
#include "kernel/core/cpu/vector/roots.h"
#include "kernel/scoring/cpu/vector/kernels.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

template <class Acc, Metric kMetric>
struct Rows {
  static constexpr int kLanes = kNativeLanes<Acc>;
  using V = Vector<Acc, kLanes>;
  using Bits = decltype(V{} < V{});

  // A vector from each half of a row.
  struct Complex {
    V real;
    V imaginary;
  };

  Complex Read(const void* rows, int64_t row, int64_t column) const {
    const Acc* from = static_cast<const Acc*>(rows) + 2 * row * pairs.half + column;
    return {Load<kLanes>(from), Load<kLanes>(from + pairs.half)};
  }

  void Write(Complex value, void* rows, int64_t row, int64_t column) const {
    Acc* to = static_cast<Acc*>(rows) + 2 * row * pairs.half + column;
    Store(value.real, to);
    Store(value.imaginary, to + pairs.half);
  }

  static Bits SignOf(V x) { return (Bits)x & (Bits)Splat<kLanes>(Acc{-0.0}); }

  static void Add(V& sum, Complex a, Complex b) {
    const V x = a.real - b.real, y = a.imaginary - b.imaginary;
    if (kMetric == Metric::kDot) sum = sum + a.real * b.real + a.imaginary * b.imaginary;
    if (kMetric == Metric::kL1) sum += (V)((Bits)x ^ SignOf(x)) + (V)((Bits)y ^ SignOf(y));
    if (kMetric == Metric::kL2) sum = sum + x * x + y * y;
    if (kMetric == Metric::kModulus) sum += SquareRoot(x * x + y * y);
  }

  // Writes the metric of every pair. A tile that overhangs the last row repeats that row.
  void Measure(Acc* out) const {
    constexpr int kRows = 4, kCols = 2, kTile = kRows * kCols,
                  kStep = kLanes < kTile ? kLanes : kTile;
    const auto min = [](int64_t x, int64_t y) { return x < y ? x : y; };
    for (int64_t i = 0; i < pairs.a_rows; i += kRows) {
      for (int64_t j = 0; j < pairs.b_rows; j += kCols) {
        V sums[kTile];
        Unrolled<kTile>([&](int t) { sums[t] = V{}; });
        for (int64_t k = 0; k < pairs.half; k += kLanes) {
          Unrolled<kTile>([&](int t) {
            Add(sums[t], Read(pairs.a, min(i + t / kCols, pairs.a_rows - 1), k),
                Read(pairs.b, min(j + t % kCols, pairs.b_rows - 1), k));
          });
        }
        Acc totals[kTile];
        LaneSums<Acc, kLanes> adder(totals);
        Unrolled<kTile / kStep>([&](int t) { adder.template Add<kStep>(sums + t * kStep); });
        if (kLanes > kTile) adder.Finish();
        Unrolled<kTile>([&](int t) {
          const int64_t row = i + t / kCols, column = j + t % kCols;
          if (row < pairs.a_rows && column < pairs.b_rows)
            out[row * pairs.b_rows + column] = totals[t];
        });
      }
    }
  }

  static void Differentiate(Complex a, Complex b, V weight, Complex& a_grad, Complex& b_grad) {
    if (kMetric == Metric::kDot) {
      a_grad = {a_grad.real + weight * b.real, a_grad.imaginary + weight * b.imaginary};
      b_grad = {b_grad.real + weight * a.real, b_grad.imaginary + weight * a.imaginary};
      return;
    }
    V x = a.real - b.real, y = a.imaginary - b.imaginary;
    if (kMetric == Metric::kL1) {
      x = (V)(((Bits)weight ^ SignOf(x)) & (x != 0));
      y = (V)(((Bits)weight ^ SignOf(y)) & (y != 0));
    } else {
      if (kMetric == Metric::kModulus) weight *= RsqrtOrZero(x * x + y * y);
      x *= weight, y *= weight;
    }
    a_grad = {a_grad.real + x, a_grad.imaginary + y};
    b_grad = {b_grad.real - x, b_grad.imaginary - y};
  }

  // A block of b is packed, since rows that lie 2^n bytes apart would conflict in the cache.
  void Differentiate(const PairGradients& gradients, int64_t column) const {
    constexpr int kBlock = 4096 / sizeof(V), kRows = kMetric == Metric::kDot ? 3 : 2;
    Complex b[kBlock], b_grad[kBlock];
    for (int64_t first = 0; first < pairs.b_rows; first += kBlock) {
      const int64_t count = pairs.b_rows - first < kBlock ? pairs.b_rows - first : kBlock;
      for (int64_t j = 0; j < count; ++j)
        b[j] = Read(pairs.b, first + j, column), b_grad[j] = Complex{};
      for (int64_t i = 0; i < pairs.a_rows; i += kRows) {
        const Acc* weights = static_cast<const Acc*>(gradients.weights) + i * pairs.b_rows + first;
        WithConstant<kRows>(static_cast<int>(pairs.a_rows - i), [&](auto height) {
          Complex a[height], a_grad[height];
          Unrolled<height>([&](int t) {
            a[t] = Read(pairs.a, i + t, column);
            a_grad[t] = first == 0 ? Complex{} : Read(gradients.a, i + t, column);
          });
          for (int64_t j = 0; j < count; ++j) {
            Complex sum = b_grad[j];
            Unrolled<height>([&](int t) {
              Differentiate(a[t], b[j], Splat<kLanes>(weights[t * pairs.b_rows + j]), a_grad[t],
                            sum);
            });
            b_grad[j] = sum;
          }
          Unrolled<height>([&](int t) { Write(a_grad[t], gradients.a, i + t, column); });
        });
      }
      for (int64_t j = 0; j < count; ++j) Write(b_grad[j], gradients.b, first + j, column);
    }
  }

  const Pairs pairs;
};

template <class Acc, class Body>
[[gnu::flatten]] void WithMetric(const Pairs& pairs, Body body) {
  if (pairs.metric == Metric::kDot) body(Rows<Acc, Metric::kDot>{pairs}, Acc{});
  if (pairs.metric == Metric::kL1) body(Rows<Acc, Metric::kL1>{pairs}, Acc{});
  if (pairs.metric == Metric::kL2) body(Rows<Acc, Metric::kL2>{pairs}, Acc{});
  if (pairs.metric == Metric::kModulus) body(Rows<Acc, Metric::kModulus>{pairs}, Acc{});
}

template <class Body>
void WithRows(const Pairs& pairs, Body body) {
  pairs.dtype == DType::kFloat64 ? WithMetric<double>(pairs, body) : WithMetric<float>(pairs, body);
}

}  // namespace

void PairwiseTile(const Pairs& pairs, void* out) {
  WithRows(pairs,
           [&](const auto& rows, auto type) { rows.Measure(static_cast<decltype(type)*>(out)); });
}

void DifferentiatePairs(const Pairs& pairs, const PairGradients& gradients) {
  WithRows(pairs, [gradients](const auto& rows, auto) {
    for (int64_t k = gradients.first_column; k < gradients.last_column; k += rows.kLanes)
      rows.Differentiate(gradients, k);
  });
}

}  // namespace mxdgl::cpu::MXDGL_ISA
