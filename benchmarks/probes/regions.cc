// Preloaded into a process, adds up the time that it spends inside OpenMP's parallel regions. The
// rest of a call is serial, and is what more cores cannot shorten.
#include <dlfcn.h>
#include <omp.h>

#include <atomic>

namespace {

std::atomic<double> seconds = 0;

}  // namespace

extern "C" double parallel_seconds() { return seconds; }

extern "C" void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned flags) {
  static const auto run =
      reinterpret_cast<decltype(&GOMP_parallel)>(dlsym(RTLD_NEXT, "GOMP_parallel"));
  const double start = omp_get_wtime();
  run(body, data, threads, flags);
  seconds = seconds + (omp_get_wtime() - start);
}
