"""Large graphs, deferred initialisation and export, for each layer."""

import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn

from support.arrays import array, plain_graph, random_edges
from support.checks import assert_close, run_python
from support.layers import leaves, randomize, run_with_gradients

pytestmark = pytest.mark.filterwarnings("ignore:Parameter hgtconv.* is not used")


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


@pytest.mark.parametrize("np_shape", [False, True])
@pytest.mark.parametrize("name", LAYERS)
def test_deferred_initialisation_on_a_large_plain_graph(name, np_shape, capfd):
    make_layer, make_inputs = LAYERS[name]
    inputs, results = make_inputs(50_000), []
    with mx.np_shape(np_shape):
        for is_hybrid in (False, True):
            layer = make_layer()
            layer.hybridize(is_hybrid, static_alloc=True)
            results.append(run_with_gradients(randomize(layer, *inputs), inputs))
    for plain, hybrid in zip(*results, strict=True):
        assert_close(hybrid, plain)
    assert "fallback" not in capfd.readouterr().err


def test_exports_run_in_a_new_process_on_another_graph(tmp_path):
    expected = {}
    for name, (make_layer, make_inputs) in LAYERS.items():
        layer = make_layer()
        layer.hybridize()
        randomize(layer, *make_inputs(20)).export(str(tmp_path / name))
        other = make_inputs(60_000)
        mx.nd.save(str(tmp_path / f"{name}.inputs"), leaves(other))
        layer.hybridize(False)
        expected[name] = leaves(layer(*other))
    run_python(
        *(str(tmp_path / name) for name in LAYERS),
        code="""
        import sys
        from support.modes import import_exported, mx
        for prefix in sys.argv[1:]:
            inputs = mx.nd.load(f"{prefix}.inputs")
            mx.nd.save(f"{prefix}.outputs", import_exported(prefix, len(inputs))(*inputs))
        """,
    )
    for name, outputs in expected.items():
        for actual, wanted in zip(
            mx.nd.load(str(tmp_path / f"{name}.outputs")), outputs, strict=True
        ):
            assert_close(actual, wanted.asnumpy(), context=name)


def after_products():
    """Under AMP, these layers are given the float16 result of a product."""

    def call(layers, graph, x, sizes):
        linear, tag, cheb, pool = layers
        return tag(graph, x := linear(x)), cheb(graph, x, 1.5), pool(graph, x, sizes)

    layers = nn.Linear(4, 4), nn.TAGConv(4, 4), nn.ChebConv(4, 4, 2), nn.SortPooling(2)
    return Model(sequential(*layers), call)


@pytest.mark.parametrize("is_hybrid", [False, True])
@pytest.mark.parametrize("name", LAYERS)
def test_gradients_add_up_over_passes(name, is_hybrid):
    make_layer, make_inputs = LAYERS[name]
    inputs = make_inputs(12)
    layer = randomize(make_layer(), *inputs)
    layer.hybridize(is_hybrid)
    once = run_with_gradients(layer, inputs)
    learnt = [x for x in layer.collect_params().values() if x.grad_req != "null"]
    for parameter in learnt:
        parameter.grad_req = "add"
    run_with_gradients(layer, inputs)
    twice = run_with_gradients(layer, inputs)
    for i in range(-len(learnt), 0):
        assert_close(twice[i], 2 * once[i], scale=1)


WITH_WEIGHTS = LAYERS | {
    "gat_known": (lambda: nn.GATConv(4, 3, 2, activation="elu"), graph_and_features),
    "gin": (lambda: nn.GINConv(nn.Linear(0, 3), learn_eps=True), graph_and_features),
    "rel_norm": (lambda: nn.RelGraphConv(4, 16, 3, layer_norm=True), with_edge_types),
    "after_products": (after_products, with_sizes),
    "gated_one_type": (lambda: nn.GatedGraphConv(4, 4, 1, 1), graph_and_features),
}


def run_in(dtype, name, is_hybrid):
    make_layer, make_inputs = WITH_WEIGHTS[name]
    inputs = make_inputs(30)
    inputs = [x.astype(dtype) if x.dtype == np.float32 else x for x in inputs]
    layer = make_layer()
    layer.cast(dtype)
    layer.hybridize(is_hybrid)
    return run_with_gradients(randomize(layer, *inputs), inputs)


def assert_near(results, expected, context):
    """Within what several roundings to float16 add up to."""
    for actual, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(actual, wanted, 0, 0.01 * np.abs(wanted).max(), err_msg=context)


def test_saved_parameters_load_into_a_new_layer(tmp_path):
    for name, (make_layer, make_inputs) in WITH_WEIGHTS.items():
        inputs, loaded = make_inputs(10), make_layer()
        if (layer := randomize(make_layer(), *inputs)).collect_params().keys():
            layer.save_parameters(str(tmp_path / name))
            loaded.load_parameters(str(tmp_path / name))
            assert_close(leaves(loaded(*inputs))[0], leaves(layer(*inputs))[0].asnumpy())


@pytest.mark.parametrize("name", WITH_WEIGHTS)
def test_float16(name):
    for is_hybrid in False, True:
        results = run_in("float16", name, is_hybrid)
        assert all(result.dtype == "float16" for result in results)
        assert_near(results, run_in("float32", name, False), name)


@pytest.mark.parametrize("target", ["float16", "bfloat16"])
def test_after_amp_init(target):
    run_python(
        code=f"""
        from nn.test_every_layer import *
        from mxnet.contrib import amp
        expected = {{name: run_in("float32", name, False) for name in WITH_WEIGHTS}}
        amp.init("{target}")
        for name in WITH_WEIGHTS:
            for is_hybrid in False, True:
                assert_near(run_in("float32", name, is_hybrid), expected[name], name)
        layer = nn.GATConv(4, 3, 2, feat_drop=0.5, attn_drop=0.5)
        layer.hybridize()
        inputs = graph_and_features(30)
        assert run_with_gradients(randomize(layer, *inputs), inputs)[0].any()
        is_rounded = run_in("float32", "graph_conv", True)[0] != expected["graph_conv"][0]
        assert is_rounded.any() == {target == "float16"}
        """
    )


@pytest.mark.parametrize("name", ["graph_conv", "sage_mean", "sage_pool", "gat", "gat_known"])
def test_a_graph_of_no_nodes(name):
    layer = randomize(WITH_WEIGHTS[name][0](), *graph_and_features(5))
    with mx.np_shape(True):
        for _ in range(2):
            results = run_with_gradients(layer, graph_and_features(0))
            assert len(results[0]) == 0 and not any(result.any() for result in results)
            layer.hybridize()


@pytest.mark.parametrize(
    "name",
    ["tag", "sg", "cheb", "agnn", "edge", "edge_norm", "gmm", "nn", "gated", "weighted_gcn"],
)
def test_a_graph_without_edges(name):
    """The nodes get what they do as isolated nodes of a larger graph."""
    edge_norm = lambda: nn.EdgeConv(0, 3, batch_norm=True), graph_and_features
    make_layer, make_inputs = (LAYERS | {"edge_norm": edge_norm})[name]
    _, x, *edge_data = make_inputs(6)
    edge_data = [data.asnumpy() for data in edge_data]
    larger = [plain_graph([4, 5], [5, 4], (6, 6)), x, *(array(data[:2]) for data in edge_data)]
    empty = [plain_graph([], [], (4, 4)), x[:4].copy(), *(array(data[:0]) for data in edge_data)]
    layer = randomize(make_layer(), *larger)
    expected = layer(*larger).asnumpy()[:4]
    for _ in range(2):
        result, *gradients = run_with_gradients(layer, empty)
        assert_close(result, expected)
        assert all(np.isfinite(gradient).all() for gradient in gradients)
        layer.hybridize()
