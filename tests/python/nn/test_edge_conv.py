import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn

from support.arrays import array, plain_graph
from support.checks import assert_close
from support.layers import (
    Sample,
    check_gradients,
    check_layer,
    dense,
    randomize,
    value,
    whole_and_block,
)


def messages(layer, sample, own):
    return dense(layer.theta, own[sample.dst] - sample.x[sample.src]) + dense(
        layer.phi, own[sample.dst]
    )


@pytest.mark.parametrize("sample, in_feat", [*zip(whole_and_block(), (5, 0), strict=True)])
def test_matches_the_formula_and_ignores_stored_weights(sample, in_feat):
    check_layer(
        lambda: nn.EdgeConv(in_feat, 3),
        [plain_graph(sample.src, sample.dst, sample.shape, sample.weights), array(sample.x)],
        lambda layer: sample.reduce(messages(layer, sample, sample.x), "max"),
    )


def test_batch_norm_runs_over_the_edges():
    sample = Sample(num_dst=4)
    own = -sample.x[5:]

    def reference(layer):
        rows = messages(layer, sample, own)
        rows = (rows - rows.mean(axis=0)) / np.sqrt(rows.var(axis=0) + 1e-5)
        return sample.reduce(rows * value(layer.bn.gamma) + value(layer.bn.beta), "max")

    inputs = [sample.graph, (array(sample.x), array(own))]
    check_layer(lambda: nn.EdgeConv(0, 3, batch_norm=True), inputs, reference)


def test_a_replaced_theta_is_called_on_the_edges():
    sample, layer = Sample(), nn.EdgeConv(5, 3)
    layer.theta = mx.gluon.nn.Dense(3, "tanh")
    inputs = sample.graph, array(sample.x)
    result = randomize(layer, *inputs)(*inputs)
    own = sample.x[sample.dst]
    rows = np.tanh(dense(layer.theta, own - sample.x[sample.src])) + dense(layer.phi, own)
    assert_close(result, sample.reduce(rows, "max"))


@pytest.mark.parametrize("batch_norm", [False, True])
def test_gradients(batch_norm):
    sample = Sample(num_dst=4)
    check_gradients(nn.EdgeConv(5, 3, batch_norm), [sample.graph, array(sample.x)])
