// Once a heap is warm, nearly every score is below its worst. So the work is a scan that compares
// runs of scores with one threshold, and only the few that pass are looked up among the excluded.
#include "kernel/scoring/cpu/top_k.h"

#include <algorithm>

#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kRun = 32;

class Heap {
 public:
  Heap(const TopK& best, int64_t query)
      : size_(best.k), scores_(best.scores + query * best.k), ids_(best.ids + query * best.k) {}

  double worst() const { return scores_[0]; }

  // `id` is the highest so far, and so loses every tie.
  void ReplaceWorst(double score, int64_t id) const {
    int64_t hole = 0;
    for (int64_t child; (child = 2 * hole + 1) < size_; hole = child) {
      child += child + 1 < size_ && IsWorse(child + 1, child);
      if (scores_[child] >= score) break;
      scores_[hole] = scores_[child], ids_[hole] = ids_[child];
    }
    scores_[hole] = score, ids_[hole] = id;
  }

 private:
  bool IsWorse(int64_t a, int64_t b) const {
    return scores_[a] < scores_[b] || (scores_[a] == scores_[b] && ids_[a] > ids_[b]);
  }

  const int64_t size_;
  double* const scores_;
  int64_t* const ids_;
};

// It counts without a branch, so that the compiler makes vector code of it.
template <class T>
bool AnyAbove(const T* run, T threshold) {
  int count = 0;
  for (int64_t i = 0; i < kRun; ++i) count += run[i] > threshold;
  return count > 0;
}

}  // namespace

template <class T>
void UpdateTopK(const TopK& best, const T* scores, const int64_t* ids, int64_t count) {
  if (best.k == 0 || count == 0) return;
  ParallelFor(best.num_queries, 4 * kGrain / count, [&](int64_t query, int64_t last) {
    for (; query < last; ++query) {
      const Heap heap(best, query);
      const T* row = scores + query * count;
      const int64_t *excluded = best.excluded + best.begins[query],
                    *end = best.excluded + best.ends[query];
      for (int64_t first = 0; first < count; first += kRun) {
        if (first + kRun <= count && !AnyAbove(row + first, static_cast<T>(heap.worst()))) continue;
        for (int64_t i = first; i < std::min(first + kRun, count); ++i) {
          if (!(row[i] > heap.worst())) continue;
          excluded = std::lower_bound(excluded, end, ids[i]);
          if (excluded == end || *excluded != ids[i]) heap.ReplaceWorst(row[i], ids[i]);
        }
      }
    }
  });
}

template void UpdateTopK(const TopK&, const float*, const int64_t*, int64_t);
template void UpdateTopK(const TopK&, const double*, const int64_t*, int64_t);

}  // namespace mxdgl::cpu
