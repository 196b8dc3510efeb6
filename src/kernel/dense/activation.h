#pragma once

namespace mxdgl {

// Those whose derivative follows from their result.
enum class Activation { kNone, kRelu, kElu };

}  // namespace mxdgl
