import itertools

import mxnet as mx
import numpy as np
from mxdgl import ops

from support import reference
from support.arrays import FEATURE_TYPES
from support.checks import raises
from support.contract import check_against, check_finite_differences, check_gradient_requests


def call(conjugate):
    return lambda F, a, b: ops.complex_product(a, b, conjugate)


def test_against_numpy():
    for conjugate, dtype, shape in itertools.product(
        (False, True), FEATURE_TYPES, [(2,), (3, 2, 38)]
    ):
        a, b = np.random.default_rng(0).normal(size=(2, *shape)).astype(dtype)
        check_against(
            lambda g, x=(a, b, conjugate): reference.complex_product(*x, g), call(conjugate), [a, b]
        )


def test_contract():
    inputs = list(np.random.default_rng(0).normal(size=(2, 3, 4)))
    for conjugate in False, True:
        check_finite_differences(call(conjugate), inputs)
    check_gradient_requests(call(True), inputs)


def test_bad_shapes():
    for shapes in ((2, 3), (2, 3)), ((2, 4), (1, 4)):
        with raises("complex_product: a and b must have one shape, whose last axis is even"):
            ops.complex_product(*map(mx.nd.ones, shapes))
