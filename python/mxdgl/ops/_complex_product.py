from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator

_COMPLEX_PRODUCT = Operator("_contrib_mxdgl_complex_product")


def complex_product(a: Tensor, b: Tensor, conjugate: bool = False) -> Tensor:
    """`a * b`, or `a * conj(b)`. The last axis holds complex numbers, real parts first."""
    return _COMPLEX_PRODUCT({"a": a, "b": b}, {"conjugate": bool(conjugate)})
