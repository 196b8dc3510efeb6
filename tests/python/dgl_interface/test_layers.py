import copy

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import dgl
from mxdgl.dgl.nn import mxnet as nn

from dgl_interface.cases import array, lists, plain, random_graph, typed
from support.checks import assert_close, raises


class Plain(mx.gluon.Block):
    """It cannot be hybridized, as most of users' Blocks for DGL cannot."""

    def __init__(self, units):
        super().__init__()
        self.dense = mx.gluon.nn.Dense(units)

    def forward(self, x):
        return mx.nd.tanh(self.dense(x))


def randomized(layer):
    layer.initialize(force_reinit=True)
    for parameter in layer.collect_params().values():
        if min(parameter.shape) > 0:
            parameter.set_data(array(np.random.uniform(0.1, 1, parameter.shape)))
    return layer


def values(layer):
    return {key: x.data().asnumpy() for key, x in layer._collect_params_with_prefix().items()}


# The attribute, the name and the shape of each parameter, as DGL 1.0.4 has them.
@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: nn.GraphConv(3, 4), "weight weight 3x4, bias bias 4"),
        (
            lambda: nn.SAGEConv((3, 2), 4),
            "fc_self.weight dense0_weight 4x2, fc_self.bias dense0_bias 4, "
            "fc_neigh.weight dense1_weight 4x3, fc_neigh.bias dense1_bias 4",
        ),
        (
            lambda: nn.SAGEConv(3, 4, "pool", bias=False),
            "fc_pool.weight dense0_weight 3x3, fc_self.weight dense1_weight 4x3, "
            "fc_neigh.weight dense2_weight 4x3",
        ),
        (
            lambda: nn.GATConv((3, 5), 4, 2, residual=True),
            "attn_l attn_l 1x2x4, attn_r attn_r 1x2x4, fc_src.weight dense0_weight 8x3, "
            "fc_dst.weight dense1_weight 8x5, res_fc.weight dense2_weight 8x5",
        ),
        (lambda: nn.GINConv(None, "sum"), "eps eps 1"),
        (
            lambda: nn.RelGraphConv(4, 6, 3, "basis", 2),
            "weight weight 2x4x6, w_comp w_comp 3x2, h_bias bias 6, loop_weight W_0 4x6",
        ),
        (lambda: nn.RelGraphConv(4, 6, 3, "bdd", 2, False, None, False), "weight weight 3x12"),
        (lambda: nn.TAGConv(3, 4), "lin weight 9x4, h_bias bias 4"),
        (lambda: nn.SGConv(3, 4), "fc.weight dense0_weight 4x3, fc.bias dense0_bias 4"),
        (
            lambda: nn.ChebConv(3, 4, 2, False),
            "fc.0.weight dense0_weight 4x3, fc.1.weight dense1_weight 4x3",
        ),
    ],
)
def test_parameters_are_dgls(make, expected):
    with mx.gluon.Block().name_scope():
        layer = make()
    parameters = layer._collect_params_with_prefix()
    assert {*expected.split(", ")} == {
        f"{key} {x.name.removeprefix(layer.prefix)} {'x'.join(map(str, x.shape))}"
        for key, x in parameters.items()
    }
    assert {*layer.collect_params().values()} == {*parameters.values()}


def softmax_rows(scores, counts):
    weights = counts * np.exp(scores)
    return weights / np.maximum(weights.sum(1, keepdims=True), 1e-30)


def gat(p, a, x):
    h = (x @ p["fc.weight"].T).reshape(len(x), 2, -1)
    scores = (h * p["attn_r"]).sum(2)[:, None] + (h * p["attn_l"]).sum(2)
    weights = softmax_rows(np.maximum(scores, 0.2 * scores), a[..., None])
    own = x @ p["res_fc.weight"].T if "res_fc.weight" in p else x
    return np.tanh(np.einsum("vuh,uhd->vhd", weights, h) + own.reshape(len(x), -1, h.shape[2]))


def sage(p, a, x):
    mean = a @ x / np.maximum(a.sum(1, keepdims=True), 1)
    own = x @ p["fc_self.weight"].T + p["fc_self.bias"]
    return np.maximum(own + mean @ p["fc_neigh.weight"].T + p["fc_neigh.bias"], 0) * 2


def appnp(p, a, x):
    scale, h = np.maximum(a.sum(1, keepdims=True), 1) ** -0.5, x
    for _ in range(3):
        h = 0.8 * scale * (a @ (scale * h)) + 0.2 * x
    return h


def gin(p, a, x):
    h = (1 + p["eps"]) * x + a @ x
    return np.tanh(h @ p["apply_func.dense.weight"].T + p["apply_func.dense.bias"])


@pytest.mark.parametrize(
    ("make", "reference"),
    [
        *(
            (lambda n=n: nn.GATConv(4, n, 2, 0, 0, 0.2, True, mx.nd.tanh, True), gat)
            for n in (2, 4)
        ),
        *(
            (lambda n=n: nn.SAGEConv(4, n, "mean", 0, True, lambda x: x * 2, mx.nd.relu), sage)
            for n in (2, 6)
        ),
        (lambda: nn.APPNPConv(3, 0.2), appnp),
        (lambda: nn.GINConv(Plain(3), "sum"), gin),
    ],
)
def test_the_layers_that_differ_from_the_native_ones(make, reference):
    g, x, layer = random_graph()[0], np.random.randn(9, 4), randomized(make())
    result = layer(g, array(x))
    assert_close(result, reference(values(layer), g.adj(True).asnumpy(), x))
    other = copy.deepcopy(layer)
    other.hybridize()
    randomized(layer)
    assert_close(other(g, array(x)), result.asnumpy())


@pytest.mark.parametrize("options", [(), ("basis", 2), ("bdd", 2)])
def test_rel_graph_conv(options):
    (g, src, dst), layer = random_graph(), randomized(nn.RelGraphConv(4, 6, 3, *options))
    p, types, norm = values(layer), np.random.randint(3, size=30), np.random.rand(30, 1)
    matrices = np.einsum("rb,bio->rio", p["w_comp"], p["weight"]) if "w_comp" in p else p["weight"]
    if "bdd" in options:
        matrices = np.einsum("rbio,bc->rbico", matrices.reshape(3, 2, 2, 3), np.eye(2)).reshape(
            3, 4, 6
        )
    x, ids = np.random.randn(9, 4), np.arange(9) % 4
    inputs = [(x, array(x)), (np.eye(4)[ids], array(ids, "int64"))]
    for rows, given in inputs[: 1 if "bdd" in options else 2]:
        expected = rows @ p["loop_weight"] + p["h_bias"]
        np.add.at(expected, dst, norm * np.einsum("ei,eio->eo", rows[src], matrices[types]))
        assert_close(layer(g, given, array(types), array(norm)), expected)


@pytest.mark.parametrize(
    ("name", "arguments", "extra"),
    [
        ("GraphConv", (4, 3, "left"), None),
        ("SAGEConv", (4, 3, "gcn"), None),
        ("TAGConv", (4, 3), None),
        ("SGConv", (4, 3, 2), None),
        ("ChebConv", (4, 3, 3), lambda: [1.5, 2]),
        ("AGNNConv", (), None),
        ("EdgeConv", (4, 3, True), None),
        ("GMMConv", (4, 3, 2, 2, "max", True), lambda: mx.nd.random.randn(78, 2)),
        ("NNConv", (4, 3, lambda x: x * x, "mean", True), lambda: mx.nd.random.randn(78, 12)),
        ("GatedGraphConv", (4, 5, 2, 3), lambda: mx.nd.random.randint(0, 3, 78)),
        ("SumPooling", (), None),
        ("AvgPooling", (), None),
        ("MaxPooling", (), None),
        ("SortPooling", (3,), None),
        ("GlobalAttentionPooling", (lambda x: x[:, :1],), None),
        ("Set2Set", (4, 2, 1), None),
        ("DenseGraphConv", (4, 3), None),
        ("DenseSAGEConv", (4, 3), None),
        ("DenseChebConv", (4, 3, 2), lambda: 1.5),
    ],
)
def test_the_other_layers_are_the_native_ones(name, arguments, extra):
    g = dgl.batch([dgl.add_self_loop(random_graph()[0]) for _ in range(2)])
    layer, native = randomized(getattr(nn, name)(*arguments)), getattr(mxdgl.nn, name)(*arguments)
    native.initialize()
    for key, parameter in native._collect_params_with_prefix().items():
        parameter.set_data(array(values(layer)[key]))
    inputs = [mx.nd.random.randn(18, 4), *([extra()] if extra else [])]
    graphs = [g.adj().tostype("default")] * 2 if "Dense" in name else [g, dgl.to_native(g)]
    expected = native(graphs[1], *inputs).asnumpy()
    for graph in graphs:
        assert_close(layer(graph, *inputs), expected)


def test_graph_conv_takes_a_weight_and_refuses_lone_nodes():
    g, x, weight = plain(), np.random.randn(4, 3), np.random.randn(3, 2)
    layer = nn.GraphConv(3, 2, "none", weight=False, bias=False)
    with raises("no incoming edges.*add_self_loop", dgl.DGLError):
        layer(g, array(x), array(weight))
    layer.set_allow_zero_in_degree(True)
    assert_close(layer(g, array(x), array(weight)), g.adj(True).asnumpy() @ x @ weight)


def test_sg_conv_keeps_its_first_input_and_a_replaced_child_is_used():
    g, x = dgl.add_self_loop(plain()), mx.nd.random.randn(4, 3)
    layer = randomized(nn.SGConv(3, 2, cached=True))
    assert_close(layer(g, x), layer(g, x * 0).asnumpy())
    layer = nn.SGConv(3, 2, 0)
    layer.fc = mx.gluon.nn.Dense(5, in_units=3)
    assert_close(randomized(layer)(g, x), layer.fc(x).asnumpy())


def test_a_subclass_and_a_stack_are_given_the_graph():
    class Scaled(nn.GINConv):
        def forward(self, graph, feat):
            return super().forward(graph, feat * graph.ndata["x"])

    stack = nn.Sequential()
    stack.add(Scaled(None, "sum"), Scaled(None, "max"))
    stack.initialize()
    assert lists(stack(plain(), array([1, 0, 0, 0]))) == [4, 5, 7, 0]


def test_hetero_graph_conv():
    class Shifted(mx.gluon.Block):
        def forward(self, g, pair, shift=0):
            return dgl.ops.copy_u_sum(g, pair[0]) + pair[1] + shift

    layers = {name: Shifted() for name in typed().etypes}
    for g in typed(), dgl.to_block(typed(), {"game": [0, 1], "user": [0, 1, 2]}):
        result = nn.HeteroGraphConv(layers)(g, g.srcdata["x"], {"makes": [100]})
        assert lists(result) == {"game": [111, 122], "user": [1, 3, 5]}
        result = nn.HeteroGraphConv(layers, lambda arrays, _: arrays[-1])(g, g.srcdata["x"])
        assert lists(result["game"]) == [7, 10]


def test_a_native_layer_says_how_to_convert():
    layer = randomized(mxdgl.nn.GraphConv(1, 1))
    with raises(r"to_native\(g\)", TypeError):
        layer(plain(), mx.nd.ones((4, 1)))
