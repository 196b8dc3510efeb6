// Sums over groups of entries, for kernels that also add up terms across all groups. The entries
// are cut at places that follow from their number alone, so that no sum depends on the thread
// count.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernel/core/array.h"
#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {

// How many pieces `size` entries make, if each should have `grain` or more.
inline int64_t CountPieces(int64_t size, int64_t grain) {
  constexpr int64_t kMaxPieces = 64;  // Each has partial sums of its own.
  return std::clamp<int64_t>(size / std::max<int64_t>(grain, 1), 1, kMaxPieces);
}

template <class Acc>
struct Piece {
  // Where this piece adds the terms of a group.
  Acc* SumOf(int64_t group) { return group == continued ? carry.data() : sums + group * width; }

  int64_t index;
  RowSpan entries;
  int64_t first_group;
  int64_t continued;  // The first group, if it began in an earlier piece, or else -1.
  std::vector<Acc> carry;
  Acc* sums;
  int64_t width;
};

// Calls add(Piece&) for each piece. `sums` has a row for each group, to which their terms are
// added.
template <class Acc, class Add>
void AddInPieces(const int64_t* offsets, int64_t num_pieces, const Array& sums, Add add) {
  const int64_t size = offsets[sums.rows()], width = sums.width();
  std::vector<Piece<Acc>> pieces(size > 0 ? num_pieces : 0);
  RunTasks(pieces.size(), [&](int64_t i) {
    const RowSpan entries = {size * i / num_pieces, size * (i + 1) / num_pieces};
    const int64_t first =
        std::upper_bound(offsets, offsets + sums.rows(), entries.begin) - offsets - 1;
    const bool continues = offsets[first] < entries.begin;
    pieces[i] = {i,
                 entries,
                 first,
                 continues ? first : -1,
                 std::vector<Acc>(continues * width),
                 sums.As<Acc>(),
                 width};
    add(pieces[i]);
  });
  for (const Piece<Acc>& piece : pieces) {
    for (size_t k = 0; k < piece.carry.size(); ++k)
      piece.sums[piece.continued * width + k] += piece.carry[k];
  }
}

}  // namespace mxdgl::cpu
