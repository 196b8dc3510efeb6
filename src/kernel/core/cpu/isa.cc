#include "kernel/core/cpu/isa.h"

#include <atomic>
#include <string>

#include "kernel/core/error.h"

namespace mxdgl::cpu {
namespace {

constexpr const char* kNames[] = {"baseline", "avx2", "avx512"};

std::atomic<Isa> selected = WidestIsa();

}  // namespace

Isa WidestIsa() {
#ifdef __x86_64__
  __builtin_cpu_init();
  // Every processor with AVX2 and FMA also has F16C.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool has_avx512 =
        __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
    return has_avx512 ? Isa::kAvx512 : Isa::kAvx2;
  }
#endif
  return Isa::kBaseline;
}

Isa CurrentIsa() { return selected; }

const char* IsaName(Isa isa) { return kNames[static_cast<int>(isa)]; }

void SelectIsa(const char* name) {
  std::string names;
  for (int i = 0; i <= static_cast<int>(WidestIsa()); ++i) {
    if (std::string(kNames[i]) == name) return selected.store(static_cast<Isa>(i));
    names += (i ? ", " : "") + std::string(kNames[i]);
  }
  Fail("the instruction set must be one that this processor has (", names, "), got '", name, "'");
}

}  // namespace mxdgl::cpu
