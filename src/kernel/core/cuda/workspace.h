// How much of MXNet's workspace to take. It is one block of under 2 GiB, and asking for a larger
// one loses what it holds. So a call takes, at its start, as much as earlier calls have needed.
#pragma once

#include <cstdint>

#include "kernel/core/device.h"

namespace mxdgl::cuda {

struct Workspace {
  char* data = nullptr;
  int64_t bytes = 0;
};

Workspace TakeWorkspace(int gpu, const WorkspaceAllocator& allocate);

// Asks that later calls take a workspace of at least `bytes`, if free memory allows.
void RequestWorkspace(int gpu, int64_t bytes);

}  // namespace mxdgl::cuda
