"""After `amp.init()`, casts the inputs of our operators, which AMP's own lists do not know."""

import functools
import sys
from collections.abc import Sequence

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.symbols import builtin


def is_on() -> bool:
    return bool(getattr(sys.modules.get("mxnet.contrib.amp.amp"), "_amp_initialized", False))


@functools.cache
def _low_precision() -> str:
    """What AMP casts a dense layer's inputs to, or float32 in place of a type that we lack."""
    cast = mx.sym.FullyConnected(mx.sym.var("x"), num_hidden=1, name="y").get_children()[0]
    return "float16" if cast.attr("dtype") == "float16" else "float32"


def cast(features: Sequence[Tensor], is_product: bool) -> Sequence[Tensor]:
    """Matrix products run in low precision, and operators of several other inputs in float32."""
    dtype, first = _low_precision(), features[0]
    if isinstance(first, mx.sym.Symbol):
        if not is_product and len(features) == 1 and dtype == "float16":
            return features
        # amp_multicast would find the widest type, but it fails for float16 on the CPU.
        return [mx.sym.amp_cast(x, dtype=dtype if is_product else "float32") for x in features]
    # As in AMP itself, an NDArray is narrowed only on a GPU.
    if not (is_product and first.ctx.device_type == "gpu"):
        dtype = "float16" if all(_name(x) == "float16" for x in features) else "float32"
    others = {"float16", "bfloat16", "float32"} - {dtype}
    return [mx.nd.amp_cast(x, dtype=dtype) if _name(x) in others else x for x in features]


def allow_integers(data: Tensor) -> Tensor:
    """For features that may be ids. AMP's cast fails on integers, and a symbol hides its type."""
    needs_cast = is_on() and isinstance(data, mx.sym.Symbol)
    return builtin("Cast", data.as_nd_ndarray(), dtype="float32") if needs_cast else data


def _name(array: mx.nd.NDArray) -> str:
    return str(getattr(array.dtype, "__name__", "bfloat16"))
