"""Each transform against NumPy, on lists of edges in order of id."""

import pickle

import mxdgl
import mxnet as mx
import networkx as nx
import numpy as np
import pytest
from mxdgl._mxnet.arrays import csr_parts

from support.arrays import array, hub_edges, malformed_graphs, parts, plain_graph
from support.checks import each_thread_count, raises, run_python


class Case:
    """A graph, and its edges in order of id. `kind` is what it stores."""

    def __init__(self, size, count, kind):
        rng = np.random.default_rng(count)
        self.rng, self.size, self.weights = rng, size, None
        self.src, self.dst = hub_edges(rng, size, count)
        self.ids = values = np.arange(count)
        if kind.startswith("float"):
            order = np.argsort(self.dst, kind="stable")
            self.src, self.dst = self.src[order], self.dst[order]
            self.weights = values = rng.integers(4, size=count).astype(kind)
        elif kind.startswith("gaps"):
            self.ids = values = 5 + values * int(kind.removeprefix("gaps"))
        elif kind == "int32":
            values = values.astype(kind)
        self.graph = plain_graph(self.src, self.dst, (size, size), values)

    def check(self, graph, eids, nodes=None):
        """Each edge is the old one that the mapping names. Returns the places of those."""
        places = np.searchsorted(self.ids, eids.asnumpy())
        assert np.array_equal(self.ids[places], eids.asnumpy())
        nodes = np.arange(self.size) if nodes is None else nodes.asnumpy()
        src, dst = ends(graph)
        assert type(graph) is mxdgl.Graph and graph.shape == (len(nodes), len(nodes))
        assert np.array_equal(nodes[src], self.src[places])
        assert np.array_equal(nodes[dst], self.dst[places])
        values = csr_parts(graph)[2]
        if self.weights is None:
            assert values.dtype == np.int64 and np.array_equal(np.sort(values), np.arange(len(src)))
        else:
            assert values.dtype == self.weights.dtype
            assert np.array_equal(values, self.weights[places])
        return places


def ends(graph):
    return [x.asnumpy() for x in mxdgl.Graph(graph).edges()]


KINDS = ["int64", "int32", "gaps3", "gaps100", "float16", "float64"]
CASES = [
    (size, count, kind) for size, count in [(1, 0), (9, 40), (3000, 150_000)] for kind in KINDS
]


@pytest.fixture(params=CASES, ids=str, scope="module")
def case(request):
    return Case(*request.param)


def test_edges_and_reverse(case):
    graph = mxdgl.Graph(case.graph)
    assert np.array_equal(ends(graph), [case.src, case.dst])
    stored = np.argsort(case.dst, kind="stable")
    expected = plain_graph(case.dst[stored], case.src[stored], graph.shape, csr_parts(graph)[2])
    assert parts(graph.reverse()) == parts(expected) and graph.reverse().dtype == graph.dtype
    places = case.rng.integers(max(len(case.ids), 1), size=min(len(case.ids), 99))
    found = [x.asnumpy() for x in graph.find_edges(case.ids[places])]
    assert np.array_equal(found, [case.src[places], case.dst[places]])


def test_degrees_of_some_nodes(case):
    graph, nodes = mxdgl.Graph(case.graph), case.rng.integers(case.size, size=7)
    for degrees, end in (graph.in_degrees, case.dst), (graph.out_degrees, case.src):
        expected = np.bincount(end, minlength=case.size)
        assert np.array_equal(degrees(nodes).asnumpy(), expected[nodes])
        assert degrees(0).asscalar() == expected[0] and degrees([]).shape == (0,)


def test_removing(case):
    kept = case.check(*mxdgl.remove_self_loops(case.graph, return_mapping=True))
    assert np.array_equal(kept, np.flatnonzero(case.src != case.dst))
    is_removed = case.rng.random(len(case.ids)) < 0.3
    removed = np.tile(case.ids[is_removed], 2)
    kept = case.check(*mxdgl.remove_edges(case.graph, removed, return_mapping=True))
    assert np.array_equal(kept, np.flatnonzero(~is_removed))


def test_adding(case):
    graph, eids = mxdgl.add_self_loops(case.graph, return_mapping=True)
    next_id, nodes = case.ids.max(initial=-1) + 1, np.arange(case.size)
    old_ids = np.r_[case.ids, next_id + nodes]
    places = np.searchsorted(old_ids, eids.asnumpy()[np.sort(ids_of(graph))])
    assert np.array_equal(np.sort(places), np.arange(len(old_ids)))
    assert np.array_equal(ends(graph), np.c_[[case.src, case.dst], [nodes, nodes]][:, places])
    if case.weights is not None:
        assert np.array_equal(csr_parts(graph)[2], np.r_[case.weights, np.ones(case.size)][places])

    for exclude_self in False, True:
        graph, eids = mxdgl.add_reverse_edges(
            case.graph, exclude_self=exclude_self, return_mapping=True
        )
        turned = (case.src != case.dst) | (not exclude_self)
        expected = np.c_[
            [case.src, case.dst, case.ids], [case.dst[turned], case.src[turned], case.ids[turned]]
        ]
        found = np.array([*ends(graph), eids.asnumpy()[np.sort(ids_of(graph))]])
        if case.weights is not None:
            assert np.array_equal(csr_parts(graph)[2], case.weights[found[2]])
            found, expected = (x[:, np.lexsort(x)] for x in (found, expected))
        assert np.array_equal(found, expected)


def ids_of(graph):
    values = csr_parts(graph)[2]
    return values if values.dtype.kind == "i" else np.arange(len(values))


def test_to_bidirected(case):
    graph, eids = mxdgl.to_bidirected(case.graph, return_mapping=True)
    keys = np.r_[case.dst * case.size + case.src, case.src * case.size + case.dst]
    pairs, firsts = np.unique(keys, return_index=True)
    assert np.array_equal(ends(graph), np.divmod(pairs, case.size)[::-1])
    assert np.array_equal(eids.asnumpy(), np.tile(case.ids, 2)[firsts])
    if case.weights is not None and len(pairs):
        own, turned = (
            np.bincount(pairs.searchsorted(half), case.weights, len(pairs))
            for half in np.split(keys, 2)
        )
        expected = np.where(firsts < len(case.ids), own, turned)
        assert np.array_equal(csr_parts(graph)[2], expected.astype(case.weights.dtype))


def test_node_subgraph(case):
    chosen = case.rng.permutation(case.size)[: case.size * 2 // 3]
    graph, nodes, eids = mxdgl.node_subgraph(case.graph, chosen, return_mapping=True)
    assert np.array_equal(nodes.asnumpy(), chosen)
    inside = np.flatnonzero(np.isin(case.src, chosen) & np.isin(case.dst, chosen))
    assert np.array_equal(np.sort(case.check(graph, eids, nodes)), inside)
    assert parts(mxdgl.node_subgraph(case.graph, array(chosen, "float32"))) == parts(graph)


@pytest.mark.parametrize("relabel", [False, True])
def test_edge_subgraph(case, relabel):
    chosen = case.rng.integers(max(len(case.ids), 1), size=len(case.ids) // 9)
    graph, nodes, eids = mxdgl.edge_subgraph(
        case.graph, case.ids[chosen], relabel_nodes=relabel, return_mapping=True
    )
    places = case.check(graph, eids, nodes)
    assert np.array_equal(
        *([places, chosen] if case.weights is None else np.sort([places, chosen]))
    )
    touched = np.unique([case.src[chosen], case.dst[chosen]])
    assert np.array_equal(nodes.asnumpy(), touched if relabel else np.arange(case.size))


@pytest.mark.parametrize("algorithm", ["rcmk", "degree"])
def test_reordering_loses_nothing(case, algorithm):
    graph, nodes, eids = mxdgl.reorder_graph(case.graph, algorithm, return_mapping=True)
    assert np.array_equal(np.sort(case.check(graph, eids, nodes)), np.arange(len(case.ids)))
    assert parts(mxdgl.reorder_graph(case.graph, nodes)) == parts(graph)


def test_reordering_finds_locality():
    names = np.random.default_rng(0).permutation(500)
    src, dst = ends(mxdgl.reorder_graph(mxdgl.from_edges(names[:-1], names[1:])))
    assert np.abs(src - dst).max() == 1
    graph = mxdgl.reorder_graph(mxdgl.from_edges([3, 3, 1], [0, 1, 2]), "degree")
    assert graph.out_degrees().asnumpy().tolist() == [2, 1, 0, 0]


@pytest.mark.parametrize("k", [0, 1, 3, 10**9])
def test_khop_in_subgraph(k):
    directed, seeds = nx.gnm_random_graph(200, 260, seed=0, directed=True), [7, 150, 7, 3]
    parent = mxdgl.from_networkx(directed)
    graph, new_seeds, nodes, eids = mxdgl.khop_in_subgraph(parent, seeds, k, return_mapping=True)
    near = sorted(nx.multi_source_dijkstra_path_length(directed.reverse(), {*seeds}, cutoff=k))
    nodes = nodes.asnumpy()
    assert nodes.tolist() == near and nodes[new_seeds.asnumpy()].tolist() == seeds
    edges = [*zip(*(nodes[x] for x in ends(graph)), strict=True)]
    assert edges == [[*directed.edges][i] for i in eids.asnumpy()]
    assert sorted(edges) == sorted(directed.subgraph(near).edges)
    assert mxdgl.khop_in_subgraph(parent, 7, 0)[0].shape == (1, 1)


def test_graphs_of_two_kinds_of_node():
    graph = mxdgl.from_edges([0, 4, 4, 2], [1, 0, 1, 2], (5, 3))
    part, (src, dst), eids = mxdgl.node_subgraph(graph, ([4, 0, 1], [1]), return_mapping=True)
    assert (part.shape, parts(part)) == ((1, 3), [[0, 2], [1, 0], [0, 1]])
    assert [x.asnumpy().tolist() for x in (src, dst, eids)] == [[4, 0, 1], [1], [0, 2]]
    part, (src, dst), _ = mxdgl.edge_subgraph(graph, [3, 2], return_mapping=True)
    assert (part.shape, parts(part)) == ((2, 2), [[0, 1, 2], [1, 0], [1, 0]])
    assert [x.asnumpy().tolist() for x in (src, dst)] == [[2, 4], [1, 2]]
    with raises("node_subgraph: .* two kinds of node"):
        mxdgl.node_subgraph(graph, [0])


def test_repeated_ids_keep_their_storage_order():
    graph = mxdgl.Graph(plain_graph([0, 1, 2, 2], [1, 0, 2, 1], (3, 3), [4, 4, 1, 1]))
    assert np.array_equal(ends(graph), [[2, 2, 1, 0], [1, 2, 0, 1]])
    assert [x.asscalar() for x in graph.find_edges(4)] == [1, 0]
    assert mxdgl.remove_edges(graph, [4]).num_edges == 2


@pytest.mark.parametrize("dtype", ["int64", "int32", "uint16", "float64", ">i8"])
def test_from_edges_reads_any_array_and_leaves_it_alone(dtype):
    src, dst = hub_edges(np.random.default_rng(0), 5000, 200_000)
    expected, pairs = parts(plain_graph(src, dst, (5000, 5000))), np.c_[src, dst].astype(dtype)
    for given in pairs.T, pairs.T.copy():
        assert parts(mxdgl.from_edges(*given, 5000)) == expected
        assert given.flags.writeable and np.array_equal(given, [src, dst])
    assert parts(mxdgl.from_edges(array(src), array(dst), 5000)) == expected


def everything(graph):
    return [
        mxdgl.Graph(graph).reverse(),
        mxdgl.add_self_loops(graph),
        mxdgl.add_reverse_edges(graph),
        mxdgl.remove_self_loops(graph),
        mxdgl.remove_edges(graph, [1, 0]),
        mxdgl.to_bidirected(graph),
        mxdgl.node_subgraph(graph, [2, 1, 0]),
        mxdgl.edge_subgraph(graph, [1, 0]),
        mxdgl.khop_in_subgraph(graph, [1], 2)[0],
        mxdgl.reorder_graph(graph),
        *mxdgl.unbatch(mxdgl.batch([graph, graph])),
    ]


def test_results_depend_on_neither_threads_nor_context_nor_mode():
    def run(ctx):
        graph = mxdgl.from_edges(*hub_edges(np.random.default_rng(0), 999, 140_000), ctx=ctx)
        results = everything(graph)
        assert {result.ctx for result in results} == {ctx} == {graph.edges()[0].ctx}
        return np.concatenate([part for result in results for part in csr_parts(result)])

    first, *others = (run(mx.cpu()) for _ in each_thread_count())
    with mx.np_shape(True), mx.autograd.record():
        others.append(run(mx.cpu(1)))
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize(
    "pattern, name, arguments",
    [
        (r"eids must hold ids in \[0, 5\), got 5", "remove_edges", [[5]]),
        ("eids must hold integers.*flatnonzero", "remove_edges", [[True, False]]),
        ("graph has no edge with the id 1", "edge_subgraph", [[1]]),
        (r"eids must hold ids in \[0, 5\), got -1", "edge_subgraph", [[-1]]),
        ("nodes must hold distinct ids, got 1 at indices 0 and 2", "node_subgraph", [[1, 0, 1]]),
        (r"nodes must hold ids in \[0, 3\), got 3", "node_subgraph", [[3]]),
        ("dst_nodes must hold distinct ids", "node_subgraph", [([0], [1, 1])]),
        ("k must not be negative", "khop_in_subgraph", [[0], -1]),
        ("node_permute_algo must be 'rcmk'", "reorder_graph", ["metis"]),
        ("the order must list all 3 nodes, got 2", "reorder_graph", [[0, 1]]),
    ],
)
def test_bad_arguments(pattern, name, arguments):
    graph = plain_graph([0, 1], [1, 2], (3, 3), [0, 4])
    with raises(f"^{name}: {pattern}", (ValueError, TypeError)):
        getattr(mxdgl, name)(graph, *arguments)
    with raises(f"^{name}: the graph must be a CSRNDArray, got NDArray", TypeError):
        getattr(mxdgl, name)(mx.nd.ones((3, 3)), *arguments)


def test_malformed_graphs_are_refused():
    for graph, pattern in malformed_graphs():
        for call in (
            *(mxdgl.add_reverse_edges, mxdgl.remove_self_loops, mxdgl.unbatch, ends),
            lambda g: mxdgl.batch([g]),
            lambda g: mxdgl.node_subgraph(g, [0]),
            lambda g: mxdgl.edge_subgraph(g, [0]),
            lambda g: mxdgl.Graph(g).reverse(),
        ):
            with raises(pattern, ValueError):
                call(graph)


def test_working_memory_is_within_one_and_a_half_results(tmp_path):
    code = """
        import os, re, mxdgl, mxnet as mx, numpy as np
        from pathlib import Path

        def size(field):
            status = Path("/proc/self/status").read_text()
            return 1024 * int(re.search(field + r":\\s*(\\d+)", status)[1])

        src, dst = np.random.default_rng(0).integers(50_000, size=(2, 3_000_000))
        dst[::2] = 0
        graph, some = mxdgl.from_edges(src, dst), np.arange(0, len(src), 9)
        both = mxdgl.to_bidirected(mxdgl.from_edges(src, src[::-1]))
        mxdgl.io.save_graph(os.environ["FILE"], graph)
        for call in (
            lambda: mxdgl.from_edges(src, dst), graph.reverse, graph.edges,
            lambda: mxdgl.add_self_loops(graph), lambda: mxdgl.add_reverse_edges(graph),
            lambda: mxdgl.remove_self_loops(graph), lambda: mxdgl.remove_edges(graph, some),
            lambda: mxdgl.to_bidirected(both), lambda: mxdgl.batch([graph, graph]),
            lambda: mxdgl.unbatch(graph)[0], lambda: mxdgl.reorder_graph(graph, "degree"),
            lambda: mxdgl.io.load_graph(os.environ["FILE"]),
        ):
            mx.nd.waitall()
            Path("/proc/self/clear_refs").write_text("5")
            before, result = size("VmRSS"), call()
            count = len(result[0]) if isinstance(result, tuple) else result.num_edges
            print((size("VmHWM") - before) / (16 * count))
            del result
    """
    variables = {"MALLOC_MMAP_THRESHOLD_": "1000000", "FILE": str(tmp_path / "graph.npz")}
    ratios = run_python(code=code, **variables).stdout.split()
    assert len(ratios) == 12 and all(0.5 < float(ratio) < 2.5 for ratio in ratios), ratios


@pytest.mark.parametrize("dtype", ["float16", "float64", "int8", "uint8", "int64"])
def test_a_long_graph_survives_pickling(dtype):
    rng = np.random.RandomState(0)
    graph = mxdgl.from_edges(*rng.randint(500, size=(2, 70_000)))
    values = rng.randint(100, size=70_000).astype(dtype)
    parts = (values, graph.indices.asnumpy(), graph.indptr.asnumpy())
    weighted = mxdgl.Graph(mx.nd.sparse.csr_matrix(parts, shape=graph.shape, dtype=dtype))
    copy = pickle.loads(pickle.dumps(weighted))
    assert copy.dtype == np.dtype(dtype)
    for got, expected in zip((copy.data, copy.indices, copy.indptr), parts, strict=True):
        np.testing.assert_array_equal(got.asnumpy(), expected)
