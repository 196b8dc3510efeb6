"""Users' own blocks with dicts as arguments, from training to an export that serves one node."""

import mxdgl
import mxnet as mx
import numpy as np
import pytest
import scipy.sparse
from mxdgl import nn, ops, sampling

from support.arrays import array
from support.checks import assert_close, raises
from support.layers import randomize
from support.modes import FLAGS
from support.typed import FOLLOWS, PLAYED_BY, PLAYS, SELLS, TypedSample, arrays

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


class Model(mx.gluon.HybridBlock):
    def __init__(self, graph):
        super().__init__()
        self.first = nn.HeteroGraphConv({x: nn.GATv2Conv(3, 2, 2, edge_feats=1) for x in graph})
        self.second = nn.HGTConv(4, 2, 2, graph.ntypes, graph, dropout=0)

    def hybrid_forward(self, F, blocks, x, edge_feat):
        hidden = self.first(blocks[0], x, {key: [e] for key, e in edge_feat[0].items()})
        return self.second(blocks[1], {name: F.flatten(h) for name, h in hidden.items()})


class EdgeScores(nn.GraphLayer):
    def __init__(self):
        super().__init__()
        self.dense = mx.gluon.nn.Dense(2)

    def hybrid_forward(self, F, graph, x):
        logits = {key: self.dense(e) for key, e in ops.u_add_v(graph, x, x).items()}
        return ops.edge_softmax(graph, logits), ops.copy_u_mean(graph, x)


def loader(sample, x, e, seeds, batch_size=1, **options):
    sampler = sampling.NeighborSampler([-1, -1], **options)
    return sampling.DataLoader(
        sample.graph, seeds, sampler, batch_size, features=x, edge_features=e
    )


@pytest.mark.parametrize("flags", FLAGS.values(), ids=FLAGS)
def test_batches_with_any_relations_give_the_whole_graphs_rows(flags):
    sample = TypedSample()
    graph, x, e = sample.graph, sample.node_data(3), sample.edge_data(1)
    model = randomize(Model(graph), [graph, graph], arrays(x), [arrays(e)])
    whole = model([graph, graph], arrays(x), [arrays(e)])
    model.hybridize(**flags)
    for _, seeds, blocks, *data in loader(sample, x, e, {"game": [0, 5, 2], "user": [1, 8]}, 2):
        with mx.autograd.record():
            results = model(blocks, *data)
        mx.autograd.backward(list(results.values()))
        for name, ids in seeds.items():
            assert_close(results[name], whole[name].asnumpy()[ids.asnumpy()])
    model.cast("float64")
    wide = [{key: array(y, "float64") for key, y in data.items()} for data in (x, e)]
    assert model([graph, graph], wide[0], wide[1:])["user"].dtype == np.float64


def test_an_export_serves_any_one_node(tmp_path):
    sample = TypedSample()
    graph, x, e = sample.graph, sample.node_data(3), sample.edge_data(1)
    model = randomize(Model(graph), [graph, graph], arrays(x), [arrays(e)])
    whole = model([graph, graph], arrays(x), [arrays(e)])
    model.hybridize()
    seeds = {"game": [0, 5], "user": [8, 1]}  # Game 5 and user 8 have no edges.
    batches = list(loader(sample, x, e, seeds, all_relations=True))
    assert all(list(block) == list(graph) for batch in batches for block in batch[2])
    _, _, blocks, rows, edge_rows = batches[0]
    model(blocks, rows, edge_rows)
    names = list(mxdgl.flatten_inputs(blocks=blocks, x=rows, e=edge_rows))
    assert names[:2] == ["blocks.0.game.played by.user", "blocks.0.shop.sells.game"]
    symbol_file, params_file = mxdgl.export(model, tmp_path / "model", names)
    served = mx.gluon.SymbolBlock.imports(symbol_file, names, params_file)
    for _, nodes, *inputs in batches:
        ((name, ids),) = nodes.items()
        results = dict(zip(["game", "user"], served(*inputs), strict=True))
        assert_close(results[name], whole[name].asnumpy()[ids.asnumpy()])
    with raises("takes 19 arrays, got .*all_relations=True"):
        served(*next(iter(loader(sample, x, e, seeds)))[2:])


@pytest.mark.parametrize("num_edges", [(11, 7, 20, 14), (11, 0, 0, 14)])
def test_a_layer_of_your_own_infers_widths_and_returns_dicts(num_edges):
    sample = TypedSample(num_edges=num_edges)
    x, results = sample.node_data(3), []
    for is_hybrid in False, True:
        layer = EdgeScores()
        layer.hybridize(is_hybrid)
        results.append(randomize(layer, sample.graph, arrays(x))(sample.graph, arrays(x)))
    weight, bias = (p.data().asnumpy() for p in (layer.dense.weight, layer.dense.bias))
    sums = {key: x[key[0]][src] + x[key[2]][dst] for key, (src, dst) in sample.edges.items()}
    expected = sample.softmax({key: rows @ weight.T + bias for key, rows in sums.items()})
    for weights, means in results:
        assert list(means) == ["game", "user"]
        for key in sample.graph:
            assert_close(weights[key], expected[key])


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_only_features_that_are_read_are_needed(is_hybrid):
    sample = TypedSample()
    graph, x = sample.graph, arrays(sample.node_data(3))
    layer = nn.HeteroGraphConv({SELLS: nn.GraphConv(0, 2), PLAYED_BY: nn.SAGEConv(3, 2)})
    layer.hybridize(is_hybrid)
    layer.initialize()
    found = layer(graph, {"shop": x["shop"]})
    assert_close(found["game"], layer.mods[SELLS](graph[SELLS], x["shop"]).asnumpy())
    with raises("no features for 'user', without which the layer for .*played by"):
        layer(graph, {"game": x["game"]})


@pytest.mark.parametrize(
    "kind", ["SAGEConv", "GATConv", "GATv2Conv", "TransformerConv", "EdgeConv"]
)
def test_a_layer_that_reads_its_destinations_never_runs_without_them(kind):
    sample = TypedSample()
    for is_hybrid in False, True:
        heads = [2] if "GAT" in kind or "Trans" in kind else []
        layer = nn.HeteroGraphConv({PLAYS: getattr(nn, kind)(3, 4, *heads)})
        layer.initialize()
        layer.hybridize(is_hybrid)
        with raises("no features for 'game'"):
            layer({PLAYS: sample.graph[PLAYS]}, {"user": arrays(sample.node_data(3))["user"]})


def test_gluon_blocks_without_graphs_are_as_before():
    class Scale(mx.gluon.HybridBlock):
        def hybrid_forward(self, F, settings, x):
            return x * settings["factor"]

    assert Scale()({"factor": 2, 3: "text"}, mx.nd.ones(1)).asscalar() == 2


@pytest.mark.parametrize("is_hybrid", [False, True])
@pytest.mark.parametrize("width", [0, 3])
@pytest.mark.parametrize("make", [nn.GraphConv, nn.SAGEConv, lambda a, b: nn.GATConv(a, b, 1)])
def test_other_features_get_advice_that_works(make, width, is_hybrid):
    class Wrapper(mx.gluon.HybridBlock):
        def hybrid_forward(self, F, graph, x):
            return self.layer(graph, x)

    sample = TypedSample(dtype="float64")
    graph, x, model = sample.graph[FOLLOWS], sample.node_data(3)["user"], Wrapper()
    model.layer = make(width, 2)
    model.initialize()
    model.hybridize(is_hybrid)
    with raises(r"got a ndarray. Convert features with mx.nd.array\(x, dtype='float32'\)"):
        model(graph, x)
    with raises(r"got a coo_matrix. Convert features with mx.nd.sparse.csr_matrix\(x.tocsr\(\)"):
        model(graph, scipy.sparse.coo_matrix(x))
    with raises(r"Convert the float64 input with .astype\('float32'\)"):
        model(graph, array(x)).wait_to_read()
    expected = model(graph, mx.nd.array(x, dtype="float32")).asnumpy()
    sparse = mx.nd.sparse.csr_matrix(scipy.sparse.coo_matrix(x).tocsr(), dtype="float32")
    assert_close(model(graph, sparse), expected)
    assert_close(model(graph, array(x).astype("float32")), expected)


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_a_type_without_nodes_sends_nothing(is_hybrid):
    sample = TypedSample()
    graph = mxdgl.node_subgraph(sample.graph, {"user": np.arange(9)})
    x = {name: rows[: graph.num_nodes(name)] for name, rows in sample.node_data(4).items()}
    first = nn.HeteroGraphConv({key: nn.SAGEConv(4, 4, bias=False) for key in graph})
    layers = [first, nn.HGTConv(4, 2, 2, graph.ntypes, graph)]
    for layer in layers:
        layer.initialize()
        layer.hybridize(is_hybrid)
    whole, alone = first(graph, arrays(x)), {"user": array(x["user"])}
    own_term = first.mods[PLAYED_BY](mxdgl.from_edges([], [], 9), alone["user"])
    expected = first({FOLLOWS: graph[FOLLOWS]}, alone)["user"] + own_term
    assert whole["game"].shape == (0, 4)
    assert_close(whole["user"], expected.asnumpy())
    inferred = sampling.infer_layerwise(graph, layers, x)
    assert inferred["game"].shape == (0, 4)
    assert_close(layers[1](graph, whole)["user"], inferred["user"])


def test_a_misspelt_type_and_a_layer_for_one_graph_are_named():
    graph = mxdgl.HeteroGraph({("user", "rates", "film"): ([0], [0])})
    feat, conv = mx.nd.ones((1, 2)), mxdgl.nn.GATConv(2, 2, 1)
    for layer in mxdgl.nn.HeteroGraphConv({"rates": conv}), mxdgl.nn.HGTConv(2, 2, 1, 2, 1):
        layer.initialize()
        with raises("unknown node type 'users', and lacks 'user'"):
            layer(graph, {"users": feat, "film": feat})
    with raises("GATConv takes one graph.*HeteroGraphConv"):
        conv(graph, feat)
