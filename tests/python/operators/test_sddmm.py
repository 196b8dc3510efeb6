import itertools

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import ops

from support import contract, reference
from support.arrays import (
    FEATURE_TYPES,
    array,
    example,
    hub_edges,
    malformed_graphs,
    plain_graph,
    random_edges,
)
from support.checks import assert_close, raises
from support.modes import FLAGS, Lambda, backward

OPS = (*reference.OPS, "dot")


def case(edges, shape, op, targets, shapes, dtype="float32", **options):
    """A reference, a function and its inputs."""
    rng = np.random.default_rng(0)
    rows = {"u": shape[1], "v": shape[0], "e": len(edges[0])}
    lhs, rhs = (
        rng.uniform(1, 2, (rows[t], *s)).astype(dtype) for t, s in zip(targets, shapes, strict=True)
    )

    def function(F, graph, *operands):
        return F.contrib.sddmm(graph, operands[0], operands[-1], op, *targets, **options)

    operands = {"copy_lhs": [lhs], "copy_rhs": [rhs]}.get(op, [lhs, rhs])
    return (
        lambda upstream: reference.sddmm(*edges, op, lhs, rhs, targets, upstream),
        function,
        [plain_graph(*edges, shape), *operands],
    )


def test_every_op_target_type_and_broadcast():
    edges = random_edges(np.random.default_rng(0), 5, 7, 23)
    shapes = [((), ()), ((19,), (19,)), ((3, 1, 4), (2, 4)), ((2, 16), (2, 1))]
    for op, targets, shape, dtype in itertools.product(
        OPS, itertools.product("uve", repeat=2), shapes, FEATURE_TYPES
    ):
        if op != "dot" or shape[0][-1:] == shape[1][-1:]:
            contract.check_against(
                *case(edges, (5, 7), op, targets, shape, dtype), (op, targets, shape)
            )


def test_dot_products_of_every_width():
    edges = random_edges(np.random.default_rng(1), 5, 7, 23)
    for width, dtype in itertools.product([*range(1, 80), 602], FEATURE_TYPES):
        contract.check_against(*case(edges, (5, 7), "dot", "uv", ((2, width),) * 2, dtype), width)
    for shape in itertools.product((1, 4, 8, 16), (1, 4, 8, 16, 32, 128, 256)):
        contract.check_against(*case(edges, (5, 7), "dot", "vu", (shape,) * 2), shape)


def test_hubs_and_threads():
    src, dst = hub_edges(np.random.default_rng(2), 3000, 60_000)
    for edges, op in itertools.product([(src, dst), (src, np.sort(dst))], ("dot", "sub")):
        expected, *call = case(edges, (3000, 3000), op, "uv", ((40,), (40,)))
        contract.check_against(expected, *call)
        contract.check_thread_independence(*call)


def test_gradients_match_finite_differences():
    edges = random_edges(np.random.default_rng(3), 3, 4, 6)
    for op, targets in itertools.product(("div", "dot"), ("uv", "eu", "ve")):
        contract.check_finite_differences(
            *case(edges, (3, 4), op, targets, ((2, 2), (2,)), "float64")[1:]
        )


def test_gradient_requests():
    edges = random_edges(np.random.default_rng(4), 5, 7, 23)
    for targets, options in (("ue", {}), ("uv", {"num_edges": 23}), ("uv", {})):
        contract.check_gradient_requests(
            *case(edges, (5, 7), "dot", targets, ((3,), (3,)), **options)[1:]
        )


def test_one_hybridized_block_takes_any_number_of_edges():
    rng = np.random.default_rng(5)
    for flags in FLAGS.values():
        block = Lambda(lambda F, g, x: ops.copy_e_sum(g, F.tanh(ops.u_dot_v(g, x, x))))
        block.hybridize(**flags)
        for num_nodes, num_edges in ((6, 9), (6, 20), (60_000, 70), (6, 9)):
            graph = plain_graph(
                *random_edges(rng, num_nodes, num_nodes, num_edges), (num_nodes,) * 2
            )
            x = rng.normal(size=(num_nodes, 3))
            expected, (gradient,) = backward(block.function, [graph, x])
            x = array(x)
            x.attach_grad()
            with mx.autograd.record():
                result = block(graph, x)
            result.backward()
            assert_close(result, expected)
            assert_close(x.grad, gradient)


def test_no_edges():
    graph, x = mxdgl.from_edges([], [], 3), np.ones((3, 2))
    assert ops.u_add_v(graph, array(x), array(x)).shape == (0, 2)
    result, gradients = backward(
        lambda F, g, x: ops.copy_e_sum(g, ops.u_dot_v(g, x, x)), [graph, x]
    )
    assert result.shape == (3, 1) and not result.any() and not gradients[0].any()


def test_the_names():
    edges = random_edges(np.random.default_rng(6), 5, 7, 23)
    names = {f"copy_{target}": ("copy_lhs", target + "v") for target in "uve"}
    for (lhs, rhs), op in itertools.product(itertools.permutations("uve", 2), (*OPS[:4], "dot")):
        names[f"{lhs}_{op}_{rhs}"] = (op, lhs + rhs)
    for name, (op, targets) in names.items():
        expected, _, (graph, *operands) = case(edges, (5, 7), op, targets, ((2,), (2,)))
        assert_close(getattr(ops, name)(graph, *map(array, operands)), expected(None), context=name)


def test_bad_input():
    graph, x = plain_graph([0, 1], [1, 2], (4, 4)), mx.nd.ones((4, 2))
    for pattern, arguments, options in [
        ("rhs must have one row for each of the graph's 4 destinations", [graph, x, x[:3]], {}),
        ("lhs and rhs must have the same last axis", [graph, x, x[:, :1]], {}),
        ("lhs_target must be one of u, e, v, got 'w'", [graph, x, x], {"lhs_target": "w"}),
        ("op must be one of .*dot, got 'max'", [graph, x, x, "max"], {}),
        ("num_edges must be the graph's, 2, got 3", [graph, x, x], {"num_edges": 3}),
        (
            "edge ids of graph must be distinct, got 1 twice",
            [plain_graph([0, 1], [1, 2], (4, 4), [1, 1]), x, x],
            {},
        ),
        (
            r"edge ids of graph must be rows of the result, in \[0, 7\), got 10",
            [example(), x, x],
            {},
        ),
        ("graph must have csr storage", [mx.nd.ones((4, 4)), x, x], {}),
        *((pattern, [malformed, x, x], {}) for malformed, pattern in malformed_graphs()),
    ]:
        with raises(f"sddmm: {pattern}"):
            ops.sddmm(*arguments, **options)
