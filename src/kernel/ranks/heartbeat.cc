#include "kernel/ranks/heartbeat.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <sstream>
#include <thread>

namespace mxdgl::ranks {
namespace {

using namespace std::chrono_literals;

std::mutex mutex;
// Never destroyed, since a thread may be waiting on it as the process ends.
std::condition_variable& stopping = *new std::condition_variable;
bool is_stopping = false;

// Returns the seconds that it should have taken. Counting those spares a job that was suspended.
double Pause(bool& has_stopped) {
  if (has_stopped) {
    std::this_thread::sleep_for(1ms);
    return 0.001;
  }
  std::unique_lock lock(mutex);
  has_stopped = stopping.wait_for(lock, 250ms, [] { return is_stopping; });
  return 0.25;
}

}  // namespace

void RunHeartbeat(const Mpi& mpi, double seconds) {
  const int next = (mpi.rank + 1) % mpi.size, previous = (mpi.rank + mpi.size - 1) % mpi.size;
  // A beat says whether it is the last, so that none is left unreceived at the end.
  bool sent_last = false, heard_last = false, has_stopped = false;
  const auto listen = [&] {
    return Transfer::Receive(mpi, mpi.requests, previous, kHeartbeatTag, &heard_last, 1);
  };
  Transfer outgoing, incoming = listen();
  for (double silence = 0;; silence += Pause(has_stopped)) {
    if (outgoing.IsDone() && !sent_last) {
      sent_last = has_stopped;
      outgoing = Transfer::Send(mpi, mpi.requests, next, kHeartbeatTag, &sent_last, 1);
    }
    for (; incoming.IsDone() && !heard_last; silence = 0) incoming = listen();
    if (sent_last && outgoing.IsDone() && incoming.IsDone() && heard_last) return;
    if (seconds > 0 && silence > seconds) {
      std::ostringstream reason;
      reason << "rank " << previous << " has been silent for " << seconds
             << " seconds, so a host or its link is lost. MXDGL_TIMEOUT sets that time";
      Abort(mpi, reason.str());
    }
  }
}

void StopHeartbeat() {
  const std::lock_guard lock(mutex);
  is_stopping = true;
  stopping.notify_all();
}

}  // namespace mxdgl::ranks
