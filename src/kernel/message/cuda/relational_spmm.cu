// A row is written for each edge, so that SegmentMm can take whole tiles of one type.
#include "kernel/core/cuda/ids.h"
#include "kernel/dense/segment_mm.h"
#include "kernel/message/relational_spmm.h"
#include "kernel/structure/cuda/edge_order.h"

namespace mxdgl::cuda {
namespace {

Array MatrixOfEachBlock(const Csr& graph, const TypedMessage& message) {
  const Array& etypes = message.etypes;
  const int64_t* types = ReadIdsBelow(etypes, etypes.rows(), message.weight.rows());
  const EdgeRows ids(graph, etypes);
  const int64_t blocks = message.weight.shape[1];
  const Array matrices = Scratch(DType::kInt64, {graph.num_edges * blocks});
  int64_t* out = matrices.As<int64_t>();
  ForEach(matrices.rows(),
          [=] __device__(int64_t i) { out[i] = types[ids(i / blocks)] * blocks + i % blocks; });
  return matrices;
}

// The operands of SegmentMm, in which each block of each edge is a row.
struct Products {
  Products(const Csr& graph, const TypedMessage& message)
      : rows(Scratch(message.feat.dtype, {graph.num_edges, message.feat.width()})),
        matrices(Stacked(message.weight)),
        groups(MatrixOfEachBlock(graph, message)) {
    Spmm(graph, message.Scaled(), Reducer::kSum, InStorageOrder(rows), {});
  }

  static Array Stacked(const Array& weight) {
    return weight.Reshaped({weight.rows() * weight.shape[1], weight.shape[2], weight.shape[3]});
  }

  Array ByBlock(const Array& x, int axis) const {
    return x.Reshaped({groups.rows(), matrices.shape[axis]});
  }

  Array rows;
  Array matrices;
  Array groups;
};

void RelationalSpmm(const Csr& graph, const TypedMessage& message, const Array& out) {
  const Products in(graph, message);
  const Array results = Scratch(out.dtype, {graph.num_edges, out.width()});
  SegmentMm(in.ByBlock(in.rows, 1), in.matrices, in.groups, Grouping::kIndices,
            in.ByBlock(results, 2));
  Spmm(graph, {BinaryOp::kCopy, InStorageOrder(results), {}}, Reducer::kSum,
       {out, Target::kDestination}, {});
}

void RelationalSpmmGradient(const Csr& graph, const TypedMessage& message, const Array& out_grad,
                            const TypedGradients& gradients) {
  const Products in(graph, message);
  const Array upstream = Scratch(out_grad.dtype, {graph.num_edges, out_grad.width()});
  Spmm(graph, {BinaryOp::kCopy, {out_grad, Target::kDestination}, {}}, Reducer::kSum,
       InStorageOrder(upstream), {});
  const Array rows_grad = Scratch(in.rows.dtype, in.rows.shape), a_grad = in.ByBlock(rows_grad, 1);
  const Array b_grad = gradients.weight ? Products::Stacked(*gradients.weight) : Array();
  SegmentMmGradient(in.ByBlock(in.rows, 1), in.matrices, in.groups, Grouping::kIndices,
                    in.ByBlock(upstream, 2), &a_grad, gradients.weight ? &b_grad : nullptr);
  SpmmGradient(graph, message.Scaled(), Reducer::kSum, InStorageOrder(rows_grad), gradients.feat,
               gradients.norm);
}

const int64_t* LookupColumns(const Csr& csr, const Array& etypes, int64_t num_types,
                             const Array& ids, int64_t count) {
  const CheckedCsr graph = CheckIndptr(csr);
  const int64_t* types = ReadIdsBelow(etypes, etypes.rows(), num_types);
  const int64_t* rows = ReadIdsBelow(ids, ids.rows(), count);
  const EdgeRows edge_ids(csr, etypes);
  int64_t* columns = Scratch<int64_t>(graph.num_edges);
  ForEach(graph.num_edges, [=] __device__(int64_t at) {
    columns[at] = types[edge_ids(at)] * count + rows[graph.Column(at)];
  });
  return columns;
}

const OnCuda kRelationalSpmm(mxdgl::RelationalSpmm, RelationalSpmm);
const OnCuda kRelationalSpmmGradient(mxdgl::RelationalSpmmGradient, RelationalSpmmGradient);
const OnCuda kTypedColumns(mxdgl::LookupColumns, LookupColumns);

}  // namespace
}  // namespace mxdgl::cuda
