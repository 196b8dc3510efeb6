from mxdgl._mxnet.arrays import Tensor
from mxdgl._native import COMPLEX_PRODUCT


def complex_product(a: Tensor, b: Tensor, conjugate: bool = False) -> Tensor:
    """`a * b`, or `a * conj(b)`. The last axis holds complex numbers, real parts first."""
    return COMPLEX_PRODUCT({"a": a, "b": b}, {"conjugate": bool(conjugate)})
