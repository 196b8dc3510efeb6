import itertools

import mxnet as mx
import numpy as np
from mxdgl import ops

from support import contract, reference
from support.arrays import FEATURE_TYPES, array
from support.checks import assert_close, raises
from support.modes import backward


def make_inputs(rows, width, dtype="float32"):
    rng = np.random.default_rng(1)
    learnt = [rng.normal(size=shape).astype(dtype) for shape in ((rows, width), width, width)]
    wide = np.promote_types(dtype, "float32")
    return [*learnt, array(np.zeros(width), wide), array(np.ones(width), wide)]


def fused(**options):
    return lambda F, *inputs: F.contrib.batch_norm(*inputs, **options)


def test_matches_numpy():
    shapes = [(9, 1), (20, 7), (700, 33), (5, 5000)]
    for shape, dtype, activation in itertools.product(shapes, FEATURE_TYPES, (None, "elu")):
        inputs = make_inputs(*shape, dtype)

        def expected(upstream, arrays=inputs[:3], activation=activation):
            return reference.batch_norm(*arrays, activation, upstream=upstream)

        contract.check_against(expected, fused(activation=activation), inputs, shape)


def test_running_statistics_are_learnt_in_training_and_used_in_prediction():
    x, gamma, beta, mean, variance = make_inputs(50, 3)
    arrays = [array(x), array(gamma), array(beta), mean, variance]
    with mx.autograd.train_mode():
        ops.batch_norm(*arrays, momentum=0.75)
    learnt = 0.25 * x.mean(0), 0.75 + 0.25 * x.var(0)
    for leaf in arrays[:3]:
        leaf.attach_grad()
    with mx.autograd.record(train_mode=False):
        result = ops.batch_norm(*arrays, activation="relu", dropout=0.5)
    result.backward(array(x))
    expected, gradients = reference.batch_norm(x, gamma, beta, "relu", learnt, x)
    found = [result, mean, variance, *(leaf.grad for leaf in arrays[:3])]
    for actual, wanted in zip(found, [expected, *learnt, *gradients], strict=True):
        assert_close(actual, wanted)


def test_gradients_and_threads():
    inputs = make_inputs(6, 3, "float64")
    contract.check_finite_differences(fused(activation="relu", dropout=0.3), inputs)
    contract.check_gradient_requests(fused(), inputs, ["imperative", "hybridized", "static_shape"])
    contract.check_thread_independence(fused(dropout=0.3), make_inputs(30_000, 17))


def test_a_large_mean_costs_the_variance_nothing():
    x, *rest = make_inputs(100_000, 2)
    x += 1000
    result = backward(fused(), [x, *rest])[0]
    np.testing.assert_allclose(result, reference.batch_norm(x, *rest[:2]), atol=1e-3)


def test_no_rows_leave_the_statistics_alone():
    inputs = make_inputs(0, 3)
    with mx.np_shape(True):
        result, gradients = backward(fused(), inputs)
    assert result.shape == (0, 3) and not any(x.any() for x in gradients)
    assert_close(inputs[4], np.ones(3))


def test_bad_input():
    x, row = mx.nd.ones((4, 2)), [mx.nd.ones(2) for _ in range(4)]
    for pattern, arguments in [
        (r"data must have shape \(rows, columns\), got \(4, 1, 2\)", [x.expand_dims(1), *row]),
        (r"gamma must have shape \(2,\), got \(4,\)", [x, x[:, 0], *row[1:]]),
        ("running_var must be float32, got float16", [x, *row[:3], row[3].astype("float16")]),
        (r"momentum must be in \[0, 1\], got 2", [x, *row, 2]),
        ("epsilon must be positive, got 0", [x, *row, 0.9, 0]),
    ]:
        with raises(f"batch_norm: {pattern}"):
            ops.batch_norm(*arguments)
