from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import Tensor
from mxdgl.nn._base import GraphLayer


class DtypeLayer(GraphLayer):
    """A layer that needs the type of its features, and may have no parameter to read it from."""

    _dtype = "float32"

    def cast(self, dtype: Any) -> None:
        super().cast(dtype)
        self._dtype = np.dtype(dtype).name

    def _dtype_of(self, data: Tensor) -> str:
        """A symbol has no type yet, so it is taken to have the one that the layer was cast to."""
        return self._dtype if isinstance(data, mx.sym.Symbol) else np.dtype(data.dtype).name
