"""gspmm over several relations, against the one graph that has all their edges."""

import itertools

import mxnet as mx
import numpy as np
from mxdgl import ops

from support import reference
from support.arrays import FEATURE_TYPES, floats, plain_graph, random_edges
from support.checks import assert_close, raises
from support.contract import check_against, check_gradient_requests

RELATIONS = [("user", "likes", "game"), ("user", "plays", "game"), ("game", "follows", "game")]


def case(op, reducer, dtype):
    rng = np.random.default_rng(0)
    edges = [random_edges(rng, 9, num_src, 8) for num_src in (5, 5, 9)]
    graphs = [plain_graph(*ends, (9, size)) for ends, size in zip(edges, (5, 5, 9), strict=True)]
    # All negative, so that the 0 of a relation without edges would win a max. Ties are common.
    x, y = (
        rng.integers(1, 4, (rows, 3)).astype(dtype) * sign for rows, sign in ((14, -1), (24, 1))
    )
    src = np.concatenate([edges[0][0], edges[1][0], edges[2][0] + 5])
    dst = np.concatenate([ends[1] for ends in edges])

    def function(F, likes, plays, follows, x, y=None):
        nodes = {"user": F.slice_axis(x, 0, 0, 5), "game": F.slice_axis(x, 0, 5, 14)}
        own = None if y is None else dict(zip(RELATIONS, F.split(y, 3, 0), strict=True))
        results = ops.gspmm(
            dict(zip(RELATIONS, (likes, plays, follows), strict=True)), op, reducer, nodes, own
        )
        assert list(results) == ["game"]
        return results["game"]

    return (
        lambda upstream: reference.spmm(src, dst, 9, op, reducer, x, y, upstream),
        function,
        [*graphs, x] if op == "copy_lhs" else [*graphs, x, y],
    )


def test_every_reducer_and_type():
    for arguments in itertools.product(("copy_lhs", "mul"), reference.REDUCERS, FEATURE_TYPES):
        check_against(*case(*arguments), arguments)


def test_gradient_requests():
    for reducer in ("mean", "max"):
        check_gradient_requests(*case("copy_lhs", reducer, "float32")[1:])


def test_several_destination_types_and_infinities():
    one_edge, no_edge = plain_graph([0], [0], (2, 1)), plain_graph([], [], (2, 1))
    graphs = {("a", "r", "b"): no_edge, ("a", "s", "b"): one_edge, ("a", "t", "c"): one_edge}
    for function in (ops.copy_u_max, ops.copy_u_min, ops.copy_u_mean):
        results = function(graphs, {"a": floats([-np.inf])})
        assert [(key, x.asnumpy().tolist()) for key, x in results.items()] == [
            (key, [-np.inf, 0]) for key in "bc"
        ]
    data = dict(zip(graphs, map(floats, ([], [2], [3])), strict=True))
    assert_close(ops.copy_e_sum(graphs, data)["b"], [2, 0])


def test_bad_input():
    graph, x = plain_graph([0], [0], (2, 2)), mx.nd.ones((2, 3))
    both = {("a", "r", "c"): graph, ("b", "s", "c"): graph}
    for pattern, arguments in [
        ("graphs must be keyed by .* got 'r'", [{"r": graph}, {"a": x}]),
        ("lhs must be a dict with an entry for 'b'", [both, {"a": x}]),
        ("lhs must be a dict", [both, x]),
        (r"relations into one node type must give one shape", [both, {"a": x, "b": x[:, :1]}]),
    ]:
        with raises(f"spmm: {pattern}"):
            ops.copy_u_sum(*arguments)
