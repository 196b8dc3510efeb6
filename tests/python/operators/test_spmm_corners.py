"""spmm on empty, extreme and wrong input."""

import itertools

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import ops

from support.arrays import array, csr, example, floats, ids, malformed_graphs, plain_graph
from support.checks import assert_close, each_isa, raises
from support.modes import MODES, backward, forward
from support.reference import REDUCERS

INF, NAN = np.inf, np.nan


def check(src, dst, x, reducer, result, gradient):
    graph = plain_graph(src, dst, (len(x), len(x)))
    for dtype, width in itertools.product(("float32", "float64", "float16"), (1, 5, 37)):
        for _ in each_isa():
            actual, gradients = backward(
                lambda F, g, x: F.contrib.spmm(g, x, reduce=reducer),
                [graph, np.outer(x, np.ones(width)).astype(dtype)],
            )
            np.testing.assert_array_equal(actual, np.outer(result, np.ones(width)))
            np.testing.assert_array_equal(gradients[0], np.outer(gradient, np.ones(width)))


def test_empty_rows_give_zero_and_pass_no_gradient():
    check([0], [1], [7, 8, 9], "max", [0, 7, 0], [1, 0, 0])
    for reducer in REDUCERS:
        check([], [], [7, 8, 9], reducer, [0, 0, 0], [0, 0, 0])


def test_negative_and_infinite_extremes_survive():
    check([0, 1], [2, 2], [-6, -4, 0], "max", [0, 0, -4], [0, 1, 0])
    check([0], [1], [INF, 0], "min", [0, INF], [1, 0])
    check([1, 0], [1, 1], [-INF, -INF], "max", [0, -INF], [0, 1])


def test_nan_propagates_from_any_place():
    for order, reducer in itertools.product(itertools.permutations(range(3)), ("max", "min")):
        check(order, [0, 0, 0], [1, NAN, 2], reducer, [NAN, 0, 0], [0, 1, 0])
    hub = [0] * 1500 + [1] + [2] * 1500
    check(hub, [0] * len(hub), [1, NAN, 2], "max", [NAN, 0, 0], [0, 1, 0])


def test_the_first_stored_of_a_tie_takes_the_gradient():
    check([0, 1], [2, 2], [5, 5, 0], "max", [0, 0, 5], [1, 0, 0])
    check([1, 0], [2, 2], [5, 5, 0], "min", [0, 0, 5], [0, 1, 0])
    check([1] + [0] * 3000, [2] * 3001, [5, 5, 0], "max", [0, 0, 5], [0, 1, 0])


def test_float16_accumulates_in_float32():
    graph, ones = plain_graph([0] * 3000, [0] * 3000, (1, 1)), array([1], "float16")
    assert ops.copy_u_sum(graph, ones).asscalar() == 3000
    assert ops.copy_u_mean(graph, ones).asscalar() == 1


def test_float16_conversions_match_numpy():
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    for factor, width in itertools.product((1, 0.3, 1.7), (1, 64)):
        count = len(values) // width
        weights = np.full(count, factor, "float32")
        graph = plain_graph(range(count), range(count), (count, count), weights)
        with np.errstate(all="ignore"):
            expected = (values.astype("float32") * weights[0]).astype("float16")
        for _ in each_isa():
            result = mx.nd.contrib.spmm(graph, array(values.reshape(count, width)))
            np.testing.assert_array_equal(result.asnumpy().ravel(), expected)


def test_each_edge_gets_its_own_weight_gradient():
    inputs = [plain_graph([1, 0], [0, 1], (2, 2)), np.float32([2, 3]), np.float32([4, 5])]
    assert_close(backward(lambda F, *x: ops.u_mul_e_sum(*x), inputs)[1][1], [3, 2])


def test_a_losing_edge_has_no_gradient_whatever_it_holds():
    inputs = [plain_graph([0, 1], [0, 0], (1, 2)), np.float32([-1, 6]), np.float32([0, 2])]
    result, gradients = backward(lambda F, *x: ops.u_div_e_max(*x), inputs)
    assert_close([*result, *gradients[0], *gradients[1]], [3, 0, 0.5, 0, -1.5], "float32")


def test_empty_arrays_in_either_shape_mode():
    no_edges, x = mxdgl.from_edges([], [], 3), np.ones((3, 2), "float32")
    for np_shape, mode in itertools.product((False, True), MODES):
        with mx.np_shape(np_shape):
            inputs = [no_edges, array(x), floats(np.zeros((0, 1)))]
            assert forward(mode, lambda F, *x: ops.u_mul_e_max(*x), inputs) == [[[0, 0]] * 3]
            assert mx.is_np_shape() == np_shape
    for np_shape in (False, True):
        with mx.np_shape(np_shape):
            inputs = [no_edges, x, np.zeros((0, 1), "float32")]
            assert not backward(lambda F, *x: ops.u_mul_e_sum(*x), inputs)[1][0].any()
            no_sources = ops.copy_u_sum(mxdgl.from_edges([], [], (0, 2)), floats(np.zeros((0, 3))))
            assert_close(no_sources, np.zeros((2, 3)))
            assert ops.copy_u_sum(mxdgl.from_edges([], [], (3, 0)), array(x)).shape == (0, 2)
            assert ops.copy_u_max(example(), floats(np.zeros((4, 0)))).shape == (4, 0)
    assert_close(ops.copy_u_sum(mx.nd.sparse.zeros("csr", (2, 3)), array(x)), np.zeros((2, 2)))


def test_offsets_past_2_to_the_31():
    rows, width = 2**16 + 8, 2**15
    x = array(np.arange(width) % 1000, "float16").reshape(1, width)
    spread = ops.copy_u_sum(plain_graph([0], [rows - 1], (rows, 1)), x)
    by_source = ops.copy_u_sum(plain_graph([rows - 1], [0], (1, rows)), spread)
    by_edge = ops.copy_e_sum(plain_graph([0], [0], (1, 1), [rows - 1]), spread)
    assert_close(by_source, x.asnumpy())
    assert_close(by_edge, x.asnumpy())


def test_bad_input_raises_and_the_next_call_works():
    graph, x, y = example(), mx.nd.ones((4, 2)), mx.nd.ones((17, 2))
    for pattern, arguments in [
        (
            r"lhs must have one row for each of the graph's 4 sources, got shape \(17, 2\)",
            [graph, y],
        ),
        (r"edge ids of graph must be rows of rhs, in \[0, 4\), got 10", [graph, x, x]),
        ("edge ids .* got -1", [plain_graph([0], [0], (4, 4), [-1]), x, y]),
        ("rhs must have one row for each of the 7 edges of graph, got 17", [example("f4"), x, y]),
        (r"lhs and rhs must broadcast .* \(4, 2\) and \(17, 3\)", [graph, x, mx.nd.ones((17, 3))]),
        ("rhs must have the type of lhs, float32, got float64", [graph, x, y.astype("float64")]),
        ("lhs must be float32, float64 or float16, got int64", [graph, ids([1, 2, 3, 4])]),
        ("lhs must have an integer or float type, got bool", [graph, x.astype("bool")]),
        ("graph must have csr storage, got dense", [mx.nd.ones((4, 4)), x]),
        ("rhs must have dense storage, got csr", [graph, x, y.tostype("csr")]),
        ("op must be one of add, .* got 'pow'", [graph, x, y, "pow"]),
        ("reduce must be one of sum, mean, max, min, got 'prod'", [graph, x, None, None, "prod"]),
        ("rhs is required by op 'add'", [graph, x, None, "add"]),
        ("lhs is required", [graph]),
        ("inputs must be all NDArrays or all Symbols, got ndarray for lhs", [graph, x.asnumpy()]),
        ("inputs must be all NDArrays or all Symbols", [graph, mx.sym.var("x")]),
        *((pattern, [malformed, x]) for malformed, pattern in malformed_graphs()),
    ]:
        for _ in range(2):
            with raises(f"spmm: {pattern}"):
                mx.nd.contrib.spmm(*arguments)
        assert_close(mx.nd.contrib.spmm(graph, x)[0], [2, 2])


def test_a_head_gradient_of_the_wrong_type_or_shape():
    x = mx.nd.ones((4, 2))
    x.attach_grad()
    for head in (mx.nd.ones((4, 2), dtype="float64"), mx.nd.ones((4, 3)), mx.nd.ones((2, 2))):
        with mx.autograd.record():
            y = ops.spmm(example(), x)
        with raises(r"spmm: the result's gradient must be float32 of shape \(4, 2\)"):
            y.backward(head)


def test_faults_deep_in_a_large_graph_are_found():
    size = 100_000
    indptr, indices, x = np.arange(size + 1), np.arange(size), mx.nd.ones((size, 16))
    with raises(rf"columns of graph must be in \[0, {size}\), got 4294967296 at position 77777"):
        mx.nd.contrib.spmm(
            csr(indptr, np.where(indices == 77_777, 2**32, 0), indices, (size, size)), x
        )
    with raises("indptr of graph .* row 77776"):
        mx.nd.contrib.spmm(
            csr(np.where(indptr == 77_777, 5, indptr), indices, indices, (size, size)), x
        )
