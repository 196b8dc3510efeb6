// Plain versions of MXNet's simplest float32 kernels, with which it fills arrays and adds
// gradients. Without them no result of a backward pass could be checked. They are told by their C++
// names.
#include <cuda_runtime.h>
#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <map>
#include <memory>
#include <regex>
#include <string>

namespace {

using Launch = std::function<void(void** arguments)>;
constexpr int kAddTo = 3;  // MXNet's OpReqType.

const std::map<std::string, float (*)(float, float)> kFunctions = {
    {"set_to_int<0>", [](float, float) { return 0.f; }},
    {"set_to_int<1>", [](float, float) { return 1.f; }},
    {"identity", [](float a, float) { return a; }},
    {"left", [](float a, float) { return a; }},
    {"right", [](float, float b) { return b; }},
    {"negation", [](float a, float) { return -a; }},
    {"plus", [](float a, float b) { return a + b; }},
    {"minus", [](float a, float b) { return a - b; }},
    {"rminus", [](float a, float b) { return b - a; }},
    {"mul", [](float a, float b) { return a * b; }},
    {"div", [](float a, float b) { return a / b; }},
    {"rdiv", [](float a, float b) { return b / a; }},
    {"eq", [](float a, float b) { return a == b ? 1.f : 0.f; }},
    {"maximum", [](float a, float b) { return std::max(a, b); }},
    {"reciprocal_square_root", [](float a, float) { return 1 / std::sqrt(a); }},
};

template <class T>
T Get(void** arguments, int index) {
  return *static_cast<T*>(arguments[index]);
}

// An elementwise kernel takes a count and then its output.
template <class Value>
void Assign(void** arguments, int request, Value value) {
  float* out = Get<float*>(arguments, 1);
  for (int i = 0; request != 0 && i < Get<int>(arguments, 0); ++i) {
    out[i] = value(i) + (request == kAddTo ? out[i] : 0);
  }
}

// `types` has a '*' for each input that is an array, and a ',' for each input.
Launch Elementwise(float (*function)(float, float), bool is_gradient, int request,
                   const std::string& types) {
  const int arrays = std::count(types.begin(), types.end(), '*');
  const int inputs = std::count(types.begin(), types.end(), ',');
  return [=](void** arguments) {
    Assign(arguments, request, [&](int i) {
      const auto input = [&](int k) {
        if (k >= inputs) return 0.f;
        return k < arrays ? Get<float*>(arguments, 2 + k)[i] : Get<float>(arguments, 2 + k);
      };
      return is_gradient ? input(0) * function(input(1), input(2)) : function(input(0), input(1));
    });
  };
}

Launch Sum(int arrays) {
  return [=](void** arguments) {
    Assign(arguments, Get<int>(arguments, 2), [&](int i) {
      float sum = 0;
      for (int k = 0; k < arrays; ++k) sum += Get<float*>(arguments, 3 + k)[i];
      return sum;
    });
  };
}

// Copies between a matrix and its slice, in either direction.
Launch Slice(bool is_read, int request) {
  return [=](void** arguments) {
    using Pair = std::array<int, 2>;
    const Pair whole = Get<Pair>(arguments, 3), part = Get<Pair>(arguments, 4);
    const Pair begin = Get<Pair>(arguments, 5), step = Get<Pair>(arguments, 6);
    for (int i = 0; i < Get<int>(arguments, 0); ++i) {
      const int place =
          (begin[0] + i / part[1] * step[0]) * whole[1] + begin[1] + i % part[1] * step[1];
      float& out = Get<float*>(arguments, 1)[is_read ? i : place];
      out = Get<float*>(arguments, 2)[is_read ? place : i] + (request == kAddTo ? out : 0);
    }
  };
}

Launch Find(const char* mangled) {
  static const std::regex kNoise(R"(^void |mxnet::|op::|mxnet_|mshadow_| const|\(int,.*)");
  static const std::regex kElementwise(
      R"(generic_kernel<op_with_req<(backward_grad_tuned<)?(\w+(?:<\d>)?)>?, (\d)>, float\*((, float\*?)*)>)");
  static const std::regex kSum(R"(generic_kernel<Sum, float\*, OpReqType((, float\*)+)>)");
  static const std::regex kSlice(
      R"(generic_kernel<slice_(forward|assign)<2, ([13]), [^>]*>, float\*.*)");
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free);
  const std::string name = std::regex_replace(demangled ? demangled.get() : mangled, kNoise, "");
  std::smatch found;
  if (std::regex_match(name, found, kElementwise) && kFunctions.count(found[2])) {
    return Elementwise(kFunctions.at(found[2]), found[1].matched, std::stoi(found[3]), found[4]);
  }
  if (std::regex_match(name, found, kSum))
    return Sum(std::count(found[1].first, found[1].second, '*'));
  if (std::regex_match(name, found, kSlice))
    return Slice(found[1] == "forward", std::stoi(found[2]));
  return nullptr;
}

}  // namespace

// Returns whether there is a plain version. The caller holds the mock's lock.
bool RunKernel(const char* name, void** arguments, void* stream) {
  static auto& known = *new std::map<const char*, Launch>;
  const auto [entry, is_new] = known.try_emplace(name);
  const Launch& launch = is_new ? entry->second = Find(name) : entry->second;
  if (launch) stand_in::OnDevice(static_cast<cudaStream_t>(stream), [&] { launch(arguments); });
  return launch != nullptr;
}
