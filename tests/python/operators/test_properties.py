"""Drawn graphs, shapes, types and attributes: a call matches NumPy or, where NumPy cannot make
sense of it either, raises an error that names the operator.
"""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from mxdgl import ops

from support import reference
from support.arrays import FEATURE_TYPES, ID_TYPES, ids, plain_graph
from support.checks import assert_close, quick, raises
from support.modes import backward

row_shapes = st.lists(st.sampled_from([1, 1, 2, 3, 17]), max_size=3).map(tuple)
types = st.sampled_from(FEATURE_TYPES)
lengths = st.integers(1, 5)
slips = st.sampled_from([0, 0, 0, 1])  # A row too many.


@st.composite
def graphs(draw):
    """The graph, and its sources and destinations by edge id, which is the storage order."""
    shape = draw(lengths), draw(lengths)
    pairs = draw(
        st.lists(st.tuples(*(st.integers(0, n - 1) for n in shape)), min_size=1, max_size=20)
    )
    dst, src = np.array(sorted(pairs, key=lambda pair: pair[0])).T
    edge_ids = np.arange(len(src), dtype=draw(st.sampled_from(["int64", "int32", "int8"])))
    return plain_graph(src, dst, shape, edge_ids), src, dst


def values(dtype, *shape):
    """Powers of two, so that ties are the same ties in every type."""
    return np.random.default_rng(shape).choice([-2, -0.5, 1, 2, 4], shape).astype(dtype)


def check(name, options, inputs, expected, is_valid=True):
    def function(F, *arrays):
        return getattr(ops, name)(*arrays, *options)

    try:
        shape = expected(None).shape if is_valid else None
    except (ValueError, IndexError):
        shape = None
    if shape is None:
        with raises(f"{name}: .*must"):
            backward(function, inputs)
        return
    upstream = values(next(x.dtype for x in inputs if isinstance(x, np.ndarray)), *shape)
    result, gradients = backward(function, inputs, upstream)
    wanted, wanted_gradients = expected(upstream)
    for actual, right in zip([result, *gradients], [wanted, *wanted_gradients], strict=False):
        assert_close(actual, right, scale=16)


@quick
@given(
    graphs(),
    st.sampled_from(["add", "sub", "mul", "div"]),
    st.sampled_from(reference.REDUCERS),
    row_shapes,
    row_shapes,
    types,
    slips,
)
def test_spmm(graph, op, reducer, lhs_row, rhs_row, dtype, slip):
    g, src, dst = graph
    lhs, rhs = values(dtype, g.shape[1] + slip, *lhs_row), values(dtype, len(src), *rhs_row)
    check(
        "spmm",
        [op, reducer],
        [g, lhs, rhs],
        lambda up: reference.spmm(src, dst, g.shape[0], op, reducer, lhs, rhs, up),
        not slip,
    )


@quick
@given(
    graphs(),
    st.sampled_from(["add", "sub", "mul", "div"]),
    st.text("uev", min_size=2, max_size=2),
    row_shapes,
    row_shapes,
    types,
)
def test_sddmm(graph, op, targets, lhs_row, rhs_row, dtype):
    g, src, dst = graph
    rows = {"u": g.shape[1], "v": g.shape[0], "e": len(src)}
    lhs, rhs = values(dtype, rows[targets[0]], *lhs_row), values(dtype, rows[targets[1]], *rhs_row)
    check(
        "sddmm",
        [op, *targets],
        [g, lhs, rhs],
        lambda up: reference.sddmm(src, dst, op, lhs, rhs, targets, up),
    )


@quick
@given(graphs(), st.sampled_from(["src", "dst", "both"]), row_shapes, types)
def test_edge_softmax(graph, norm_by, row, dtype):
    g, src, dst = graph
    logits, groups = values(dtype, len(src), *row), src if norm_by == "src" else dst
    check(
        "edge_softmax",
        [norm_by],
        [g, logits],
        lambda up: reference.softmax(logits, groups, up),
        norm_by != "both",
    )


@quick
@given(graphs(), lengths, st.integers(1, 19), st.floats(-1, 1), types, slips)
def test_graph_attention(graph, heads, width, slope, dtype, slip):
    g, src, dst = graph
    arrays = [
        values(dtype, g.shape[1], heads, width),
        values(dtype, g.shape[1], heads, 1),
        values(dtype, g.shape[0] + slip, heads, 1),
    ]

    def expected(upstream):
        result = reference.attention(src, dst, g.shape[0], *arrays, slope)[0]
        return result if upstream is None else (result, [])

    check("graph_attention", [slope], [g, *arrays], expected, not slip)


@quick
@given(
    st.lists(st.integers(-1, 6), min_size=1).filter(lambda x: sum(x) > 0),
    st.sampled_from(reference.REDUCERS),
    row_shapes,
    types,
    st.sampled_from(ID_TYPES),
    slips,
)
def test_segments(sizes, reducer, row, dtype, id_type, slip):
    x, seglen = values(dtype, sum(sizes) + slip, *row), ids(sizes, id_type)

    def reduced(upstream):
        groups = np.repeat(range(len(sizes)), sizes)
        result, shares = reference.reduce_rows(reducer, x.astype(float), groups, len(sizes))
        return result if upstream is None else (result, [shares * upstream[groups]])

    check("segment_reduce", [reducer], [seglen, x], reduced, not slip)
    check(
        "segment_softmax",
        [],
        [seglen, x],
        lambda up: reference.softmax(x, np.repeat(range(len(sizes)), sizes), up),
        not slip,
    )


@quick
@given(st.lists(st.integers(0, 4), min_size=1), lengths, lengths, st.integers(1, 19), types, slips)
def test_gathers_and_products(index, count, depth, width, dtype, slip):
    index = np.sort(index)
    a, b = values(dtype, len(index), depth + slip), values(dtype, count, depth, width)

    def gathered(upstream):
        return b[index] if upstream is None else (b[index], [reference.scatter(upstream, index, b)])

    def product(upstream):
        return reference.gather_mm(a, b, index, upstream)

    check("gather_rows", [], [b, ids(index)], gathered)
    check("gather_mm", [], [a, b, ids(index)], product, not slip)
    check("segment_mm", [], [a, b, ids(np.bincount(index, minlength=count))], product, not slip)


@quick
@given(
    lengths,
    lengths,
    lengths,
    st.integers(1, 40),
    st.sampled_from(["dot", "l1", "l2", "modulus"]),
    types,
)
def test_scoring(chunks, rows, columns, width, metric, dtype):
    a, b = values(dtype, chunks, rows, width), values(dtype, chunks, columns + 1, width)
    check("pairwise", [metric], [a, b], lambda up: reference.pairwise(a, b, metric, upstream=up))
    check("complex_product", [], [a, -a], lambda up: reference.complex_product(a, -a, False, up))
    pos, neg, loss = values(dtype, rows), b[0], ("logistic", "margin", "softmax")[width % 3]
    check(
        "ranking_loss",
        [loss],
        [pos, neg],
        lambda up: reference.ranking_loss(pos, neg, loss, upstream=up),
        rows == len(neg),
    )
