#include "kernel/core/cpu/threads.h"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

#include "kernel/core/error.h"
#include "kernel/core/portable.h"

namespace mxdgl::cpu {
namespace {

constexpr int kMaxThreads = 1024;
constexpr int kTasksPerThread = 16;

// The container's CPU quota, in cores. An unlimited quota reads "max" or -1.
int64_t CgroupCores() {
  int64_t quota = 0, period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? (quota + period - 1) / period : kMaxThreads;
}

int DefaultThreads() {
  for (const char* name : {"MXDGL_NUM_THREADS", "OMP_NUM_THREADS"}) {
    const char* text = std::getenv(name);
    const long count = text ? std::strtol(text, nullptr, 10) : 0;
    if (count > 0) return static_cast<int>(std::min<long>(count, kMaxThreads));
  }
  return static_cast<int>(std::min<int64_t>(omp_get_num_procs(), CgroupCores()));
}

std::atomic<int> num_threads = [] {
  // OpenMP's threads do not survive a fork, and a region that waits for them hangs.
  pthread_atfork(nullptr, nullptr, [] { num_threads = 1; });
  return DefaultThreads();
}();

}  // namespace

int NumThreads() { return num_threads; }

void SetNumThreads(int64_t count) {
  if (count < 1 || count > kMaxThreads) {
    Fail("the thread count must be from 1 to ", kMaxThreads, ", got ", count);
  }
  num_threads = static_cast<int>(count);
}

int64_t CountTasks(int64_t size, int64_t grain) {
  return std::clamp<int64_t>(size / std::max<int64_t>(grain, 1), 1, kTasksPerThread * NumThreads());
}

void RunTasks(int64_t count, const std::function<void(int64_t)>& task) {
  if (count <= 1 || NumThreads() == 1) {
    for (int64_t i = 0; i < count; ++i) task(i);
    return;
  }
  std::mutex mutex;
  std::exception_ptr error;
  std::atomic<int64_t> first_failed = count;
#pragma omp parallel for schedule(dynamic) num_threads(NumThreads())
  for (int64_t i = 0; i < count; ++i) {
    if (i > first_failed) continue;
    try {
      task(i);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (i < first_failed) {
        first_failed = i;
        error = std::current_exception();
      }
    }
  }
  if (error) std::rethrow_exception(error);
}

void ParallelFor(int64_t size, int64_t grain, const RangeBody& body) {
  if (size == 0) return;
  const int64_t tasks = CountTasks(size, grain);
  RunTasks(tasks, [&](int64_t i) { body(size * i / tasks, size * (i + 1) / tasks); });
}

void ParallelForRows(const int64_t* offsets, int64_t num_rows, int64_t grain,
                     const RangeBody& body) {
  const auto first_row_from = [&](int64_t work) {
    const auto is_before = [&](const int64_t& offset) {
      return offset + (&offset - offsets) < work;
    };
    return std::partition_point(offsets, offsets + num_rows, is_before) - offsets;
  };
  ParallelFor(offsets[num_rows] + num_rows, grain, [&](int64_t begin, int64_t end) {
    body(first_row_from(begin), first_row_from(end));
  });
}

int64_t CountsToOffsets(int64_t* counts, int64_t size) {
  const auto scan = [](int64_t* first, int64_t* last, int64_t sum) {
    for (; first != last; ++first) sum += std::exchange(*first, sum);
    return sum;
  };
  const int64_t tasks = CountTasks(size, 2 * kGrain);
  if (tasks == 1) return counts[size] = scan(counts, counts + size, 0);

  const auto start = [&](int64_t task) { return counts + size * task / tasks; };
  std::vector<int64_t> sums(tasks);
  RunTasks(tasks, [&](int64_t i) { sums[i] = std::reduce(start(i), start(i + 1)); });
  counts[size] = scan(sums.data(), sums.data() + tasks, 0);
  RunTasks(tasks, [&](int64_t i) { scan(start(i), start(i + 1), sums[i]); });
  return counts[size];
}

}  // namespace mxdgl::cpu
