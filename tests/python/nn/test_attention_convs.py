"""GATv2Conv and TransformerConv, and the edge features that they share with GATConv."""

import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn

from support import reference
from support.arrays import array, plain_graph
from support.checks import assert_close, raises, run_python
from support.layers import Sample, check_layer, dense, randomize, run_with_gradients, value

KINDS = [nn.GATConv, nn.GATv2Conv, nn.TransformerConv]
EDGE_FEAT = np.random.default_rng(3).normal(size=(30, 4)).astype("float32")


def by_head(child, x):
    return dense(child, x).reshape(len(x), 2, -1)


def gat(layer, sample, own, edges):
    sources, destinations = by_head(layer.fc, sample.x), by_head(layer.fc, own)
    pairs = [(sources[sample.src], layer.attn_l), (destinations[sample.dst], layer.attn_r)]
    pairs.append((by_head(layer.fc_edge, edges[0]), layer.attn_e))
    scores = sum((rows * value(vector)).sum(axis=2, keepdims=True) for rows, vector in pairs)
    weights = reference.softmax(np.maximum(scores, 0.2 * scores), sample.dst)
    result = reference.reduce_rows("sum", weights * sources[sample.src], sample.dst, len(own))[0]
    return result + value(layer.bias), weights


def gatv2(layer, sample, own, edges):
    query, key = by_head(layer.fc_dst or layer.fc_src, own), by_head(layer.fc_src, sample.x)
    result, weights = reference.vector_attention(
        sample.src, sample.dst, query, key, value(layer.attn), edges, slope=0.2
    )
    return result + (by_head(layer.res_fc, own) if layer.res_fc else 0), weights


def transformer(layer, sample, own, edges):
    rows = [
        by_head(layer.fc_query, own),
        *(by_head(x, sample.x) for x in (layer.fc_key, layer.fc_value)),
    ]
    result, weights = reference.vector_attention(
        sample.src, sample.dst, *rows, edges, scale=3**-0.5
    )
    root = by_head(layer.fc_self, own) if layer.fc_self else 0
    if not layer.fc_beta:
        return result + root, weights
    joined = np.hstack([x.reshape(len(own), -1) for x in (result, root, result - root)])
    beta = 1 / (1 + np.exp(-dense(layer.fc_beta, joined)[:, :, None]))
    return beta * root + (1 - beta) * result, weights


@pytest.mark.parametrize(
    "kind, formula, in_feats, options",
    [
        (nn.GATConv, gat, 5, {"edge_feats": 4}),
        (nn.GATv2Conv, gatv2, 5, {}),
        (nn.GATv2Conv, gatv2, 0, {"edge_feats": 4, "residual": True}),
        (nn.GATv2Conv, gatv2, 5, {"share_weights": True, "bias": False}),
        (nn.TransformerConv, transformer, 0, {}),
        (nn.TransformerConv, transformer, 5, {"edge_feats": 4, "beta": True}),
        (nn.TransformerConv, transformer, 5, {"edge_feats": 4, "root_weight": False}),
    ],
)
@pytest.mark.parametrize("num_dst, get_attention", [(9, False), (4, True)])
def test_matches_the_formula(kind, formula, in_feats, options, num_dst, get_attention):
    sample, has_edges = Sample(num_dst), "edge_feats" in options

    class Layer(kind):
        def initialize(self):
            if kind is nn.TransformerConv:  # A softmax cancels it, so its gradient is only noise.
                self.fc_key.bias.grad_req = "null"
            super().initialize()

        def __call__(self, *inputs):
            return super().__call__(*inputs, get_attention=get_attention)

    def expected(layer):
        edges = (EDGE_FEAT, value(layer.fc_edge.weight)) if has_edges else ()
        result, weights = formula(layer, sample, sample.x[:num_dst], edges)
        return [np.tanh(result), weights][: 1 + get_attention]

    inputs = [sample.graph, array(sample.x), array(EDGE_FEAT) if has_edges else None]
    check_layer(lambda: Layer(in_feats, 3, 2, activation="tanh", **options), inputs, expected)


@pytest.mark.parametrize(
    "kind, formula", [(nn.GATv2Conv, gatv2), (nn.TransformerConv, transformer)]
)
def test_destinations_with_features_of_their_own(kind, formula):
    sample, own = Sample(num_dst=12), Sample(num_src=12, width=2).x
    inputs = [sample.graph, (array(sample.x), array(own))]
    check_layer(lambda: kind((5, 2), 3, 2), inputs, lambda x: formula(x, sample, own, ())[0])


@pytest.mark.parametrize("kind", KINDS)
def test_a_watched_projection_is_called_and_a_vector_is_one_feature(kind):
    sample, calls = Sample(), []
    inputs = [sample.graph, array(sample.x)]
    layer = randomize(kind(5, 3, 2, edge_feats=1), *inputs, array(EDGE_FEAT[:, :1]))
    expected = layer(*inputs, array(EDGE_FEAT[:, :1])).asnumpy()
    layer.fc_edge.register_forward_hook(lambda *_: calls.append(1))
    assert_close(layer(*inputs, array(EDGE_FEAT[:, 0])), expected)
    assert calls == [1]


@pytest.mark.parametrize("kind", KINDS)
def test_dropout_acts_only_in_training_and_not_on_the_returned_weights(kind):
    sample = Sample()
    inputs = (sample.graph, array(sample.x), array(EDGE_FEAT))
    layer, plain = (randomize(kind(5, 3, 2, 0, x, edge_feats=4), *inputs) for x in (0.5, 0))
    layer.hybridize(static_alloc=True)
    expected, weights = (x.asnumpy() for x in plain(*inputs, True))
    assert_close(layer(*inputs), expected)
    with mx.autograd.train_mode():
        results = layer(*inputs, True)
    assert not np.allclose(results[0].asnumpy(), expected)
    assert_close(results[1], weights)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("is_hybrid", [False, True])
def test_a_graph_without_edges(kind, is_hybrid):
    sample, layer = Sample(), kind(5, 3, 2, edge_feats=4)
    randomize(layer, sample.graph, array(sample.x), array(EDGE_FEAT))
    expected = layer(sample.graph, array(sample.x), array(EDGE_FEAT))[-1].asnumpy()  # It has none.
    layer.hybridize(is_hybrid)
    inputs = [plain_graph([], [], (9, 9)), array(sample.x), array(EDGE_FEAT[:0])]
    assert_close(run_with_gradients(layer, inputs)[0][-1], expected)
    assert not layer.fc_edge.weight.grad().asnumpy().any()


@pytest.mark.parametrize("kind", KINDS)
def test_get_attention_may_be_the_third_argument(kind):
    inputs = (Sample().graph, array(Sample().x))
    layer = randomize(kind(5, 3, 2), *inputs)
    assert [x.shape for x in layer(*inputs, True)] == [(9, 2, 3), (30, 2, 1)]
    assert layer(*inputs, False).shape == (9, 2, 3)


@pytest.mark.parametrize("kind", KINDS)
def test_bad_input(kind):
    inputs = (Sample().graph, array(Sample().x))
    with raises("edge_feat is required by a layer built with edge_feats"):
        randomize(kind(5, 3, 2, edge_feats=4), *inputs)
    with raises("edge_feat needs a layer built with edge_feats"):
        randomize(kind(5, 3, 2), *inputs, array(EDGE_FEAT))
    with raises(r"edge_feat must have shape \(edges, 30\), got \(30,\)"):
        randomize(kind(5, 3, 2, edge_feats=30), *inputs, array(EDGE_FEAT[:, 0]))
    with raises("edge_feats must be positive, got 0"):
        kind(5, 3, 2, edge_feats=0)


def test_no_array_has_a_whole_row_for_each_edge():
    run_python(
        code="""
        import resource
        import mxdgl, mxnet as mx, numpy as np
        from mxdgl import nn
        edges, width = 150_000, 512  # Such an array would take 293 MiB.
        graph = mxdgl.from_edges(*np.random.default_rng(0).integers(500, size=(2, edges)))
        x, types = mx.nd.ones((500, 8)), mx.nd.zeros(edges)
        kinds = nn.GATConv, nn.GATv2Conv, nn.TransformerConv
        calls = [(kind(8, width // 2, 2, edge_feats=2), mx.nd.ones((edges, 2))) for kind in kinds]
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        for layer, edge_data in [*calls, (nn.RelGraphConv(8, width, 2), types)]:
            layer.initialize()
            with mx.autograd.record():
                result = layer(graph, x, edge_data)
            result.backward()
            mx.nd.waitall()
        assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 140 * 1024
        """
    )
