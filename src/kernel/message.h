// The vocabulary of message passing, shared by the kernels' contracts and the vector code.
#pragma once

namespace mxdgl {

// What an array has one row for.
enum class Target { kSource, kEdge, kDestination };

enum class BinaryOp { kCopy, kAdd, kSub, kMul, kDiv };

enum class Reducer { kSum, kMax, kMin };

// The power of a node's degree that divides the messages it sends or receives.
enum class DegreeNorm { kNone, kSqrt, kFull };

}  // namespace mxdgl
