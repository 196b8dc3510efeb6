import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl.nn import APPNPConv

from support.arrays import array, plain_graph
from support.checks import assert_close, finite_differences
from support.layers import Sample, check_layer, whole_and_block


def formula(sample, steps, weights):
    matrix, hidden = sample.matrix(weights), sample.x.astype(float)
    sums = [np.where(x == 0, 1, x) for x in (matrix.sum(axis=1), matrix.sum(axis=0))]
    matrix /= np.sqrt(np.outer(*sums))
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


def test_degrees_are_sums_of_weights():
    ring, ones, layer = mxdgl.from_edges([0, 1, 2], [1, 2, 0]), np.ones(3, "f"), APPNPConv(10, 0.1)
    stored = plain_graph([0, 1, 2], [1, 2, 0], (3, 3), 5 * ones)
    for shape in (3,), (3, 1), (3, 2, 2):
        x = mx.nd.ones(shape)
        assert_close(layer(ring, x, array(5 * ones)), np.ones(shape))
        assert_close(layer(stored, x), np.ones(shape))
    assert_close(layer(ring, array(ones), array(0 * ones)), 0.1 * ones)


def test_gradients_reach_the_weights_through_the_degrees():
    for sample in whole_and_block():
        weights, upstream = sample.weights.astype(float), sample.x[: sample.shape[0]].astype(float)
        learnt = array(weights)
        learnt.attach_grad()
        with mx.autograd.record():
            APPNPConv(3, 0.2)(sample.graph, array(sample.x, "float64"), learnt).backward(
                array(upstream)
            )
        (expected,) = finite_differences(lambda w, s=sample: formula(s, 3, w), [weights], upstream)
        np.testing.assert_allclose(learnt.grad.asnumpy(), expected, atol=1e-6)


def test_each_head_may_have_weights_of_its_own():
    sample = Sample()
    weights = np.stack([sample.weights, sample.weights**2], 1)
    x = np.stack([sample.x] * 2, 1)
    result = APPNPConv(3, 0.2)(sample.graph, array(x), array(weights[:, :, None]))
    assert_close(result, np.stack([formula(sample, 3, w) for w in weights.T], 1))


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
