// The best few candidates of each query, from scores that arrive a block at a time. It is no
// operator, because it updates its results in place, between calls that may run on any device.
#pragma once

#include <cstdint>

namespace mxdgl::cpu {

// Laid out as in python/mxdgl/_storage/top_k.py.
struct TopK {
  int64_t num_queries;
  int64_t k;
  // (queries, k). Each row is a heap with its worst entry first. They start as -inf and -1.
  double* scores;
  int64_t* ids;
  // Query i leaves out the ascending ids from excluded[begins[i]] to before excluded[ends[i]].
  const int64_t* excluded;
  const int64_t* begins;
  const int64_t* ends;
};

// Enters the (queries, count) `scores` of the candidates `ids`. Those must ascend, also from one
// call to the next, so that a tie goes to the lower id. NaN and -inf are never entered.
template <class T>
void UpdateTopK(const TopK& best, const T* scores, const int64_t* ids, int64_t count);

}  // namespace mxdgl::cpu
