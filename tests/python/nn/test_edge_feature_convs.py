"""GMMConv and NNConv, whose messages depend on a vector for each edge."""

import mxdgl
import numpy as np
import pytest
from mxdgl import nn
from mxdgl.sampling import NeighborSampler

from support.arrays import array
from support.checks import raises
from support.layers import Sample, check_gradients, check_layer, dense, randomize, value

EDGE_FEAT = np.random.default_rng(0).normal(size=(30, 2)).astype("float32")
CASES = [
    (5, 3, "sum", False, 9),
    (5, 5, "mean", True, 4),
    (5, 6, "max", True, 9),
    (0, 3, "sum", True, 4),
    ((5, 2), 6, "sum", True, 4),
]
each_case = pytest.mark.parametrize("in_feats, out_feats, reducer, residual, num_dst", CASES)


def check(make_layer, terms, in_feats, reducer, residual, num_dst):
    """`terms(layer, sources)` gives each edge's rows, which are reduced and then summed."""
    sample, is_pair = Sample(num_dst), isinstance(in_feats, tuple)
    own = -sample.x[:num_dst, :2] if is_pair else sample.x[:num_dst]

    def reference(layer):
        total = sample.reduce(terms(layer, sample.x[sample.src]), reducer).sum(axis=1)
        kept = own if layer.res_fc is None else dense(layer.res_fc, own)
        return total + value(layer.bias) + (kept if residual else 0)

    feat = (array(sample.x), array(own)) if is_pair else array(sample.x)
    check_layer(make_layer, [sample.graph, feat, array(EDGE_FEAT)], reference)


@each_case
def test_gmm_conv(in_feats, out_feats, reducer, residual, num_dst):
    def terms(layer, sources):
        offsets = (EDGE_FEAT[:, None] - value(layer.mu)) * value(layer.inv_sigma)
        weights = np.exp(-0.5 * (offsets**2).sum(axis=2, keepdims=True))
        return weights * dense(layer.fc, sources).reshape(30, 4, out_feats)

    def make_layer():
        return nn.GMMConv(in_feats, out_feats, 2, 4, reducer, residual)

    check(make_layer, terms, in_feats, reducer, residual, num_dst)


@each_case
def test_nn_conv(in_feats, out_feats, reducer, residual, num_dst):
    def terms(layer, sources):
        return sources[:, :, None] * dense(layer.edge_nn, EDGE_FEAT).reshape(30, 5, out_feats)

    def make_layer():
        return nn.NNConv(in_feats, out_feats, nn.Linear(0, 5 * out_feats), reducer, residual)

    check(make_layer, terms, in_feats, reducer, residual, num_dst)


def test_gradients():
    sample = Sample(num_dst=4)
    inputs = [sample.graph, array(sample.x), array(EDGE_FEAT)]
    check_gradients(nn.GMMConv(5, 3, 2, 4, "max", residual=True), inputs)
    check_gradients(nn.GMMConv(5, 6, 2, 4, "mean"), inputs)
    check_gradients(nn.NNConv(5, 3, nn.Linear(2, 15), "sum"), inputs)


def test_bad_input():
    sample = Sample()
    inputs = sample.graph, array(sample.x), array(EDGE_FEAT)
    with raises("GMMConv: aggregator_type must be one of sum, mean, max, got 'min'"):
        nn.GMMConv(5, 3, 2, 4, "min")
    with raises("must be 3 wide"):
        randomize(nn.GMMConv(5, 3, 3, 4), *inputs)
    for width in 3, 16, 30:
        with raises("Cannot reshape|Split dims"):
            randomize(nn.NNConv(5, 3, nn.Linear(2, width), "sum"), *inputs)
    nodes, _, (block,) = NeighborSampler([1]).sample_blocks(mxdgl.Graph(sample.graph), [0, 1])
    with raises("GMMConv: pseudo must have a row for each of the block's"):
        randomize(nn.GMMConv(5, 3, 2, 4), block, inputs[1][nodes], inputs[2])
