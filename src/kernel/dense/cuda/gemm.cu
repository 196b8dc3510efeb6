// cuBLAS is found at run time, so the plugin shares the copy that MXNet has loaded, whichever
// toolkit compiled the plugin. These functions are the same in cuBLAS 11, 12 and 13.
#include <dlfcn.h>

#include <map>

#include "kernel/core/cuda/stream.h"
#include "kernel/dense/cuda/gemm.h"

namespace mxdgl::cuda {
namespace {

using Handle = void*;
using Create = int(Handle*);
using SetStream = int(Handle, cudaStream_t);
using SetMathMode = int(Handle, int mode);
using GemmEx = int(Handle, int a_op, int b_op, int m, int n, int k, const void* alpha,
                   const void* a, int a_type, int lda, const void* b, int b_type, int ldb,
                   const void* beta, void* c, int c_type, int ldc, int compute_type, int algorithm);
using GemmStridedBatchedEx = int(Handle, int a_op, int b_op, int m, int n, int k, const void* alpha,
                                 const void* a, int a_type, int lda, long long a_step,
                                 const void* b, int b_type, int ldb, long long b_step,
                                 const void* beta, void* c, int c_type, int ldc, long long c_step,
                                 int count, int compute_type, int algorithm);

constexpr int kCompute32F = 68, kCompute64F = 70, kDefaultAlgorithm = -1;
constexpr int kDisallowReducedPrecisionReduction = 16;

void* OpenCublas() {
  if (dlsym(RTLD_DEFAULT, "cublasGemmEx")) return RTLD_DEFAULT;
  for (const int mode : {RTLD_NOLOAD, 0}) {
    for (const char* name : {"libcublas.so.13", "libcublas.so.12", "libcublas.so.11"}) {
      if (void* library = dlopen(name, RTLD_NOW | mode)) return library;
    }
  }
  Fail("needs cuBLAS 11, 12 or 13 on a GPU, and found none on the library path");
}

template <class Function, class... Arguments>
void CallCublas(const char* name, Arguments... arguments) {
  static void* const library = OpenCublas();
  static const auto function = reinterpret_cast<Function*>(dlsym(library, name));
  if (const int status = function(arguments...)) Fail(name, " failed with status ", status);
}

// A handle belongs to one GPU, and threads must not share it.
Handle CurrentHandle() {
  thread_local std::map<int, Handle> handles;
  Handle& handle = handles[Stream::Current().gpu()];
  if (!handle) {
    CallCublas<Create>("cublasCreate_v2", &handle);
    // By default, cuBLAS may add up the parts of a long float16 product in float16.
    CallCublas<SetMathMode>("cublasSetMathMode", handle, kDisallowReducedPrecisionReduction);
  }
  CallCublas<SetStream>("cublasSetStream_v2", handle, Stream::Current().handle());
  return handle;
}

}  // namespace

void Gemm(const Factor& a, const Factor& b, const Array& c, bool accumulates) {
  const auto rows = [](const Array& x) { return x.shape[x.shape.size() - 2]; };
  const auto columns = [](const Array& x) { return x.shape.back(); };
  const int64_t depth = a.is_transposed ? rows(a.array) : columns(a.array);
  if (depth == 0 && !accumulates) Clear(c);
  if (depth == 0 || c.size() == 0) return;
  const float floats[] = {1, static_cast<float>(accumulates)};
  const double doubles[] = {1, static_cast<double>(accumulates)};
  const bool is_double = c.dtype == DType::kFloat64;
  const auto scalar = [&](int i) {
    return is_double ? static_cast<const void*>(doubles + i) : floats + i;
  };
  const int type = static_cast<int>(c.dtype);  // CUDA numbers the float types as MXNet does.
  const int compute_type = is_double ? kCompute64F : kCompute32F;
  // cuBLAS is column-major, so it computes the transpose of c, from b and a.
  if (c.shape.size() == 2) {
    CallCublas<GemmEx>("cublasGemmEx", CurrentHandle(), b.is_transposed, a.is_transposed,
                       columns(c), rows(c), depth, scalar(0), b.array.data, type, columns(b.array),
                       a.array.data, type, columns(a.array), scalar(1), c.data, type, columns(c),
                       compute_type, kDefaultAlgorithm);
  } else {
    CallCublas<GemmStridedBatchedEx>(
        "cublasGemmStridedBatchedEx", CurrentHandle(), b.is_transposed, a.is_transposed, columns(c),
        rows(c), depth, scalar(0), b.array.data, type, columns(b.array), b.array.width(),
        a.array.data, type, columns(a.array), a.array.width(), scalar(1), c.data, type, columns(c),
        c.width(), c.rows(), compute_type, kDefaultAlgorithm);
  }
}

}  // namespace mxdgl::cuda
