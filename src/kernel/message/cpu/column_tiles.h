// Gathering rows at random from a large array waits on memory, and on the page tables. So the
// columns are taken a strip at a time, each first copied into an array that the cache can hold.
// Every element is still reduced in the same order, and gets the same bits.
#pragma once

#include <functional>

#include "kernel/message/cpu/message_reader.h"

namespace mxdgl::cpu {

// T is float or double.
template <class T>
bool GainsFromColumnTiles(const MessagePlan<T>& plan);

// Calls `reduce` with jobs over the plan's order that together do the plan's.
template <class T>
void ForEachColumnTile(const MessagePlan<T>& plan, const std::function<void(const Job&)>& reduce);

}  // namespace mxdgl::cpu
