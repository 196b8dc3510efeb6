// Notices a lost host. To TCP, a cut link looks like a slow peer for a quarter of an hour or more.
#pragma once

#include "kernel/ranks/mpi.h"

namespace mxdgl::ranks {

// Sends beats to the next rank, and ends the job if the previous one sends none for `seconds`. It
// returns once this rank and the previous one have called StopHeartbeat.
void RunHeartbeat(const Mpi& mpi, double seconds);
void StopHeartbeat();

}  // namespace mxdgl::ranks
