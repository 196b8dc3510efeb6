// Each direction is one pass over the rows, a tile at a time. While a tile is multiplied, the rows
// of the next are fetched. Forward stores the tile through the epilogue. Backward reads the tile
// through the epilogue's gradient, and takes all the gradients from it while it is in the cache.
#include "kernel/dense/linear.h"

#include <algorithm>
#include <utility>

#include "kernel/core/cpu/threads.h"
#include "kernel/dense/cpu/epilogue.h"

namespace mxdgl::cpu {
namespace {

// A product's weight as (K, M).
template <class T>
Matrix<T> MatrixOf(const Array& weight, bool is_transposed) {
  const Matrix<T> stored = {weight.As<T>(), weight.shape[0], weight.shape[1], weight.shape[1]};
  return is_transposed ? stored.Transposed() : stored;
}

template <class T>
Tile<Accumulator<T>> Pack(const Matrix<T>& matrix) {
  Tile<Accumulator<T>> tile(matrix.rows, matrix.columns);
  ParallelFor(matrix.rows, 4 * kGrain / (1 + matrix.columns),
              [&](int64_t begin, int64_t end) { tile.Read(matrix, begin, end); });
  return tile;
}

// What one thread needs to go through rows [begin, end) in tiles.
template <class T>
class RowTiles {
 public:
  using Acc = Accumulator<T>;

  RowTiles(const std::vector<Product>& products, int64_t width, int64_t max_rows)
      : max_rows_(std::min(max_rows, kTileRows)), sum_(max_rows_, width) {
    for (const Product& product : products) inputs_.emplace_back(max_rows_, product.data.width());
  }

  template <class Body>
  void ForEach(int64_t begin, int64_t end, Body body) {
    for (end_ = end; begin < end; begin += max_rows_) {
      rows_ = {begin, std::min(begin + max_rows_, end)};
      body();
    }
  }

  int64_t First(const Array& array) const { return rows_.begin * array.width(); }
  Matrix<Acc> Sum() const { return sum_.FirstRows(rows_.size()); }
  Matrix<Acc> Input(size_t i) const { return inputs_[i].FirstRows(rows_.size()); }

  // Calls visit(part, its columns of the sum).
  template <class Visit>
  void ForEachPart(const std::vector<Array>& parts, Visit visit) const {
    Matrix<Acc> columns = Sum();
    for (const Array& part : parts) {
      columns.columns = part.width();
      visit(part, columns);
      columns.data += part.width();
    }
  }

  // These rows of a product's data, in place if they need no change.
  Matrix<Acc> ReadData(size_t i, const Product& product, bool needs_tile) {
    const Array& data = product.data;
    WillRead(data);
    if (std::is_same_v<T, Acc> && !product.dropout.is_active() && !needs_tile) {
      return {data.As<Acc>() + First(data), rows_.size(), data.width(), data.width()};
    }
    runner.ReadDropped(data, product.dropout, First(data), Input(i));
    return Input(i);
  }

  // Announces the next tile's rows of `array`.
  void WillRead(const Array& array) {
    const int64_t count = std::min(max_rows_, end_ - rows_.end), width = array.width();
    gemm.WillRead(array.As<T>() + rows_.end * width, count * width * sizeof(T));
  }

  Gemm<Acc> gemm;
  EpilogueRunner<T> runner;

 private:
  const int64_t max_rows_;
  const Tile<Acc> sum_;
  std::vector<Tile<Acc>> inputs_;
  RowSpan rows_ = {0, 0};
  int64_t end_ = 0;
};

// The rows that are worth a task.
int64_t RowGrain(const std::vector<Product>& products, int64_t width) {
  int64_t depth = 32;  // The epilogue's share.
  for (const Product& product : products) depth += product.data.width();
  return RoundUp(1 + kMultiplicationsPerTask / (depth * width), 12);
}

template <class T>
void Forward(const std::vector<Product>& products, Epilogue epilogue,
             const std::vector<Array>& outs) {
  const int64_t width = WidthOf(outs);
  const auto residual = std::exchange(epilogue.residual, std::nullopt);  // The sum starts from it.
  std::vector<Tile<Accumulator<T>>> weights;
  for (const Product& x : products) weights.push_back(Pack(MatrixOf<T>(x.weight, x.is_transposed)));

  ParallelFor(outs[0].rows(), RowGrain(products, width), [&](int64_t begin, int64_t end) {
    RowTiles<T> tiles(products, width, end - begin);
    tiles.ForEach(begin, end, [&] {
      if (residual) {
        tiles.runner.ReadDropped(*residual, {}, tiles.First(*residual), tiles.Sum());
        tiles.WillRead(*residual);
      }
      for (const Array& out : outs) tiles.WillRead(out);
      for (size_t i = 0; i < products.size(); ++i) {
        const auto data = tiles.ReadData(i, products[i], /*needs_tile=*/false);
        tiles.gemm(data, weights[i].FirstRows(data.columns), tiles.Sum(),
                   /*accumulates=*/i > 0 || residual);
      }
      tiles.ForEachPart(outs, [&](const Array& out, const auto& columns) {
        tiles.runner.Write(columns, epilogue, out, tiles.First(out),
                           columns.data - tiles.Sum().data);
      });
      tiles.gemm.Forget();
    });
  });
}

// A gradient that is a sum over all rows. Each piece of the rows has a sum of its own, so that the
// thread count changes nothing.
template <class T>
class PieceSums {
 public:
  using Acc = Accumulator<T>;

  PieceSums(int64_t num_pieces, const Matrix<T>& total)
      : num_pieces_(num_pieces), total_(total), sums_(num_pieces * total.rows, total.columns) {}

  Matrix<Acc> Of(int64_t piece) const {
    Matrix<Acc> sum = sums_.FirstRows(total_.rows);
    sum.data = sums_.Row(piece * total_.rows);
    return sum;
  }

  void Clear(int64_t piece) const {
    std::fill(sums_.Row(piece * total_.rows), sums_.Row((piece + 1) * total_.rows), 0);
  }

  void WriteTotal() const {
    const int64_t columns = total_.columns;
    ParallelFor(total_.rows, 4 * kGrain / (1 + num_pieces_ * columns),
                [&](int64_t row, int64_t end) {
                  for (; row < end; ++row) {
                    Acc* sum = sums_.Row(row);
                    for (int64_t piece = 1; piece < num_pieces_; ++piece) {
                      const Acc* next = sums_.Row(piece * total_.rows + row);
                      for (int64_t k = 0; k < columns; ++k) sum[k] += next[k];
                    }
                    T* out = total_.data + row * total_.row_stride;
                    for (int64_t k = 0; k < columns; ++k)
                      out[k * total_.column_stride] = Narrow<T>(sum[k]);
                  }
                });
  }

 private:
  int64_t num_pieces_;
  Matrix<T> total_;
  Tile<Acc> sums_;
};

template <class Acc>
bool IsZero(const Matrix<Acc>& matrix) {
  for (int64_t i = 0; i < matrix.rows; ++i) {
    const Acc* row = matrix.data + i * matrix.row_stride;
    if (std::any_of(row, row + matrix.columns, [](Acc x) { return x != 0; })) return false;
  }
  return true;
}

// Adding up a piece's sums costs as much as some tens of its rows. So pieces are long, except where
// there would be too few to share out.
int64_t CountGradientPieces(const std::vector<Product>& products, int64_t rows, int64_t width) {
  constexpr int64_t kFew = 8, kMany = 64, kLongRows = 32 * kTileRows, kMaxElements = 1 << 24;
  int64_t size = width;
  for (const Product& product : products) size += product.weight.size();
  const int64_t most =
      std::min(rows / std::max(2 * kTileRows, RowGrain(products, width)), kMaxElements / size);
  const int64_t count = std::min(most, std::clamp(rows / kLongRows, kFew, kMany));
  return count > 2 ? count / 2 * 2 : std::max<int64_t>(count, 1);
}

template <class T>
void Backward(const std::vector<Product>& products, const Epilogue& epilogue, const Array& out,
              const std::vector<Array>& out_grads, const Array* bias_grad, const Array* sum_grad) {
  using Acc = Accumulator<T>;
  const int64_t rows = out.rows(), width = WidthOf(out_grads);
  const int64_t num_pieces = CountGradientPieces(products, rows, width);
  std::vector<Tile<Acc>> transposes;
  std::vector<PieceSums<T>> sums;  // For each product, and then for the bias.
  for (const Product& x : products) {
    transposes.push_back(Pack(x.data_grad ? MatrixOf<T>(x.weight, !x.is_transposed) : Matrix<T>{}));
    sums.emplace_back(num_pieces,
                      x.weight_grad ? MatrixOf<T>(*x.weight_grad, x.is_transposed) : Matrix<T>{});
  }
  sums.emplace_back(num_pieces,
                    bias_grad ? Matrix<T>{bias_grad->As<T>(), 1, width, width} : Matrix<T>{});

  RunTasks(num_pieces, [&](int64_t piece) {
    const int64_t begin = rows * piece / num_pieces, end = rows * (piece + 1) / num_pieces;
    RowTiles<T> tiles(products, width, end - begin);
    Acc* bias_sum = sums.back().Of(piece).data;
    sums.back().Clear(piece);
    bool accumulates = false;
    tiles.ForEach(begin, end, [&] {
      tiles.ForEachPart(out_grads, [&](const Array& out_grad, const auto& columns) {
        tiles.runner.ReadGradient(out, epilogue, out_grad, tiles.First(out_grad), columns);
        tiles.WillRead(out_grad);
      });
      if (epilogue.activation != Activation::kNone) tiles.WillRead(out);
      const Matrix<Acc> gradient = tiles.Sum();
      if (bias_grad)
        vector::AddRows(AccumulatorOf(out.dtype), gradient.data, gradient.rows, width,
                        gradient.row_stride, bias_sum);
      if (sum_grad) tiles.runner.Write(gradient, {}, *sum_grad, tiles.First(*sum_grad));

      // A loss on the few labelled nodes leaves most tiles without a gradient. Their data is not
      // read.
      const bool adds_to_weights = !IsZero(gradient);
      for (size_t i = 0; i < products.size(); ++i) {
        const Product& x = products[i];
        if (x.data_grad) {
          tiles.WillRead(*x.data_grad);
          tiles.gemm(gradient, transposes[i].FirstRows(width), tiles.Input(i));
          tiles.runner.Write(tiles.Input(i), {{}, {}, Activation::kNone, x.dropout}, *x.data_grad,
                             tiles.First(x.data));
        }
        if (x.weight_grad && adds_to_weights) {
          tiles.gemm(tiles.ReadData(i, x, /*needs_tile=*/true).Transposed(), gradient,
                     sums[i].Of(piece), accumulates);
        }
      }
      tiles.gemm.Forget();
      accumulates |= adds_to_weights;
    });
    for (size_t i = 0; i < products.size() && !accumulates; ++i) sums[i].Clear(piece);
  });
  for (const PieceSums<T>& sum : sums) sum.WriteTotal();
}

void Linear(const std::vector<Product>& products, const Epilogue& epilogue,
            const std::vector<Array>& outs) {
  if (outs[0].size() == 0) return;
  DispatchFloat(outs[0].dtype,
                [&](auto type) { Forward<decltype(type)>(products, epilogue, outs); });
}

void LinearGradient(const std::vector<Product>& products, const Epilogue& epilogue,
                    const Array& out, const std::vector<Array>& out_grads, const Array* bias_grad,
                    const Array* sum_grad) {
  DispatchFloat(out.dtype, [&](auto type) {
    Backward<decltype(type)>(products, epilogue, out, out_grads, bias_grad, sum_grad);
  });
}

const OnCpu kLinear(mxdgl::Linear, Linear);
const OnCpu kLinearGradient(mxdgl::LinearGradient, LinearGradient);

}  // namespace
}  // namespace mxdgl::cpu
