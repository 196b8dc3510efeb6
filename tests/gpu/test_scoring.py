import numpy as np
import pytest

from gpu.support import FEATURE_TYPES, assert_matches, features, ids, reference

each_metric = pytest.mark.parametrize("metric", ["dot", "l1", "l2", "modulus"])


@each_metric
@pytest.mark.parametrize("dtype", FEATURE_TYPES)
def test_pairwise(run, metric, dtype):
    for rows, columns, width in (1, 1, 2), (33, 35, 38), (2, 3, 6 + (metric != "modulus")):
        a, b = (
            features(2, rows, width, dtype=dtype),
            features(2, columns, width, dtype=dtype, seed=1),
        )
        b[0, 0] = a[0, 0]
        assert_matches(
            run,
            "pairwise",
            [a, b],
            [0, 1],
            lambda g, a=a, b=b: reference.pairwise(a, b, metric, upstream=g),
            metric=metric,
        )


@each_metric
def test_projected_pairwise(run, metric):
    a, b, matrices, index = (
        features(2, 3, 4),
        features(2, 5, 7),
        features(4, 7, 4),
        ids([2, 0, 2, 2, 1, 1]),
    )
    assert_matches(
        run,
        "pairwise",
        [a, b, matrices, index],
        [0, 1, 2],
        lambda g: reference.pairwise(a, b, metric, matrices, index, g),
        metric=metric,
        projected=True,
    )


@pytest.mark.parametrize("dtype", FEATURE_TYPES)
@pytest.mark.parametrize(
    ("loss", "temperature"), [("logistic", 0), ("logistic", 2), ("margin", 1), ("softmax", 0)]
)
def test_ranking_loss(run, loss, temperature, dtype):
    pos, neg = features(5, dtype=dtype), features(5, 45, dtype=dtype)
    neg[0, 1:40] = -np.inf
    assert_matches(
        run,
        "ranking_loss",
        [pos, neg],
        [0, 1],
        lambda g: reference.ranking_loss(pos, neg, loss, 0.3, temperature, g),
        loss=loss,
        margin=0.3,
        adversarial_temperature=temperature,
    )


@pytest.mark.parametrize("conjugate", [False, True])
def test_complex_product(run, conjugate):
    a, b = features(3, 2, 10), features(3, 2, 10, seed=1)
    assert_matches(
        run,
        "complex_product",
        [a, b],
        [0, 1],
        lambda g: reference.complex_product(a, b, conjugate, g),
        conjugate=conjugate,
    )
