// Takes the place of all the CUDA sources in a build without them.
#include "kernel/core/device.h"

namespace mxdgl {

std::unique_ptr<Device> OpenCuda(int, void*) {
  Fail("got arrays on a GPU, but mxdgl was built without CUDA. Build it with -DMXDGL_CUDA=ON");
}

bool HasCuda() { return false; }

}  // namespace mxdgl
