#include "kernel/scoring/cpu/bilinear_loss.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernel/core/cpu/threads.h"
#include "kernel/dense/cpu/gemm.h"
#include "kernel/message/spmm.h"
#include "kernel/scoring/complex_product.h"
#include "kernel/scoring/cpu/vector/kernels.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kBlockRows = 48;

template <class Body>
void ForEachBlock(int64_t chunks, int64_t rows, Body body) {
  const int64_t blocks = DivideUp(rows, kBlockRows);
  RunTasks(chunks * blocks, [&](int64_t task) {
    const int64_t begin = task % blocks * kBlockRows;
    body(task / blocks, RowSpan{begin, std::min(begin + kBlockRows, rows)});
  });
}

class Pass : BilinearBatch {
 public:
  Pass(const BilinearBatch& batch, const Loss& loss) : BilinearBatch(batch), loss_(loss) {}

  void Run() const {
    ForEachBlock(chunks_, num_candidates, [&](auto... block) { ReadCandidates(block...); });
    ForEachBlock(chunks_, chunk_size, [&](auto... block) { RankTriples(block...); });
    ForEachBlock(chunks_, num_candidates,
                 [&](auto... block) { WriteCandidateGradients(block...); });
    SumRows({"gradients", by_triple_.data(), DType::kFloat32, {num_triples, width}}, relation_ids,
            {"relations", relation_grads, DType::kFloat32, {num_relations, width}});
  }

 private:
  const float* Entity(int64_t place) const { return entities + entity_ids[place] * width; }
  const float* Relation(int64_t triple) const { return relations + relation_ids[triple] * width; }
  float* GradientOf(int64_t place) const { return entity_grads + place * width; }

  void Multiply(const float* a, const float* b, bool conjugates_b, float* out) const {
    const int64_t half = width / 2;
    if (!is_complex) return void(std::transform(a, a + width, b, out, std::multiplies()));
#pragma omp simd
    for (int64_t k = 0; k < half; ++k)
      MultiplyComplex(a + k, b + k, conjugates_b ? -1 : 1, half, out + k);
  }

  void ReadCandidates(int64_t chunk, RowSpan rows) const {
    const int64_t first = chunk * num_candidates + rows.begin;
    for (int64_t i = first; i < first + rows.size(); ++i)
      candidates_.ReadRow(i, Entity(2 * num_triples + i));
    const Matrix<float> from = candidates_.Rows(first, rows.size());
    const Matrix<float> to = transposed_.Rows(chunk * width, width);
    vector::Transpose(DType::kFloat32, from.data, from.row_stride, width, rows.size(),
                      to.data + rows.begin, to.row_stride);
  }

  void RankTriples(int64_t chunk, RowSpan rows) const {
    const int64_t first = chunk * chunk_size + rows.begin;
    const int64_t count = std::min(rows.size(), num_triples - first);
    if (count <= 0) return;
    Gemm<float> gemm;
    for (int64_t i = first; i < first + count; ++i) {
      if (i + 1 < num_triples) Prefetch(Entity(i + 1), width * sizeof(float));
      Multiply(Entity(i), Relation(i), conjugates, queries_.Row(i));
      gemm.WillRead(Entity(num_triples + i), width * sizeof(float));
    }
    gemm(queries_.Rows(first, count), transposed_.Rows(chunk * width, width),
         scores_.Rows(first, count));

    float positive_grads[kBlockRows];
    for (int64_t i = first; i < first + count; ++i) {
      positive_grads[i - first] = Rank(i);
      for (int64_t place : {i, num_triples + i})
        gemm.WillRead(GradientOf(place), width * sizeof(float));
    }
    const Tile<float> query_grads(count, width);
    gemm(scores_.Rows(first, count), candidates_.Rows(chunk * num_candidates, num_candidates),
         query_grads.FirstRows(count));

    for (int64_t i = first; i < first + count; ++i) {
      const float *query = queries_.Row(i), *true_row = Entity(num_triples + i);
      float *query_grad = query_grads.Row(i - first), *true_grad = GradientOf(num_triples + i);
      const float scale = positive_grads[i - first];
#pragma omp simd
      for (int64_t k = 0; k < width; ++k) {
        query_grad[k] += scale * true_row[k];
        true_grad[k] = scale * query[k];
      }
      Multiply(query_grad, Relation(i), !conjugates, GradientOf(i));
      Multiply(conjugates ? Entity(i) : query_grad, conjugates ? query_grad : Entity(i), true,
               &by_triple_[i * width]);
    }
  }

  // Replaces the negatives' scores by their gradients, and returns that of the triple's own.
  float Rank(int64_t triple) const {
    const float *query = queries_.Row(triple), *true_row = Entity(num_triples + triple);
    float positive = 0, *scores = scores_.Row(triple);
#pragma omp simd simdlen(16) reduction(+ : positive)
    for (int64_t k = 0; k < width; ++k) positive += query[k] * true_row[k];
    const int64_t padded = RoundUp(num_candidates, kCacheLine / sizeof(float));
    std::fill(scores + num_candidates, scores + padded, -INFINITY);
    losses[triple] =
        vector::RankingLossRow(loss_, {DType::kFloat32, &positive, scores, padded, upstream});
    return positive;
  }

  void WriteCandidateGradients(int64_t chunk, RowSpan rows) const {
    const int64_t first = chunk * chunk_size, count = std::min(chunk_size, num_triples - first);
    const int64_t place = 2 * num_triples + chunk * num_candidates + rows.begin;
    Matrix<float> weights = scores_.Rows(first, count).Transposed();
    weights.data += rows.begin, weights.rows = rows.size();
    const Tile<float> result(rows.size(), width);
    Gemm<float> gemm;
    gemm.WillRead(GradientOf(place), rows.size() * width * sizeof(float));
    gemm(weights, queries_.Rows(first, count), result.FirstRows(rows.size()));
    for (int64_t i = 0; i < rows.size(); ++i) result.WriteRow(i, GradientOf(place + i));
  }

  const Loss loss_;
  const int64_t chunks_ = DivideUp(num_triples, chunk_size);
  const Tile<float> candidates_{chunks_ * num_candidates, width};
  const Tile<float> transposed_{chunks_ * width, num_candidates};
  const Tile<float> queries_{num_triples, width};
  const Tile<float> scores_{num_triples, num_candidates};
  const Buffer<float> by_triple_{num_triples * width};  // The gradients of their relations.
};

}  // namespace

void BilinearLoss(const BilinearBatch& batch, const Loss& loss) { Pass(batch, loss).Run(); }

}  // namespace mxdgl::cpu
