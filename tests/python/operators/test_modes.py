"""Every operator, in each way that MXNet can run it."""

import itertools
import json

import mxnet as mx
import numpy as np
from mxdgl import ops

from support.arrays import (
    array,
    csr,
    example,
    floats,
    ids,
    malformed_graphs,
    parts,
    plain_graph,
    random_edges,
)
from support.checks import assert_close, raises, run_python
from support.contract import check_gradient_requests
from support.modes import MODES, as_lists, backward, forward

WALK = {"num_neighbor": 2, "max_num_vertices": 4}
SAMPLED = [[0, 0, 0, 2, 2], [1, 2], [15, 16]]


def structure_calls():
    """(operator, inputs, options, outputs)"""
    graph, seeds = example(), ids([3])
    return [
        (
            "dgl_subgraph",
            [graph, ids([0, 1, 2])],
            {"return_mapping": True},
            [[[0, 1, 3, 4], [0, 0, 2, 1], values] for values in ([0, 1, 2, 3], [10, 12, 13, 14])],
        ),
        ("dgl_subgraph", [graph, ids([])], {}, [[[0], [], []]]),
        (
            "graph_compact",
            [csr(*SAMPLED, (4, 4)), ids([1, 2, 3, -1, 3])],
            {"graph_sizes": 3, "return_mapping": True},
            [[[0, 0, 0, 2], [0, 1], values] for values in ([0, 1], [15, 16])],
        ),
        ("edge_id", [graph, ids([0, 0, 3]), ids([0, 1, 2])], {}, [[10, -1, 16]]),
        ("edge_id", [graph, ids([]), ids([])], {}, [[]]),
        ("dgl_adjacency", [graph], {}, [[*parts(graph)[:2], [1] * 7]]),
        ("neighbor_sample", [graph, seeds], WALK, [[1, 2, 3, -1], SAMPLED]),
        ("neighbor_sample", [graph, ids([])], WALK, [[-1] * 4, [[0] * 5, [], []]]),
        (
            "dgl_csr_neighbor_uniform_sample",
            [graph, seeds],
            WALK,
            [[1, 2, 3, -1, 3], SAMPLED, [1, 1, 0, -1]],
        ),
        (
            "dgl_csr_neighbor_non_uniform_sample",
            [graph, floats([1, 2, 3, 4]), seeds],
            WALK,
            [[1, 2, 3, -1, 3], SAMPLED, [2, 3, 4, 0], [1, 1, 0, -1]],
        ),
    ]


def calling(name, **options):
    return lambda F, *inputs: getattr(F.contrib, name)(*inputs, **options)


def test_structure_operators_in_every_mode():
    for name, inputs, options, outputs in structure_calls():
        for mode, np_shape in itertools.product(MODES, (False, True)):
            with mx.np_shape(np_shape):
                assert forward(mode, calling(name, **options), inputs) == outputs, (name, mode)


def test_structure_operators_write_to_out():
    for name, inputs, options, outputs in structure_calls():
        results = calling(name, **options)(mx.nd, *inputs)
        results = results if isinstance(results, list) else [results]
        with mx.np_shape(True):
            out = [mx.nd.zeros(x.shape, dtype=x.dtype, stype=x.stype) for x in results]
        assert calling(name, **options, out=out)(mx.nd, *inputs) is out
        assert as_lists(out) == outputs, name


def test_structure_operators_refuse_malformed_graphs():
    for name, inputs, options, _ in structure_calls():
        for graph, pattern in malformed_graphs():
            with raises(f"{name}: {pattern}"):
                calling(name, **options)(mx.nd, graph, *inputs[1:])


def test_structure_operators_check_num_args():
    for name, inputs, options, outputs in structure_calls():
        assert forward("bind", calling(name, **options, num_args=len(inputs)), inputs) == outputs
        for wrong in (len(inputs) - 1, len(inputs) + 2, "many"):
            with raises(f"{name}: .*num_args"):
                calling(name, **options, num_args=wrong)(mx.nd, *inputs)


def test_out_may_be_an_input_and_survives_a_failure():
    x = floats([1, 2, 3, 4])
    assert ops.spmm(example(), x, out=x) is x
    assert_close(x, [5, 4, 2, 5])
    with raises(r"spmm: out must be default float32 \(4,\), got default float32 \(3,\)"):
        ops.spmm(example(), x, out=mx.nd.zeros(3))
    with raises("edge ids"):
        ops.spmm(example(), x, x, out=x)
    assert_close(x, [5, 4, 2, 5])


def test_ids_and_probabilities_get_zero_gradients():
    def function(F, graph, rows, probability, x):
        weights = F.contrib.dgl_csr_neighbor_non_uniform_sample(graph, probability, rows, **WALK)[2]
        found = F.cast(F.contrib.edge_id(graph, rows, rows), "float32")
        subgraph = F.contrib.dgl_adjacency(F.contrib.dgl_subgraph(graph, rows))
        return F.concat(F.contrib.spmm(subgraph, x), found, weights, dim=0)

    for mode in MODES:
        inputs = [example(), np.float32([0, 1]), np.float32([1, 2, 3, 4]), np.float32([5, 6])]
        _, gradients = backward(function, inputs, mode=mode)
        assert [x.tolist() for x in gradients] == [[0, 0], [0] * 4, [2, 0]], mode


def test_zero_gradients_leave_sums_alone():
    def function(F, graph, seeds, probability):
        sample = F.contrib.dgl_csr_neighbor_non_uniform_sample(graph, probability, seeds, **WALK)
        return sample[2] + 2 * probability

    check_gradient_requests(function, [example(), ids([3]), np.float32([1, 2, 3, 4])])


def test_a_graph_may_have_a_gradient_attached():
    graph, x = example("float32"), mx.nd.ones(4)
    graph.attach_grad()
    x.attach_grad()
    with mx.autograd.record():
        y = ops.copy_u_sum(graph, x)
    y.backward()
    assert_close(x.grad, [2, 2, 2, 1])
    assert not graph.grad.asnumpy().any()


def test_attributes_of_symbols_and_scopes():
    g, v = mx.sym.var("g"), mx.sym.var("v")
    assert ops.dgl_subgraph(g, v, num_args=2, ctx_group="a").attr("ctx_group") == "a"
    assert ops.dgl_adjacency(g, attr={"mood": "calm"}).attr("mood") == "calm"
    with mx.AttrScope(group="a"):
        assert ops.edge_id(g, v, v).attr("group") == "a"
        assert ops.neighbor_sample(example(), ids([3]), max_num_vertices=17)[0].shape == (17,)


def test_spmm_gradient_requests():
    rng = np.random.default_rng(0)
    graph = plain_graph(*random_edges(rng, 5, 6, 14), (5, 6))
    for dtype in ("float32", "float64"):
        x, y = rng.normal(size=(6, 3)).astype(dtype), rng.normal(size=(14, 1)).astype(dtype)
        check_gradient_requests(lambda F, *x: ops.copy_u_mean(*x), [graph, x])
        check_gradient_requests(lambda F, *x: ops.u_mul_e_max(*x), [graph, x, y])
        check_gradient_requests(lambda F, g, x: ops.copy_u_sum(g, F.tanh(x)), [graph, x])


def test_one_array_as_both_operands():
    graph = plain_graph([1, 0], [0, 1], (2, 2))
    for mode in MODES:
        inputs = [graph, np.float32([2, 3])]
        _, gradients = backward(lambda F, g, x: ops.u_mul_e_sum(g, x, x), inputs, mode=mode)
        assert_close(gradients[0], [6, 4])


def test_constants_are_marked_and_other_gradients_stay_right():
    symbol = ops.u_mul_e_sum(*map(mx.sym.var, "gx"), mx.sym.BlockGrad(mx.sym.var("w")))
    assert symbol.attr("no_grad") == "rhs"
    graph, x, w = plain_graph([1, 0], [0, 1], (2, 2)), np.float32([2, 3]), np.float32([4, 5])
    for mode in MODES:
        function = lambda F, g, x, w: ops.u_mul_e_sum(g, x, F.BlockGrad(w))  # noqa: E731
        gradients = backward(function, [graph, x, w], mode=mode)[1]
        assert [gradient.tolist() for gradient in gradients] == [[5, 4], [0, 0]]
        gradients = backward(lambda F, *x: ops.u_mul_e_sum(*x), [graph, array(x), w], mode=mode)[1]
        assert_close(gradients[0], [3, 2])


def test_a_row_sparse_upstream_gradient():
    x = mx.nd.ones((4, 1))
    x.attach_grad()
    with mx.autograd.record():
        y = mx.nd.sparse.dot(floats([[0, 2, 0, 0]]).tostype("csr"), ops.spmm(example(), x))
    y.backward()
    assert_close(x.grad, [[2], [0], [2], [0]])


def test_arrays_in_shared_memory():
    seeds = ids([0, 3]).as_in_context(mx.Context("cpu_shared"))
    assert parts(ops.dgl_subgraph(example(), seeds))[1] == [0, 1]


def test_simple_bind_and_inference():
    symbol = ops.u_mul_e_sum(mx.sym.var("g", stype="csr"), mx.sym.var("x"), mx.sym.var("w"))
    assert symbol.infer_shape(g=(2, 4), x=(4, 3, 1), w=(7, 5, 3, 4))[1] == [(2, 5, 3, 4)]
    assert symbol.infer_type(g="int64", x="float16")[:2] == (
        [np.int64, *[np.float16] * 2],
        [np.float16],
    )
    executor = symbol.simple_bind(mx.cpu(), g=(4, 4), x=(4,), w=(7,))
    output = executor.forward(True, g=example("float32"), x=mx.nd.ones(4), w=mx.nd.ones(7))[0]
    executor.backward(mx.nd.ones(4))
    assert_close(output, [2, 2, 1, 2])
    assert_close(executor.grad_dict["x"], [2, 2, 2, 1])


def check_three_million_nodes():
    size = 3_000_000
    nodes = np.arange(size)
    ring = csr(np.arange(size + 1), (nodes + 1) % size, nodes, (size, size))
    assert type(ring) is mx.nd.sparse.CSRNDArray
    x = (nodes % 7).astype("float32")
    last = size - 1

    def structure(F, graph, seeds):
        vertices, edges = F.contrib.neighbor_sample(graph, seeds, max_num_vertices=1000)
        weights = F.ones_like(F.cast(seeds, "float32")).tile(size // 2)
        weighted = F.contrib.dgl_csr_neighbor_non_uniform_sample(graph, weights, seeds)
        return [
            F.contrib.dgl_subgraph(F.contrib.dgl_adjacency(graph), seeds),
            F.contrib.edge_id(graph, seeds, F.flip(seeds, 0)),
            F.contrib.graph_compact(edges, vertices, graph_sizes=3),
            F.contrib.dgl_csr_neighbor_uniform_sample(graph, seeds, max_num_vertices=3)[0],
            F.slice(weighted[0], begin=0, end=3),
        ]

    def ten_uses(F, graph, x):
        return F.add_n(*(F.contrib.spmm(graph, x) for _ in range(10)))

    for mode in MODES:
        assert forward(mode, structure, [ring, ids([last, 0])]) == [
            [[0, 1, 1], [1], [0]],
            [last, -1],
            [[0, 1, 1, 2], [1, 0], [0, 1]],
            [0, 1, last, 3],
            [0, 1, last],
        ]
        result, gradients = backward(ten_uses, [ring, x], x, mode, "add")
        assert np.array_equal(result, 10 * np.roll(x, -1))
        assert np.array_equal(gradients[0], 1 + 10 * np.roll(x, 1))


def test_three_million_nodes_without_fallback():
    done = run_python(
        code="from operators import test_modes; test_modes.check_three_million_nodes()"
    )
    assert "fallback" not in done.stderr.lower()


def test_a_variable_is_not_copied():
    symbol = ops.linear(ops.spmm(*map(mx.sym.var, "gx")), mx.sym.var("w", lr_mult=1))
    nodes = json.loads(symbol.tojson())["nodes"]
    place = [node["name"] for node in nodes].index("x")
    readers = {node["op"] for node in nodes if any(x[0] == place for x in node["inputs"])}
    assert readers == {"_contrib_spmm", "_contrib_mxdgl_gradient_guard"}


def test_large_gradients_of_a_variable_add_up():
    """From a few megabytes on, the zeros that a guard adds are pages given back to the system."""
    x, w = np.ones((70_001, 13), "float32"), np.full((2, 13), 3, "float32")
    for mode in MODES:
        function = lambda F, *inputs: ops.linear(*inputs)  # noqa: E731
        gradients = backward(function, [x, w], mode=mode, grad_req="add", passes=2)[1]
        assert (gradients[0] == 1 + 2 * 6).all(), mode


def test_an_input_may_come_from_an_identity():
    for mode in MODES:
        for identity in (lambda F, x: F.identity(x)), (lambda F, x: F.Dropout(x, 0.5)):

            def function(F, x, identity=identity):
                return ops.bias_activation(identity(F, x), activation="relu")

            assert forward(mode, function, [mx.nd.array([[1, -2]])]) == [[[1, 0]]]


def test_gradients_stay_right_where_mxnet_sums_in_place():
    """It does if it differentiated a symbol before mxdgl was imported, or if the user says so."""
    x, w = mx.sym.var("x"), mx.sym.var("w")
    saved = sum(x * i + ops.linear(x, w) + ops.dropout(x, 0) for i in range(10)).tojson()
    check = f"""
        import mxdgl, mxnet as mx
        from mxdgl._mxnet import in_place_sums
        assert not in_place_sums.ARE_OFF
        x, w = mx.sym.var("x"), mx.sym.var("w")
        new = sum(x * i + mxdgl.ops.linear(x, w) + mxdgl.ops.dropout(x, 0) for i in range(10))
        for symbol in new, mx.sym.load_json({saved!r}):
            for request, expected in ("write", 75), ("add", 76):
                arrays, gradients = ({{key: mx.nd.ones((2, 2)) for key in "xw"}} for _ in range(2))
                executor = symbol.bind(mx.cpu(), arrays, gradients, request)
                executor.forward(is_train=True)
                executor.backward(mx.nd.ones((2, 2)))
                assert gradients["x"].asnumpy().tolist() == [[expected] * 2] * 2
        """
    run_python(code=check, MXNET_EXEC_INPLACE_GRAD_SUM_CAP="8")
    too_late = """
        import numpy
        vars(numpy).setdefault("bool", bool)
        import mxnet
        mxnet.nd.CachedOp(mxnet.sym.var("x") + 1)"""
    run_python(code=too_late + check, MXNET_EXEC_INPLACE_GRAD_SUM_CAP="")
