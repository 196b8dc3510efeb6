// Reads rows of other ranks' shards, and answers their reads.
//
// A client sends a Header and the local ids. The owner returns the rows in pieces, so that it
// gathers one while the client takes in another, and then whether it succeeded. All messages but
// the header carry the request's own tag, so several threads may ask at once. MPI's one-sided
// windows would stall until the owner next called MPI.
#pragma once

#include <cstdint>

#include "kernel/ranks/mpi.h"

namespace mxdgl::ranks {

struct Header {
  int64_t client;
  int64_t tag;
  int64_t shard;  // Negative for a request that Python answers.
  int64_t count;
  int64_t row_bytes;
};

// Row i of `out` becomes row local_ids[i] of the shard on rank owners[i]. It has under 2^31 bytes.
void Pull(const Mpi& mpi, int64_t shard, int tag, const int32_t* owners, const int64_t* local_ids,
          int64_t count, char* out);

// Answers pulls until a request for Python arrives, which it returns in `header`. After
// StopServing, it returns false.
bool Serve(const Mpi& mpi, Header* header);
void StopServing();

}  // namespace mxdgl::ranks
