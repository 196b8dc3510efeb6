#pragma once

namespace mxdgl {

// The score of a pair of rows. kModulus takes each as complex numbers, real parts first, and sums
// the moduli of their differences. A distance, or a modulus, of 0 passes no gradient.
enum class Metric { kDot, kL1, kL2, kModulus };

}  // namespace mxdgl
