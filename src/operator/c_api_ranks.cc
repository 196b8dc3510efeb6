// The C functions that Python calls for sharded tables and graphs. None passes through MXNet's
// engine, so a rank answers the others however busy that is. They fail as those of c_api.cc do.
#include <algorithm>

#include "kernel/ranks/heartbeat.h"
#include "kernel/ranks/pull.h"
#include "kernel/ranks/shards.h"
#include "kernel/sampling/cpu/edge_sampler.h"
#include "operator/mxnet/errors.h"

using namespace mxdgl;

extern "C" {

void mxdgl_open_shard(int64_t number, const void* rows, int64_t num_rows, int64_t row_bytes) {
  ranks::OpenShard(number, rows, num_rows, row_bytes);
}

void mxdgl_close_shard(int64_t number) { ranks::CloseShard(number); }

// The caller keeps the shard open from the first of these to the second.
void mxdgl_lock_shard(int64_t number) { ranks::FindShard(number)->mutex.lock(); }
void mxdgl_unlock_shard(int64_t number) { ranks::FindShard(number)->mutex.unlock(); }

int mxdgl_pull(const ranks::Mpi* mpi, int64_t shard, int tag, const int32_t* owners,
               const int64_t* local_ids, int64_t count, char* out) {
  return Guard("DistTensor", [&] { ranks::Pull(*mpi, shard, tag, owners, local_ids, count, out); });
}

int mxdgl_serve(const ranks::Mpi* mpi, ranks::Header* header, bool* has_request) {
  return Guard("DistTensor", [&] { *has_request = ranks::Serve(*mpi, header); });
}

void mxdgl_stop_serving() { ranks::StopServing(); }

void mxdgl_run_heartbeat(const ranks::Mpi* mpi, double seconds) {
  ranks::RunHeartbeat(*mpi, seconds);
}

void mxdgl_stop_heartbeat() { ranks::StopHeartbeat(); }

// One rank's part of a distributed draw, laid out as in distributed/_part.py. Weights and excluded
// edges are indexed by position in this rank's part of the graph.
struct PartDraw {
  const int64_t* indptr;
  const int64_t* indices;
  int64_t num_rows;
  const int64_t* rows;
  const int64_t* places;  // Of each row among those of the whole draw.
  int64_t count;
  void* prob;     // Or null.
  void* allowed;  // Or null.
  int64_t* excluded;
  int64_t num_excluded;
  int64_t prob_type;
  int64_t allowed_type;
  int64_t fanout;
  int64_t replace;
  uint64_t key;
  uint64_t stream;
};

// `positions` has room for all that the fanout allows, and `offsets` for one more than the rows.
int mxdgl_draw_edges(const PartDraw* given, int64_t* offsets, int64_t* positions) {
  return Guard("NeighborSampler", [&] {
    const PartDraw& part = *given;
    const int64_t num_edges = part.indptr[part.num_rows];
    const Csr graph = {"graph",     part.num_rows, INT64_MAX, num_edges,
                       part.indptr, part.indices,  nullptr,   DType::kFloat32};
    const Array prob = {"prob", part.prob, DType(part.prob_type), {num_edges}};
    const Array allowed = {"allowed", part.allowed, DType(part.allowed_type), {num_edges}};
    const Array excluded = {"exclude_edges", part.excluded, DType::kInt64, {part.num_excluded}};
    const EdgeDraw draw = {part.replace != 0, part.key, part.prob ? &prob : nullptr,
                           part.allowed ? &allowed : nullptr,
                           part.num_excluded ? &excluded : nullptr};
    const cpu::DrawnEdges drawn =
        cpu::EdgeSampler(graph, draw)
            .Draw(part.rows, part.count, part.fanout, part.stream, part.places);
    std::copy(drawn.indptr.begin(), drawn.indptr.end(), offsets);
    std::copy(drawn.positions.begin(), drawn.positions.end(), positions);
  });
}

}  // extern "C"
