#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// out[i] describes the first entry stored at (rows[i], columns[i]), or is -1. It is the entry's
// value, in the graph's type, or with `as_ids` its edge id, as int64. A column outside the matrix
// gives -1, and a row outside it is an error.
inline Kernel<void(const Csr& graph, const Array& rows, const Array& columns, bool as_ids,
                   const Array& out)>
    EdgeId;

}  // namespace mxdgl
