import itertools

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import ops

from support import contract, reference
from support.arrays import FEATURE_TYPES, ID_TYPES, floats, ids
from support.checks import assert_close, raises
from support.modes import backward

KINDS = (*reference.REDUCERS, "softmax")


def case(lengths, row_shape, kind, dtype="float32"):
    groups = np.repeat(range(len(lengths)), lengths)
    value = np.random.default_rng(0).normal(size=(len(groups), *row_shape)).astype(dtype)

    def expected(upstream):
        if kind == "softmax":
            return reference.softmax(value, groups, upstream)
        return reference.spmm(groups, groups, len(lengths), "copy_rhs", kind, None, value, upstream)

    def function(F, *inputs):
        if kind == "softmax":
            return F.contrib.segment_softmax(*inputs)
        return F.contrib.segment_reduce(*inputs, kind)

    return expected, function, [ids(lengths), value]


def test_every_kind_type_and_shape():
    for arguments in itertools.product([(), (1,), (19,), (2, 16)], KINDS, FEATURE_TYPES):
        contract.check_against(*case([0, 3, 1, 0, 0, 7, 0], *arguments), arguments)


def test_long_and_many_segments():
    for kind in KINDS:
        expected, *call = case([5, 40_000, 0, *[2] * 3000, 1025], (9,), kind)
        contract.check_against(expected, *call)
        contract.check_thread_independence(*call)


def test_gradients():
    for kind in KINDS:
        call = case([2, 0, 3], (2,), kind, "float64")[1:]
        contract.check_finite_differences(*call)
        contract.check_gradient_requests(*call)


def test_known_values():
    for id_type in ID_TYPES:
        assert_close(
            ops.segment_reduce(ids([1, 2, 0, 0], id_type), floats([1, 2, 4])), [1, 6, 0, 0]
        )
    softmax = lambda F, *inputs: ops.segment_softmax(*inputs)  # noqa: E731
    assert_close(backward(softmax, [ids([2]), np.ones(2)], [1, 0])[1][0], [0.25, -0.25])
    assert_close(ops.segment_reduce(ids([0, 0]), floats(np.zeros((0, 2))), "max"), np.zeros((2, 2)))
    assert ops.segment_reduce(ids([]), floats(np.zeros((0, 2)))).shape == (0, 2)


def test_bad_lengths():
    for function, (pattern, lengths) in itertools.product(
        (ops.segment_reduce, ops.segment_softmax),
        [
            ("sum to the 3 rows of value, got 200 at index 1", ids([2, 200])),
            ("sum to the 3 rows of value, got 2", ids([1, 1])),
            ("sum to the 3 rows of value, got 0", ids([])),
            ("from 0 .* got -1 at index 0", ids([-1, 3, 1])),
            ("got 4611686018427387904", ids([2**62] * 4 + [3])),
            ("whole numbers", floats([1.5, 1.5])),
        ],
    ):
        with raises(f"{function.__name__}: seglen must .*{pattern}"):
            function(lengths, mx.nd.ones(3))
    with raises("segment_reduce: reducer must be one of"):
        ops.segment_reduce(ids([3]), mx.nd.ones(3), "prod")


def test_broadcast():
    lengths, value = [2, 0, 1500, 1], np.random.default_rng(0).normal(size=(4, 2, 3))
    groups = np.repeat(range(4), lengths)

    def expected(upstream):
        gradients = upstream is not None and [reference.scatter(upstream, groups, value)]
        return (value[groups], gradients) if gradients else value[groups]

    def function(F, *inputs):
        return F.contrib.segment_broadcast(*inputs)

    for like in ids(groups), mx.nd.ones((len(groups), 7)):
        contract.check_against(expected, function, [ids(lengths), value, like])
        contract.check_gradient_requests(function, [ids(lengths), value, like])
    with raises("segment_broadcast: seglen must sum to the 1504 rows of the result, got 1503"):
        ops.segment_broadcast(ids(lengths), floats(value), mx.nd.ones(1504))


def test_broadcast_nodes():
    graph = mxdgl.batch([mxdgl.from_edges([0], [1]), mxdgl.from_edges([], [], 1)])
    assert_close(ops.broadcast_nodes(graph, floats([[3], [4]])), [[3], [3], [4]])
    with raises("broadcast_nodes: inside a hybridized block, batch_num_nodes is required"):
        ops.broadcast_nodes(mx.sym.var("graph"), mx.sym.var("feat"))


def test_topk():
    value = np.array([[0, 1], [1, 5], [2, 1], [3, 1], [4, 7], [5, 2], [6, np.nan]])
    rows = np.vstack([value, [0, 0]])[[[1, 0, 2], [7, 7, 7], [6, 4, 5]]]
    for dtype in FEATURE_TYPES:
        assert_close(ops.segment_topk(ids([4, 0, 3]), ids(value, dtype), 3), rows)

    def function(F, *inputs):
        return F.contrib.segment_topk(*inputs, k=2)

    inputs = [ids([4, 0, 1]), np.random.default_rng(0).normal(size=(5, 3))]
    contract.check_finite_differences(function, inputs)
    contract.check_gradient_requests(function, inputs)
    with raises("segment_topk: k must be"):
        ops.segment_topk(ids([7]), floats(value), 0)
