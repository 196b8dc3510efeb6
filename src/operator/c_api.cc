// The C functions that Python calls: for settings, operators' inputs, kept arrays, host tables,
// top-k selection and the fused bilinear loss. Those that can fail give 0 when they do, with the
// reason in _msgGet.
#include "kernel/core/cpu/buffer.h"
#include "kernel/core/cpu/isa.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/core/device.h"
#include "kernel/dense/cpu/update_rows.h"
#include "kernel/dense/gather_rows.h"
#include "kernel/scoring/cpu/bilinear_loss.h"
#include "kernel/scoring/cpu/top_k.h"
#include "operator/loss_option.h"
#include "operator/mxnet/errors.h"
#include "operator/mxnet/inference.h"
#include "operator/mxnet/kept.h"
#include "operator/operator.h"

using namespace mxdgl;

extern "C" {

const char* mxdgl_version() { return MXDGL_VERSION; }

int mxdgl_has_cuda() { return HasCuda(); }

int mxdgl_num_threads() { return cpu::NumThreads(); }

int mxdgl_set_num_threads(int64_t count) {
  return Guard("set_num_threads", [&] { cpu::SetNumThreads(count); });
}

const char* mxdgl_isa() { return cpu::IsaName(cpu::CurrentIsa()); }

// Null past the last.
const char* mxdgl_supported_isa(int index) {
  return cpu::Isa(index) <= cpu::WidestIsa() ? cpu::IsaName(cpu::Isa(index)) : nullptr;
}

int mxdgl_set_isa(const char* name) {
  return Guard("set_isa", [&] { cpu::SelectIsa(name); });
}

int mxdgl_operator_name(const char* registry_name, const char** name) {
  return Guard("mxdgl", [&] { *name = NameOf(registry_name); });
}

// Calls `visit` for each input. `attributes` alternates between names and values.
int mxdgl_operator_inputs(const char* registry_name, const char* const* attributes, int count,
                          void (*visit)(const char* name, Input::Kind kind)) {
  return Guard(registry_name, [&] {
    Attributes::Map map;
    for (int i = 0; i < count; ++i) map[attributes[2 * i]] = attributes[2 * i + 1];
    for (const Input& input : InputsOf(registry_name, map)) visit(input.name.c_str(), input.kind);
  });
}

void mxdgl_set_sums_in_place(int may) { may_sum_in_place = may; }

void mxdgl_keep(const void* values, void* handle, int (*find_values)(void*, void**)) {
  Keep(values, {handle, find_values});
}

void mxdgl_release(const void* values, const void* handle) { Release(values, handle); }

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

int mxdgl_update_top_k(const cpu::TopK* best, const void* scores, int is_double, const int64_t* ids,
                       int64_t count) {
  return Guard("top_k", [&] {
    if (is_double) return cpu::UpdateTopK(*best, static_cast<const double*>(scores), ids, count);
    cpu::UpdateTopK(*best, static_cast<const float*>(scores), ids, count);
  });
}

int mxdgl_bilinear_loss(const cpu::BilinearBatch* batch, const char* loss, const char* margin,
                        const char* temperature) {
  return Guard("ranking_loss", [&] {
    const std::unique_ptr<Device> device = OpenCpu();
    const Attributes::Map map = {
        {"loss", loss}, {"margin", margin}, {"adversarial_temperature", temperature}};
    Attributes attributes(map);
    cpu::BilinearLoss(*batch, LossOption(attributes));
  });
}

}  // extern "C"
