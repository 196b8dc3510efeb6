// How kernels and operators report bad input. The operator layer adds the operator's name.
#pragma once

#include <sstream>
#include <stdexcept>

namespace mxdgl {

// Throws the concatenation of `parts`, which give the argument, the rule and the value received.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(Parts... parts) {
  std::ostringstream message;
  message.precision(15);
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

}  // namespace mxdgl
