// Plain versions of MXNet's simplest kernels, with which layers fill, slice, broadcast and add
// arrays. Without them few results could be checked. A kernel is recognised by its C++ name.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <regex>
#include <string>

namespace mock {

// The addresses of a launch's arguments.
struct Arguments {
  template <class T>
  const T& Get(int index) const {
    return *static_cast<const T*>(addresses[index]);
  }

  void** addresses;
};

using Launch = std::function<void(Arguments)>;

// A static instance gives the kernels whose names match `pattern` a plain version. Names have no
// namespaces and no parameters. `make` returns null for a kernel that it does not know after all.
struct Kernels {
  Kernels(const char* pattern, Launch (*make)(const std::smatch& name));
};

// Returns whether there is a plain version. The caller holds the mock's lock.
bool RunKernel(const char* mangled_name, void** arguments, void* stream);

// One of MXNet's functions of up to two numbers, or null.
using Function = double (*)(double, double);
Function FindFunction(const std::string& name);

// MXNet's OpReqType.
constexpr int kNullOp = 0, kWriteTo = 1, kAddTo = 3;

template <class T>
void Assign(T& out, int request, double value) {
  if (request != kNullOp) out = request == kAddTo ? out + value : value;
}

inline int Count(const std::string& text, char letter) {
  return std::count(text.begin(), text.end(), letter);
}

}  // namespace mock
