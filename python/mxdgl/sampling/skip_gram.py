import operator
from typing import Any, NamedTuple

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, from_numpy
from mxdgl._mxnet.numpy_mode import follows_numpy_mode
from mxdgl.graph import Graph
from mxdgl.sampling._typed import PerGraph, TypedGraph
from mxdgl.sampling.negative import ByDegree
from mxdgl.sampling.neighbor import NeighborSampler
from mxdgl.sampling.walk import walk
from mxnet.ndarray.sparse import CSRNDArray


class Pairs(NamedTuple):
    """Positive pairs and then negative ones. Nodes are destinations of the last block."""

    centres: mx.nd.NDArray
    contexts: mx.nd.NDArray
    labels: mx.nd.NDArray
    """1 or 0, as float32."""
    weights: mx.nd.NDArray
    """The chance that subsampling would keep the pair. A negative pair has its positive's."""


class SkipGramSampler:
    """For unsupervised training: pairs of nodes that meet on walks, and the blocks for those nodes.

    A batch is the input nodes, the `Pairs` and the blocks.

    Args:
        sampler: Samples the blocks.
        walk_length: The steps of the walk that starts at each seed.
        window_size: Nodes up to this many steps apart are each other's context.
        num_negatives: For each positive pair, how many pair its centre with a node drawn in
            proportion to its in-degree to the power 0.75.
        subsample: word2vec's threshold t. A node at which a share f of all edges end counts
            min(1, sqrt(t / f)) times, and a pair the product of its nodes. 0 weighs all alike.
        p: node2vec's return parameter.
        q: node2vec's in-out parameter.
        prob: For the walks, a weight for each edge id.
    """

    def __init__(
        self,
        sampler: NeighborSampler,
        walk_length: int = 5,
        window_size: int = 2,
        num_negatives: int = 5,
        subsample: float = 1e-3,
        *,
        p: float = 1.0,
        q: float = 1.0,
        prob: Any = None,
    ) -> None:
        if min(map(operator.index, (walk_length, window_size))) < 1 or not subsample >= 0:
            raise ValueError(
                "SkipGramSampler: walk_length and window_size must be positive, and subsample not "
                f"negative, got {walk_length}, {window_size} and {subsample}"
            )
        self._sampler, self._prob, self._subsample = sampler, prob, subsample
        self._walk_options = {"length": walk_length, "p": p, "q": q}
        self._gaps = range(1, min(window_size, walk_length) + 1)
        self._negatives = ByDegree(num_negatives) if num_negatives else None
        self._tables = PerGraph(self._prepare)

    @follows_numpy_mode
    def sample(self, g: CSRNDArray, seed_nodes: Any) -> tuple[mx.nd.NDArray, Pairs, list[Any]]:
        """Walks from each seed, and returns the input nodes, the `Pairs` and the blocks."""
        import pandas as pd

        typed = TypedGraph(g, "SkipGramSampler")
        out_edges, prob, keep = self._tables(typed)
        typed.warn_if_mask(seed_nodes, "seed_nodes")
        starts = typed.ids(seed_nodes, "seed_nodes")
        traces = walk(out_edges, prob, list(out_edges), starts, self._walk_options).asnumpy()

        earlier = np.concatenate([traces[:, :-gap].ravel() for gap in self._gaps])
        later = np.concatenate([traces[:, gap:].ravel() for gap in self._gaps])
        earlier, later = earlier[later >= 0], later[later >= 0]
        centres, contexts = np.r_[earlier, later], np.r_[later, earlier]
        weights, num_positive = keep[centres] * keep[contexts], len(centres)
        if self._negatives is not None:
            repeated, drawn = self._negatives(g, centres)
            centres, contexts = np.r_[centres, repeated], np.r_[contexts, drawn]
            weights = np.r_[weights, np.repeat(weights, self._negatives.k)]
        labels = (np.arange(len(centres)) < num_positive).astype(np.float32)

        # Most nodes are in many pairs, and np.unique would sort every repeat.
        local_ids, nodes = pd.factorize(np.r_[centres, contexts], sort=True)
        input_nodes, _, blocks = self._sampler.sample_blocks(g, nodes)
        columns = (*local_ids.reshape(2, len(centres)), labels, weights)
        return input_nodes, Pairs(*(from_numpy(column, typed.ctx) for column in columns)), blocks

    def _prepare(self, g: TypedGraph) -> tuple[Any, Any, NumpyArray]:
        if not g.is_plain:
            raise TypeError("SkipGramSampler: takes one graph, not a dict of them")
        degrees = Graph(g.untyped(g.graphs)).in_degrees().asnumpy()
        keep = np.ones(len(degrees))
        if self._subsample:
            shares = degrees / max(degrees.sum(), 1)
            keep = np.sqrt(self._subsample / np.maximum(shares, self._subsample))
        return g.reversed(), g.edge_weights(self._prob), keep.astype(np.float32)
