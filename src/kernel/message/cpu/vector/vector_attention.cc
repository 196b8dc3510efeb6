// The loops of vector_attention.h. Lanes span a head, and each edge is taken whole, so that its
// rows can be prefetched at an even pace.
#include "kernel/core/cpu/vector/lane_sums.h"
#include "kernel/message/cpu/vector/kernels.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

// One edge's rows. Reading them prefetches those of a later edge.
template <class Acc>
struct Rows {
  Rows(const EdgeVectors& edges, int64_t edge)
      : query(edges.query.data ? Read(edges.query, edge) : nullptr),
        key(Read(edges.key, edge)),
        projected(static_cast<const Acc*>(edges.projected) + edge * edges.projected_stride) {}

  static const Acc* Read(const RowSource& source, int64_t edge) {
    constexpr int kAhead = kLookahead / 4;  // These loops do more for an edge than a sum does.
    const auto* data = static_cast<const Acc*>(source.data);
    if (const uint32_t row = source.rows[edge + kAhead]; row != source.rows[edge + kAhead - 1])
      Prefetch(data + row * source.width, source.width * sizeof(Acc));
    return data + source.rows[edge] * source.width;
  }

  template <int kLanes>
  Vector<Acc, kLanes> Key(int64_t i) const {
    return Load<kLanes>(key + i) + Load<kLanes>(projected + i);
  }

  const Acc* query;
  const Acc* key;
  const Acc* projected;
};

// A head is kDepth elements or, if that is 0, at least one vector long.
template <class Acc, int kLanes, int kDepth, bool kIsAdditive>
[[gnu::flatten]] void Score(const EdgeVectors edges, Acc* scores) {
  const int64_t depth = kDepth ? kDepth : edges.depth, width = edges.heads * depth;
  const auto* attn = static_cast<const Acc*>(edges.attn);
  const auto slope = static_cast<Acc>(edges.negative_slope), scale = static_cast<Acc>(edges.scale);
  const RunFolder<Acc, kLanes> fold(depth);
  LaneSums<Acc, kLanes> sums(scores);
  for (int edge = 0; edge < edges.num_edges; ++edge) {
    const Rows<Acc> rows(edges, edge);
    for (int64_t start = 0; start < width; start += depth) {
      auto total = fold([&](int64_t i) {
        const auto query = Load<kLanes>(rows.query + start + i);
        const auto key = rows.template Key<kLanes>(start + i), sum = query + key;
        if constexpr (!kIsAdditive) return query * key;
        return Load<kLanes>(attn + start + i) * (sum > 0 ? sum : sum * slope);
      });
      if constexpr (!kIsAdditive) total *= scale;
      sums.template Add<1>(&total);
    }
  }
  sums.Finish();
}

// Calls body(type, lanes, depth) with the widest vectors that fit in a head. `lanes` and `depth`
// are constants, and `depth` is 0 unless a head is one vector.
template <class Acc, int kLanes = kNativeLanes<Acc>, class Body>
void WithLanes(int64_t depth, Body body) {
  constexpr std::integral_constant<int, kLanes> lanes;
  if (depth == kLanes) return body(Acc{}, lanes, lanes);
  if constexpr (kLanes > 1) {
    if (depth < kLanes) return WithLanes<Acc, kNarrowerLanes<Acc, kLanes>>(depth, body);
  }
  body(Acc{}, lanes, std::integral_constant<int, 0>());
}

template <class Body>
void Dispatch(const EdgeVectors& edges, Body body) {
  edges.dtype == DType::kFloat64 ? WithLanes<double>(edges.depth, body)
                                 : WithLanes<float>(edges.depth, body);
}

// Calls body(lanes, i) for vectors that cover [i, end) once, since sums allow no overlap.
template <class Acc, int kLanes, class Body>
[[gnu::always_inline]] inline void Cover(int64_t i, int64_t end, Body body) {
  for (; i + kLanes <= end; i += kLanes) body(std::integral_constant<int, kLanes>(), i);
  if constexpr (kLanes > 1) {
    if (i < end) Cover<Acc, kNarrowerLanes<Acc, kLanes>>(i, end, body);
  }
}

// body(rows, edge) returns a function, which is called as (lanes, k, i) for each of that edge's
// vectors. k counts the heads of all edges, and i the elements of a row.
template <class Acc, int kLanes, int kDepth, class Body>
[[gnu::flatten]] void ForEachVector(const EdgeVectors edges, Body body) {
  const int64_t depth = kDepth ? kDepth : edges.depth, width = edges.heads * depth;
  for (int64_t edge = 0, k = 0; edge < edges.num_edges; ++edge) {
    const auto visit = body(Rows<Acc>(edges, edge), edge);
    for (int64_t start = 0; start < width; start += depth, ++k)
      Cover<Acc, kLanes>(0, depth, [&](auto lanes, int64_t i) { visit(lanes, k, start + i); });
  }
}

template <class V, class Acc>
void Add(V term, Acc* sum) {
  Store(Load<sizeof(V) / sizeof(Acc)>(sum) + term, sum);
}

}  // namespace

void VectorScores(const EdgeVectors& edges, void* scores) {
  Dispatch(edges, [&](auto type, auto lanes, auto depth) {
    using Acc = decltype(type);
    const auto score =
        edges.attn ? Score<Acc, lanes, depth, true> : Score<Acc, lanes, depth, false>;
    score(edges, static_cast<Acc*>(scores));
  });
}

void AddKeys(const EdgeVectors& edges, const void* factors, void* const* sums) {
  Dispatch(edges, [&](auto type, auto widest, auto depth) {
    using Acc = decltype(type);
    ForEachVector<Acc, widest, depth>(edges, [=](Rows<Acc> rows, int64_t edge) {
      return [=, sum = static_cast<Acc*>(sums[edge])](auto lanes, int64_t k, int64_t i) {
        Add(static_cast<const Acc*>(factors)[k] * rows.template Key<lanes>(i), sum + i);
      };
    });
  });
}

void MixRows(const EdgeVectors& edges, const void* query_factors, const void* key_factors,
             void* const* out) {
  Dispatch(edges, [&](auto type, auto widest, auto depth) {
    using Acc = decltype(type);
    const auto *a = static_cast<const Acc*>(query_factors),
               *b = static_cast<const Acc*>(key_factors);
    ForEachVector<Acc, widest, depth>(edges, [=](Rows<Acc> rows, int64_t edge) {
      return [=, row = static_cast<Acc*>(out[edge])](auto lanes, int64_t k, int64_t i) {
        Store(a[k] * Load<lanes>(rows.query + i) + b[k] * Load<lanes>(rows.key + i), row + i);
      };
    });
  });
}

void AdditiveGradients(const EdgeVectors& edges, const void* score_grads, void* const* sums,
                       void* attn_grad, void* projected_grad) {
  Dispatch(edges, [&](auto type, auto widest, auto depth) {
    using Acc = decltype(type);
    const auto* attn = static_cast<const Acc*>(edges.attn);
    const auto slope = static_cast<Acc>(edges.negative_slope);
    const int64_t stride = edges.projected_stride;
    ForEachVector<Acc, widest, depth>(edges, [=](Rows<Acc> rows, int64_t edge) {
      return [=, sum = static_cast<Acc*>(sums[edge])](auto lanes, int64_t k, int64_t i) {
        const Acc factor = static_cast<const Acc*>(score_grads)[k];
        const auto input = Load<lanes>(rows.query + i) + rows.template Key<lanes>(i);
        const auto sloped = input > 0 ? Splat<lanes>(factor) : Splat<lanes>(factor * slope);
        const auto gradient = sloped * Load<lanes>(attn + i);
        Add(gradient, sum + i);
        if (!attn_grad) return;
        Add(sloped * input, static_cast<Acc*>(attn_grad) + i);
        Store(gradient, static_cast<Acc*>(projected_grad) + edge * stride + i);
      };
    });
  });
}

}  // namespace mxdgl::cpu::MXDGL_ISA
