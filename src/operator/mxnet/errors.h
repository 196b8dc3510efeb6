// How errors cross the C interface. MXNet's own list of messages is unlocked and never cleared, so
// each error would repeat all earlier ones. The build renames its accessors out of the way, and
// errors.cc supplies ones that hold a single message per thread.
#pragma once

#include <mxnet/lib_api.h>

#include <exception>
#include <string>

namespace mxdgl {

std::string& LastError();

// Runs `body`, and turns an exception into a failure whose message starts with `subject`.
template <class Body>
mxnet::ext::MXReturnValue Guard(const char* subject, Body body) {
  LastError().clear();
  try {
    body();
    return mxnet::ext::MX_SUCCESS;
  } catch (const std::exception& error) {
    LastError() = std::string(subject) + ": " + error.what();
    return mxnet::ext::MX_FAIL;
  }
}

}  // namespace mxdgl
