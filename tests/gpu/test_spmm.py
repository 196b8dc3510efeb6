import itertools

import numpy as np
import pytest

from gpu.host import Tensor
from gpu.support import (
    FEATURE_TYPES,
    Edges,
    assert_close,
    assert_matches,
    features,
    hub_graph,
    ids,
    random_graph,
    reference,
)

WIDTHS = (1, 2, 3, 4, 7, 8, 24, 33, 100, 136, 264)
BROADCASTS = [
    ((), ()),
    ((8,), ()),
    ((1,), (8,)),
    ((3, 8), (3, 1)),
    ((3, 1), (5, 3, 4)),
    ((2, 1, 8), (3, 1)),
    ((4, 1), (1, 4)),
]


def check_spmm(run, g, op, reducer, lhs, rhs):
    operands = [lhs] * (op != "copy_rhs") + [rhs] * (op != "copy_lhs")

    def expected(upstream):
        return reference.spmm(g.src, g.dst, g.num_dst, op, reducer, lhs, rhs, upstream, g.ids)

    differentiable = range(1, 1 + len(operands))
    assert_matches(run, "spmm", [g.csr, *operands], differentiable, expected, op=op, reduce=reducer)


def check_sddmm(run, g, op, targets, shapes, dtype="float32"):
    rows = {"u": g.num_src, "v": g.num_dst, "e": len(g)}
    lhs, rhs = (features(rows[targets[i]], *shapes[i], dtype=dtype, seed=i) for i in (0, 1))
    operands = [lhs] * (op != "copy_rhs") + [rhs] * (op != "copy_lhs")
    assert_matches(
        run,
        "sddmm",
        [g.csr, *operands],
        range(1, 1 + len(operands)),
        lambda upstream: reference.sddmm(*g.by_id(), op, lhs, rhs, targets, upstream),
        op=op,
        lhs_target=targets[0],
        rhs_target=targets[1],
        num_edges=len(g),
    )


@pytest.mark.parametrize("reducer", reference.REDUCERS)
@pytest.mark.parametrize("op", reference.OPS)
def test_spmm_operations_and_broadcasts(run, op, reducer):
    g = random_graph()
    for lhs, rhs in BROADCASTS:
        check_spmm(run, g, op, reducer, features(g.num_src, *lhs), features(len(g), *rhs))


@pytest.mark.parametrize("dtype", FEATURE_TYPES)
def test_spmm_widths(run, dtype):
    g = random_graph()
    for width, (op, reducer) in itertools.product(WIDTHS, [("mul", "sum"), ("copy_lhs", "max")]):
        lhs, rhs = features(g.num_src, width, dtype=dtype), features(len(g), 1, dtype=dtype)
        check_spmm(run, g, op, reducer, lhs, rhs)


@pytest.mark.parametrize("reducer", reference.REDUCERS)
@pytest.mark.parametrize("width", [1, 7, 132])
def test_hubs_and_ties(run, reducer, width):
    g = hub_graph()
    tied = np.round(features(g.num_src, width))
    check_spmm(run, g, "copy_lhs", reducer, tied, None)
    check_spmm(run, g, "add", reducer, tied, np.round(features(len(g), 1)))


@pytest.mark.parametrize("rhs_shape", [(1,), (8,)])
def test_edge_ids_may_repeat_and_leave_gaps(run, rhs_shape):
    g = hub_graph()
    for edge_ids in (np.arange(len(g)) % 3 * 2, np.arange(len(g)) * 2):
        typed = Edges(g.src, g.dst, g.shape, edge_ids.astype(np.int32))
        check_spmm(
            run, typed, "mul", "sum", features(g.num_src, 8), features(2 * len(g), *rhs_shape)
        )


@pytest.mark.parametrize("norm", ["left", "right", "both"])
def test_stored_weights_and_norms(run, norm):
    g, x = hub_graph(), features(14, 12)
    weights = features(len(g), dtype="float16")
    left, right = {"left": (1, 0), "right": (0, 1), "both": (0.5, 0.5)}[norm]
    factors = weights / np.bincount(g.src)[g.src] ** left / np.bincount(g.dst)[g.dst] ** right

    def expected(upstream):
        found = reference.spmm(g.src, g.dst, g.num_dst, "mul", "sum", x, factors, upstream)
        return found if upstream is None else (found[0], found[1][:1])

    assert_matches(run, "spmm", [g.holding(weights), x], [1], expected, norm=norm)


@pytest.mark.parametrize("norm", ["none", "left", "right", "both"])
def test_norms_by_a_parents_degrees(run, norm):
    g, x, nodes = hub_graph(), features(14, 12), np.arange(14)
    ins, outs = 3 * np.diff(g.indptr) + nodes, np.bincount(g.src, minlength=14) + 7
    (block,) = run("with_degrees", g.csr, nodes, nodes, ins, outs)
    left, right = {"none": (0, 0), "left": (1, 0), "right": (0, 1), "both": (0.5, 0.5)}[norm]
    shares = np.bincount(g.dst)[g.dst] / ins[g.dst]
    factors = 1 / (shares * outs[g.src] ** left * ins[g.dst] ** right)

    def expected(upstream):
        found = reference.spmm(g.src, g.dst, g.num_dst, "mul", "sum", x, factors, upstream)
        return found if upstream is None else (found[0], found[1][:1])

    assert_matches(run, "spmm", [block, x], [1], expected, norm=norm)
    assert np.array_equal(run("adjacency", block)[0].indptr, np.r_[g.indptr, ins, outs])


@pytest.mark.parametrize("reducer", ["sum", "mean"])
def test_a_transposed_product(run, reducer):
    g = random_graph()
    (src, dst), x, weights = g.by_id(), features(g.num_dst, 3), features(len(g), 1)

    def expected(upstream):
        return reference.spmm(dst, src, g.num_src, "mul", reducer, x, weights, upstream)

    options = {"op": "mul", "reduce": reducer, "transpose": True}
    assert_matches(run, "spmm", [g.csr, x, weights], [1, 2], expected, **options)


def test_known_faults(run):
    def spmm(src, dst, x, reducer):
        x = np.array(x, np.float32)
        g = Edges(src, dst, (len(x), len(x)))
        (out,), (_, gradient) = run(
            "spmm", g.csr, x, upstream=np.ones_like(x), op="copy_lhs", reduce=reducer
        )
        return out.tolist(), gradient.tolist()

    assert spmm([0], [1], [7, 8, 9], "max") == ([0, 7, 0], [1, 0, 0])
    assert spmm([0], [1], [np.inf, 0], "min")[0] == [0, np.inf]
    assert spmm([0], [1], [-np.inf, 0], "max") == ([0, -np.inf], [1, 0])
    assert spmm([0, 1], [2, 2], [-6, -4, 0], "max")[0] == [0, 0, -4]
    assert spmm([0, 1], [2, 2], [5, 5, 0], "max")[1] == [1, 0, 0]
    assert spmm([], [], [1, 2, 3], "mean") == ([0, 0, 0], [0, 0, 0])
    out, gradient = spmm([0, 1, 2, 3], [0] * 4, [1, np.nan, np.nan, 9], "max")
    assert np.isnan(out[0]) and gradient == [0, 1, 0, 0]


def test_float16_accumulates_in_float32(run):
    g, ones = Edges([0] * 3000, [0] * 3000, (1, 1)), np.ones((1, 8), np.float16)
    assert run("spmm", g.csr, ones)[0].tolist() == [[3000] * 8]
    assert run("spmm", g.csr, ones, reduce="mean")[0].tolist() == [[1] * 8]


def test_offsets_past_2_to_the_31_do_not_wrap(gpu):
    num_rows, row = 2**21 + 2, features(1, 1024, dtype="float16")
    x = Tensor.of(gpu.device, row)
    x.shape, x.values.memory = (num_rows, 1024), gpu.device.allocate(num_rows * row.nbytes)
    gpu.device.write(x.values.memory.address + (num_rows - 1) * row.nbytes, row)
    assert_close(gpu("spmm", Edges([num_rows - 1], [0], (1, num_rows)).csr, x)[0], row)
    assert_close(gpu("gather_rows", x, ids([num_rows - 1]))[0], row)


@pytest.mark.parametrize("op", [*reference.OPS, "dot"])
def test_sddmm_operations_and_targets(run, op):
    for targets in ("uv", "vu", "ue", "ev", "ee", "uu"):
        check_sddmm(run, random_graph(), op, targets, [(3, 8), (1, 8)])
    for shapes in BROADCASTS * (op != "dot"):
        check_sddmm(run, random_graph(), op, "uv", shapes)


@pytest.mark.parametrize("dtype", FEATURE_TYPES)
def test_dot_widths(run, dtype):
    for width in WIDTHS:
        check_sddmm(run, random_graph(), "dot", "uv", [(width,)] * 2, dtype)
    check_sddmm(run, hub_graph(), "dot", "uv", [(2, 40)] * 2, dtype)


@pytest.mark.parametrize("reducer", reference.REDUCERS)
def test_segment_reduce(run, reducer):
    lengths = ids([0, 3, 600, 0, 1, 257, 0])
    segments, x = np.repeat(range(len(lengths)), lengths), features(lengths.sum(), 2, 6)

    def expected(upstream):
        result, shares = reference.reduce_rows(reducer, x.astype(float), segments, len(lengths))
        return result if upstream is None else (result, [shares * upstream[segments]])

    assert_matches(run, "segment_reduce", [lengths, x], [1], expected, reducer=reducer)
