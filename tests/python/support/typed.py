"""A small typed graph, with its edges as plain lists for references."""

import mxdgl
import numpy as np

from support.arrays import array, random_edges

FOLLOWS, PLAYS = ("user", "follows", "user"), ("user", "plays", "game")
PLAYED_BY, SELLS = ("game", "played by", "user"), ("shop", "sells", "game")
COUNTS = {"game": 6, "shop": 3, "user": 9}


class TypedSample:
    """The last node of each type has no edges, and no relation leads to shops."""

    def __init__(self, seed=0, counts=COUNTS, num_edges=(11, 7, 20, 14), dtype="float32"):
        self.rng, self.counts, self.dtype = np.random.default_rng(seed), counts, dtype
        self.edges = {
            key: random_edges(self.rng, counts[key[2]], counts[key[0]], count)
            for key, count in zip((PLAYED_BY, SELLS, FOLLOWS, PLAYS), num_edges, strict=True)
        }
        self.graph = mxdgl.HeteroGraph(self.edges, counts)

    def node_data(self, *shape):
        return {name: self._normal(count, *shape) for name, count in self.counts.items()}

    def edge_data(self, *shape):
        return {key: self._normal(len(src), *shape) for key, (src, _) in self.edges.items()}

    def softmax(self, logits, end=2):
        """Over each node's edges of all relations, in plain loops."""
        results = {key: np.zeros(x.shape) for key, x in logits.items()}
        for name, count in self.counts.items():
            for node in range(count):
                own = {k: x[end // 2] == node for k, x in self.edges.items() if k[end] == name}
                rows = [row for key in own for row in logits[key][own[key]]]
                for key, mask in own.items() if rows else ():
                    terms = np.exp(logits[key][mask] - np.max(rows, axis=0))
                    results[key][mask] = terms / np.exp(rows - np.max(rows, axis=0)).sum(axis=0)
        return results

    def sum(self, messages):
        results = {}
        for key, (_, dst) in self.edges.items():
            shape = self.counts[key[2]], *messages[key].shape[1:]
            np.add.at(results.setdefault(key[2], np.zeros(shape)), dst, messages[key])
        return results

    def _normal(self, *shape):
        return self.rng.normal(size=shape).astype(self.dtype)


def arrays(data):
    return {key: array(x) for key, x in data.items()}


def edge_list(graph):
    return list(zip(*(x.asnumpy().tolist() for x in graph.edges()), strict=True))
