// A thread takes one element of the result through all the relations.
#include <vector>

#include "kernel/core/cuda/checked_csr.h"
#include "kernel/message/merge_relations.h"

namespace mxdgl::cuda {
namespace {

template <class T>
struct Parts {
  using Acc = Accumulator<T>;

  struct Part {
    CheckedCsr graph;
    const T* reduced;
    T* gradient;
  };

  Parts(const std::vector<Relation>& relations, Reduction reduction,
        const std::vector<const Array*>& gradients)
      : count(static_cast<int>(relations.size())),
        width(relations[0].reduced.width()),
        reduction(reduction) {
    std::vector<Part> list;
    for (const Relation& relation : relations) {
      const Array* gradient = gradients.empty() ? nullptr : gradients[list.size()];
      list.push_back({CheckIndptrEnds(relation.graph), relation.reduced.As<T>(),
                      gradient ? gradient->As<T>() : nullptr});
    }
    parts = Upload(list);
  }

  // Calls visit(part, weight) with each relation's weight in element i.
  template <class Visit>
  __device__ void ForEachWeight(int64_t i, Visit visit) const {
    const int64_t node = i / width;
    int64_t total = 0;
    int argmax = -1;
    for (int r = 0; r < count; ++r) {
      const int64_t degree = parts[r].graph.Row(node).size();
      total += degree;
      if (reduction.reducer == Reducer::kSum || degree == 0) continue;
      if (argmax < 0 || IsNewExtremum(reduction.reducer, Widen(parts[r].reduced[i]),
                                      Widen(parts[argmax].reduced[i])))
        argmax = r;
    }
    for (int r = 0; r < count; ++r) {
      Acc weight = reduction.reducer == Reducer::kSum || r == argmax;
      if (reduction.is_mean)
        weight = static_cast<Acc>(parts[r].graph.Row(node).size()) / Max<int64_t>(total, 1);
      visit(parts[r], weight);
    }
  }

  const Part* parts;
  int count;
  int64_t width;
  Reduction reduction;
};

template <class T>
void Merge(const Parts<T>& parts, int64_t size, T* out) {
  ForEach(size, [=] __device__(int64_t i) {
    Accumulator<T> sum = 0;
    parts.ForEachWeight(i, [&](const typename Parts<T>::Part& part, Accumulator<T> weight) {
      sum += Scaled(weight, Widen(part.reduced[i]));
    });
    out[i] = Narrow<T>(sum);
  });
}

template <class T>
void Split(const Parts<T>& parts, int64_t size, const T* out_grad) {
  ForEach(size, [=] __device__(int64_t i) {
    const Accumulator<T> upstream = Widen(out_grad[i]);
    parts.ForEachWeight(i, [&](const typename Parts<T>::Part& part, Accumulator<T> weight) {
      if (part.gradient) part.gradient[i] = Narrow<T>(Scaled(weight, upstream));
    });
  });
}

void MergeRelations(const std::vector<Relation>& relations, Reduction reduction, const Array& out) {
  DispatchFloat(out.dtype, [&](auto type) {
    using T = decltype(type);
    Merge<T>({relations, reduction, {}}, out.size(), out.As<T>());
  });
}

void MergeRelationsGradient(const std::vector<Relation>& relations, Reduction reduction,
                            const Array& out_grad, const std::vector<const Array*>& gradients) {
  DispatchFloat(out_grad.dtype, [&](auto type) {
    using T = decltype(type);
    Split<T>({relations, reduction, gradients}, out_grad.size(), out_grad.As<T>());
  });
}

const OnCuda kMergeRelations(mxdgl::MergeRelations, MergeRelations);
const OnCuda kMergeRelationsGradient(mxdgl::MergeRelationsGradient, MergeRelationsGradient);

}  // namespace
}  // namespace mxdgl::cuda
