"""Each layer, with a function that makes its inputs for any number of nodes."""

import mxnet as mx
import numpy as np
from mxdgl import nn

from support.arrays import array, plain_graph, random_edges


def graph_and_features(num_nodes):
    rng = np.random.default_rng(num_nodes)
    graph = plain_graph(*random_edges(rng, num_nodes, num_nodes, 3 * num_nodes), (num_nodes,) * 2)
    return [graph, array(rng.normal(size=(num_nodes, 4)), "float32")]


def with_edge_types(num_nodes):
    return [*graph_and_features(num_nodes), array(np.arange(3 * num_nodes) % 3)]


def with_node_ids(num_nodes):
    graph, _, etypes = with_edge_types(num_nodes)
    return [graph, array(np.arange(num_nodes) % 7), etypes]


def with_sizes(num_nodes):
    return [*graph_and_features(num_nodes), array([7, 0, num_nodes - 7])]


def with_edge_features(num_nodes):
    rng = np.random.default_rng(0)
    return [*graph_and_features(num_nodes), array(rng.normal(size=(3 * num_nodes, 2)), "float32")]


def with_edge_weights(num_nodes):
    return [*graph_and_features(num_nodes), array(np.arange(3 * num_nodes) % 3 + 1, "float32")]


def dense_graph(num_nodes):
    """At most 40 nodes."""
    rng, size = np.random.default_rng(num_nodes), min(num_nodes, 40)
    upper = rng.random((size, size))
    return [array(upper + upper.T, "float32"), array(rng.normal(size=(size, 4)), "float32")]


def two_relations(num_nodes):
    graph, users = graph_and_features(num_nodes)
    return [graph, plain_graph([0, 5, 5], [1, 1, 0], (2, num_nodes)), users, users[:2].copy()]


class Model(mx.gluon.HybridBlock):
    """A user's own block around a layer."""

    def __init__(self, layer, call):
        super().__init__()
        self.layer, self.call = layer, call

    def hybrid_forward(self, F, *inputs):
        return self.call(self.layer, *inputs)


def call_typed(layer, follows, plays, users, games):
    graphs = {("user", "follows", "user"): follows, ("user", "plays", "game"): plays}
    return list(layer(graphs, {"user": users, "game": games}).values())


def hetero():
    mods = {"follows": nn.GraphConv(4, 3), "plays": nn.SAGEConv(4, 3)}
    return Model(nn.HeteroGraphConv(mods), call_typed)


def hgt():
    return Model(nn.HGTConv(4, 2, 2, 2, 2, dropout=0), call_typed)


def pooled(kind):
    return lambda: Model(kind(), lambda layer, g, x, sizes: layer(g, nn.GINConv()(g, x), sizes))


def weighted_gcn():
    def call(layers, graph, x, weights):
        return layers[1](graph, x, layers[0](graph, weights))

    return Model(sequential(nn.EdgeWeightNorm(), nn.GraphConv(0, 3, "none")), call)


def sequential(*layers):
    model = nn.Sequential()
    model.add(*layers)
    return model


def attention_pooling():
    return nn.GlobalAttentionPooling(nn.Linear(4, 1, bias=False), nn.Linear(4, 3))


def gine():
    layers = sequential(nn.GINEConv(nn.BatchNorm()), nn.Linear(0, 4))
    return Model(layers, lambda layers, graph, x, e: layers[0](graph, x, layers[1](e)))


def gat_with_attention():
    return Model(nn.GATConv(4, 3, 2), lambda layer, *inputs: layer(*inputs, get_attention=True))


LAYERS = {
    "gat": (lambda: nn.GATConv(0, 3, 2, residual=True), graph_and_features),
    "gat_attention": (gat_with_attention, graph_and_features),
    "gat_edges": (lambda: nn.GATConv(0, 3, 2, edge_feats=2), with_edge_features),
    "gatv2": (lambda: nn.GATv2Conv(0, 3, 2, residual=True, edge_feats=2), with_edge_features),
    "transformer": (
        lambda: nn.TransformerConv(0, 3, 2, bias=False, beta=True, edge_feats=2),
        with_edge_features,
    ),
    "gine": (gine, with_edge_features),
    "rel_bdd": (lambda: nn.RelGraphConv(4, 6, 3, "bdd", 2), with_edge_types),
    "rel_ids": (lambda: nn.RelGraphConv(7, 3, 3), with_node_ids),
    "gin": (
        lambda: nn.GINConv(mx.gluon.nn.Dense(3, in_units=4), learn_eps=True),
        graph_and_features,
    ),
    "appnp": (lambda: nn.APPNPConv(3, 0.2), graph_and_features),
    "rel": (lambda: nn.RelGraphConv(0, 3, 3), with_edge_types),
    "rel_basis": (lambda: nn.RelGraphConv(0, 3, 3, "basis", 2), with_edge_types),
    "hetero": (hetero, two_relations),
    "hgt": (hgt, two_relations),
    "sum_pooling": (pooled(nn.SumPooling), with_sizes),
    "avg_pooling": (pooled(nn.AvgPooling), with_sizes),
    "max_pooling": (pooled(nn.MaxPooling), with_sizes),
    "graph_conv": (lambda: nn.GraphConv(0, 3), graph_and_features),
    "sage_mean": (lambda: nn.SAGEConv(0, 3, "mean"), graph_and_features),
    "sage_gcn": (lambda: nn.SAGEConv(0, 3, "gcn"), graph_and_features),
    "sage_pool": (lambda: nn.SAGEConv(0, 3, "pool"), graph_and_features),
    "tag": (lambda: nn.TAGConv(0, 3), graph_and_features),
    "sg": (lambda: nn.SGConv(0, 3, 2), with_edge_weights),
    "cheb": (lambda: nn.ChebConv(0, 3, 3), graph_and_features),
    "agnn": (nn.AGNNConv, graph_and_features),
    "edge": (lambda: nn.EdgeConv(0, 3), graph_and_features),
    "gmm": (lambda: nn.GMMConv(0, 3, 2, 2, residual=True), with_edge_features),
    "nn": (lambda: nn.NNConv(0, 2, nn.Linear(0, 8), "mean"), with_edge_features),
    "gated": (lambda: nn.GatedGraphConv(0, 5, 2, 3), with_edge_types),
    "dense_graph_conv": (lambda: nn.DenseGraphConv(0, 3), dense_graph),
    "dense_sage": (lambda: nn.DenseSAGEConv(0, 3), dense_graph),
    "dense_cheb": (lambda: nn.DenseChebConv(0, 3, 3), dense_graph),
    "weighted_gcn": (weighted_gcn, with_edge_weights),
    "sequential": (lambda: sequential(nn.GINConv(), nn.GraphConv(0, 3)), graph_and_features),
    "sort_pooling": (pooled(lambda: nn.SortPooling(3)), with_sizes),
    "attention_pooling": (pooled(attention_pooling), with_sizes),
    "set2set": (pooled(lambda: nn.Set2Set(4, 2, 1)), with_sizes),
}
