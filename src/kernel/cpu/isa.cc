#include "kernel/cpu/isa.h"

#include <atomic>

#include "kernel/error.h"

namespace mxdgl::cpu {

// clang-format off
namespace baseline { extern const VectorKernels kKernels; }
namespace avx2 { extern const VectorKernels kKernels; }
namespace avx512 { extern const VectorKernels kKernels; }
// clang-format on

namespace {

std::atomic<const Isa*> selected = nullptr;

std::vector<Isa> Detect() {
  std::vector<Isa> isas = {{"baseline", &baseline::kKernels}};
#ifdef __x86_64__
  // Every processor with AVX2 and FMA also has F16C.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return isas;
  isas.push_back({"avx2", &avx2::kKernels});
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) {
    isas.push_back({"avx512", &avx512::kKernels});
  }
#endif
  return isas;
}

}  // namespace

const std::vector<Isa>& SupportedIsas() {
  static const auto& isas = *new std::vector<Isa>(Detect());
  return isas;
}

const Isa& CurrentIsa() {
  const Isa* isa = selected;
  return isa ? *isa : SupportedIsas().back();
}

void SelectIsa(const std::string& name) {
  std::string names;
  for (const Isa& isa : SupportedIsas()) {
    if (isa.name == name) return selected.store(&isa);
    names += (names.empty() ? "" : ", ") + std::string(isa.name);
  }
  Fail("the instruction set must be one that this processor has (", names, "), got '", name, "'");
}

}  // namespace mxdgl::cpu
