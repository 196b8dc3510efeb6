import functools
import math
import operator
from collections.abc import Mapping
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator
from mxdgl._mxnet.numpy_mode import NUMPY_TYPES, as_legacy, in_current_mode
from mxdgl._mxnet.symbols import builtin
from mxdgl.graph import DESTINATION, SOURCE, Relation, check_edge_data
from mxdgl.ops._degrees import degrees
from mxdgl.ops._sddmm import sddmm
from mxdgl.ops._spmm import reduce_edges
from mxdgl.ops._typed import Data, schema_of

_EDGE_SOFTMAX = Operator("_contrib_edge_softmax")


def edge_softmax(
    g: Data,
    logits: Data,
    norm_by: str = "dst",
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Data:
    """The softmax of `logits` over the edges that share a destination, or with 'src' a source.

    `logits` has a row for each edge id, and each of its columns is normalised on its own. A softmax
    over nothing but -inf gives 0.

    On a typed graph, `logits` and the result are dicts by relation, and each softmax takes in the
    node's edges of all relations.
    """
    if not isinstance(g, Mapping):
        check_edge_data(g, "edge_softmax", logits=logits)
        return _EDGE_SOFTMAX({"graph": g, "logits": logits}, {"norm_by": norm_by}, name, attr, out)
    schema = schema_of(g, "edge_softmax", name=name, attr=attr, out=out)
    if norm_by not in ("dst", "src"):
        raise ValueError(f"edge_softmax: norm_by must be one of dst, src, got {norm_by!r}")
    results: dict[Relation, Tensor] = {}
    for relations in schema.group_by(DESTINATION if norm_by == "dst" else SOURCE).values():
        given = {key: schema.edge_data(logits, key, "logits") for key in relations}
        if len(given) == 1:
            results |= {key: edge_softmax(g[key], x, norm_by) for key, x in given.items()}
            continue
        for key, array in given.items():
            check_edge_data(g[key], "edge_softmax", logits=array)
        with mx.np_shape(True):  # A relation may have no edges.
            own = _across_relations(as_legacy({x: g[x] for x in given}), as_legacy(given), norm_by)
        results |= in_current_mode(own) if isinstance(array, NUMPY_TYPES) else own
    return {relation: results[relation] for relation in schema.graphs}


def _across_relations(
    graphs: Mapping[Relation, Tensor], logits: Mapping[Relation, Tensor], end: str
) -> dict[Relation, Tensor]:
    F = mx.nd if isinstance(next(iter(logits.values())), mx.nd.NDArray) else mx.sym
    where = F.where if F is mx.nd else functools.partial(builtin, "where")
    target = "v" if end == "dst" else "u"

    def largest(key: Relation) -> Tensor:
        maxima = F.BlockGrad(reduce_edges(graphs[key], logits[key], end, "max"))
        return where(degrees(graphs[key], end), maxima, F.zeros_like(maxima) - math.inf)

    shift = functools.reduce(F.broadcast_maximum, map(largest, logits))
    shift = F.BlockGrad(where(shift == -math.inf, F.zeros_like(shift), shift))
    terms = {
        key: F.exp(sddmm(graphs[key], x, shift, "sub", "e", target)) for key, x in logits.items()
    }
    sums = functools.reduce(operator.add, (reduce_edges(graphs[x], terms[x], end) for x in terms))
    sums = sums + (sums == 0)
    return {key: sddmm(graphs[key], x, sums, "div", "e", target) for key, x in terms.items()}
