// Blocks run one after another. Each of a block's threads has a stack of its own, and runs until it
// must wait for others.
#include <cuda_runtime.h>
#include <ucontext.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

dim3 blockIdx, threadIdx;

namespace stand_in {
namespace {

constexpr unsigned kLanes = 32, kMaxThreads = 256;
constexpr size_t kStackBytes = 64 << 10;

enum class State { kAtWarp, kAtBlock, kDone };

// swapcontext makes a system call each time, so ucontext only starts a thread. Callers of the
// functions that jump must not count on any register being spared, hence noipa.
using Context = void* [5];

struct Thread {
  Context context;
  State state;
  std::vector<char> stack;
};

Thread threads[kMaxThreads];
Context scheduler;
const std::function<void()>* body;
unsigned offered[kMaxThreads], exchanged[kMaxThreads];
bool runs_backwards = false;
bool skips_kernels = false;

[[gnu::noipa]] void Jump(Context to) { __builtin_longjmp(to, 1); }

[[gnu::noipa]] void Switch(Context from, Context to) {
  if (__builtin_setjmp(from) == 0) Jump(to);
}

void Wait(State state) {
  threads[threadIdx.x].state = state;
  Switch(threads[threadIdx.x].context, scheduler);
}

void ThreadLoop() {
  for (Wait(State::kDone);; Wait(State::kDone)) (*body)();
}

[[gnu::noipa]] void Start(unsigned index) {
  std::vector<char>& stack = threads[index].stack;
  stack.resize(kStackBytes);
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {stack.data(), 0, stack.size()};
  makecontext(&context, ThreadLoop, 0);
  threadIdx.x = index;
  if (__builtin_setjmp(scheduler) == 0) setcontext(&context);
}

unsigned InTurn(unsigned i, unsigned count) { return runs_backwards ? count - 1 - i : i; }

// Runs a warp until it ends or reaches __syncthreads.
State RunWarp(unsigned first) {
  while (true) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      threadIdx.x = first + InTurn(lane, kLanes);
      Switch(scheduler, threads[threadIdx.x].context);
    }
    const State state = threads[first].state;
    for (unsigned i = first; i < first + kLanes; ++i) {
      if (threads[i].state != state) Stop("only some lanes of a warp reached a shared operation");
      exchanged[i] = offered[i];
    }
    if (state != State::kAtWarp) return state;
  }
}

void RunBlock(unsigned warps) {
  for (unsigned waiting = warps; waiting > 0;) {
    waiting = 0;
    for (unsigned warp = 0; warp < warps; ++warp) {
      waiting += RunWarp(InTurn(warp, warps) * kLanes) == State::kAtBlock;
    }
    if (waiting % warps != 0) Stop("only some warps of a block reached __syncthreads");
  }
}

}  // namespace

void Stop(const char* reason) {
  std::fprintf(stderr, "The stand-in GPU stopped: %s\n", reason);
  std::abort();
}

void RunGrid(unsigned blocks, unsigned count, const std::function<void()>& thread) {
  if (count % kLanes != 0 || count > kMaxThreads) Stop("a block of this size is not modelled");
  if (skips_kernels) return;
  for (unsigned i = 0; i < count; ++i) {
    if (threads[i].stack.empty()) Start(i);
  }
  body = &thread;
  for (unsigned block = 0; block < blocks; ++block) {
    blockIdx.x = InTurn(block, blocks);
    RunBlock(count / kLanes);
  }
}

const unsigned* Exchange(unsigned mask, unsigned value) {
  if (mask != ~0u) Stop("only operations of whole warps are modelled");
  offered[threadIdx.x] = value;
  Wait(State::kAtWarp);
  return exchanged + threadIdx.x / kLanes * kLanes;
}

}  // namespace stand_in

void __syncthreads() { stand_in::Wait(stand_in::State::kAtBlock); }

// A result that changes with the order of blocks, warps and lanes would vary on a GPU.
extern "C" void stand_in_run_backwards(bool backwards) { stand_in::runs_backwards = backwards; }

// For tests that only count memory, on graphs that are too large for one thread at a time.
extern "C" void stand_in_skip_kernels(bool skips) { stand_in::skips_kernels = skips; }
