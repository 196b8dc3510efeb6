#include "kernel/ranks/mpi.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace mxdgl::ranks {
namespace {

using namespace std::chrono_literals;

// Buffers are in flight, so a failure cannot be an exception that frees them.
void Check(const Mpi& mpi, int code) {
  if (code != 0) Abort(mpi, "a message to or from another rank failed, so its host may be lost");
}

}  // namespace

Transfer Transfer::Send(const Mpi& mpi, Handle comm, int peer, int tag, const void* data,
                        int64_t bytes) {
  Transfer transfer;
  transfer.mpi_ = &mpi;
  const int count = static_cast<int>(bytes);
  Check(mpi, mpi.isend(data, count, mpi.byte_type, peer, tag, comm, &transfer.request_));
  return transfer;
}

Transfer Transfer::Receive(const Mpi& mpi, Handle comm, int peer, int tag, void* data,
                           int64_t bytes) {
  Transfer transfer;
  transfer.mpi_ = &mpi;
  const int count = static_cast<int>(bytes);
  Check(mpi, mpi.irecv(data, count, mpi.byte_type, peer, tag, comm, &transfer.request_));
  return transfer;
}

bool Transfer::IsDone() {
  if (!mpi_) return true;
  int is_done = 0;
  int64_t status[16];  // Larger than any MPI_Status. The value that ignores it differs too.
  Check(*mpi_, mpi_->test(&request_, &is_done, status));
  if (is_done) mpi_ = nullptr;
  return is_done;
}

void Transfer::Wait() {
  WaitUntil([this] { return IsDone(); });
}

void Transfer::Cancel() {
  if (mpi_) Check(*mpi_, mpi_->cancel(&request_));
  Wait();
}

void WaitUntil(const std::function<bool()>& is_done) {
  constexpr std::chrono::nanoseconds kEager = 2ms, kLongestSleep = 2ms;
  const auto start = std::chrono::steady_clock::now();
  while (!is_done()) {
    const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
    if (waited < kEager) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min(waited / 16, kLongestSleep));
    }
  }
}

void Abort(const Mpi& mpi, const std::string& reason) {
  std::fprintf(stderr, "mxdgl: rank %d ends the job: %s\n", mpi.rank, reason.c_str());
  std::this_thread::sleep_for(100ms);  // The launcher needs time to forward the message.
  std::raise(SIGKILL);
  std::abort();
}

}  // namespace mxdgl::ranks
