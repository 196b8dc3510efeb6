// Passes over a graph's int64 arrays. With narrow features, these are a large part of the work.
#include "kernel/core/cpu/vector/kernels.h"
#include "kernel/core/cpu/vector/lanes.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

constexpr int kLanes = kNativeLanes<uint64_t>;
using Words = Vector<uint64_t, kLanes>;

uint64_t AnyBits(Words words) {
  uint64_t bits = 0;
  Unrolled<kLanes>([&](int i) { bits |= words[i]; });
  return bits;
}

template <int... kLane>
auto LowHalves(Words a, Words b, std::integer_sequence<int, kLane...>) {
  using Halves = Vector<uint32_t, 2 * kLanes>;
  return Shuffle<2 * kLane...>((Halves)a, (Halves)b);
}

}  // namespace

// The range test is a sign bit, since not every instruction set compares 64-bit lanes.
bool NarrowIds(const int64_t* ids, int64_t count, int64_t limit, uint32_t* out) {
  const auto* words = reinterpret_cast<const uint64_t*>(ids);
  const uint64_t last = limit - 1;
  Words signs = {};
  int64_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    const Words a = Load<kLanes>(words + i), b = Load<kLanes>(words + i + kLanes);
    signs |= (a | (last - a)) | (b | (last - b));
    Store(LowHalves(a, b, std::make_integer_sequence<int, 2 * kLanes>()), out + i);
  }
  uint64_t sign = AnyBits(signs);
  for (; i < count; ++i) {
    sign |= words[i] | (last - words[i]);
    out[i] = static_cast<uint32_t>(words[i]);
  }
  return sign >> 63 == 0;
}

bool IsIota(const int64_t* ids, int64_t count, int64_t first) {
  const auto* words = reinterpret_cast<const uint64_t*>(ids);
  Words expected = {}, differences = {};
  Unrolled<kLanes>([&](int lane) { expected[lane] = first + lane; });
  int64_t i = 0;
#pragma GCC unroll 4
  for (; i + kLanes <= count; i += kLanes, expected += kLanes) {
    differences |= Load<kLanes>(words + i) ^ expected;
  }
  uint64_t difference = AnyBits(differences);
  for (; i < count; ++i) difference |= words[i] ^ (first + i);
  return difference == 0;
}

}  // namespace mxdgl::cpu::MXDGL_ISA
