from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator

_DEGREES = Operator("_contrib_mxdgl_degrees")


def in_degrees(graph: Tensor) -> Tensor:
    return degrees(graph, "dst")


def degrees(graph: Tensor, end: str) -> Tensor:
    """The number of edges at each 'src' or 'dst'."""
    return _DEGREES({"graph": graph}, {"direction": "out" if end == "src" else "in"})
