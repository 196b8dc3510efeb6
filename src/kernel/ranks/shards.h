// This rank's rows of each sharded table, by the number that the table has on all ranks.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

namespace mxdgl::ranks {

struct Shard {
  const char* rows;
  int64_t num_rows;
  int64_t row_bytes;
  std::mutex mutex;  // Held while rows are read or written, so that none is seen half changed.

  // Copies row ids[i] to row places[i] of `out`, or without `places` to row i. Returns false if an
  // id is out of range, as all are once the shard is closed.
  bool Read(const int64_t* ids, const int64_t* places, int64_t count, char* out);
};

// The caller owns the rows, and keeps them until CloseShard.
void OpenShard(int64_t number, const void* rows, int64_t num_rows, int64_t row_bytes);
void CloseShard(int64_t number);

// Null if there is none.
std::shared_ptr<Shard> FindShard(int64_t number);

}  // namespace mxdgl::ranks
