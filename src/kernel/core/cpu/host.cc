#include <cstring>
#include <vector>

#include "kernel/core/cpu/buffer.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/core/device.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kBytesPerTask = 1 << 18;

class Host final : public Device {
 public:
  Host() : Device(/*is_cuda=*/false) {}

  void* Allocate(int64_t bytes) override { return blocks_.emplace_back(bytes).data(); }
  void Fill(void* data, int64_t bytes, uint8_t value) override { FillBytes(data, bytes, value); }

  void Copy(void* to, const void* from, int64_t bytes) override {
    ParallelFor(bytes, kBytesPerTask, [&](int64_t begin, int64_t end) {
      std::memcpy(static_cast<char*>(to) + begin, static_cast<const char*>(from) + begin,
                  end - begin);
    });
  }

  void Write(void* to, const void* host, int64_t bytes) override { std::memcpy(to, host, bytes); }
  void ClearLazily(void* data, int64_t bytes) override { ZeroFillLazily(data, bytes); }
  void WillWrite(void* data, int64_t bytes) override { AdviseHugePages(data, bytes); }

 private:
  void ReadInto(void* host, const void* from, int64_t bytes) override { Write(host, from, bytes); }

  std::vector<Buffer<char>> blocks_;
};

}  // namespace
}  // namespace mxdgl::cpu

std::unique_ptr<mxdgl::Device> mxdgl::OpenCpu() { return std::make_unique<cpu::Host>(); }
