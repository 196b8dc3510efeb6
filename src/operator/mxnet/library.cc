// MXNet calls this as it loads the library.
#include <cstdlib>

#include "kernel/core/cpu/isa.h"
#include "kernel/core/error.h"
#include "operator/mxnet/errors.h"

using namespace mxdgl;

extern "C" mxnet::ext::MXReturnValue initialize(int version) {
  return Guard("mxdgl", [&] {
    if (version / 100 != 109) Fail("needs MXNet 1.9, got version number ", version);
    const char* isa = std::getenv("MXDGL_ISA");
    if (isa && *isa) cpu::SelectIsa(isa);
  });
}
