// Every reduction here is a weighted sum of the relations' rows, so one function finds the weights
// of a node for both forward and backward.
#include "kernel/message/merge_relations.h"

#include <algorithm>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

template <class T>
class Weights {
 public:
  using Acc = Accumulator<T>;

  Weights(const std::vector<Relation>& relations, Reduction reduction)
      : relations_(relations),
        reduction_(reduction),
        width_(relations[0].reduced.width()),
        weights_(relations.size() * width_),
        best_(width_),
        argmax_(width_) {}

  const T* Row(size_t relation, int64_t node) const {
    return relations_[relation].reduced.template As<T>() + node * width_;
  }

  const Acc* Of(size_t relation) const { return &weights_[relation * width_]; }

  void MoveTo(int64_t node) {
    int64_t total = 0;
    std::fill(argmax_.begin(), argmax_.end(), -1);
    for (size_t r = 0; r < relations_.size(); ++r) {
      if (reduction_.reducer != Reducer::kSum && Degree(r, node) > 0) UpdateArgmax(r, Row(r, node));
      total += Degree(r, node);
    }
    for (size_t r = 0; r < relations_.size(); ++r) {
      Acc* weights = &weights_[r * width_];
      if (reduction_.reducer != Reducer::kSum) {
        for (int64_t k = 0; k < width_; ++k) weights[k] = argmax_[k] == static_cast<int>(r);
      } else {
        const Acc fraction = static_cast<Acc>(Degree(r, node)) / std::max<int64_t>(total, 1);
        std::fill_n(weights, width_, reduction_.is_mean ? fraction : 1);
      }
    }
  }

 private:
  int64_t Degree(size_t relation, int64_t node) const {
    return CheckedRow(relations_[relation].graph, node).size();
  }

  void UpdateArgmax(size_t relation, const T* row) {
    for (int64_t k = 0; k < width_; ++k) {
      const Acc value = Widen(row[k]);
      if (argmax_[k] < 0 || IsNewExtremum(reduction_.reducer, value, best_[k])) {
        best_[k] = value;
        argmax_[k] = static_cast<int>(relation);
      }
    }
  }

  const std::vector<Relation>& relations_;
  const Reduction reduction_;
  const int64_t width_;
  std::vector<Acc> weights_;
  std::vector<Acc> best_;
  std::vector<int> argmax_;
};

// Calls visit(weights, node) for every destination.
template <class T, class Visit>
void ForEachNode(const std::vector<Relation>& relations, Reduction reduction, Visit visit) {
  const Array& first = relations[0].reduced;
  for (const Relation& relation : relations) CheckIndptrEnds(relation.graph);
  if (first.size() == 0) return;
  const int64_t grain = kGrain / (first.width() * static_cast<int64_t>(relations.size()));
  ParallelFor(first.rows(), grain, [&](int64_t node, int64_t end) {
    for (Weights<T> weights(relations, reduction); node < end; ++node) {
      weights.MoveTo(node);
      visit(weights, node);
    }
  });
}

void MergeRelations(const std::vector<Relation>& relations, Reduction reduction, const Array& out) {
  const int64_t width = out.width();
  DispatchFloat(out.dtype, [&](auto type) {
    using T = decltype(type);
    ForEachNode<T>(relations, reduction, [&](const Weights<T>& weights, int64_t node) {
      for (int64_t k = 0; k < width; ++k) {
        Accumulator<T> sum = 0;
        for (size_t r = 0; r < relations.size(); ++r) {
          sum += Scaled(weights.Of(r)[k], Widen(weights.Row(r, node)[k]));
        }
        out.As<T>()[node * width + k] = Narrow<T>(sum);
      }
    });
  });
}

void MergeRelationsGradient(const std::vector<Relation>& relations, Reduction reduction,
                            const Array& out_grad, const std::vector<const Array*>& gradients) {
  const int64_t width = out_grad.width();
  DispatchFloat(out_grad.dtype, [&](auto type) {
    using T = decltype(type);
    ForEachNode<T>(relations, reduction, [&](const Weights<T>& weights, int64_t node) {
      const T* upstream = out_grad.As<T>() + node * width;
      for (size_t r = 0; r < relations.size(); ++r) {
        for (int64_t k = 0; gradients[r] && k < width; ++k) {
          gradients[r]->As<T>()[node * width + k] =
              Narrow<T>(Scaled(weights.Of(r)[k], Widen(upstream[k])));
        }
      }
    });
  });
}

const OnCpu kMergeRelations(mxdgl::MergeRelations, MergeRelations);
const OnCpu kMergeRelationsGradient(mxdgl::MergeRelationsGradient, MergeRelationsGradient);

}  // namespace
}  // namespace mxdgl::cpu
