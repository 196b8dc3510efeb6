import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn
from scipy.special import expit

from support.arrays import array, plain_graph
from support.checks import raises
from support.layers import Sample, check_gradients, check_layer, dense, randomize, value
from support.modes import Lambda

SAMPLE = Sample()
G, X, TYPES = SAMPLE.graph, array(SAMPLE.x), np.arange(30) % 3


def formula(layer, width, types, has_bias, weights=1):
    hidden = np.pad(SAMPLE.x, ((0, 0), (0, width - 5)))
    for _ in range(2):
        messages = [
            dense(layer.linears[t], hidden[u]) for t, u in zip(types, SAMPLE.src, strict=True)
        ]
        new = SAMPLE.reduce(np.reshape(weights, (-1, 1)) * messages) @ value(layer.gru.i2h_weight).T
        old = hidden @ value(layer.gru.h2h_weight).T
        if has_bias:
            new, old = new + value(layer.gru.i2h_bias), old + value(layer.gru.h2h_bias)
        reset, update, _ = np.hsplit(expit(new + old), 3)
        candidate = np.tanh(new[:, -width:] + reset * old[:, -width:])
        hidden = (1 - update) * candidate + update * hidden
    return hidden


@pytest.mark.parametrize("in_feats, width, bias", [(5, 5, True), (0, 7, False)])
def test_matches_the_formula_with_stored_weights(in_feats, width, bias):
    order = np.argsort(SAMPLE.dst, kind="stable")  # The edges of a float graph are in this order.
    weighted = plain_graph(SAMPLE.src, SAMPLE.dst, SAMPLE.shape, SAMPLE.weights)
    check_layer(
        lambda: nn.GatedGraphConv(in_feats, width, 2, 3, bias),
        [weighted, X, array(TYPES[order])],
        lambda layer: formula(layer, width, TYPES, bias, SAMPLE.weights),
    )


def test_one_type_needs_no_etypes():
    check_layer(
        lambda: nn.GatedGraphConv(5, 6, 2, 1), [G, X], lambda x: formula(x, 6, [0] * 30, True)
    )


def test_the_unit_has_the_parameters_of_gluons(tmp_path):
    ours, theirs = randomize(nn.GatedGraphConv(5, 5, 1, 1), G, X).gru, mx.gluon.rnn.GRUCell(5)
    ours.save_parameters(str(tmp_path / "gru"))
    theirs.load_parameters(str(tmp_path / "gru"))
    np.testing.assert_allclose(ours(X, -X).asnumpy(), theirs(X, [-X])[0].asnumpy(), atol=1e-6)


def test_gradients():
    check_gradients(nn.GatedGraphConv(5, 6, 2, 3), [G, X, array(TYPES)])


def test_bad_input():
    layer = randomize(nn.GatedGraphConv(0, 5, 2, 3), G, X, types := array(TYPES))
    with raises("in_feats must be at most out_feats, 3, got 5"):
        nn.GatedGraphConv(5, 3, 2, 1)
    with raises("etypes is required"):
        layer(G, X)
    with raises("etypes.* got 3"):
        layer(G, X, array(TYPES + 1)).wait_to_read()
    with raises("the graph must be square"):
        layer(Sample(num_dst=4).graph, X, types)
    with raises("the width of feat must be at most out_feats, 5, got 6"):
        layer(G, mx.nd.ones((9, 6)), types)
    model = Lambda(lambda F, *inputs: layer(*inputs))
    model.layer = layer
    model.hybridize()
    with raises("exceeds limit"):
        model(G, mx.nd.ones((9, 6)), types)
    layer.linears[1].register_forward_hook(print)
    layer.hybridize(False)
    with raises("`linears` run as one operator"):
        layer(G, X, types)
