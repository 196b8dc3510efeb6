import itertools

import mxnet as mx
import numpy as np
from mxdgl import nn, ops

from support import contract
from support.arrays import FEATURE_TYPES, ID_TYPES, array, floats, ids
from support.checks import assert_close, each_isa, raises
from support.modes import backward
from support.reference import softmax_cross_entropy


def sample(rows, classes, dtype="float64"):
    rng = np.random.default_rng(0)
    return (3 * rng.normal(size=(rows, classes))).astype(dtype), rng.integers(
        -1, classes, size=rows
    )


def function(reduction):
    return lambda F, *inputs: F.contrib.softmax_cross_entropy(*inputs, reduction)


def test_matches_numpy():
    sizes, reductions = [(9, 1), (70, 7), (3000, 40), (5, 5000)], ("mean", "sum", "none")
    for size, dtype, reduction in itertools.product(sizes, FEATURE_TYPES, reductions):
        logits, labels = sample(*size, dtype)
        upstream = np.linspace(900, 1000, size[0] if reduction == "none" else 1)
        expected, gradient = softmax_cross_entropy(logits, labels, reduction, upstream)
        for _ in each_isa():
            result, gradients = backward(function(reduction), [logits, ids(labels)], upstream)
            assert result.dtype == ("float64" if dtype == "float64" else "float32")
            assert_close(result, expected)
            assert_close(gradients[0], gradient)


def test_extreme_logits_and_labels_of_every_type():
    logits = floats([[1e4, -1e4, -np.inf], [np.nan, 0, 0], [np.nan, 0, 0]])
    for dtype in ID_TYPES:
        losses = ops.softmax_cross_entropy(logits, ids([1, -100, 1], dtype), "none")
        np.testing.assert_array_equal(losses.asnumpy(), [2e4, 0, np.nan])


def test_the_mean_of_no_labels_is_zero():
    with mx.np_shape(True):
        for rows in 0, 2:
            result, gradients = backward(function("mean"), [np.ones((rows, 3)), ids([-1] * rows)])
            assert result.tolist() == [0] and not gradients[0].any()


def test_contract():
    logits, labels = sample(6, 3)
    contract.check_finite_differences(function("mean"), [logits, ids(labels)])
    contract.check_gradient_requests(function("none"), [logits, ids(labels)])
    logits, labels = sample(9001, 13, "float32")
    contract.check_thread_independence(function("mean"), [logits, ids(labels)])


def test_the_block_takes_a_subset_of_the_nodes():
    logits, labels = sample(9, 4)
    nodes, loss = np.array([7, 2, 2, 0]), nn.CrossEntropyLoss()
    for _ in range(2):
        whole = softmax_cross_entropy(logits, labels, "mean", 1)[0]
        assert_close(loss(array(logits), ids(labels)), whole)
        some = softmax_cross_entropy(logits[nodes], labels[nodes], "mean", 1)[0]
        assert_close(loss(array(logits), ids(labels[nodes]), ids(nodes)), some)
        loss.hybridize()


def test_bad_input():
    for pattern, labels in {
        r"labels must hold ids in \[0, 3\), got 3": ids([0, 3]),
        "labels must hold whole numbers": floats([0, 0.5]),
        "labels must have one entry for each of the 2 rows": ids([0]),
    }.items():
        with raises(f"softmax_cross_entropy: {pattern}"):
            ops.softmax_cross_entropy(mx.nd.ones((2, 3)), labels)
