"""Layers as a user would write them, each with its formula in NumPy."""

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import ops
from mxnet.gluon import nn

from support.layers import dense, value


def reduce_edges(sample, messages, function=np.add):
    rows = [messages[sample.dst == node] for node in range(sample.shape[0])]
    return np.array([function.reduce(x) if len(x) else messages.sum(0) * 0 for x in rows])


def softmax(sample, scores):
    return np.exp(scores) / reduce_edges(sample, np.exp(scores))[sample.dst]


def ends(sample):
    return sample.x[sample.src], sample.x[sample.dst]


class EdgeDense(mxdgl.nn.GraphLayer):
    def __init__(self):
        super().__init__()
        self.fc = nn.Dense(3, activation="relu")

    def hybrid_forward(self, F, graph, feat):
        return ops.copy_e_sum(graph, self.fc(ops.u_add_v(graph, *self.expand_as_pair(feat, graph))))

    def formula(self, s):
        return reduce_edges(s, np.maximum(dense(self.fc, sum(ends(s))), 0))


class ConcatMax(mxdgl.nn.GraphLayer):
    def __init__(self):
        super().__init__()
        self.mlp = nn.HybridSequential()
        self.mlp.add(nn.Dense(4, "tanh", flatten=False), nn.Dense(3, flatten=False))

    def hybrid_forward(self, F, graph, feat):
        src, dst = self.expand_as_pair(feat, graph)
        pairs = F.concat(ops.copy_u(graph, src), ops.copy_v(graph, dst), dim=1)
        return ops.copy_e_max(graph, self.mlp(pairs))

    def formula(self, s):
        hidden = np.tanh(dense(self.mlp[0], np.hstack(ends(s))))
        return reduce_edges(s, dense(self.mlp[1], hidden), np.maximum)


class DotAttention(mxdgl.nn.GraphLayer):
    """It also returns a result for each edge."""

    def __init__(self):
        super().__init__()
        self.query, self.key, self.scale, self.out = map(nn.Dense, (4, 4, 1, 3))

    def hybrid_forward(self, F, graph, feat):
        src, dst = self.expand_as_pair(feat, graph)
        scores = self.scale(ops.u_dot_v(graph, self.key(src), self.query(dst)))
        weights = ops.edge_softmax(graph, scores)
        return self.out(ops.u_mul_e_sum(graph, src, weights)), weights

    def formula(self, s):
        src, dst = ends(s)
        dots = (dense(self.key, src) * dense(self.query, dst)).sum(1, keepdims=True)
        weights = softmax(s, dense(self.scale, dots))
        return dense(self.out, reduce_edges(s, src * weights)), weights


class Heads(mxdgl.nn.GraphLayer):
    """Without rows, MXNet divides by zero in this reshape, and cannot differentiate the sum."""

    def __init__(self):
        super().__init__()
        self.fc = mxdgl.nn.Linear(0, 6)

    def hybrid_forward(self, F, graph, feat):
        messages = F.reshape(self.fc(ops.copy_u(graph, feat)), (0, -1, 3))
        weights = ops.edge_softmax(graph, F.sum(messages, axis=2, keepdims=True))
        return ops.copy_e_sum(graph, F.broadcast_mul(messages, weights))

    def formula(self, s):
        messages = dense(self.fc, ends(s)[0]).reshape(-1, 2, 3)
        return reduce_edges(s, messages * softmax(s, messages.sum(2, keepdims=True)))


class OwnWeight(mxdgl.nn.GraphLayer):
    """A parameter of its own, whose width only the edges' rows tell."""

    def __init__(self):
        super().__init__()
        self.weight = self.params.get("weight", shape=(5, 0), allow_deferred_init=True)

    def hybrid_forward(self, F, graph, feat, weight):
        src, dst = self.expand_as_pair(feat, graph)
        return dst + ops.copy_e_mean(graph, ops.linear(ops.u_sub_v(graph, src, dst), weight))

    def formula(self, s):
        total = reduce_edges(s, np.subtract(*ends(s)) @ value(self.weight).T)
        return s.x[: s.shape[0]] + total / np.maximum(s.counts.sum(1, keepdims=True), 1)


class EdgeFeatures(mxdgl.nn.GraphLayer):
    takes_edge_features = True

    def __init__(self):
        super().__init__()
        self.encode, self.fc = nn.Dense(2), nn.Dense(3)

    def hybrid_forward(self, F, graph, feat, edge_feat):
        edges = self.fc(F.concat(ops.copy_u(graph, feat), F.relu(self.encode(edge_feat)), dim=1))
        return ops.copy_e_sum(graph, edges), edges

    def formula(self, s):
        encoded = np.maximum(dense(self.encode, s.edge_x), 0)
        edges = dense(self.fc, np.hstack([ends(s)[0], encoded]))
        return reduce_edges(s, edges), edges


class Normalized(mxdgl.nn.GraphLayer):
    """BatchNorm, LayerNorm and Dropout on edges."""

    def __init__(self, rate=0.0):
        super().__init__()
        self.mlp = nn.HybridSequential()
        self.mlp.add(nn.Dense(4), nn.BatchNorm(), nn.Dropout(rate), nn.LayerNorm())

    def hybrid_forward(self, F, graph, feat):
        return ops.copy_e_sum(graph, self.mlp(ops.copy_u(graph, feat)))

    def formula(self, s):
        """In training, without dropout."""

        def normalize(layer, x, axis):
            if not len(x):
                return x
            x = (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + 1e-5)
            return x * value(layer.gamma) + value(layer.beta)

        hidden = normalize(self.mlp[1], dense(self.mlp[0], ends(s)[0]), 0)
        return reduce_edges(s, normalize(self.mlp[3], hidden, 1))


class Model(mx.gluon.HybridBlock):
    """A plain block of the user's, around one of those layers."""

    def __init__(self):
        super().__init__()
        self.layer, self.head = ConcatMax(), nn.Dense(2)

    def hybrid_forward(self, F, graph, feat):
        return self.head(self.layer(graph, feat))

    def formula(self, s):
        return dense(self.head, self.layer.formula(s))


OWN_LAYERS = [EdgeDense, ConcatMax, DotAttention, Heads, OwnWeight, EdgeFeatures, Normalized, Model]
