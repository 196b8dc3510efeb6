// Parallel loops, with a thread count of their own: MXNet gives operators only half of the cores.
#pragma once

#include <cstdint>
#include <functional>

namespace mxdgl::cpu {

// MXDGL_NUM_THREADS, else OMP_NUM_THREADS, else the cores that the affinity mask and the cgroup
// quota allow. A forked child starts with one thread, as it does in MXNet.
int NumThreads();
void SetNumThreads(int64_t count);

// The grain size: about as many simple steps as it costs to wake a thread.
constexpr int64_t kGrain = 1 << 14;

// The grain size in edges, if each edge reads a row of `width` elements.
inline int64_t EdgeGrain(int64_t width) { return kGrain / (1 + width / 16); }

// How many tasks to cut `size` units of work into, given that a task should have `grain` or more.
int64_t CountTasks(int64_t size, int64_t grain);

// Runs task(0) ... task(count - 1) in any order. If some throw, rethrows the lowest one's
// exception; one that escaped an OpenMP region would abort the process.
void RunTasks(int64_t count, const std::function<void(int64_t)>& task);

using RangeBody = std::function<void(int64_t begin, int64_t end)>;

void ParallelFor(int64_t size, int64_t grain, const RangeBody& body);

// ParallelFor over rows, balanced by rows plus entries. `offsets` must not decrease.
void ParallelForRows(const int64_t* offsets, int64_t num_rows, int64_t grain,
                     const RangeBody& body);

template <class T>
void AtomicMin(T& shared, T value) {
  T seen = __atomic_load_n(&shared, __ATOMIC_RELAXED);
  while (value < seen && !__atomic_compare_exchange_n(&shared, &seen, value, /*weak=*/true,
                                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

// Exclusive scan in place: turns `size` counts into size + 1 offsets, and returns the total.
int64_t CountsToOffsets(int64_t* counts, int64_t size);

}  // namespace mxdgl::cpu
