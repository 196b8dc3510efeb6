import itertools

import mxnet as mx
import numpy as np

from support import contract
from support.arrays import FEATURE_TYPES, array
from support.checks import each_isa, raises
from support.reference import ACTIVATIONS


def function(activation):
    return lambda F, *inputs: F.contrib.bias_activation(*inputs, activation=activation)


def reference(activation, data, *biases):
    value, slope = ACTIVATIONS[activation]
    total = sum(x.astype(np.float64) for x in (data, *biases))

    def compute(upstream):
        if upstream is None:
            return total
        gradient = np.float64(upstream) * slope(total)
        sums = [gradient.reshape(-1, bias.size).sum(0).reshape(bias.shape) for bias in biases]
        return value(total), [gradient, *sums]

    return compute


def test_matches_numpy():
    rng = np.random.default_rng(0)
    shapes = [
        [(1500, 7), (7,)],
        [(40, 3, 5), (1, 3, 5)],
        [(3, 2100), (2100,)],
        [(300, 9), (300, 9)],
        [(37,), (1,)],
        [(11, 3)],
    ]
    for activation, dtype, case in itertools.product(ACTIVATIONS, FEATURE_TYPES, shapes):
        inputs = [rng.normal(size=shape).astype(dtype) for shape in case]
        contract.check_against(reference(activation, *inputs), function(activation), inputs, case)


def test_elu_is_accurate_near_zero_and_nan_survives():
    for dtype, tolerance in (("float32", 2e-6), ("float64", 1e-12)):
        x = np.r_[-np.logspace(-30, 3, 400), -np.inf, np.inf, np.nan, 0].astype(dtype)
        for _, activation in itertools.product(each_isa(), ("relu", "elu")):
            actual = function(activation)(mx.nd, array(x)).asnumpy()
            np.testing.assert_allclose(actual, ACTIVATIONS[activation][0](x), rtol=tolerance)


def test_contract():
    rng = np.random.default_rng(0)
    inputs = [rng.normal(size=(5, 3)), rng.normal(size=3)]
    contract.check_finite_differences(function("elu"), inputs)
    contract.check_gradient_requests(function("elu"), inputs)
    contract.check_thread_independence(
        function("elu"), [np.float32(rng.normal(size=(n, 13))) for n in (9001, 1)]
    )


def test_bad_input():
    data = mx.nd.ones((4, 3))
    for shape in [(4,), (4, 1), (2, 4, 3)]:
        with raises("bias_activation: bias must have the last axes of data"):
            mx.nd.contrib.bias_activation(data, mx.nd.ones(shape))
    with raises("bias_activation: activation must be .*got 'tanh'"):
        mx.nd.contrib.bias_activation(data, activation="tanh")
