from collections.abc import Mapping, Sequence
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator
from mxdgl.ops import _structure

_NEIGHBOR_SAMPLE = Operator("_contrib_neighbor_sample")
_NON_UNIFORM_SAMPLE = Operator("_contrib_mxdgl_csr_neighbor_non_uniform_sample")
_UNIFORM_SAMPLE = Operator("_contrib_mxdgl_csr_neighbor_uniform_sample")


def neighbor_sample(
    graph: Tensor | None = None,
    seeds: Tensor | None = None,
    num_hops: int = 1,
    num_neighbor: int = 2,
    max_num_vertices: int = 100,
    *,
    num_args: int | None = None,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
    **named: Any,
) -> Any:
    """Samples a neighbourhood of `seeds`, breadth first along the rows of a square graph.

    Each vertex less than `num_hops` from the seeds draws `num_neighbor` distinct entries of its row
    uniformly, or all of them if that is -1. Once M = `max_num_vertices` vertices are in the sample,
    edges to any others are dropped. Returns

    - the vertices: (M,) int64, ascending and padded with -1;
    - the edges: an (M, N) graph whose row i belongs to `vertices[i]`, with the parent's columns and
      values. `graph_compact` turns it into a graph of its own.

    The inputs can also be passed as `csr_matrix` and `seed_array`.
    """
    inputs = {"csr_matrix": graph, "seed_array": seeds}
    walk = (num_hops, num_neighbor, max_num_vertices)
    return _sample(_NEIGHBOR_SAMPLE, inputs, named, walk, num_args, name, attr, out)


def dgl_csr_neighbor_uniform_sample(
    graph: Tensor | None = None,
    *seeds: Tensor,
    seed_arrays: Tensor | Sequence[Tensor] = (),
    num_hops: int = 1,
    num_neighbor: int = 2,
    max_num_vertices: int = 100,
    num_args: int | None = None,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
    **named: Any,
) -> Any:
    """`neighbor_sample` for each array of seeds, with draws of its own. Returns, for all in turn,

    - the vertices: (M + 1,) int64, ascending and padded with -1, and last their count;
    - the edges: an (M, N) graph;
    - the layers: (M,) int64, the hop at which each vertex was reached, padded with -1.

    The inputs can also be passed as `csr_matrix` and `seed_arrays`.
    """
    inputs = {"csr_matrix": graph, **_name_seeds(seeds, seed_arrays)}
    walk = (num_hops, num_neighbor, max_num_vertices)
    return _sample(_UNIFORM_SAMPLE, inputs, named, walk, num_args, name, attr, out)


def dgl_csr_neighbor_non_uniform_sample(
    graph: Tensor | None = None,
    probability: Tensor | None = None,
    *seeds: Tensor,
    seed_arrays: Tensor | Sequence[Tensor] = (),
    num_hops: int = 1,
    num_neighbor: int = 2,
    max_num_vertices: int = 100,
    num_args: int | None = None,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
    **named: Any,
) -> Any:
    """`dgl_csr_neighbor_uniform_sample`, with a finite, non-negative weight for each vertex.

    Entries are drawn one after another, in proportion to the `probability` of their columns. Weight
    0 is never drawn. Returns the vertices, the edges, each listed vertex's weight as (M,) float32
    padded with 0, and the layers.
    """
    inputs = {"csr_matrix": graph, "probability": probability, **_name_seeds(seeds, seed_arrays)}
    walk = (num_hops, num_neighbor, max_num_vertices)
    return _sample(_NON_UNIFORM_SAMPLE, inputs, named, walk, num_args, name, attr, out)


def _name_seeds(seeds: Sequence[Tensor], named: Tensor | Sequence[Tensor]) -> dict[str, Any]:
    arrays = [*seeds, *(named if isinstance(named, list | tuple) else [named])]
    return {f"seed_arrays[{i}]": array for i, array in enumerate(arrays or [None])}


def _sample(
    operator: Operator,
    inputs: Mapping[str, Tensor | None],
    named: Mapping[str, Any],
    walk: tuple[int, int, int],
    num_args: int | None,
    *options: Any,
) -> Any:
    _structure.require_count(operator, num_args, len(inputs))
    attributes = dict(zip(("num_hops", "num_neighbor", "max_num_vertices"), walk, strict=True))
    attributes["num_args"] = len(inputs)
    names, arrays = list(inputs), list(inputs.values())
    return _structure.call(
        operator, names, arrays, named, attributes, *options, makes_variables=False
    )
