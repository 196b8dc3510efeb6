#include <utility>

#include "kernel/message/cuda/message_reader.h"
#include "kernel/message/cuda/reduce_groups.h"
#include "kernel/message/cuda/row_writer.h"
#include "kernel/message/spmm.h"

namespace mxdgl::cuda {
namespace {

template <class P, Form kForm>
struct Sum {
  using Reader = MessageReader<P, kForm>;
  using State = typename P::Values;
  static constexpr int kEdgesInFlight =
      kForm == Form::kAny ? 1 : (kForm == Form::kMaskedCopy ? 2 : 4);

  __device__ auto ReadEdge(uint32_t position, int64_t group) const {
    return reader.ReadEdge(position, group);
  }
  __device__ Offsets Locate(int64_t unit) const { return reader.layout.kept[unit]; }

  __device__ State Term(const typename Reader::Edge& edge, int64_t, Offsets place) const {
    return reader.Read(edge, place);
  }

  __device__ static State Empty() { return {}; }

  __device__ static void Merge(State& sum, const State& other) {
    for (int i = 0; i < P::kSize; ++i) sum[i] += other[i];
  }

  __device__ void Write(State sum, int64_t group, int64_t unit) const {
    reader.DivideGroup(sum, group);
    writer.Write(sum, group, unit);
  }

  Reader reader;
  RowWriter<P> writer;
};

// Also serves minima: min(x) = -max(-x).
template <class P, Form kForm>
struct Maximum {
  using Reader = MessageReader<P, kForm>;
  using Positions = Pack<uint32_t, P::kSize>;
  static constexpr int kEdgesInFlight = kForm == Form::kAny ? 1 : 2;
  static constexpr uint32_t kNoEdge = UINT32_MAX;

  struct Edge {
    typename Reader::Edge message;
    uint32_t position;
  };

  struct State {
    typename P::Values values;
    Positions positions;
  };

  __device__ Edge ReadEdge(uint32_t position, int64_t group) const {
    Edge edge = {reader.ReadEdge(position, group), position};
    edge.message.factor *= sign;
    return edge;
  }

  __device__ Offsets Locate(int64_t unit) const { return reader.layout.kept[unit]; }

  __device__ static State At(const typename P::Values& values, uint32_t position) {
    State state = {values, {}};
    for (int i = 0; i < P::kSize; ++i) state.positions[i] = position;
    return state;
  }

  __device__ State Term(const Edge& edge, int64_t, Offsets place) const {
    return At(reader.Read(edge.message, place), edge.position);
  }

  __device__ static State Empty() { return At(P::Splat(-INFINITY), kNoEdge); }

  // A tie goes to the earlier edge, which either side may hold, since subwarps interleave edges.
  __device__ static void Merge(State& best, const State& other) {
    for (int i = 0; i < P::kSize; ++i) {
      const bool is_better = other.positions[i] < best.positions[i]
                                 ? !IsNewExtremum(Reducer::kMax, best.values[i], other.values[i])
                                 : IsNewExtremum(Reducer::kMax, other.values[i], best.values[i]);
      best.values[i] = is_better ? other.values[i] : best.values[i];
      best.positions[i] = is_better ? other.positions[i] : best.positions[i];
    }
  }

  __device__ void Write(State best, int64_t group, int64_t unit) const {
    if (argmax) {
      *reinterpret_cast<Positions*>(argmax + group * writer.width + unit * P::kSize) =
          best.positions;
      return;
    }
    for (int i = 0; i < P::kSize; ++i) {
      best.values[i] = best.positions[i] == kNoEdge ? 0 : sign * best.values[i];
    }
    writer.Write(best.values, group, unit);
  }

  Reader reader;
  RowWriter<P> writer;
  typename P::Acc sign;
  uint32_t* argmax;
};

template <class P, Form kForm>
void Reduce(const SpmmArgs& args, const EdgeOrder& order, const MessageLayout& layout,
            Reducer reducer, uint32_t* argmax) {
  const MessageReader<P, kForm> reader(args.graph, order, args.message, layout, args.out.target,
                                       args.terms);
  const RowWriter<P> writer(args.out.array, layout, args.terms.denominator);
  if (reducer == Reducer::kSum) {
    ReduceGroups(order, layout.kept.count, Sum<P, kForm>{reader, writer});
  } else if constexpr (kForm != Form::kMaskedCopy) {
    const typename P::Acc sign = reducer == Reducer::kMax ? 1 : -1;
    ReduceGroups(order, layout.kept.count, Maximum<P, kForm>{reader, writer, sign, argmax});
  }
}

void Reduce(SpmmArgs args, const EdgeOrder& order, Reducer reducer, uint32_t* argmax) {
  Message& message = args.message;
  // A scalar lhs, as in the gradient of a dot product, becomes rhs to suit Form::kScaledCopy.
  if (message.op == BinaryOp::kMul && message.lhs.array.width() == 1 && !args.terms.argmax) {
    std::swap(message.lhs, message.rhs);
  }
  args.Dispatch([&](auto packing, const MessageLayout& layout) {
    using P = decltype(packing);
    const Form form = FormOf(message, args.out.array, args.terms);
    if (form == Form::kScaledCopy)
      Reduce<P, Form::kScaledCopy>(args, order, layout, reducer, argmax);
    if (form == Form::kMaskedCopy)
      Reduce<P, Form::kMaskedCopy>(args, order, layout, reducer, argmax);
    if (form == Form::kAny) Reduce<P, Form::kAny>(args, order, layout, reducer, argmax);
  });
}

enum class RepeatedIds { kAddUp, kRefuse };

void Run(const SpmmArgs& args, Reducer reducer, uint32_t* argmax, RepeatedIds repeated_ids) {
  const ScratchScope scope;
  const CheckedCsr graph = CheckIndptr(args.graph);
  const Message& message = args.message;
  const Array& out = args.out.array;
  if (out.width() == 0) return;
  const bool has_empty_rows = message.lhs.array.width() == 0 ||
                              (message.op != BinaryOp::kCopy && message.rhs.array.width() == 0);
  if (has_empty_rows) return Clear(out);
  if (args.out.target != Target::kEdge) {
    return Reduce(args, EdgeOrder::ByNode(graph, args.out.target), reducer, argmax);
  }

  const Csr indexing = args.out.Indexing(args.graph);
  const EdgeRows ids(indexing, out);
  if (repeated_ids == RepeatedIds::kRefuse) {
    RequireDistinctEdgeIds(indexing, ids);
  } else if (!AreEdgeIdsDistinct(indexing, ids)) {
    return Reduce(args, EdgeOrder::ByEdgeId(graph, ids, /*are_known_distinct=*/false), reducer,
                  argmax);
  }
  WriteEdgeRows(args, graph, ids);
}

void Spmm(const Csr& graph, const Message& message, Reducer reducer, const Operand& out,
          const GradientTerms& terms) {
  Run({graph, message, out, terms}, reducer, nullptr, RepeatedIds::kAddUp);
}

void Sddmm(const Csr& graph, const Message& message, const Array& out) {
  Run({graph, message, {out, Target::kEdge}, {}}, Reducer::kSum, nullptr, RepeatedIds::kRefuse);
}

void FindArgmax(const Csr& graph, const Message& message, Reducer reducer, const Operand& out,
                uint32_t* argmax) {
  Run({graph, message, out, {}}, reducer, argmax, RepeatedIds::kAddUp);
}

const OnCuda kSpmm(mxdgl::Spmm, Spmm);
const OnCuda kSddmm(mxdgl::Sddmm, Sddmm);
const OnCuda kFindArgmax(mxdgl::FindArgmax, FindArgmax);

}  // namespace
}  // namespace mxdgl::cuda
