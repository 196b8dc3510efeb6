// The C functions behind mxdgl.runtime and tables in host memory. Those that can fail give 0 when
// they do, with the reason in _msgGet.
#include "kernel/cpu/buffer.h"
#include "kernel/cpu/isa.h"
#include "kernel/cpu/threads.h"
#include "kernel/cpu/update_rows.h"
#include "kernel/device.h"
#include "kernel/gather_rows.h"
#include "operator/mxnet/errors.h"

using namespace mxdgl;

extern "C" {

const char* mxdgl_version() { return MXDGL_VERSION; }

int mxdgl_has_cuda() { return HasCuda(); }

int mxdgl_num_threads() { return cpu::NumThreads(); }

int mxdgl_set_num_threads(int64_t count) {
  return Guard("set_num_threads", [&] { cpu::SetNumThreads(count); });
}

const char* mxdgl_isa() { return cpu::CurrentIsa().name; }

// Null past the last.
const char* mxdgl_supported_isa(size_t index) {
  return index < cpu::SupportedIsas().size() ? cpu::SupportedIsas()[index].name : nullptr;
}

int mxdgl_set_isa(const char* name) {
  return Guard("set_isa", [&] { cpu::SelectIsa(name); });
}

void mxdgl_will_write(void* data, int64_t bytes) { cpu::AdviseHugePages(data, bytes); }

int mxdgl_gather_rows(void* table, int64_t num_rows, int64_t row_bytes, int64_t* ids, int64_t count,
                      void* out) {
  return Guard("gather_rows", [&] {
    const std::unique_ptr<Device> device = OpenCpu();
    GatherRows({"the table", table, DType::kUint8, {num_rows, row_bytes}},
               {"ids", ids, DType::kInt64, {count}},
               {"the result", out, DType::kUint8, {count, row_bytes}});
  });
}

int mxdgl_update_rows(const cpu::UpdateRule* rule, const cpu::Table* table, const int64_t* ids,
                      const float* const* gradients, int64_t count) {
  return Guard("update_rows", [&] { cpu::UpdateRows(*rule, *table, ids, gradients, count); });
}

}  // extern "C"
