"""Assigns nodes to parts, each with an equal share of the edges and of the training nodes."""

import numpy as np
import scipy.sparse
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.graph import Graph, remove_self_loops, to_bidirected

_TOLERANCE = 1.03


def by_range(loads: NumpyArray, is_training: NumpyArray, count: int) -> NumpyArray:
    """Runs of ids of equal weight. The training nodes together weigh as much as all the loads."""
    ends = np.cumsum(weights := loads + is_training * (loads.sum() // max(is_training.sum(), 1)))
    return (ends - weights // 2 - 1) * count // max(ends[-1:].sum(), 1)


def at_random(loads: NumpyArray, is_training: NumpyArray, count: int, seed: int) -> NumpyArray:
    """The training nodes and then the others are dealt out in turn, from the highest load down."""
    rng, parts = np.random.default_rng(seed), np.empty(len(loads), np.int64)
    order = np.lexsort((rng.random(len(loads)), -loads, ~is_training))
    rounds = rng.permuted(np.tile(np.arange(count), (-(-len(loads) // count), 1)), axis=1)
    parts[order] = rounds.ravel()[: len(loads)]
    return parts


def with_metis(
    graph: Graph, loads: NumpyArray, is_training: NumpyArray, count: int, seed: int
) -> NumpyArray:
    """PyMetis balances only one weight, the load. The training nodes are evened out afterwards."""
    import pymetis

    links = to_bidirected(remove_self_loops(graph)).asscipy()
    if count == 1 or not links.nnz or len(loads) <= count:
        return at_random(loads, is_training, count, seed)
    ids = pymetis.zero_copy_dtype()
    adjacency = pymetis.CSRAdjacency(links.indptr.astype(ids), links.indices.astype(ids))
    weights, options = loads.astype(ids), pymetis.Options(seed=seed)
    parts = np.array(
        pymetis.part_graph(count, adjacency, vweights=weights, options=options)[1], np.int64
    )
    links.data[:] = 1
    _rebalance(links, parts, is_training.astype(np.int64), is_training, count)
    _rebalance(links, parts, loads, ~is_training if not is_training.all() else is_training, count)
    return parts


def _rebalance(
    links: scipy.sparse.csr_matrix,
    parts: NumpyArray,
    weights: NumpyArray,
    may_move: NumpyArray,
    count: int,
) -> None:
    """Moves nodes from the heaviest part to the lightest, those first that add least to the cut."""
    for _ in range(4 * count):
        totals = np.bincount(parts, weights, count)
        heavy, light, mean = totals.argmax(), totals.argmin(), totals.mean()
        if totals[heavy] <= mean * _TOLERANCE:
            return
        room = np.ceil(min(totals[heavy] - mean, mean - totals[light]))
        nodes = np.flatnonzero((parts == heavy) & may_move & (weights <= room))
        costs = links[nodes] @ ((parts == heavy).astype(np.int64) - (parts == light))
        nodes = nodes[np.argsort(costs / weights[nodes], kind="stable")]
        parts[nodes[weights[nodes].cumsum() <= room]] = light
