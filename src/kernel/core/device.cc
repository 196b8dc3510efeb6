#include "kernel/core/device.h"

#include <cstring>

namespace mxdgl {
namespace {

thread_local Device* current = nullptr;

}  // namespace

Device::Device(bool is_cuda) : is_cuda_(is_cuda) { current = this; }

Device::~Device() { current = nullptr; }

Device& Device::Current() {
  if (!current) throw std::logic_error("this thread has opened no device");
  return *current;
}

void Device::Read(void* to, const void* from, int64_t bytes) {
  if (current) return current->ReadInto(to, from, bytes);
  std::memcpy(to, from, bytes);
}

}  // namespace mxdgl
