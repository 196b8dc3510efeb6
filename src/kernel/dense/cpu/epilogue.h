// Moves rows between an array and a tile, and applies an Epilogue or its gradient on the way.
#pragma once

#include <cstdint>
#include <vector>

#include "kernel/dense/bias_activation.h"
#include "kernel/dense/cpu/gemm.h"

namespace mxdgl::cpu {

// Each thread has its own runner. `first` is the index, in its array, of the tile's first element.
template <class T>
class EpilogueRunner {
 public:
  using Acc = Accumulator<T>;

  // The bias must be as wide as the tile, from its element `first_bias` on.
  void Write(const Matrix<Acc>& tile, const Epilogue& epilogue, const Array& out, int64_t first,
             int64_t first_bias = 0) {
    EpilogueRows rows = RowsOf(tile, epilogue, out, first, epilogue.dropout.is_active());
    rows.bias = epilogue.bias ? epilogue.bias->As<T>() + first_bias : nullptr;
    rows.other = epilogue.residual ? epilogue.residual->As<T>() + first : nullptr;
    vector::WriteEpilogue(rows);
  }

  // Fills the tile with the gradient from before the epilogue whose result was `out`.
  void ReadGradient(const Array& out, const Epilogue& epilogue, const Array& out_grad,
                    int64_t first, const Matrix<Acc>& tile) {
    // After relu, the result itself is 0 wherever it was dropped.
    const bool draws = epilogue.dropout.is_active() && epilogue.activation != Activation::kRelu;
    EpilogueRows rows = RowsOf(tile, epilogue, out_grad, first, draws);
    rows.other = epilogue.activation == Activation::kNone ? nullptr : out.As<T>() + first;
    vector::ReadEpilogueGradient(rows);
  }

  void ReadDropped(const Array& data, const Dropout& dropout, int64_t first,
                   const Matrix<Acc>& tile) {
    ReadGradient(data, {{}, {}, Activation::kNone, dropout}, data, first, tile);
  }

 private:
  EpilogueRows RowsOf(const Matrix<Acc>& tile, const Epilogue& epilogue, const Array& array,
                      int64_t first, bool draws) {
    EpilogueRows rows = {array.dtype,     epilogue.activation,  tile.rows, tile.columns, tile.data,
                         tile.row_stride, array.As<T>() + first};
    rows.scale = epilogue.dropout.Scale<Acc>();
    if (!draws) return rows;
    const int64_t quads =
        RoundUp(DivideUp(first % 4 + tile.rows * tile.columns, 4), kCacheLine / 8);
    draws_.resize(std::max<size_t>(draws_.size(), 4 * quads));
    vector::DrawQuads(epilogue.dropout.key(), first / 4, quads, draws_.data());
    rows.draws = draws_.data() + first % 4;
    rows.threshold = epilogue.dropout.threshold();
    return rows;
  }

  std::vector<uint16_t> draws_;
};

}  // namespace mxdgl::cpu
