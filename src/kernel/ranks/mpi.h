// MPI's point-to-point calls, as Python found them. Linking to MPI would tie the plugin to one
// implementation, since MPICH and Open MPI differ in their binary interfaces.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace mxdgl::ranks {

// A handle is an int in MPICH and a pointer in Open MPI. Either is passed in one register.
using Handle = uintptr_t;

// Laid out as in _comm/native.py.
struct Mpi {
  int (*isend)(const void*, int, Handle type, int peer, int tag, Handle comm, Handle* request);
  int (*irecv)(void*, int, Handle type, int peer, int tag, Handle comm, Handle* request);
  int (*test)(Handle* request, int* is_done, void* status);
  int (*cancel)(Handle* request);
  Handle byte_type;
  Handle requests;  // The communicator of messages to an owner.
  Handle replies;   // The communicator of messages from an owner.
  int any_source;
  int rank;
  int size;
};

// The tags that belong to no request.
constexpr int kHeaderTag = 0, kHeartbeatTag = 1;

// A message on its way. Its buffer must stay as it is until it is done.
class Transfer {
 public:
  Transfer() = default;
  static Transfer Send(const Mpi& mpi, Handle comm, int peer, int tag, const void* data,
                       int64_t bytes);
  static Transfer Receive(const Mpi& mpi, Handle comm, int peer, int tag, void* data,
                          int64_t bytes);

  bool IsDone();
  void Wait();
  void Cancel();

 private:
  const Mpi* mpi_ = nullptr;  // Null once it is done.
  Handle request_ = 0;
};

// Polls rapidly while an answer is likely, and after that sleeps between polls. MPI's waits spin.
void WaitUntil(const std::function<bool()>& is_done);

// Ends this process so that the launcher ends the others. MPI_Abort would wait for a lost host.
[[noreturn]] void Abort(const Mpi& mpi, const std::string& reason);

}  // namespace mxdgl::ranks
