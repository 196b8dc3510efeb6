import itertools

import mxnet as mx
import numpy as np
from mxdgl import ops

from support import contract, reference
from support.arrays import FEATURE_TYPES, floats, ids
from support.checks import assert_close, raises
from support.modes import backward


def cases(lengths, depth, width, dtype="float32"):
    """For segment_mm and then gather_mm: a reference, a function and its inputs."""
    rng = np.random.default_rng(0)
    in_order = np.repeat(range(len(lengths)), lengths)
    shuffled = rng.permutation(in_order)
    a = rng.normal(size=(len(in_order), depth)).astype(dtype)
    b = rng.normal(size=(len(lengths), depth, width)).astype(dtype)

    yield (
        lambda g: reference.gather_mm(a, b, in_order, g),
        lambda F, *x: F.contrib.segment_mm(*x),
        [a, b, ids(lengths)],
    )
    yield (
        lambda g: reference.gather_mm(a, b, shuffled, g),
        lambda F, *x: F.contrib.gather_mm(*x),
        [a, b, ids(shuffled)],
    )


def test_every_size_and_type():
    for arguments in itertools.product((1, 5, 6, 33), (1, 7, 16, 33, 70), FEATURE_TYPES):
        for case in cases([10, 5, 0, 1, 200, 0], *arguments):
            contract.check_against(*case, arguments)


def test_long_groups_and_threads():
    for expected, *call in cases([7000, 0, 3, 3073, *[2] * 40], 20, 24):
        contract.check_against(expected, *call)
    for _, *call in cases([20_000, 0, 3, 9000], 64, 48):
        contract.check_thread_independence(*call)


def test_gradients():
    for _, *call in cases([2, 0, 3], 3, 2, "float64"):
        contract.check_finite_differences(*call)
        contract.check_gradient_requests(*call)
        assert not backward(*call)[1][1][1].any()


def test_a_nan_stays_in_its_own_rows_and_matrix():
    for expected, function, (a, b, groups) in cases([9, 4, 8], 5, 3):
        a[3, 1], b[1, 2, 0] = np.nan, np.inf
        with np.errstate(invalid="ignore"):
            contract.check_against(expected, function, [a, b, groups])


def test_empty_arrays():
    no_rows, b = floats(np.zeros((0, 2))), mx.nd.ones((2, 2, 3))
    assert ops.gather_mm(no_rows, b, idx_b=ids([])).shape == (0, 3)
    assert ops.segment_mm(no_rows, b, seglen_a=ids([0, 0])).shape == (0, 3)
    no_depth = (floats(np.zeros((2, 0))), floats(np.zeros((1, 0, 3))))
    assert_close(ops.segment_mm(*no_depth, ids([2])), np.zeros((2, 3)))


def test_bad_input():
    a, b = mx.nd.ones((3, 2)), mx.nd.ones((2, 2, 4))
    for pattern, function, arguments in [
        ("seglen_a must sum to the 3 rows of a, got 4", ops.segment_mm, [a, b, ids([2, 2])]),
        (
            "seglen_a must have one entry for each of the 2 matrices",
            ops.segment_mm,
            [a, b, ids([3])],
        ),
        (r"idx_b must hold ids in \[0, 2\), got 2", ops.gather_mm, [a, b, ids([0, 2, 1])]),
        (r"idx_b must hold ids in \[0, 2\), got -1", ops.gather_mm, [a, b, ids([0, -1, 1])]),
        ("idx_b must have one entry for each of the 3 rows", ops.gather_mm, [a, b, ids([0])]),
        ("a and b must agree on K", ops.gather_mm, [a.T, b, ids([0, 0])]),
        (r"b must have shape \(matrices, K, M\)", ops.gather_mm, [a, a, ids([0, 0, 0])]),
    ]:
        with raises(f"{function.__name__}: {pattern}"):
            function(*arguments)
