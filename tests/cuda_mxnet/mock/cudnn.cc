// cuDNN's sigmoid and tanh of float32 arrays. A descriptor is one int: a size, or the function.
#include <cuda_runtime.h>

#include <cmath>

extern "C" int mock_skip(const char* name);
extern "C" int cuStreamCreate(void** stream, unsigned flags);

namespace {

constexpr int kSigmoid = 0, kTanh = 2, kFloat32 = 0;

template <class Body>
int ForEach(int function, int size, Body body) {
  if (size == 0 || (function != kSigmoid && function != kTanh)) return mock_skip("cudnnActivation");
  void* stream;
  cuStreamCreate(&stream, 0);
  return stand_in::OnDevice(static_cast<cudaStream_t>(stream), [&] {
    for (int i = 0; i < size; ++i) body(i, function == kTanh);
  });
}

}  // namespace

extern "C" {

int cudnnCreateTensorDescriptor(int** size) { return *size = new int, 0; }
int cudnnDestroyTensorDescriptor(int* size) { return delete size, 0; }
int cudnnCreateActivationDescriptor(int** function) { return *function = new int, 0; }
int cudnnDestroyActivationDescriptor(int* function) { return delete function, 0; }
int cudnnSetActivationDescriptor(int* function, int mode) { return *function = mode, 0; }

int cudnnSetTensor4dDescriptor(int* size, int, int type, int n, int c, int h, int w) {
  return *size = type == kFloat32 ? n * c * h * w : 0, 0;
}

// MXNet always overwrites the result, so the two factors are 1 and 0.
int cudnnActivationForward(void*, int* function, float*, int* size, float* x, float*, int*,
                           float* y) {
  return ForEach(*function, *size, [&](int i, bool is_tanh) {
    y[i] = is_tanh ? std::tanh(x[i]) : 1 / (1 + std::exp(-x[i]));
  });
}

int cudnnActivationBackward(void*, int* function, float*, int* size, float* y, int*, float* y_grad,
                            int*, float*, float*, int*, float* x_grad) {
  return ForEach(*function, *size, [&](int i, bool is_tanh) {
    x_grad[i] = y_grad[i] * (1 - y[i]) * (is_tanh ? 1 + y[i] : y[i]);
  });
}

}  // extern "C"
