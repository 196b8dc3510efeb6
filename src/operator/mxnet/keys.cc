#include "operator/mxnet/keys.h"

#include <pthread.h>

#include <atomic>

#include "kernel/core/device.h"
#include "kernel/core/random.h"

namespace mxdgl {
namespace {

// A forked child copies MXNet's generator, so every worker would draw what its parent does. Keys
// therefore also depend on which child of which parent the process is.
std::atomic<uint64_t> num_forks = 0;
uint64_t fork_salt = [] {
  pthread_atfork([] { ++num_forks; }, nullptr,
                 [] { fork_salt = RandomStream(fork_salt, num_forks).Next(); });
  return 0;
}();

// The first fields of cuRAND's curandStatePhilox4_32_10_t. The seed is its key, and whatever draws
// from it moves the counter on.
struct PhiloxState {
  uint64_t counter[2];
  uint32_t output[4];
  uint64_t key;
};

}  // namespace

uint64_t NextKey(const mxnet::ext::OpResource& resource) {
  // On a GPU, get_cpu_rand_states() points to the GPU's generator too.
  if (Device::Current().is_cuda()) {
    auto* stored = reinterpret_cast<PhiloxState*>(resource.get_gpu_rand_states());
    const PhiloxState state = Fetch(stored);
    Store(stored->counter, state.counter[0] + 1);
    return RandomStream::Hash(RandomStream::Hash(state.key, 0), state.counter[0]);
  }
  mxnet::ext::mx_cpu_rand_t& generator = *resource.get_cpu_rand_states();
  const uint64_t high = generator();
  return (high << 32 | generator()) ^ fork_salt;
}

}  // namespace mxdgl
