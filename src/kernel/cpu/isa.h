// Which instruction set's vector code runs.
#pragma once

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

}  // namespace mxdgl::cpu
