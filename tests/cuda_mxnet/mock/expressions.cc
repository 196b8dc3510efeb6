// The assignments of mshadow, MXNet's library of expression templates, that fill, cast or slice.
#include "kernels.h"

namespace mock {
namespace {

// One side of an assignment, seen as a matrix. It may be inside a cast, which adds no field.
class Operand {
 public:
  explicit Operand(const std::string& type) {
    static const auto& kForm = *new std::regex(
        R"(ScalarExp<float>|(?:TypecastExp<\w+, \w+, |UnaryMapExp<identity, )?(SliceExp<)?)"
        R"(Tensor<gpu, (\d), (float|long)>(?:, gpu, \w+, \d, ([12])>|(?:, float)?, 1>)?)");
    std::smatch form;
    is_known_ = std::regex_match(type, form, kForm);
    axes_ = form[2].matched ? std::stoi(form[2]) : 0;
    sliced_axis_ = form[4].matched ? -std::stoi(form[4]) : 0;
    is_float_ = form[3] == "float";
  }

  bool is_known() const { return is_known_; }

  double Read(const void* plan, int y, int x) const {
    if (axes_ == 0) return *static_cast<const float*>(plan);
    if (is_float_) return At<float>(plan, y, x);
    return At<int64_t>(plan, y, x);
  }

  void Write(const void* plan, int y, int x, int request, double value) const {
    if (is_float_) return Assign(At<float>(plan, y, x), request, value);
    Assign(At<int64_t>(plan, y, x), request, value);
  }

 private:
  // A plan ends after the last field that it needs.
  struct Plan {
    void* data;
    int stride;
    alignas(void*) int slice[4];
  };

  template <class T>
  T& At(const void* address, int y, int x) const {
    const Plan* plan = static_cast<const Plan*>(address);
    if (sliced_axis_ == -1) x += plan->slice[0];
    if (sliced_axis_ == -2) {
      const int begin = plan->slice[1], whole = plan->slice[2], part = plan->slice[3];
      y = y / part * whole + begin + y % part;
    }
    return static_cast<T*>(plan->data)[(axes_ > 1 ? y * plan->stride : 0) + x];
  }

  bool is_known_;
  int axes_;         // 0 for a scalar.
  int sliced_axis_;  // Counted from the end, or 0 for none.
  bool is_float_;
};

Launch Assignment(const std::smatch& name) {
  const Operand to(name[2]), from(name[3]);
  if (!to.is_known() || !from.is_known()) return nullptr;
  return [=, request = name[1] == "saveto" ? kWriteTo : kAddTo](Arguments arguments) {
    const int* shape = &arguments.Get<int>(2);
    for (int y = 0; y < shape[0]; ++y) {
      for (int x = 0; x < shape[1]; ++x)
        to.Write(arguments.addresses[0], y, x, request, from.Read(arguments.addresses[3], y, x));
    }
  };
}

const Kernels kAssignments(R"(MapPlanKernel<(saveto|plusto), 8, Plan<(.*), \w+>, Plan<(.*), \w+>>)",
                           Assignment);

}  // namespace
}  // namespace mock
