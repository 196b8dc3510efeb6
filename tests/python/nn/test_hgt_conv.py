import mxdgl
import numpy as np
import pytest
from mxdgl import nn, sampling

from support.checks import assert_close, raises
from support.layers import check_gradients, check_layer, dense, randomize, value
from support.modes import Lambda
from support.typed import COUNTS, FOLLOWS, PLAYS, TypedSample, arrays


def formula(layer, sample, x):
    """The layer's equations, edge by edge."""
    types, relations = sorted(COUNTS), sorted(sample.edges)

    def heads(name, kind):
        rows = dense(getattr(layer, f"{name}{types.index(kind)}"), x[kind])
        return rows.reshape(len(rows), 2, -1)

    scores, messages = {}, {}
    for r, key in enumerate(relations):
        src, dst = sample.edges[key]
        keys = np.einsum("ehi,hij->ehj", heads("fc_key", key[0])[src], value(layer.relation_att)[r])
        dots = (keys * heads("fc_query", key[2])[dst]).sum(2) * value(layer.relation_pri)[r]
        scores[key] = dots[:, :, None] / keys.shape[2] ** 0.5
        messages[key] = np.einsum(
            "ehi,hij->ehj", heads("fc_value", key[0])[src], value(layer.relation_msg)[r]
        )
    weights, results = sample.softmax(scores), {}
    for name, hidden in sample.sum(
        {key: weights[key] * messages[key] for key in relations}
    ).items():
        i = types.index(name)
        gate = 1 / (1 + np.exp(-value(layer.skip)[i]))
        hidden = hidden.reshape(len(hidden), -1) @ value(layer.out_weight)[i].T
        child = getattr(
            layer, f"res_fc{i if len({y.shape[1] for y in x.values()}) > 1 else 0}", None
        )
        h = gate * hidden + (1 - gate) * (x[name] if child is None else dense(child, x[name]))
        if layer.norm:
            h = (h - h.mean(1, keepdims=True)) / (h.var(1, keepdims=True) + 1e-5) ** 0.5
            h = h * value(layer.norm.gamma) + value(layer.norm.beta)
        results[name] = h
    return results


def flat(layer, relations):
    def call(F, *inputs):
        graphs = dict(zip(relations, inputs, strict=False))
        results = layer(graphs, dict(zip(COUNTS, inputs[len(graphs) :], strict=True)))
        return F.concat(results["game"], results["user"], dim=0)

    model = Lambda(call)
    model.layer = layer
    return model


@pytest.mark.filterwarnings("ignore:Parameter .* is not used")
@pytest.mark.parametrize("widths", [(6, 6, 6), (4, 4, 4), (6, 2, 5)])
def test_on_a_typed_graph(widths):
    sample = TypedSample()
    graph, sizes = sample.graph, dict(zip(COUNTS, widths, strict=True))
    x = {name: sample.node_data(width)[name] for name, width in sizes.items()}

    def make():
        return flat(nn.HGTConv(sizes, 3, 2, graph.ntypes, graph, 0, widths[0] == 4), graph)

    def expected(model):
        results = formula(model.layer, sample, x)
        return np.vstack([results["game"], results["user"]])

    inputs = [*graph.values(), *arrays(x).values()]
    check_layer(make, inputs, expected)
    check_gradients(make(), inputs)


@pytest.mark.parametrize("width", [6, 4])
def test_dgls_form_gives_the_same(width):
    sample = TypedSample()
    x = sample.node_data(width)
    graph, (ntype, _), (etype, _) = mxdgl.to_homogeneous(sample.graph, return_mapping=True)
    inputs = [graph, arrays({0: np.vstack(list(x.values()))})[0], ntype, etype]

    def expected(layer):
        results = formula(layer, sample, x)
        kept = 1 - 1 / (1 + np.exp(-value(layer.skip)[1]))
        shops = kept * (x["shop"] if width == 6 else dense(layer.res_fc0, x["shop"]))
        return np.vstack([results["game"], shops, results["user"]])

    layer = check_layer(lambda: nn.HGTConv(width, 3, 2, 3, 4, 0), inputs, expected)
    assert_close(layer(sample.graph, arrays(x))["user"], expected(layer)[9:])
    check_gradients(nn.HGTConv(width, 3, 2, 3, 4, 0), inputs)


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_blocks_give_the_whole_graphs_rows(is_hybrid):
    sample = TypedSample()
    graph, x = sample.graph, sample.node_data(5)
    layer = nn.HGTConv(None, 3, 2, graph.ntypes, graph.etypes)
    layer.hybridize(is_hybrid)
    layer.initialize()
    whole = layer(graph, arrays(x))
    for seeds in {"user": [3, 8]}, {"game": [5]}, {"game": [1, 0], "user": [2]}:
        nodes, _, (block,) = sampling.NeighborSampler([-1]).sample_blocks(graph, seeds)
        results = layer(
            block, arrays({name: x[name][ids.asnumpy()] for name, ids in nodes.items()})
        )
        assert results.keys() == seeds.keys()
        for name, ids in seeds.items():
            assert_close(results[name], whole[name].asnumpy()[ids])


def test_mistakes():
    sample = TypedSample()
    graph, x = sample.graph, arrays(sample.node_data(4))
    layer = randomize(nn.HGTConv(4, 2, 2, 3, 4), graph, x)
    assert list(layer(graph, {"user": x["user"], "game": x["game"]})) == ["game", "user"]
    with raises("has 3 node types, but the graph has .*give the layer their names"):
        layer({FOLLOWS: graph[FOLLOWS]}, x)
    with raises("feat has no features for 'game'"):
        layer(graph, {"user": x["user"]})
    with raises("a single graph needs ntype"):
        layer(graph[FOLLOWS], x["user"])
    with raises("played by.* is not among the layer's relations"):
        nn.HGTConv(4, 2, 2, graph.ntypes, [FOLLOWS, PLAYS])(graph, x)
    with raises("in_size must have a width for each node type"):
        nn.HGTConv({"user": 4}, 2, 2, graph.ntypes, graph)
