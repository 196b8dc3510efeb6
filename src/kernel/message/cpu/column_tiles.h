// Cache blocking for SpMM. Gathering rows at random from a large array waits on cache and TLB
// misses. So columns are taken a tile at a time, each first packed into an array that fits the
// cache. Every element is still reduced in the same order, so results are bitwise equal.
#pragma once

#include <functional>

#include "kernel/message/cpu/message_reader.h"

namespace mxdgl::cpu {

// T is float or double.
template <class T>
bool GainsFromColumnTiles(const MessagePlan<T>& plan);

// Calls `reduce` once for each tile, with the plan's arguments narrowed to that tile.
template <class T>
void ForEachColumnTile(const MessagePlan<T>& plan,
                       const std::function<void(const SpmmArgs&)>& reduce);

}  // namespace mxdgl::cpu
