"""What fills the rows of a feature that were given no value."""

from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import from_numpy


def zero_initializer(
    shape: tuple[int, ...], dtype: Any, ctx: mx.Context, id_range: slice
) -> mx.nd.NDArray:
    """Zeros. It is the default of `set_n_initializer` and `set_e_initializer`."""
    return from_numpy(np.zeros(shape, dtype), ctx)
