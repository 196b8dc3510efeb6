"""Says what to do when a model fails for a cause that MXNet's own error does not name."""

from collections.abc import Sequence
from typing import Any

import mxnet as mx
import numpy as np
import scipy.sparse
from mxdgl._mxnet.gluon import parameters_by_path
from mxdgl._mxnet.nested import leaves

_NO_EDGES_HINT = (
    "\nThe graph has no edges, and many of MXNet's own operators refuse an array of no rows. If "
    "that is the cause, compute on edges in a hybridized block, or in a subclass of "
    "mxdgl.nn.GraphLayer that could be hybridized: both skip those operators."
)


def add_no_edges_hint(error: mx.MXNetError) -> None:
    if _NO_EDGES_HINT not in str(error):
        error.args = (str(error).rstrip() + _NO_EDGES_HINT,)


def explain(error: Exception, block: mx.gluon.HybridBlock, args: Sequence[Any]) -> None:
    """Raises a TypeError for an array of another library, or adds advice on types to `error`."""
    name, inputs = type(block).__name__, leaves(args)
    for value in inputs:
        if advice := _conversion_of(value):
            kind = type(value).__name__
            raise TypeError(f"{name} takes MXNet's arrays, but got a {kind}. {advice}") from error
    if any(hasattr(type(value), "ndata") for value in inputs):
        raise TypeError(
            f"{name} takes a native graph, but got a DGLGraph. Pass mxdgl.dgl.to_native(g)"
        ) from error
    learned = {np.dtype(x.dtype).name for x in parameters_by_path(block).values()}
    arrays = [x for x in inputs if isinstance(x, mx.nd.NDArray)]
    floats = {np.dtype(x.dtype).name for x in arrays if np.dtype(x.dtype).kind == "f"}
    text = str(error).rstrip()
    is_about_types = "type" in text.lower() and "\nConvert " not in text
    if is_about_types and len(learned) == 1 and floats - learned:
        (own,), other = learned, max(floats - learned)
        error.args = (
            f"{text}\nConvert the {other} input with .astype('{own}'), which is the type of the "
            f"parameters of {name}, or else the model with .cast('{other}').",
        )


def _conversion_of(value: Any) -> str | None:
    if scipy.sparse.issparse(value):
        return (
            "Convert features with mx.nd.sparse.csr_matrix(x.tocsr(), dtype='float32'), "
            "and a graph with mxdgl.from_scipy(x)"
        )
    if (
        hasattr(type(value), "__array__")
        and np.ndim(value)
        and not isinstance(value, mx.nd.NDArray)
    ):
        return "Convert features with mx.nd.array(x, dtype='float32'), and ids with dtype='int64'"
    return None
