import itertools

import mxnet as mx
import numpy as np
from mxdgl import ops

from support import contract, reference
from support.arrays import FEATURE_TYPES, array, floats, ids
from support.checks import assert_close, each_isa, raises
from support.modes import backward

METRICS = ("dot", "l1", "l2", "modulus")


def normal(*shape, dtype="float64"):
    return np.random.default_rng(shape).normal(size=shape).astype(dtype)


def call(metric):
    return lambda F, a, b, *projection: F.contrib.pairwise(a, b, metric, *projection)


def projected(dtype="float64"):
    return [
        normal(2, 5, 4, dtype=dtype),
        normal(2, 3, 7, dtype=dtype),
        normal(4, 7, 4, dtype=dtype),
        ids([2, 0, 2, 2, 1, 1, 2, 1, 1, 0]),
    ]


def test_every_metric_type_and_size():
    sizes = [
        (3, 1, 1, 2),
        (2, 7, 5, 32),
        (1, 130, 259, 6),
        (2, 4, 3, 70),
        (2, 3, 2, 7),
        (1, 2, 2, 1),
        (2, 5, 1, 48),
    ]
    for metric, dtype, (chunks, rows, columns, width) in itertools.product(
        METRICS, FEATURE_TYPES, sizes
    ):
        if metric == "modulus" and width % 2:
            continue
        a, b = (
            normal(chunks, rows, width, dtype=dtype),
            normal(chunks, columns + 1, width, dtype=dtype)[:, 1:],
        )
        contract.check_against(
            lambda g, a=a, b=b, m=metric: reference.pairwise(a, b, m, upstream=g),
            call(metric),
            [a, b],
            (metric, a.shape),
        )


def test_projections():
    for metric, dtype in itertools.product(METRICS, ("float32", "float64")):
        a, b, matrices, index = inputs = projected(dtype)
        arguments = a, b, metric, matrices, index.asnumpy()
        contract.check_against(
            lambda g, x=arguments: reference.pairwise(*x, g),
            call(metric),
            inputs,
        )


def test_chunks_may_lie_end_to_end():
    for inputs in [normal(2, 5, 4), normal(2, 3, 4)], projected():
        result, gradients = backward(call("l2"), inputs)
        flat, flat_gradients = backward(call("l2"), [inputs[0].reshape(10, 4), *inputs[1:]])
        assert_close(flat, result.reshape(10, 3))
        assert_close(flat_gradients[0], gradients[0].reshape(10, 4))


def test_contract():
    for metric in METRICS:
        contract.check_finite_differences(call(metric), [normal(2, 3, 4), normal(2, 2, 4)])
        contract.check_thread_independence(
            call(metric), [normal(2, 300, 96, dtype="float32"), normal(2, 200, 96, dtype="float32")]
        )
    contract.check_finite_differences(call("l2"), projected())
    contract.check_gradient_requests(call("l1"), [normal(2, 3, 4), normal(2, 2, 4)])
    contract.check_gradient_requests(call("l2"), projected())


def test_a_distance_of_zero_has_a_zero_gradient():
    x = normal(1, 1, 6, dtype="float32")
    for _, metric in itertools.product(each_isa(), METRICS[1:]):
        result, gradients = backward(call(metric), [x, x])
        assert result.item() == 0 and not np.any(gradients)


def test_a_small_distance_between_large_rows():
    a, b = floats([[[1000, 1000]]]), floats([[[1000.01, 1000], [1000, 1000]]])
    np.testing.assert_allclose(ops.pairwise(a, b, "l2").asnumpy().ravel(), [0.01, 0], rtol=0.01)


def test_empty_axes():
    with mx.np_shape(True):
        for a, b in (
            ((0, 2, 4), (0, 3, 4)),
            ((2, 0, 4), (2, 3, 4)),
            ((2, 2, 4), (2, 0, 4)),
            ((2, 2, 0), (2, 3, 0)),
        ):
            for metric in "l2", "dot":
                result, gradients = backward(call(metric), [normal(*a), normal(*b)])
                assert result.shape == (*a[:2], b[1])
                assert not any(x.any() for x in (result, *gradients))


def test_bad_input():
    a, b, matrices, index = (array(x) if isinstance(x, np.ndarray) else x for x in projected())
    for pattern, arguments in [
        ("metric must be", (a, a, "l3")),
        ("must agree on the number of chunks and on the width", (a, b)),
        (r"a must have shape \(chunks, rows, width\) or", (a[0], a)),
        ("even width", (b, b, "modulus")),
        ("given together", (a, b, "l1", matrices)),
        (r"matrices must have shape \(any, 7, 4\)", (a, b, "l1", a, index)),
        ("one entry for each of the 10 rows", (a, b, "l1", matrices, index[:3])),
        (r"ids in \[0, 4\), got 4 at index 0", (a, b, "l1", matrices, index + 2)),
        (
            "float32 or float64",
            (a.astype("float16"), b.astype("float16"), "l1", matrices.astype("float16"), index),
        ),
    ]:
        with raises(f"pairwise: .*{pattern}"):
            ops.pairwise(*arguments)
