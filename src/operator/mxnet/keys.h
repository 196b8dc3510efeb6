#pragma once

#include <mxnet/lib_api.h>

#include <cstdint>

namespace mxdgl {

// The next key from MXNet's generator for the current device.
uint64_t NextKey(const mxnet::ext::OpResource& resource);

}  // namespace mxdgl
