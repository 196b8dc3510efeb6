"""spmm's values and gradients."""

import itertools

import mxdgl
import mxnet as mx
import numpy as np
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

from support import reference
from support.arrays import (
    FEATURE_TYPES,
    VALUE_TYPES,
    array,
    floats,
    hub_edges,
    plain_graph,
    random_edges,
)
from support.checks import assert_close, each_isa, quick
from support.contract import check_against, check_finite_differences, check_thread_independence
from support.modes import backward
from support.reference import OPS, REDUCERS


def call(graph, op, reducer, lhs, rhs):
    """A function, and its inputs."""

    def function(F, graph, *operands):
        return F.contrib.spmm(graph, operands[0], operands[-1], op, reducer)

    return function, [graph, *{"copy_lhs": [lhs], "copy_rhs": [rhs]}.get(op, [lhs, rhs])]


def check(rng, edges, shape, op, reducer, shapes, dtype="float32", edge_ids=None, num_ids=None):
    # Few distinct values give many ties, and their messages are exact in every type.
    lhs = (rng.integers(-8, 9, (shape[1], *shapes[0])) / 4).astype(dtype)
    rhs = rng.choice([-2, -1, 0.5, 1, 2], (num_ids or len(edges[0]), *shapes[1])).astype(dtype)
    check_against(
        lambda upstream: reference.spmm(
            *edges, shape[0], op, reducer, lhs, rhs, upstream, edge_ids
        ),
        *call(plain_graph(*edges, shape, edge_ids), op, reducer, lhs, rhs),
        context=(op, reducer, shapes),
    )


def test_every_op_reducer_type_and_broadcast():
    rng = np.random.default_rng(0)
    edges = random_edges(rng, 7, 9, 40)
    shapes = [
        ((), ()),
        ((19,), (19,)),
        ((19,), ()),
        ((1,), (9,)),
        ((2, 9), (2, 1)),
        ((3, 1), (5, 3, 4)),
    ]
    for case in itertools.product(OPS, REDUCERS, shapes, FEATURE_TYPES):
        check(rng, edges, (7, 9), *case)


def test_every_width():
    rng = np.random.default_rng(1)
    edges = random_edges(rng, 5, 6, 20)
    for width, dtype in itertools.product([*range(1, 70), *range(72, 290, 8), 602], FEATURE_TYPES):
        check(rng, edges, (5, 6), "mul", "sum", ((width,), (1,)), dtype)
        check(rng, edges, (5, 6), "copy_lhs", REDUCERS[2 + width % 2], ((width,), ()), dtype)
        check(rng, edges, (5, 6), "sub", "mean", ((width,), (width,)), dtype)


@quick
@given(
    st.sampled_from(list(OPS)),
    st.sampled_from(REDUCERS),
    mutually_broadcastable_shapes(num_shapes=2, max_dims=4, max_side=5),
    st.tuples(st.integers(1, 9), st.integers(1, 9)),
    st.integers(1, 60),
)
def test_random_shapes(op, reducer, shapes, shape, num_edges):
    rng = np.random.default_rng(num_edges)
    check(rng, random_edges(rng, *shape, num_edges), shape, op, reducer, shapes.input_shapes)


def test_hubs_in_both_directions():
    rng = np.random.default_rng(2)
    edges = hub_edges(rng, 3000, 7000)
    for op, reducer in itertools.product(("copy_lhs", "mul", "div"), REDUCERS):
        check(rng, edges, (3000, 3000), op, reducer, ((2, 9), (2, 1)))
    check(rng, edges, (3000, 3000), "mul", "mean", ((1,), (5,)), "float16")


def test_edge_ids_that_repeat_or_leave_gaps():
    rng = np.random.default_rng(3)
    edges = random_edges(rng, 30, 30, 3000)
    for edge_ids in (
        rng.permutation(5000)[:3000],
        rng.integers(900, size=3000),
        np.ones(3000, int),
    ):
        for op, reducer, shapes in itertools.product(
            ("copy_rhs", "mul", "div"), ("mean", "max"), (((9,), (1,)), ((4,), (4,)))
        ):
            check(rng, edges, (30, 30), op, reducer, shapes, edge_ids=edge_ids, num_ids=5000)


def test_edge_ids_of_every_integer_type():
    rng = np.random.default_rng(4)
    edges = random_edges(rng, 6, 6, 100)
    for dtype in VALUE_TYPES[:4]:
        edge_ids = rng.permutation(100).astype(dtype)
        check(rng, edges, (6, 6), "mul", "sum", ((3,), ()), edge_ids=edge_ids)


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(5)
    graph = plain_graph(*random_edges(rng, 4, 4, 8), (4, 4))
    lhs, rhs = rng.normal(size=(4, 2, 1)), rng.uniform(1, 2, (8, 1, 2))
    for op, reducer in itertools.product(("add", "sub", "mul", "div"), REDUCERS):
        check_finite_differences(*call(graph, op, reducer, lhs, rhs))


def test_bits_do_not_depend_on_threads():
    rng = np.random.default_rng(6)
    graph = plain_graph(*hub_edges(rng, 20_000, 300_000), (20_000, 20_000))
    lhs = rng.normal(size=(20_000, 24)).astype("float32")
    rhs = rng.normal(size=(300_000, 1)).astype("float32")
    for reducer in REDUCERS:
        check_thread_independence(*call(graph, "mul", reducer, lhs, rhs))


def test_a_weight_for_each_head():
    rng = np.random.default_rng(10)
    edges = hub_edges(rng, 20, 2500)
    for heads, width in ((8, 16), (3, 8), (5, 48), (2, 7), (70, 2), (11, 8), (5, 32), (9, 16)):
        for reducer, dtype in itertools.product(("sum", "mean"), FEATURE_TYPES):
            check(rng, edges, (20, 20), "mul", reducer, ((heads, width), (heads, 1)), dtype)
    check(rng, edges, (20, 20), "mul", "sum", ((2, 3, 16), (3, 1)))


def test_large_graph_matches_scipy():
    rng = np.random.default_rng(7)
    for num_nodes, degree, width in ((70_000, 12, 64), (70_000, 12, 100), (50_000, 2, 48)):
        src, dst = hub_edges(rng, num_nodes, num_nodes * degree)
        weights = rng.normal(size=len(src)).astype("float32")
        x, upstream = rng.normal(size=(2, num_nodes, width)).astype("float32")
        matrix = scipy.sparse.coo_matrix((np.float64(weights), (dst, src)), (num_nodes, num_nodes))
        graph = plain_graph(src, dst, matrix.shape)
        for _ in each_isa():
            result, (x_grad, weight_grad) = backward(
                *call(graph, "mul", "sum", x, weights), upstream
            )
            assert_close(result, matrix @ x)
            assert_close(x_grad, matrix.T @ upstream)
            assert_close(weight_grad[::97], (x[src[::97]] * upstream[dst[::97]]).sum(axis=1))


def test_a_graph_that_changes_in_place_gets_a_new_transpose():
    rng = np.random.default_rng(8)
    dst = np.sort(rng.integers(50, size=40_000))
    src = rng.integers(50, size=40_000)
    graph, x = plain_graph(src, dst, (50, 50)), np.ones(50)
    for position in (0, 1, 20_001, 39_999):
        src[position] = (src[position] + 1) % 50
        plain_graph(src, dst, (50, 50)).copyto(graph)
        for _ in range(3):
            assert_close(backward(*call(graph, "copy_lhs", "sum", x, None))[1][0], np.bincount(src))


def test_without_op():
    src, dst, weights = [1, 0, 1], [0, 1, 1], np.float32([4, 5, -1])
    x, y = floats([2, 3]), floats([10, 20, 30])
    by_id = plain_graph(src, dst, (2, 2))
    assert_close(mx.nd.contrib.spmm(by_id, x), [3, 5])
    assert_close(mx.nd.contrib.spmm(by_id, rhs=y), [10, 50])
    assert_close(mx.nd.contrib.spmm(by_id, x, y), [30, 130])
    for dtype in FEATURE_TYPES:
        weighted = plain_graph(src, dst, (2, 2), weights.astype(dtype))
        assert_close(mx.nd.contrib.spmm(weighted, x, op="copy_lhs"), [3, 5])
        assert_close(mx.nd.contrib.spmm(weighted, x, y), [30, 130])
        for reducer, result, gradient in (
            ("sum", [12, 7], [5, 3]),
            ("mean", [12, 3.5], [2.5, 3.5]),
            ("min", [12, -3], [0, 3]),
        ):
            actual, gradients = backward(
                lambda F, g, x, reducer=reducer: F.contrib.spmm(g, x, reduce=reducer),
                [weighted, x.asnumpy()],
            )
            assert_close(actual, result)
            assert_close(gradients[0], gradient)


def test_the_24_names():
    rng = np.random.default_rng(9)
    edges = random_edges(rng, 4, 5, 12)
    graph, x, y = plain_graph(*edges, (4, 5)), rng.normal(size=(5, 2)), rng.normal(size=(12, 2))
    for op, reducer in itertools.product(OPS, REDUCERS):
        stem, operands = {"copy_lhs": ("copy_u", [x]), "copy_rhs": ("copy_e", [y])}.get(
            op, (f"u_{op}_e", [x, y])
        )
        result = getattr(mxdgl.ops, f"{stem}_{reducer}")(graph, *map(array, operands))
        assert_close(result, reference.spmm(*edges, 4, op, reducer, x, y))
