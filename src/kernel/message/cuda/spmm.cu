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
      kForm == Form::kAny ? 1 : (kForm == Form::kGatedCopy ? 2 : 4);

  __device__ auto Look(uint32_t position, int64_t group) const {
    return reader.Look(position, group);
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

// A minimum is the maximum of the negated messages, negated.
template <class P, Form kForm>
struct Maximum {
  using Reader = MessageReader<P, kForm>;
  using Positions = Pack<uint32_t, P::kSize>;
  static constexpr int kEdgesInFlight = kForm == Form::kAny ? 1 : 2;
  static constexpr uint32_t kNobody = UINT32_MAX;

  struct Edge {
    typename Reader::Edge message;
    uint32_t position;
  };

  struct State {
    typename P::Values values;
    Positions positions;
  };

  __device__ Edge Look(uint32_t position, int64_t group) const {
    Edge edge = {reader.Look(position, group), position};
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

  __device__ static State Empty() { return At(P::Splat(-INFINITY), kNobody); }

  // Teams take edges in turn, so either side may hold the earlier one.
  __device__ static void Merge(State& best, const State& other) {
    for (int i = 0; i < P::kSize; ++i) {
      const bool wins = other.positions[i] < best.positions[i]
                            ? !Beats(Reducer::kMax, best.values[i], other.values[i])
                            : Beats(Reducer::kMax, other.values[i], best.values[i]);
      best.values[i] = wins ? other.values[i] : best.values[i];
      best.positions[i] = wins ? other.positions[i] : best.positions[i];
    }
  }

  __device__ void Write(State best, int64_t group, int64_t unit) const {
    if (argmax) {
      *reinterpret_cast<Positions*>(argmax + group * writer.width + unit * P::kSize) =
          best.positions;
      return;
    }
    for (int i = 0; i < P::kSize; ++i) {
      best.values[i] = best.positions[i] == kNobody ? 0 : sign * best.values[i];
    }
    writer.Write(best.values, group, unit);
  }

  Reader reader;
  RowWriter<P> writer;
  typename P::Acc sign;
  uint32_t* argmax;
};

template <class P, Form kForm>
void Reduce(const Job& job, const EdgeOrder& order, const MessageLayout& layout, Reducer reducer,
            uint32_t* argmax) {
  const MessageReader<P, kForm> reader(job.graph, order, job.message, layout, job.out.target,
                                       job.terms.argmax);
  const RowWriter<P> writer(job.out.array, layout, job.terms.denominator);
  if (reducer == Reducer::kSum) {
    ReduceGroups(order, layout.kept.count, Sum<P, kForm>{reader, writer});
  } else if constexpr (kForm != Form::kGatedCopy) {
    const typename P::Acc sign = reducer == Reducer::kMax ? 1 : -1;
    ReduceGroups(order, layout.kept.count, Maximum<P, kForm>{reader, writer, sign, argmax});
  }
}

void Reduce(Job job, const EdgeOrder& order, Reducer reducer, uint32_t* argmax) {
  Message& message = job.message;
  // As in the gradient of a dot product.
  if (message.op == BinaryOp::kMul && message.lhs.array.width() == 1 && !job.terms.argmax) {
    std::swap(message.lhs, message.rhs);
  }
  job.Dispatch([&](auto packing, const MessageLayout& layout) {
    using P = decltype(packing);
    const Form form = FormOf(message, job.out.array, job.terms);
    if (form == Form::kScaledCopy)
      Reduce<P, Form::kScaledCopy>(job, order, layout, reducer, argmax);
    if (form == Form::kGatedCopy) Reduce<P, Form::kGatedCopy>(job, order, layout, reducer, argmax);
    if (form == Form::kAny) Reduce<P, Form::kAny>(job, order, layout, reducer, argmax);
  });
}

enum class RepeatedIds { kAddUp, kRefuse };

void Run(const Job& job, Reducer reducer, uint32_t* argmax, RepeatedIds repeated_ids) {
  const ScratchScope scope;
  const CheckedCsr graph = CheckIndptr(job.graph);
  const Message& message = job.message;
  const Array& out = job.out.array;
  if (out.width() == 0) return;
  const bool has_empty_rows = message.lhs.array.width() == 0 ||
                              (message.op != BinaryOp::kCopy && message.rhs.array.width() == 0);
  if (has_empty_rows) return Clear(out);
  if (job.out.target != Target::kEdge) {
    return Reduce(job, EdgeOrder::ByNode(graph, job.out.target), reducer, argmax);
  }

  const EdgeRows ids(job.graph, out);
  if (repeated_ids == RepeatedIds::kRefuse) {
    RequireDistinctEdgeIds(job.graph, ids);
  } else if (!AreEdgeIdsDistinct(job.graph, ids)) {
    return Reduce(job, EdgeOrder::ByEdgeId(graph, ids), reducer, argmax);
  }
  WriteEdgeRows(job, graph, ids);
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
