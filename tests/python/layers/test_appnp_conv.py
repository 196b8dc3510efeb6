import mxnet as mx
import numpy as np
import pytest
from mxdgl.nn import APPNPConv

from support.arrays import array, plain_graph
from support.checks import assert_close
from support.layers import Sample, check_layer, whole_and_block


def formula(sample, steps, weights):
    degrees = np.outer(sample.counts.sum(axis=1).clip(1), sample.counts.sum(axis=0).clip(1))
    matrix, hidden = sample.matrix(weights) / np.sqrt(degrees), sample.x.astype(float)
    for _ in range(steps):
        hidden[: len(matrix)] = 0.8 * matrix @ hidden + 0.2 * sample.x[: len(matrix)]
    return hidden[: len(matrix)]


@pytest.mark.parametrize("steps", [1, 10])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_matches_the_formula(steps, is_weighted):
    for sample in whole_and_block():
        expected = formula(sample, steps, sample.weights if is_weighted else 1)
        check_layer(
            lambda: APPNPConv(steps, 0.2),
            [sample.graph, array(sample.x), array(sample.weights) if is_weighted else None],
            lambda _, expected=expected: expected,
        )


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_edge_dropout_is_unbiased_and_keeps_stored_weights(is_hybrid):
    mx.random.seed(0)
    sample, layer = Sample(), APPNPConv(2, 0.2, edge_drop=0.3)
    layer.hybridize(is_hybrid, static_alloc=True, static_shape=True)
    inputs = (plain_graph(sample.src, sample.dst, sample.shape, sample.weights), array(sample.x))
    expected = formula(sample, 2, sample.weights)
    assert_close(layer(*inputs), expected)
    inputs[1].attach_grad()
    with mx.autograd.record():
        runs = mx.nd.stack(*(layer(*inputs) for _ in range(400)))
    runs.backward()
    error = runs.asnumpy().std(axis=0) / 20
    assert error.max() > 0
    # The layer is linear, so this holds only if backward drops the edges that forward dropped.
    np.testing.assert_allclose(
        np.vdot(inputs[1].grad.asnumpy(), sample.x), runs.asnumpy().sum(), 1e-4
    )
    assert (np.abs(runs.asnumpy().mean(axis=0) - expected) < 5 * error + 1e-4).all()
