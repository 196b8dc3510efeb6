// Which instruction set's vector code runs.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "kernel/cpu/vector/kernels.h"

namespace mxdgl::cpu {

struct Isa {
  const char* name;
  const VectorKernels* kernels;
};

// Those that this build and this processor both have, from the narrowest to the widest.
const std::vector<Isa>& SupportedIsas();

// The widest supported, unless another has been selected.
const Isa& CurrentIsa();

void SelectIsa(const std::string& name);

// Copies between a feature type and its accumulator's, either way.
template <class From, class To>
void CopyConverted(const From* from, int64_t count, To* to) {
  if constexpr (std::is_same_v<From, To>) {
    std::copy_n(from, count, to);
  } else if constexpr (std::is_same_v<To, Half>) {
    CurrentIsa().kernels->narrow(from, count, to);
  } else {
    CurrentIsa().kernels->widen(from, count, to);
  }
}

}  // namespace mxdgl::cpu
