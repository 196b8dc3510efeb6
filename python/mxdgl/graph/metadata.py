"""What follows a graph through copies, files and changes of its values.

A class of graph lists it in `_METADATA`, which maps each attribute to its name in files, or to None
if it is not saved. A public attribute is an NDArray, and a private one a NumPy array or None.
"""

from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import NumpyArray, from_numpy, to_numpy
from mxnet.ndarray.sparse import CSRNDArray


def copy_metadata(target: CSRNDArray, source: CSRNDArray) -> None:
    vars(target).update({key: x for key, x in vars(source).items() if key in target._METADATA})


def get_metadata(graph: CSRNDArray) -> dict[str, NumpyArray]:
    """The metadata by its names in files. A plain CSRNDArray has none."""
    names = getattr(graph, "_METADATA", {})
    values = {name: getattr(graph, key) for key, name in names.items() if name}
    return {name: to_numpy(value) for name, value in values.items() if value is not None}


def set_metadata(graph: CSRNDArray, arrays: Mapping[str, Any]) -> None:
    """The inverse of `get_metadata`. It ignores arrays that are not metadata of this graph."""
    for key, name in graph._METADATA.items():
        if key.startswith("_") and name:
            setattr(graph, key, arrays.get(name))
        elif name in arrays:
            setattr(graph, key, from_numpy(arrays[name], graph.ctx))


def batch_shapes_of(graph: CSRNDArray) -> NumpyArray | None:
    """The shape of each graph in a batch, or None. Unlike other metadata, it survives new edges."""
    return getattr(graph, "_batch_shapes", None)
