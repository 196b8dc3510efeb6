#include "kernel/core/cpu/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "kernel/core/cpu/threads.h"
#include "kernel/core/error.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kHugePage = 2 << 20;

}  // namespace

void AdviseHugePages([[maybe_unused]] void* data, [[maybe_unused]] int64_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes < 2 * kHugePage) return;
  const uintptr_t lead = reinterpret_cast<uintptr_t>(data) % getpagesize();
  madvise(static_cast<char*>(data) - lead, bytes + lead, MADV_HUGEPAGE);
#endif
}

void FillBytes(void* data, int64_t bytes, uint8_t value) {
  ParallelFor(bytes, kHugePage / 2, [&](int64_t begin, int64_t end) {
    std::memset(static_cast<char*>(data) + begin, value, end - begin);
  });
}

void ZeroFillLazily(void* data, int64_t bytes) {
  char* const begin = static_cast<char*>(data);
  const int64_t page = getpagesize(), head = -reinterpret_cast<uintptr_t>(data) % page;
  const int64_t middle = (bytes - head) / page * page;
  // Only private anonymous pages come back as zeros, and MADV_FREE refuses all others.
  const bool is_released = bytes >= kHugePage && madvise(begin + head, middle, MADV_FREE) == 0 &&
                           madvise(begin + head, middle, MADV_DONTNEED) == 0;
  if (!is_released) return ZeroFill(data, bytes);
  ZeroFill(begin, head);
  ZeroFill(begin + head + middle, bytes - head - middle);
}

void* Allocate(int64_t bytes) {
  void* data = nullptr;
  if (posix_memalign(&data, kCacheLine, std::max<int64_t>(bytes, 1)) != 0) {
    Fail("cannot allocate ", bytes, " bytes of working memory");
  }
  AdviseHugePages(data, bytes);
  return data;
}

}  // namespace mxdgl::cpu
