// Shape, type and storage inference, in the form that MXNet asks for, for any Operator.
#pragma once

#include <vector>

#include "operator/operator.h"

namespace mxdgl {

// Whether MXNet may add many gradients of one array in place. Python clears this once it has turned
// that off.
inline bool may_sum_in_place = true;

using MxnetShapes = std::vector<std::vector<unsigned int>>;

void InferShapes(const Operator& op, MxnetShapes& inputs, MxnetShapes& outputs);
void InferTypes(const Operator& op, std::vector<int>& inputs, std::vector<int>& outputs);
void InferStorage(const Operator& op, std::vector<int>& inputs, std::vector<int>& outputs);

}  // namespace mxdgl
