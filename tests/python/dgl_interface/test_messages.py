import itertools

import mxnet as mx
import numpy as np
import pytest
from mxdgl import dgl
from mxdgl.dgl import function as fn

from dgl_interface.cases import array, lists, plain, random_graph, typed
from support.checks import assert_close, finite_differences, raises

OPS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "dot": lambda a, b: (a * b).sum(-1, keepdims=True),
}
COPY, SUM = fn.copy_u("x", "m"), fn.sum("m", "y")


def own_copy(edges):
    return {"m": edges.src["x"]}


def own_sum(nodes):
    return {"y": nodes.mailbox["m"].sum(axis=1)}


each_pair = pytest.mark.parametrize("pair", [*itertools.product([COPY, own_copy], [SUM, own_sum])])


def reduce_rows(messages, dst, reducer, count):
    groups = [messages[dst == node] for node in range(count)]
    return np.array([getattr(x, reducer)(0) if len(x) else 0 * messages[0] for x in groups])


@pytest.mark.parametrize(("lhs", "rhs"), [*itertools.permutations("uve", 2)])
def test_every_built_in_function(lhs, rhs):
    g, src, dst = random_graph()
    x, w = np.random.rand(9, 2, 3) + 1, np.random.rand(30, 1, 3) + 1
    g.ndata["u"], g.ndata["v"], g.edata["e"] = array(x), array(-x), array(w)
    rows = {"u": x[src], "v": -x[dst], "e": w}
    for op, reference in OPS.items():
        message, expected = (
            getattr(fn, f"{lhs}_{op}_{rhs}")(lhs, rhs, "m"),
            reference(rows[lhs], rows[rhs]),
        )
        g.apply_edges(message)
        assert_close(g.edata["m"], expected, scale=1)
        operands = (g.edata["e"] if key == "e" else g.ndata[key] for key in (lhs, rhs))
        assert_close(getattr(dgl.ops, message.name)(g, *operands), expected, scale=1)
        for reducer in "sum", "mean", "max", "min":
            g.update_all(message, getattr(fn, reducer)("m", "y"))
            assert_close(g.ndata["y"], reduce_rows(expected, dst, reducer, 9), scale=1)


def test_own_functions_and_their_gradients():
    g, src, dst = random_graph()
    x, w, upstream = np.random.randn(9, 2), np.random.randn(30, 1), np.random.randn(9, 2)

    def reference(x, w):
        total = reduce_rows(np.tanh(x[src] * w + x[dst]), dst, "max", 9)
        return total * x + x

    def reduce(nodes):
        return {"y": nodes.mailbox["m"].max(axis=1) * nodes.data["x"]}

    g.ndata["x"], g.edata["w"] = inputs = array(x, float), array(w, float)
    for value in inputs:
        value.attach_grad("add")
    for _ in range(2):
        with mx.autograd.record():
            g.update_all(
                lambda edges: {"m": (edges.src["x"] * edges.data["w"] + edges.dst["x"]).tanh()},
                reduce,
                lambda nodes: {"y": nodes.data["y"] + nodes.data["x"]},
            )
        g.ndata["y"].backward(array(upstream, float))
    assert_close(g.ndata["y"], reference(x, w))
    for value, expected in zip(
        inputs, finite_differences(reference, [x, w], upstream), strict=True
    ):
        assert_close(value.grad, 2 * expected, "float32")


def test_a_mailbox_holds_nodes_of_one_degree_with_their_edges_in_order():
    g, seen = plain(), []

    def reduce(nodes):
        seen.append(lists([nodes.nodes(), nodes.mailbox["id"]]))
        return {"y": nodes.mailbox["id"][:, -1]}

    g.set_n_initializer(lambda shape, dtype, ctx, ids: mx.nd.full(shape, -1, ctx, dtype))
    g.update_all(lambda edges: {"id": edges.edges()[2]}, reduce)
    assert seen == [[[0], [[3]]], [[2], [[1, 2]]], [[1], [[0, 4, 5]]]]
    assert lists(g.ndata["y"]) == [3, 5, 2, -1]


@each_pair
@pytest.mark.parametrize(
    ("send", "expected"),
    [
        (lambda g, *pair: g.update_all(*pair), [3, 6, 3, 0]),
        (lambda g, *pair: g.pull([3, 2], *pair), [9, 9, 3, 0]),
        (lambda g, *pair: g.pull([], *pair), [9, 9, 9, 9]),
        (lambda g, *pair: g.push(0, *pair), [9, 2, 1, 9]),
        (lambda g, *pair: g.send_and_recv([5, 0], *pair), [9, 5, 9, 9]),
        (lambda g, *pair: g.send_and_recv(([2, 1], [0, 2]), *pair), [3, 9, 2, 9]),
        (lambda g, *pair: g.prop_edges([[5], [0]], *pair), [9, 1, 9, 9]),
    ],
)
def test_only_the_receivers_change(send, expected, pair):
    g = plain()
    g.ndata["y"] = array([9] * 4)
    send(g, *pair)
    assert lists(g.ndata["y"]) == expected and not g.edata.keys() - {"w"}


@each_pair
def test_propagation(pair):
    def add(nodes):
        return {"x": nodes.data["x"] + nodes.data.get("y", 0)}

    for propagate, expected in (
        (lambda g: dgl.prop_nodes_topo(g, *pair, apply_node_func=add), [15, 11, 3, 4, 5]),
        (lambda g: dgl.prop_nodes_bfs(g, 3, *pair, apply_node_func=add), [15, 11, 3, 4, 5]),
        (lambda g: dgl.prop_nodes_bfs(g, 0, *pair, True, add), [6, 11, 3, 4, 5]),
    ):
        tree = dgl.graph(([1, 2, 3, 4], [0, 0, 1, 1]))
        tree.ndata["x"] = array([1, 2, 3, 4, 5])
        propagate(tree)
        assert lists(tree.ndata["x"]) == expected


def test_applying_and_filtering():
    g = plain()
    g.apply_nodes(lambda nodes: {"x": nodes.data["x"] * len(nodes)}, [3, 0])
    g.apply_edges(fn.u_add_v("x", "x", "w"), [5])
    g.apply_edges(lambda edges: {"w": edges.dst["x"]}, ([1], [2]))
    assert lists([g.ndata["x"], g.edata["w"]]) == [[2, 2, 3, 8], [10, 20, 3, 40, 50, 10]]
    assert lists(g.filter_nodes(lambda nodes: nodes.data["x"] > 2, [3, 1, 2])) == [3, 2]
    assert lists(g.filter_edges(lambda edges: edges.src["x"] > edges.dst["x"])) == [3, 5]


@each_pair
def test_several_relations(pair):
    for combine, games in (
        ("sum", [3, 12]),
        ("max", [3, 7]),
        ("stack", [[0, 3], [7, 5]]),
        (sum, [3, 12]),
    ):
        g = typed()
        g.multi_update_all({"plays": pair, "makes": pair}, combine)
        assert lists(g.ndata["y"]) == {"game": games}
    g.update_all(*pair, etype="follows")
    assert lists(g.nodes["user"].data["y"]) == [0, 1, 2]


def test_built_in_functions_span_the_relations():
    for g in typed(), dgl.to_block(typed()):
        g.apply_edges(fn.u_mul_e("x", "w", "m"))
        g.update_all(fn.e_sub_u("m", "x", "m"), fn.mean("m", "y"))
        assert_close(g.dstnodes["game"].data["y"], [4, (12 + 10 + 42) / 3])


def test_edge_softmax_over_some_edges():
    g, logits = plain(), np.log([1, 1, 3, 1, 1, 2])
    assert_close(dgl.nn.functional.edge_softmax(g, array(logits)), [0.25, 0.25, 0.75, 1, 0.25, 0.5])
    assert_close(dgl.ops.edge_softmax(g, array(logits[[5, 0]]), [5, 0]), [2 / 3, 1 / 3])


def test_readouts():
    sizes, values = [3, 0, 5], np.random.randn(8, 2)
    parts = np.split(values, [3, 3])
    g = dgl.batch([dgl.graph((range(n), range(n)), num_nodes=n) for n in sizes])
    for kind, data in ("nodes", g.ndata), ("edges", g.edata):

        def call(name, *args, kind=kind, **kwargs):
            return getattr(dgl, f"{name}_{kind}")(g, *args, **kwargs)

        data["x"], data["w"] = array(values), array(np.full((8, 1), 2))
        for op in "sum", "mean", "max":
            assert_close(
                call(op, "x", "w"), 2 * reduce_rows(values, np.repeat(range(3), sizes), op, 3)
            )
        assert_close(call("softmax", "x"), np.vstack([np.exp(x) / np.exp(x).sum(0) for x in parts]))
        assert lists(call("broadcast", array([1, 2, 3]))) == [1] * 3 + [3] * 5

        top, places = call("topk", "x", 4, sortby=1)
        order = [np.argsort(-x[:, 1])[:4] for x in parts]
        assert lists(places) == [[*order[0], 3], [0, 1, 2, 3], [*order[2]]]
        padded = [
            np.vstack([x[i], np.zeros((4 - len(i), 2))]) for x, i in zip(parts, order, strict=True)
        ]
        assert_close(top, padded)
        top, places = call("topk", "x", 2, descending=False)
        assert_close(top[2], np.sort(parts[2], 0)[:2])
        assert lists(places[2]) == np.argsort(parts[2], 0)[:2].tolist()


@pytest.mark.parametrize(
    ("pattern", "mistake"),
    [
        ("sources have no feature 'h'", lambda g: g.update_all(fn.copy_u("h", "m"), SUM)),
        ("no messages 'n'", lambda g: g.update_all(COPY, fn.sum("n", "y"))),
        ("must return a dict", lambda g: g.apply_nodes(lambda nodes: nodes.data["x"])),
        ("is needed here", lambda g: g.update_all(SUM, COPY)),
        ("must have 6 rows", lambda g: g.update_all(lambda _: {"m": g.ndata["x"]}, own_sum)),
        ("must have 1 rows", lambda g: g.update_all(COPY, lambda _: {"y": g.ndata["x"]})),
        ("need an etype", lambda g: typed().update_all(own_copy, SUM)),
        ("cross_reducer must be", lambda g: typed().multi_update_all({}, "prod")),
    ],
)
def test_mistakes(pattern, mistake):
    with raises(pattern, (dgl.DGLError, KeyError)):
        mistake(plain())


@pytest.mark.parametrize("reduce", [fn.sum("m", "x"), lambda n: {"x": n.mailbox["m"].sum(axis=1)}])
def test_after_an_apply_function_only_its_results_are_kept(reduce):
    functions = COPY, reduce, lambda nodes: {"z": 2 * nodes.data["x"]}
    whole, part, several = plain(), plain(), plain()
    whole.update_all(*functions)
    part.pull([1, 2], *functions)
    several.multi_update_all({"_E": functions}, "sum")
    for g, first in (whole, 6), (part, 0), (several, 6):
        assert lists(dict(g.ndata)) == {"x": [1, 2, 3, 4], "z": [first, 12, 6, 0]}


def test_an_apply_function_follows_a_reduction_over_all_relations():
    (g := typed()).update_all(COPY, SUM, lambda nodes: {"z": 2 * nodes.data["y"]})
    assert "y" not in g.ndata and lists(g.ndata["z"]) == {"game": [6, 24], "user": [0, 2, 4]}


def test_a_cross_reducer_of_your_own_gets_the_relations_as_they_were_given():
    for names, sign in (["plays", "makes"], 1), (["makes", "plays"], -1):
        g, functions = typed(), dict.fromkeys(names, (COPY, SUM))
        g.multi_update_all(functions, lambda arrays: arrays[0] - arrays[1])
        assert lists(g.nodes["game"].data["y"]) == [3 * sign, -2 * sign]
        g.multi_update_all(functions, "stack")
        assert lists(g.nodes["game"].data["y"]) == [[0, 3], [7, 5]]


def test_functions_may_change_the_features_of_their_nodes_for_themselves():
    def message(edges):
        edges.src["x"] = 2 * edges.src["x"]
        return own_copy(edges)

    def reduce(nodes):
        nodes.mailbox["m"] = nodes.mailbox.pop("m") + 1
        return own_sum(nodes)

    def apply(nodes):
        nodes.data["t"] = nodes.data.pop("x")
        return {"z": nodes.data["t"]}

    (g := plain()).update_all(message, reduce)
    g.apply_nodes(apply)
    assert lists(dict(g.ndata)) == {"x": [1, 2, 3, 4], "y": [7, 15, 8, 0], "z": [1, 2, 3, 4]}


@pytest.mark.parametrize(
    ("error", "message", "reduce"),
    [
        ("'m' must have 6 rows", lambda edges: {"m": array(range(7))}, SUM),
        ("for all degrees must have the feature 'y' alike", COPY, lambda n: {"y": n.mailbox["m"]}),
        (r"no feature 'q', only \['m'\]", COPY, lambda n: {"y": n.mailbox["q"]}),
    ],
)
def test_a_function_that_does_not_fit_is_told_why(error, message, reduce):
    with raises(error, (dgl.DGLError, KeyError)):
        plain().update_all(message, reduce)


@pytest.mark.parametrize("stype", ["csr", "row_sparse"])
def test_sparse_features(stype):
    g, rows = plain(), [[1, 0], [0, 0], [0, 3], [4, 0]]
    g.ndata["x"] = array(rows).tostype(stype)
    assert lists(g.subgraph([3, 0]).ndata["x"]) == [rows[3], rows[0]]
    assert lists(dgl.add_nodes(g, 1).ndata["x"]) == [*rows, [0, 0]]
    assert lists(dgl.sum_nodes(dgl.batch([g, g]), "x")) == [[5, 3]] * 2
    assert_close(dgl.softmax_nodes(g, "x"), np.exp(rows) / np.exp(rows).sum(axis=0))
    assert lists(dgl.topk_nodes(g, "x", 1)[0]) == [[[4, 3]]]
    pairs = [(own_copy, own_sum), (own_copy, SUM), (COPY, own_sum)]
    for pair in pairs + [(COPY, SUM)] * (stype == "csr"):
        g.update_all(*pair)
        assert lists(g.ndata.pop("y")) == [[0, 3], [6, 0], [1, 0], [0, 0]]
