#include "kernel/core/faults.h"

#include "kernel/core/device.h"

namespace mxdgl {
namespace {

template <class To>
To FetchAs(const void* data, DType dtype, int64_t index) {
  return Dispatch(dtype, [&](auto type) {
    return static_cast<To>(Widen(Fetch(static_cast<const decltype(type)*>(data) + index)));
  });
}

}  // namespace

int64_t FetchId(const void* data, DType dtype, int64_t index) {
  return FetchAs<int64_t>(data, dtype, index);
}

void FailIndptrEnds(const Csr& graph) {
  Fail("indptr of ", graph.name, " must run from 0 to the number of entries, ", graph.num_edges,
       ", got ", Fetch(graph.indptr), " to ", Fetch(graph.indptr + graph.num_rows));
}

void FailRow(const Csr& graph, int64_t row) {
  Fail("indptr of ", graph.name, " must rise from 0 to ", graph.num_edges, ", but row ", row,
       " runs from ", Fetch(graph.indptr + row), " to ", Fetch(graph.indptr + row + 1));
}

void FailColumn(const Csr& graph, int64_t position) {
  Fail("columns of ", graph.name, " must be in [0, ", graph.num_cols, "), got ",
       Fetch(graph.indices + position), " at position ", position);
}

void FailEdgeCount(const Csr& graph, const Array& edge_data) {
  Fail(edge_data.name, " must have one row for each of the ", graph.num_edges, " edges of ",
       graph.name, ", got ", edge_data.rows());
}

void FailEdgeId(const Csr& graph, const Array& edge_data, int64_t position) {
  Fail("edge ids of ", graph.name, " must be rows of ", edge_data.name, ", in [0, ",
       edge_data.rows(), "), got ", FetchId(graph.values, graph.dtype, position));
}

void FailRepeatedEdgeId(const Csr& graph, int64_t position) {
  Fail("edge ids of ", graph.name, " must be distinct, got ",
       FetchId(graph.values, graph.dtype, position), " twice");
}

void FailFraction(const Array& ids, int64_t index) {
  const int digits = Dispatch(ids.dtype, [](auto type) { return kExactDigits<decltype(type)>; });
  Fail(ids.name, " must hold whole numbers, below 2^", digits, " as ", NameOf(ids.dtype),
       " (int64 has no such limit), got ", FetchAs<double>(ids.data, ids.dtype, index),
       " at index ", index);
}

void FailIdRange(const Array& ids, int64_t index, int64_t limit) {
  Fail(ids.name, " must hold ids in [0, ", limit, "), got ", FetchId(ids.data, ids.dtype, index),
       " at index ", index);
}

void FailRepeatedId(const std::string& name, int64_t id, int64_t first, int64_t index) {
  Fail(name, " must hold distinct ids, got ", id, " at indices ", first, " and ", index);
}

void FailWeight(const Array& weights, int64_t index, const char* what) {
  if (index < 0 || index >= weights.rows()) {
    Fail(weights.name, " must have an entry for ", what, " ", index, ", but has ", weights.rows());
  }
  Fail(weights.name, " must be non-negative and finite as float32, got ",
       FetchAs<double>(weights.data, weights.dtype, index), " for ", what, " ", index);
}

}  // namespace mxdgl
