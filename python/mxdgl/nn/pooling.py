"""Layers that reduce the nodes of each graph in a batch to one row."""

from collections.abc import Callable
from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl.nn._base import GraphLayer
from mxdgl.nn._dtype import DtypeLayer
from mxdgl.nn._features import cast, scale_rows, sum_groups, widen, zero_rows
from mxdgl.nn._recurrent import lstm_step
from mxdgl.ops._segments import batch_sizes


class Pooling(GraphLayer):
    """A layer whose `hybrid_forward` takes the sizes of the graphs in place of their batch."""

    def __call__(
        self, graph: Tensor, feat: Tensor, batch_num_nodes: Tensor | None = None
    ) -> Tensor:
        """Returns a row for each graph that `mxdgl.batch` joined, or one row for any other graph.

        A symbol does not know where its graphs end. Inside a hybridized block, pass
        `graph.batch_num_nodes()` in as one more input. An exported layer takes it and `feat`.
        """
        return super().__call__(batch_sizes(graph, batch_num_nodes, type(self).__name__), feat)


class _Reduction(Pooling):
    _reducer: str

    def hybrid_forward(self, F: Any, batch_num_nodes: Tensor, feat: Tensor) -> Tensor:
        return ops.segment_reduce(batch_num_nodes, feat, self._reducer)


class SumPooling(_Reduction):
    """The sum of each graph's node features."""

    _reducer = "sum"


class AvgPooling(_Reduction):
    """The mean of each graph's node features."""

    _reducer = "mean"


class MaxPooling(_Reduction):
    """The maximum of each graph's node features."""

    _reducer = "max"


MeanPooling = AvgPooling


class SortPooling(Pooling, DtypeLayer):
    """The pooling of Zhang et al.'s DGCNN, as DGL has it. The result is (graphs, k * width).

    Each node's features are sorted in ascending order. A graph's row then lists its `k` nodes with
    the largest last feature, in descending order, and zeros if it has fewer.

    Args:
        k: The number of nodes to keep of each graph.
    """

    def __init__(self, k: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.k = self._check_size("k", k)

    def hybrid_forward(self, F: Any, batch_num_nodes: Tensor, feat: Tensor) -> Tensor:
        if self._dtype_of(feat) == "float16":  # MXNet cannot sort it.
            rows = cast(F, F.sort(cast(F, feat, "float32"), axis=-1), "float16")
        else:
            rows = F.sort(widen(feat), axis=-1)
        return F.flatten(ops.segment_topk(batch_num_nodes, rows, self.k))


class GlobalAttentionPooling(Pooling):
    """The pooling of Li et al.: `sum(softmax(gate_nn(feat)) * feat_nn(feat))` over each graph.

    Args:
        gate_nn: A HybridBlock or a function that gives each node a score, in a last axis of 1.
        feat_nn: A HybridBlock or a function. Without it, the features themselves are summed.
    """

    def __init__(
        self,
        gate_nn: Callable[[Tensor], Tensor],
        feat_nn: Callable[[Tensor], Tensor] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.gate_nn, self.feat_nn = gate_nn, feat_nn

    def hybrid_forward(self, F: Any, batch_num_nodes: Tensor, feat: Tensor) -> Tensor:
        gate = self.gate_nn(feat)
        if F is mx.sym:  # Fails for any other length, which would pass as a gate for each feature.
            gate = F.expand_dims(F.squeeze(gate, axis=-1), axis=-1)
        elif gate.ndim < 2 or gate.shape[-1] != 1:
            raise ValueError(
                f"GlobalAttentionPooling: gate_nn must give a last axis of 1, got {gate.shape}"
            )
        return _attend(
            F, batch_num_nodes, gate, feat if self.feat_nn is None else self.feat_nn(feat)
        )


class Set2Set(Pooling):
    """The pooling of Vinyals et al. The result is (graphs, 2 * input_dim).

    In each round, `lstm` turns the last result into a query for each graph. The next result is that
    query beside `sum(softmax(feat @ query) * feat)` over the graph's nodes.

    Args:
        input_dim: The input width. It sizes the LSTM's state, and so cannot be inferred.
        n_iters: The number of rounds.
        n_layers: The number of the LSTM's layers.
    """

    def __init__(self, input_dim: int, n_iters: int, n_layers: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.input_dim = self._check_size("input_dim", input_dim)
        self.output_dim = 2 * input_dim
        self.n_iters = self._check_size("n_iters", n_iters)
        self.n_layers = self._check_size("n_layers", n_layers)
        with self.name_scope():
            self.lstm = mx.gluon.rnn.LSTM(input_dim, n_layers, input_size=self.output_dim)

    def hybrid_forward(self, F: Any, batch_num_nodes: Tensor, feat: Tensor) -> Tensor:
        feat, dtype = widen(feat), self.lstm.l0_i2h_weight.dtype
        zeros = zero_rows(F, batch_num_nodes, self.input_dim, dtype)
        result, states = F.concat(zeros, zeros, dim=1), [(zeros, zeros)] * self.n_layers
        for _ in range(self.n_iters):
            query = result
            for layer in range(self.n_layers):
                states[layer] = lstm_step(F, self.lstm, layer, query, states[layer])
                query = states[layer][0]
            terms = feat * ops.segment_broadcast(batch_num_nodes, query, feat)
            scores = sum_groups(F, terms, 1, dtype)
            result = F.concat(query, _attend(F, batch_num_nodes, scores, feat), dim=1)
        return result


def _attend(F: Any, batch_num_nodes: Tensor, scores: Tensor, feat: Tensor) -> Tensor:
    weights = ops.segment_softmax(batch_num_nodes, scores)
    return ops.segment_reduce(batch_num_nodes, scale_rows(F, feat, weights))
