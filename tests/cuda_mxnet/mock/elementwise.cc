// Kernels that take a count, their output and then their inputs.
#include <cmath>
#include <map>

#include "kernels.h"

namespace mock {

Function FindFunction(const std::string& name) {
  static const auto& kFunctions = *new std::map<std::string, Function>{
      {"set_to_int<0>", [](double, double) { return 0.; }},
      {"set_to_int<1>", [](double, double) { return 1.; }},
      {"identity", [](double a, double) { return a; }},
      {"left", [](double a, double) { return a; }},
      {"right", [](double, double b) { return b; }},
      {"negation", [](double a, double) { return -a; }},
      {"plus", [](double a, double b) { return a + b; }},
      {"minus", [](double a, double b) { return a - b; }},
      {"rminus", [](double a, double b) { return b - a; }},
      {"mul", [](double a, double b) { return a * b; }},
      {"div", [](double a, double b) { return a / b; }},
      {"rdiv", [](double a, double b) { return b / a; }},
      {"rdiv_grad", [](double a, double b) { return -b / (a * a); }},
      {"eq", [](double a, double b) { return a == b ? 1. : 0.; }},
      {"ge", [](double a, double b) { return a >= b ? 1. : 0.; }},
      {"sign", [](double a, double) { return a == 0 ? 0. : std::copysign(1., a); }},
      {"maximum", [](double a, double b) { return std::max(a, b); }},
      {"square", [](double a, double) { return a * a; }},
      {"square_grad", [](double a, double) { return 2 * a; }},
      {"power", [](double a, double b) { return std::pow(a, b); }},
      {"power_grad", [](double a, double b) { return b * std::pow(a, b - 1); }},
      {"reciprocal_square_root", [](double a, double) { return std::pow(a, -0.5); }},
      {"reciprocal_square_root_grad", [](double a, double) { return -0.5 * std::pow(a, -1.5); }},
      {"cos", [](double a, double) { return std::cos(a); }},
      {"sin", [](double a, double) { return std::sin(a); }},
      {"cos_grad", [](double a, double) { return -std::sin(a); }},
      {"sin_grad", [](double a, double) { return std::cos(a); }},
      {"exp", [](double a, double) { return std::exp(a); }},
      {"sigmoid", [](double a, double) { return 1 / (1 + std::exp(-a)); }},
      {"sigmoid_grad", [](double result, double) { return result * (1 - result); }},
      {"xelu", [](double a, double slope) { return a > 0 ? a : a * slope; }},
      {"xelu_grad", [](double a, double slope) { return a > 0 ? 1 : slope; }},
  };
  const auto found = kFunctions.find(name);
  return found == kFunctions.end() ? nullptr : found->second;
}

namespace {

// `types` has a ',' for each input, and a '*' for each that is an array.
template <class T>
Launch Map(Function function, bool is_gradient, int request, const std::string& types) {
  return [=, inputs = Count(types, ','), arrays = Count(types, '*')](Arguments arguments) {
    for (int i = 0; i < arguments.Get<int>(0); ++i) {
      double x[3] = {};
      for (int k = 0; k < inputs; ++k)
        x[k] = k < arrays ? arguments.Get<T*>(2 + k)[i] : arguments.Get<T>(2 + k);
      Assign(arguments.Get<T*>(1)[i], request,
             is_gradient ? x[0] * function(x[1], x[2]) : function(x[0], x[1]));
    }
  };
}

const Kernels kMaps(
    R"(generic_kernel<op_with_req<(backward_grad_tuned<)?(\w+(?:<\d>)?)>?, (\d)>, (float|long)\*((, \4\*?)*)>)",
    [](const std::smatch& name) -> Launch {
      const Function function = FindFunction(name[2]);
      const auto map = name[4] == "float" ? Map<float> : Map<int64_t>;
      return function ? map(function, name[1].matched, std::stoi(name[3]), name[5]) : nullptr;
    });

Launch Sum(const std::smatch& name) {
  return [arrays = Count(name[1], '*')](Arguments arguments) {
    for (int i = 0; i < arguments.Get<int>(0); ++i) {
      float sum = 0;
      for (int k = 0; k < arrays; ++k) sum += arguments.Get<float*>(3 + k)[i];
      Assign(arguments.Get<float*>(1)[i], arguments.Get<int>(2), sum);
    }
  };
}

// Copies between an array and its slice, in either direction.
template <class T>
Launch Slice(const std::smatch& name) {
  const bool is_read = name[1] == "forward";
  return [=, axes = std::stoi(name[2]), request = std::stoi(name[3])](Arguments arguments) {
    const int *whole = &arguments.Get<int>(3), *part = &arguments.Get<int>(4);
    const int *begin = &arguments.Get<int>(5), *step = &arguments.Get<int>(6);
    for (int i = 0; i < arguments.Get<int>(0); ++i) {
      int place = 0;
      for (int axis = axes - 1, rest = i, stride = 1; axis >= 0; --axis) {
        place += (begin[axis] + rest % part[axis] * step[axis]) * stride;
        rest /= part[axis];
        stride *= whole[axis];
      }
      Assign(arguments.Get<T*>(1)[is_read ? i : place], request,
             arguments.Get<T*>(2)[is_read ? place : i]);
    }
  };
}

Launch Diagonal(const std::smatch&) {
  return [](Arguments arguments) {
    const int64_t first = arguments.Get<int64_t>(2), shift = arguments.Get<int64_t>(3);
    for (int64_t column = first; column < first + arguments.Get<int>(0); ++column)
      arguments.Get<float*>(1)[(column - shift) * arguments.Get<int64_t>(4) + column] = 1;
  };
}

template <class T>
Launch Fill(const std::smatch& name) {
  return [value = std::stoi(name[1])](Arguments arguments) {
    std::fill_n(arguments.Get<T*>(1), arguments.Get<int>(0), value);
  };
}

// mxdgl uses only the shape of a bincount, which MXNet works out on the host. Seeds matter only to
// the kernels that draw, which have no plain version.
Launch Nothing(const std::smatch&) {
  return [](Arguments) {};
}

const Kernels kByteFills(R"(generic_kernel<set_to_int<(\d)>, char\*>)", Fill<char>);
const Kernels kIdFills(R"(generic_kernel<set_to_int<(\d)>, long\*>)", Fill<int64_t>);
const Kernels kBincounts(R"(generic_kernel<(is_valid_check|BincountFusedKernel), .*)", Nothing);
const Kernels kSeeds("rand_generator_seed_kernel", Nothing);
const Kernels kSums(R"(generic_kernel<Sum, float\*, OpReqType((, float\*)+)>)", Sum);
const Kernels kSlices(R"(generic_kernel<slice_(forward|assign)<(\d), ([13]), gpu>, float\*.*)",
                      Slice<float>);
const Kernels kIdSlices(R"(generic_kernel<slice_(forward)<(\d), (1), gpu>, long\*.*)",
                        Slice<int64_t>);
const Kernels kDiagonals(R"(generic_kernel<eye_dns_fill<1>, float\*.*)", Diagonal);

}  // namespace
}  // namespace mock
