// The functions of cuBLAS that the plugin calls, with its checks of their arguments.
#include <cuda_runtime.h>

#include <algorithm>

#include "kernel/core/dtype.h"

using namespace mxdgl;

extern "C" {

int cublasCreate_v2(cudaStream_t** handle) { return *handle = new cudaStream_t(), 0; }
int cublasSetMathMode(cudaStream_t*, int) { return 0; }
int cublasSetStream_v2(cudaStream_t* handle, cudaStream_t stream) { return *handle = stream, 0; }

// All three matrices are column-major.
int cublasGemmEx(cudaStream_t* handle, int a_op, int b_op, int m, int n, int k, const void* alpha,
                 const void* a, int a_type, int lda, const void* b, int b_type, int ldb,
                 const void* beta, void* c, int c_type, int ldc, int compute_type, int) {
  constexpr int kInvalidValue = 7, kReal64F = 1, kCompute32F = 68, kCompute64F = 70;
  if (lda < std::max(1, a_op ? k : m) || ldb < std::max(1, b_op ? n : k) || ldc < std::max(1, m) ||
      a_type != c_type || b_type != c_type ||
      compute_type != (c_type == kReal64F ? kCompute64F : kCompute32F)) {
    return kInvalidValue;
  }
  return stand_in::OnDevice(*handle, [&] {
    DispatchFloat(static_cast<DType>(c_type), [&](auto type) {
      using T = decltype(type);
      using Acc = Accumulator<T>;
      const auto at = [](const void* x, int op, int stride, int64_t i, int64_t j) {
        return Widen(static_cast<const T*>(x)[op ? j + i * stride : i + j * stride]);
      };
      const Acc kept = *static_cast<const Acc*>(beta);
      for (int64_t j = 0; j < n; ++j) {
        for (int64_t i = 0; i < m; ++i) {
          Acc sum = 0;
          for (int64_t l = 0; l < k; ++l) sum += at(a, a_op, lda, i, l) * at(b, b_op, ldb, l, j);
          sum *= *static_cast<const Acc*>(alpha);
          static_cast<T*>(c)[i + j * ldc] =
              Narrow<T>(kept == 0 ? sum : sum + kept * at(c, 0, ldc, i, j));
        }
      }
    });
  });
}

int cublasGemmStridedBatchedEx(cudaStream_t* handle, int a_op, int b_op, int m, int n, int k,
                               const void* alpha, const char* a, int a_type, int lda,
                               long long a_step, const char* b, int b_type, int ldb,
                               long long b_step, const void* beta, char* c, int c_type, int ldc,
                               long long c_step, int count, int compute_type, int algorithm) {
  int status = 0;
  const int64_t size = SizeOf(static_cast<DType>(c_type));
  for (int64_t i = 0; i < count && status == 0; ++i) {
    status = cublasGemmEx(handle, a_op, b_op, m, n, k, alpha, a + i * a_step * size, a_type, lda,
                          b + i * b_step * size, b_type, ldb, beta, c + i * c_step * size, c_type,
                          ldc, compute_type, algorithm);
  }
  return status;
}

}  // extern "C"
