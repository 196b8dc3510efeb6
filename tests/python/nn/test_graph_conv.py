import mxnet as mx
import numpy as np
import pytest
from mxdgl.nn import GraphConv

from support.arrays import array, plain_graph
from support.checks import assert_close, raises
from support.layers import Sample, check_layer, randomize, value, whole_and_block

POWERS = {"both": (0.5, 0.5), "right": (1, 0), "left": (0, 1), "none": (0, 0)}


def normalised(sample, norm, weights=1):
    in_degrees, out_degrees = sample.counts.sum(axis=1).clip(1), sample.counts.sum(axis=0).clip(1)
    return sample.matrix(weights) / np.outer(
        in_degrees ** POWERS[norm][0], out_degrees ** POWERS[norm][1]
    )


@pytest.mark.parametrize("norm", POWERS)
@pytest.mark.parametrize("in_feats, out_feats", [(5, 3), (5, 8), (0, 8)])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_matches_the_dense_formula(norm, in_feats, out_feats, is_weighted):
    for sample in whole_and_block():
        matrix = normalised(sample, norm, sample.weights if is_weighted else 1) @ sample.x
        check_layer(
            lambda: GraphConv(in_feats, out_feats, norm, activation="tanh"),
            [sample.graph, array(sample.x), array(sample.weights) if is_weighted else None],
            lambda layer, matrix=matrix: np.tanh(matrix @ value(layer.weight) + value(layer.bias)),
        )


@pytest.mark.parametrize("norm", POWERS)
def test_gradients_follow_the_normalisation(norm):
    sample = Sample(num_dst=6)
    x, weights, upstream = array(sample.x), array(sample.weights), sample.x[:6] + 1
    x.attach_grad()
    weights.attach_grad()
    with mx.autograd.record():
        y = GraphConv(5, 5, norm, weight=False, bias=False)(sample.graph, x, edge_weight=weights)
    y.backward(array(upstream))
    assert_close(x.grad, normalised(sample, norm, sample.weights).T @ upstream)
    per_edge = normalised(sample, norm) / sample.counts.clip(1) * (upstream @ sample.x.T)
    assert_close(weights.grad, per_edge[sample.dst, sample.src])


def test_stored_weights_act_as_edge_weights():
    sample = Sample()
    layer = randomize(GraphConv(5, 3), sample.graph, array(sample.x))
    weighted = plain_graph(sample.src, sample.dst, sample.shape, sample.weights)
    expected = layer(sample.graph, array(sample.x), array(sample.weights)).asnumpy()
    assert_close(layer(weighted, array(sample.x)), expected)


def test_bad_arguments():
    with raises("GraphConv: norm must be one of both, right, left, none, got 'sym'"):
        GraphConv(2, 2, "sym")
    with raises("GraphConv: out_feats must be positive, got 0"):
        GraphConv(2, 0)
