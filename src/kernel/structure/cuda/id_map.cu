#include "kernel/core/cuda/sort_scan.h"
#include "kernel/core/faults.h"
#include "kernel/structure/cuda/id_map.h"

namespace mxdgl::cuda {
namespace {

IdMap WithRoomFor(int64_t count) {
  IdMap map;
  while ((int64_t{1} << map.bits) < 2 * count) ++map.bits;
  map.slots = FilledScratch<unsigned long long>(int64_t{1} << map.bits, 0xff);
  return map;
}

// Maps ids[i] to first + i, unless it has a lower index already.
void Insert(IdMap map, const int64_t* ids, int64_t count, int64_t first) {
  ForEach(count, [=] __device__(int64_t i) {
    const unsigned long long entry = PairKey(ids[i], static_cast<uint32_t>(first + i));
    for (uint64_t slot = map.Home(ids[i]);; slot = map.Next(slot)) {
      const unsigned long long found = atomicCAS(map.slots + slot, IdMap::kFree, entry);
      if (found == IdMap::kFree) return;
      if (found >> 32 != entry >> 32) continue;
      if (entry < found) atomicMin(map.slots + slot, entry);
      return;
    }
  });
}

}  // namespace

IdMap IdMap::OfFirst(const int64_t* ids, int64_t count) {
  const IdMap map = WithRoomFor(count);
  Insert(map, ids, count, 0);
  return map;
}

IdMap IdMap::OfDistinct(const int64_t* ids, int64_t count, const std::string& name) {
  const IdMap map = OfFirst(ids, count);
  int64_t* firsts = Scratch<int64_t>(count);
  const Fault repeat =
      Watch([=](int64_t i) { FailRepeatedId(name, Fetch(ids + i), Fetch(firsts + i), i); });
  ForEach(count, [=] __device__(int64_t i) {
    firsts[i] = map.Find(ids[i]);
    if (firsts[i] != i) repeat.Raise(i);
  });
  RaiseFaults();  // The report needs this scratch memory.
  return map;
}

const int64_t* LocalColumns(const CheckedCsr& graph, IdMap local_ids, Fault absent) {
  int64_t* columns = Scratch<int64_t>(graph.num_edges);
  ForEach(graph.num_edges, [=] __device__(int64_t position) {
    columns[position] = local_ids.Find(graph.Column(position));
    if (columns[position] == IdMap::kAbsent) absent.Raise(position);
  });
  return columns;
}

int64_t NumberNodes(int64_t* ids, int64_t count, int64_t* members, int64_t size, int64_t capacity) {
  const ScratchScope scope;
  const IdMap map = WithRoomFor(size + count);
  Insert(map, members, size, 0);
  Insert(map, ids, count, size);
  const int64_t* ranks = OffsetsOf(
      count, [=] __device__(int64_t i) -> int64_t { return map.Find(ids[i]) == size + i; });
  ForEach(count, [=] __device__(int64_t i) {
    const int64_t first = map.Find(ids[i]);
    const int64_t local = first < size ? first : size + ranks[first - size];
    if (first == size + i && local < capacity) members[local] = ids[i];
    ids[i] = local;
  });
  return size + Fetch(ranks + count);
}

}  // namespace mxdgl::cuda
