"""A layer for each relation."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mxdgl.dgl._graph.graph import DGLGraph
from mxdgl.dgl._graph.passing import COMBINERS
from mxdgl.dgl.base import DGLError
from mxdgl.dgl.utils import expand_as_pair
from mxdgl.graph import lookup
from mxnet.gluon import Block
from mxnet.ndarray import NDArray


class HeteroGraphConv(Block):
    """Runs a Block on each relation, and combines the results for each destination type.

    Args:
        mods: A Block for each relation's name, called as `block(graph, (sources, destinations))`.
        aggregate: 'sum', 'mean', 'max', 'min', 'stack', or a function of the list of results and
            the type's name.
    """

    def __init__(
        self,
        mods: Mapping[Any, Block],
        aggregate: str | Callable[[list[NDArray], str], NDArray] = "sum",
    ) -> None:
        super().__init__()
        if not (callable(aggregate) or aggregate in COMBINERS):
            raise DGLError(
                f"aggregate must be a function or one of {[*COMBINERS]}, got {aggregate!r}"
            )
        for name, block in mods.items():
            self.register_child(block, str(name))
            if hasattr(block, "set_allow_zero_in_degree"):
                block.set_allow_zero_in_degree(True)  # A relation need not reach every node.
        self.mods, self._aggregate = dict(mods), aggregate

    def forward(
        self,
        g: DGLGraph,
        inputs: Any,
        mod_args: Mapping[Any, Sequence[Any]] | None = None,
        mod_kwargs: Mapping[Any, Mapping[str, Any]] | None = None,
    ) -> dict[str, NDArray]:
        """`inputs` is a dict by node type, or a pair of them. Other types are left out."""
        sources, destinations = expand_as_pair(inputs, g)
        results = defaultdict(list)
        for relation in g.canonical_etypes:
            src, _, dst = relation
            if src not in sources or dst not in destinations:
                continue
            if (block := lookup(self.mods, relation)) is None:
                raise DGLError(f"HeteroGraphConv: mods has no layer for {relation}")
            args, kwargs = (lookup(x or {}, relation) or {} for x in (mod_args, mod_kwargs))
            results[dst].append(
                block(g[relation], (sources[src], destinations[dst]), *args, **kwargs)
            )
        if callable(self._aggregate):
            return {ntype: self._aggregate(arrays, ntype) for ntype, arrays in results.items()}
        return {ntype: COMBINERS[self._aggregate](arrays) for ntype, arrays in results.items()}
