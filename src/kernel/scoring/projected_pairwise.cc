// The rows of a chunk that share a matrix form a group. One group at a time projects its chunk of
// b, so only one projection exists at once. This only calls kernels, so it runs on every device.
#include "kernel/scoring/projected_pairwise.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "kernel/core/faults.h"
#include "kernel/dense/bias_activation.h"
#include "kernel/dense/gather_rows.h"
#include "kernel/dense/segment_mm.h"
#include "kernel/scoring/pairwise.h"

namespace mxdgl {
namespace {

// Rows [first, first + count) of a matrix, as one chunk.
Array Chunk(const Array& rows, int64_t first, int64_t count) {
  return {rows.name,
          rows.As<char>() + first * rows.width() * SizeOf(rows.dtype),
          rows.dtype,
          {1, count, rows.width()}};
}

// chunks[i] of a 3-D array. Chunk keeps the first axis, and Matrix drops it.
Array Chunk(const Array& chunks, int64_t i) {
  return Chunk(chunks, i, 1).Reshaped({1, chunks.shape[1], chunks.shape[2]});
}
Array Matrix(const Array& chunks, int64_t i) {
  return Chunk(chunks, i).Reshaped({chunks.shape[1], chunks.shape[2]});
}

Array UploadIds(const std::vector<int64_t>& ids) {
  return {"the order", Upload(ids), DType::kInt64, {static_cast<int64_t>(ids.size())}};
}

std::vector<int64_t> FetchIdsBelow(const Array& ids, int64_t limit) {
  std::vector<int64_t> result(ids.rows());
  Dispatch(ids.dtype, [&](auto type) {
    std::vector<decltype(type)> stored(ids.rows());
    Device::Read(stored.data(), ids.data, ids.bytes());
    for (int64_t i = 0; i < ids.rows(); ++i) {
      if (!IsWholeNumber(stored[i])) FailFraction(ids, i);
      result[i] = static_cast<int64_t>(Widen(stored[i]));
      if (result[i] < 0 || result[i] >= limit) FailIdRange(ids, i, limit);
    }
  });
  return result;
}

class Groups {
 public:
  struct Group {
    int64_t chunk;
    int64_t matrix;
    int64_t first;  // Among the sorted rows.
    int64_t count;
  };

  explicit Groups(const Projection& in)
      : in_(in),
        projected_(Scratch(in.b.dtype, {1, in.b.shape[1], in.a.shape[2]})),
        one_length_(UploadIds({in.b.shape[1]})) {
    const std::vector<int64_t> ids = FetchIdsBelow(in.ids, in.matrices.rows());
    std::vector<int64_t> order(ids.size()), places(ids.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int64_t i, int64_t j) { return ids[i] < ids[j]; });
    for (int64_t place = 0; place < in.ids.rows(); ++place) {
      const int64_t row = order[place], chunk = row / in.a.shape[1];
      places[row] = place;
      if (list_.empty() || list_.back().chunk != chunk || list_.back().matrix != ids[row]) {
        list_.push_back({chunk, ids[row], place, 0});
      }
      ++list_.back().count;
    }
    order_ = UploadIds(order);
    places_ = UploadIds(places);
  }

  const std::vector<Group>& list() const { return list_; }

  // Scratch memory for all the rows of an array that is shaped like a or the result.
  Array RowsLike(const Array& chunks) const {
    return Scratch(chunks.dtype, {order_.rows(), chunks.shape[2]});
  }

  Array Sort(const Array& chunks) const {
    const Array sorted = RowsLike(chunks);
    GatherRows(chunks.Reshaped(sorted.shape), order_, sorted);
    return sorted;
  }

  void Unsort(const Array& sorted, const Array& chunks) const {
    GatherRows(sorted, places_, chunks.Reshaped(sorted.shape));
  }

  // The group's chunk of b times its matrix. Valid until the next call.
  const Array& Project(const Group& group) const {
    SegmentMm(Matrix(in_.b, group.chunk), Chunk(in_.matrices, group.matrix), one_length_,
              Grouping::kLengths, Matrix(projected_, 0));
    return projected_;
  }

  void ProjectBack(const Group& group, const Array& gradient, const Array* b_grad,
                   const Array* matrix_grad) const {
    SegmentMmGradient(Matrix(in_.b, group.chunk), Chunk(in_.matrices, group.matrix), one_length_,
                      Grouping::kLengths, Matrix(gradient, 0), b_grad, matrix_grad);
  }

 private:
  const Projection& in_;
  const Array projected_;
  const Array one_length_;
  std::vector<Group> list_;
  Array order_;
  Array places_;
};

}  // namespace

void ProjectedPairwise(const Projection& in, const Array& out) {
  const Groups groups(in);
  const Array a = groups.Sort(in.a), results = groups.RowsLike(out);
  for (const auto& group : groups.list()) {
    Pairwise(Chunk(a, group.first, group.count), groups.Project(group), in.metric,
             Chunk(results, group.first, group.count));
  }
  groups.Unsort(results, out);
}

void ProjectedPairwiseGradient(const Projection& in, const Array& out, const Array& out_grad,
                               const Array* a_grad, const Array* b_grad,
                               const Array* matrices_grad) {
  for (const Array* sum : {b_grad, matrices_grad}) {
    if (sum) Clear(*sum);
  }
  if (in.a.size() == 0) return;
  const Groups groups(in);
  const Array a = groups.Sort(in.a), results = groups.Sort(out), upstream = groups.Sort(out_grad);
  const Array sorted_a_grad = groups.RowsLike(in.a);
  const Array projected_grad = Scratch(out.dtype, {1, in.b.shape[1], in.a.shape[2]});
  const Array b_term = Scratch(out.dtype, Matrix(in.b, 0).shape);
  const Array matrix_term = Scratch(out.dtype, Chunk(in.matrices, 0).shape);
  for (const auto& group : groups.list()) {
    const auto own = [&](const Array& rows) { return Chunk(rows, group.first, group.count); };
    const Array own_a_grad = own(sorted_a_grad);
    PairwiseGradient(own(a), groups.Project(group), in.metric, own(results), own(upstream),
                     &own_a_grad, &projected_grad);
    groups.ProjectBack(group, projected_grad, b_grad ? &b_term : nullptr,
                       matrices_grad ? &matrix_term : nullptr);
    if (b_grad) AddTo(Matrix(*b_grad, group.chunk), b_term);
    if (matrices_grad) AddTo(Chunk(*matrices_grad, group.matrix), matrix_term);
  }
  if (a_grad) groups.Unsort(sorted_a_grad, *a_grad);
}

}  // namespace mxdgl
