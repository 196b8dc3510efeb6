import itertools

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import ops

from support import contract, reference
from support.arrays import (
    FEATURE_TYPES,
    array,
    hub_edges,
    malformed_graphs,
    plain_graph,
    random_edges,
)
from support.checks import assert_close, assert_frequencies, raises
from support.modes import MODES, backward, forward

KINDS = ("dot", "additive")
EDGES = random_edges(np.random.default_rng(0), 6, 9, 50)


def make_inputs(kind, edges, shape, heads, width, edge_width=0, dtype="float32"):
    rng, row = np.random.default_rng(0), (heads, width)
    shapes = [(shape[0], *row), (shape[1], *row), (shape[1] if kind == "dot" else 1, *row)]
    shapes += [(len(edges[0]), edge_width), (heads * width, edge_width)] if edge_width else []
    return [plain_graph(*edges, shape), *((rng.normal(size=s) / 2).astype(dtype) for s in shapes)]


def fused(kind, pick=lambda F, result: result, **options):
    def function(F, graph, query, key, third, *edges):
        given = dict(zip(("edge_feat", "edge_weight"), edges, strict=False))
        attend = getattr(F.contrib, f"{kind}_attention")
        return pick(F, attend(graph, query, key, third, **given, **options))

    return function


def formula(kind, edges, arrays, upstream=None):
    options = {"scale": arrays[0].shape[2] ** -0.5} if kind == "dot" else {"slope": 0.2}
    return reference.vector_attention(*edges, *arrays[:3], arrays[3:], upstream=upstream, **options)


def check(kind, edges, *sizes):
    graph, *arrays = make_inputs(kind, edges, *sizes)

    def expected(upstream):
        results = formula(kind, edges, arrays, upstream)
        return results[0] if upstream is None else results

    contract.check_against(expected, fused(kind), [graph, *arrays], (kind, sizes))


def test_matches_numpy():
    sizes = [(1, 1, 1), (1, 7, 0), (3, 4, 5), (8, 8, 0), (8, 16, 16), (5, 19, 33), (2, 160, 3)]
    for kind, size, dtype in itertools.product(KINDS, sizes, FEATURE_TYPES):
        check(kind, EDGES, (6, 9), *size, dtype)


def test_hubs_and_threads():
    edges = hub_edges(np.random.default_rng(1), 1000, 12_000)
    for kind in KINDS:
        check(kind, edges, (1000, 1000), 4, 8, 3, "float64")
        for edge_width in 0, 3:
            inputs = make_inputs(kind, edges, (1000, 1000), 4, 8, edge_width)
            contract.check_thread_independence(fused(kind, dropout=0.3), inputs)


def test_gradients():
    edges = random_edges(np.random.default_rng(2), 3, 4, 8)
    for kind, option in zip(KINDS, ({"scale": -0.7}, {"negative_slope": 1.5}), strict=True):
        inputs = make_inputs(kind, edges, (3, 4), 2, 2, 2, "float64")
        contract.check_finite_differences(fused(kind, dropout=0.4, **option), inputs)
        contract.check_gradient_requests(
            fused(kind), inputs, ["imperative", "static_shape", "bind"]
        )


def test_constant_inputs_leave_the_other_gradients_right():
    for kind in KINDS:
        graph, *arrays = make_inputs(kind, EDGES, (6, 9), 2, 3, 4)
        for i, gradient in enumerate(backward(fused(kind), [graph, *arrays])[1]):
            inputs = [x if j == i else array(x) for j, x in enumerate(arrays)]
            assert_close(backward(fused(kind), [graph, *inputs])[1][0], gradient)


def test_the_weights_and_their_gradients():
    edges = random_edges(np.random.default_rng(2), 3, 4, 8)

    def both(F, results):
        return F.concat(*(F.reshape(x, (-1,)) for x in results), dim=0)

    for kind, edge_width in itertools.product(KINDS, (0, 2)):
        inputs = make_inputs(kind, edges, (3, 4), 2, 2, edge_width, "float64")
        function = fused(kind, both, get_attention=True, dropout=0.3)
        contract.check_finite_differences(function, inputs)
        expected = np.concatenate([x.ravel() for x in formula(kind, edges, inputs[1:])])
        for mode in MODES[:-1]:  # An executor cannot run a dynamic shape.
            found = forward(mode, function, [inputs[0], *map(array, inputs[1:])])[0]
            assert_close(np.array(found), expected, context=mode)


def test_edge_ids_may_repeat_and_leave_gaps():
    ids = np.arange(50) % 3 * 2
    for kind, (rows, values) in itertools.product(KINDS, [(6, ids), (100, 2 * np.arange(50))]):
        _, *arrays = make_inputs(kind, EDGES, (6, 9), 2, 3, 4)
        table = np.random.default_rng(1).normal(size=(rows, 4)).astype("float32")
        upstream, arrays[3] = arrays[0], table[values]
        expected, gradients = formula(kind, EDGES, arrays, upstream)
        arrays[3], gradients[3] = table, reference.scatter(gradients[3], values, table)
        result, found = backward(
            fused(kind), [plain_graph(*EDGES, (6, 9), values), *arrays], upstream
        )
        for actual, wanted in zip([result, *found], [expected, *gradients], strict=True):
            assert_close(actual, wanted)


def test_matrices_with_a_query_for_each_source():
    for kind in KINDS:
        graph, query, key, third = make_inputs(kind, EDGES, (6, 9), 2, 3)
        expected, gradients = backward(fused(kind), [graph, query, key, third])
        longer = np.concatenate([query, query[:3]]).reshape(9, 6)
        third = third.reshape(9, 6) if kind == "dot" else third
        result, found = backward(
            fused(kind, num_heads=2), [graph, longer, key.reshape(9, 6), third]
        )
        assert np.array_equal(result, expected)
        assert np.array_equal(found[0], np.pad(gradients[0].reshape(6, 6), [(0, 3), (0, 0)]))


def test_no_edges_gives_zeros_and_zero_gradients():
    for kind, mode, edge_width in itertools.product(KINDS, MODES, (0, 2)):
        with mx.np_shape(bool(edge_width)):
            inputs = make_inputs(kind, ([], []), (6, 6), 2, 3, edge_width)
            result, gradients = backward(fused(kind), inputs, mode=mode)
        assert result.shape == (6, 2, 3) and not any(x.any() for x in (result, *gradients))


def test_large_scores():
    graph, key = plain_graph([0, 1], [0, 0], (1, 2)), mx.nd.full((2, 1, 1), 1e15)
    for query in 1e15, -1e15:
        values = mx.nd.array([[[2]], [[4]]])
        assert ops.dot_attention(graph, mx.nd.full((1, 1, 1), query), key, values).asscalar() == 3


def test_dropout():
    # With one edge a node and features of 1, the result is each weight's dropout factor.
    graph, ones = mxdgl.from_edges(range(4000), range(4000)), mx.nd.ones((4000, 6, 1))
    for kind, third in zip(KINDS, (ones, ones[:1]), strict=True):
        mx.random.seed(0)
        with mx.autograd.train_mode():
            factors = fused(kind, dropout=0.25)(mx.nd, graph, ones, ones, third).asnumpy()
        assert_close(np.unique(factors), [0, 4 / 3])
        assert_frequencies(np.bincount(factors.ravel() > 0), [0.25, 0.75])
        assert (fused(kind, dropout=0.25)(mx.nd, graph, ones, ones, third).asnumpy() == 1).all()


def test_bad_input():
    graph, x = plain_graph([0], [1], (4, 4)), mx.nd.ones((4, 2, 3))
    flat, feat, weight = x.flatten(), mx.nd.ones((1, 5)), mx.nd.ones((6, 5))
    edges = {"edge_feat": feat, "edge_weight": weight}
    for pattern, arguments, options in [
        (r"key must have shape \(sources, heads, width\)", [graph, x, flat, x], {}),
        (r"query must have shape \(4, 2, 3\), got \(3, 2, 3\)", [graph, x[:3], x, x], {}),
        (r"value must have shape \(4, 2, 3\), got \(4, 6\)", [graph, x, x, flat], {}),
        ("key must have 4 heads", [graph, flat, flat, flat], {"num_heads": 4}),
        ("edge_feat and edge_weight must be given together", [graph, x, x, x], {"edge_feat": feat}),
        (r"edge_weight must have shape \(6, 5\)", [graph, x, x, x], edges | {"edge_weight": feat}),
        (r"edge_feat must have shape \(4, 5\)", [graph, x, x, x], edges | {"edge_feat": flat}),
        (".*edge_feat", [plain_graph([0], [1], (4, 4), [1]), x, x, x], edges),
        *((pattern, [malformed, x, x, x], {}) for malformed, pattern in malformed_graphs()),
    ]:
        with raises(f"dot_attention: {pattern}"):
            ops.dot_attention(*arguments, **options)
    with raises(r"additive_attention: attn must have shape \(1, 2, 3\), got \(4, 2, 3\)"):
        ops.additive_attention(graph, x, x, x)
