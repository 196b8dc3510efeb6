#include "kernel/ranks/pull.h"

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstring>
#include <deque>
#include <utility>
#include <vector>

#include "kernel/core/cpu/buffer.h"
#include "kernel/core/error.h"
#include "kernel/ranks/shards.h"

namespace mxdgl::ranks {
namespace {

// The pieces in flight stay in the owner's cache.
constexpr int64_t kPieceBytes = 1 << 19;
constexpr int kPiecesInFlight = 4;

std::atomic<bool> is_stopping;

int64_t RowsPerPiece(int64_t row_bytes) {
  return std::max<int64_t>(kPieceBytes / std::max<int64_t>(row_bytes, 1), 1);
}

// The rows that one rank owns, and where they go.
struct OwnerRows {
  const int64_t* ids;
  const int64_t* places;  // Null if they are all the rows.
  int64_t size;
};

// A counting sort by owner, into `sorted`, unless one rank owns all.
std::vector<OwnerRows> GroupByOwner(const int32_t* owners, const int64_t* ids, int64_t count,
                                    int num_ranks, std::vector<int64_t>& sorted) {
  std::vector<OwnerRows> by_owner(num_ranks);
  if (count > 0 && std::equal(owners + 1, owners + count, owners)) {
    by_owner.at(owners[0]) = {ids, nullptr, count};
    return by_owner;
  }
  for (int64_t i = 0; i < count; ++i) ++by_owner.at(owners[i]).size;
  sorted.resize(2 * count);
  std::vector<int64_t*> next;
  int64_t* first = sorted.data();
  for (OwnerRows& owned : by_owner) {
    owned = {first, first + count, owned.size};
    next.push_back(std::exchange(first, first + owned.size));
  }
  for (int64_t i = 0; i < count; ++i) {
    int64_t* slot = next[owners[i]]++;
    slot[0] = ids[i];
    slot[count] = i;
  }
  return by_owner;
}

// A request to one owner. If it has all the rows they are received in place, and otherwise
// scattered.
class Request {
 public:
  Request(int owner, const Header& header, const OwnerRows& owned, char* out)
      : owner_(owner),
        header_(header),
        owned_(owned),
        out_(out),
        step_(RowsPerPiece(header.row_bytes)),
        staged_(owned.places ? owned.size * header.row_bytes : 0) {
    if (header.row_bytes > INT_MAX) {
      Fail("a row on another rank must have under 2^31 bytes, got ", header.row_bytes);
    }
    pieces_.reserve(owned.size / step_ + 1);
  }

  // Nothing may throw from here until Finish returns, since MPI holds this object's buffers.
  void Start(const Mpi& mpi) {
    const int64_t bytes = header_.row_bytes;
    const int tag = static_cast<int>(header_.tag);
    char* rows = owned_.places ? staged_.data() : out_;
    sends_[0] = Transfer::Send(mpi, mpi.requests, owner_, kHeaderTag, &header_, sizeof header_);
    sends_[1] = Transfer::Send(mpi, mpi.requests, owner_, tag, owned_.ids, owned_.size * 8);
    for (int64_t first = 0; first < owned_.size; first += step_) {
      const int64_t size = std::min(step_, owned_.size - first) * bytes;
      pieces_.push_back(
          Transfer::Receive(mpi, mpi.replies, owner_, tag, rows + first * bytes, size));
    }
    outcome_ = Transfer::Receive(mpi, mpi.replies, owner_, tag, &has_succeeded_, 1);
  }

  // Waits for all rows, and returns whether the owner had them.
  bool Finish() {
    const int64_t bytes = header_.row_bytes;
    int64_t row = 0;
    for (Transfer& piece : pieces_) {
      piece.Wait();
      if (!owned_.places) continue;
      for (const int64_t end = std::min(row + step_, owned_.size); row < end; ++row) {
        std::memcpy(out_ + owned_.places[row] * bytes, staged_.data() + row * bytes, bytes);
      }
    }
    for (Transfer* transfer : {&sends_[0], &sends_[1], &outcome_}) transfer->Wait();
    return has_succeeded_;
  }

 private:
  const int owner_;
  const Header header_;
  const OwnerRows& owned_;
  char* const out_;
  const int64_t step_;
  const cpu::Buffer<char> staged_;
  Transfer sends_[2], outcome_;
  std::vector<Transfer> pieces_;
  bool has_succeeded_ = false;
};

void Answer(const Mpi& mpi, const Header& header, std::vector<char>& ring) {
  const int client = static_cast<int>(header.client), tag = static_cast<int>(header.tag);
  const cpu::Buffer<int64_t> ids(header.count);
  Transfer::Receive(mpi, mpi.requests, client, tag, ids.data(), header.count * 8).Wait();

  const std::shared_ptr<Shard> shard = FindShard(header.shard);
  const int64_t bytes = header.row_bytes, step = RowsPerPiece(bytes);
  ring.resize(
      std::max<size_t>(ring.size(), std::min(header.count, kPiecesInFlight * step) * bytes));
  bool has_succeeded = shard && shard->row_bytes == bytes;
  Transfer sends[kPiecesInFlight];
  for (int64_t first = 0; first < header.count; first += step) {
    const int64_t slot = first / step % kPiecesInFlight,
                  count = std::min(step, header.count - first);
    char* rows = ring.data() + slot * step * bytes;
    sends[slot].Wait();
    has_succeeded = has_succeeded && shard->Read(&ids[first], nullptr, count, rows);
    sends[slot] =
        Transfer::Send(mpi, mpi.replies, client, tag, rows, has_succeeded * count * bytes);
  }
  Transfer::Send(mpi, mpi.replies, client, tag, &has_succeeded, 1).Wait();
  for (Transfer& send : sends) send.Wait();
}

}  // namespace

void Pull(const Mpi& mpi, int64_t shard, int tag, const int32_t* owners, const int64_t* local_ids,
          int64_t count, char* out) {
  const std::shared_ptr<Shard> own = FindShard(shard);
  if (!own) Fail("the table has been deleted");
  std::vector<int64_t> sorted;
  const std::vector<OwnerRows> by_owner = GroupByOwner(owners, local_ids, count, mpi.size, sorted);
  std::deque<Request> requests;
  for (int step = 1; step < mpi.size; ++step) {  // Each rank starts with another owner.
    const int owner = (mpi.rank + step) % mpi.size;
    const Header header = {mpi.rank, tag, shard, by_owner[owner].size, own->row_bytes};
    if (header.count) requests.emplace_back(owner, header, by_owner[owner], out);
  }
  for (Request& request : requests) request.Start(mpi);
  const OwnerRows& local = by_owner[mpi.rank];
  bool has_succeeded = own->Read(local.ids, local.places, local.size, out);
  for (Request& request : requests) has_succeeded &= request.Finish();
  if (!has_succeeded) Fail("an owner does not have the rows, so the table has been deleted");
}

bool Serve(const Mpi& mpi, Header* header) {
  thread_local std::vector<char> ring;
  while (true) {
    Transfer arrival =
        Transfer::Receive(mpi, mpi.requests, mpi.any_source, kHeaderTag, header, sizeof *header);
    WaitUntil([&] { return arrival.IsDone() || is_stopping; });
    if (!arrival.IsDone()) {
      arrival.Cancel();
      return false;
    }
    if (header->shard < 0) return true;
    Answer(mpi, *header, ring);
  }
}

void StopServing() { is_stopping = true; }

}  // namespace mxdgl::ranks
