// If MXNet fails to grow its workspace, it goes on handing out the block that it has freed. So the
// workspace grows only into free memory, and is never used again after a failure.
#include <algorithm>
#include <climits>
#include <map>
#include <mutex>

#include "kernel/core/cuda/stream.h"
#include "kernel/core/cuda/workspace.h"

namespace mxdgl::cuda {
namespace {

std::mutex mutex;

int64_t& BytesToTake(int gpu) {
  // Never destroyed: MXNet's workers may still run while the process exits.
  static auto& sizes = *new std::map<int, int64_t>;
  return sizes.try_emplace(gpu, 1 << 20).first->second;
}

}  // namespace

Workspace TakeWorkspace(int gpu, const WorkspaceAllocator& allocate) {
  const std::lock_guard<std::mutex> lock(mutex);
  int64_t& bytes = BytesToTake(gpu);
  if (bytes == 0) return {};
  try {
    char* data = static_cast<char*>(allocate(static_cast<int>(bytes)));
    return {data, data ? bytes : 0};
  } catch (...) {
    bytes = 0;
    throw;
  }
}

void RequestWorkspace(int gpu, int64_t requested) {
  const std::lock_guard<std::mutex> lock(mutex);
  int64_t& bytes = BytesToTake(gpu);
  if (bytes == 0 || bytes >= std::min<int64_t>(requested, INT_MAX)) return;
  // Batches vary, and each growth makes MXNet allocate anew.
  const int64_t grown = std::min<int64_t>(requested + requested / 4, INT_MAX);
  size_t free = 0, total = 0;
  // MXNet holds back a twentieth of the memory, and other work allocates before the next call.
  if (cudaMemGetInfo(&free, &total) == cudaSuccess && free > 2 * grown + total / 10) bytes = grown;
}

}  // namespace mxdgl::cuda
