import itertools

import numpy as np
from mxdgl import ops

from support import contract, reference
from support.arrays import FEATURE_TYPES, floats
from support.checks import assert_close, raises
from support.modes import backward

LOSSES = [
    ("logistic", 1, 0),
    ("logistic", 1, 0.7),
    ("margin", 0.3, 0),
    ("margin", 2.1, 1.5),
    ("softmax", 1, 0),
]


def scores(rows, width, dtype="float64"):
    rng = np.random.default_rng(0)
    return [(3 * rng.normal(size=shape)).astype(dtype) for shape in (rows, (rows, width))]


def call(*options):
    return lambda F, pos, neg: F.contrib.ranking_loss(pos, neg, *options)


def test_every_loss_type_and_width():
    for options, dtype, width in itertools.product(LOSSES, FEATURE_TYPES, (1, 8, 37)):
        pos, neg = scores(6, width, dtype)
        neg[0, 1:4] = -np.inf
        contract.check_against(
            lambda g, x=(pos, neg, *options): reference.ranking_loss(*x, g),
            call(*options),
            [pos, neg],
            options,
        )


def test_contract():
    for options in LOSSES[::2]:
        contract.check_finite_differences(call(*options), scores(3, 5))
    contract.check_gradient_requests(call(*LOSSES[1]), scores(3, 5))
    contract.check_thread_independence(call(*LOSSES[1]), scores(999, 99, "float32"))


def test_masked_entries_take_no_part():
    pos, neg = scores(3, 5)
    neg[:, 2], mask = np.nan, floats([[1, 1, 0, 1, 1]] * 3)
    for options in LOSSES:
        result, (_, gradient) = backward(
            lambda F, *x, o=options: ops.ranking_loss(*x, *o, mask), [pos, neg]
        )
        expected, (_, others) = reference.ranking_loss(
            pos, np.delete(neg, 2, 1), *options, np.ones(3)
        )
        assert_close(result, expected)
        assert_close(gradient, np.insert(others, 2, 0, axis=1))


def test_extreme_scores():
    pos, neg = np.float32([-1e4, 1e4, 0]), np.float32([[1e4], [-1e4], [-np.inf]])
    expected = {
        "logistic": [1e4, 0, np.log(2) / 2],
        "margin": [2e4 + 1, 0, 0],
        "softmax": [2e4, 0, 0],
    }
    for loss, values in expected.items():
        result, gradients = backward(call(loss, 1, float(loss != "softmax")), [pos, neg])
        np.testing.assert_allclose(result, values, rtol=1e-6)
        assert all(np.isfinite(gradient).all() for gradient in gradients)
        for bad in ([np.nan], [[1]]), ([1], [[np.nan]]):
            assert np.isnan(ops.ranking_loss(*map(floats, bad), loss).asscalar())


def test_bad_input():
    pos, neg = map(floats, scores(3, 5))
    for pattern, arguments in [
        ("loss must be", (pos, neg, "hinge")),
        ("0 for the softmax loss, got 1", (pos, neg, "softmax", 1, 1)),
        ("one row for each of the 2 positives", (pos[:2], neg)),
        (r"neg_score must have shape \(positives, negatives\)", (pos, pos)),
    ]:
        with raises(f"ranking_loss: .*{pattern}"):
            ops.ranking_loss(*arguments)
