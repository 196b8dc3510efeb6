import numpy as np
import pytest

from gpu.support import Edges, assert_same, hub_graph, ids, one_hub, random_graph

GRAPHS = pytest.mark.parametrize("g", [random_graph(13, 13), hub_graph(), Edges([], [], (13, 13))])


@GRAPHS
def test_adjacency_degrees_and_reverse(run, g):
    assert_same(run("adjacency", g.csr), g.holding(np.ones(len(g), np.float32)))
    for direction, ends in ("in", g.dst), ("out", g.src):
        assert_same(
            run("degrees", g.csr, direction=direction), np.bincount(ends, minlength=g.num_dst)
        )
    turned = Edges(g.dst, g.src, g.shape)
    assert_same(run("reverse", g.csr), turned.holding(g.ids[turned.ids]))


@GRAPHS
@pytest.mark.parametrize("dtype", ["int64", "int32", "float16"])
def test_edge_id(run, g, dtype):
    rows, columns = np.divmod(np.arange(13 * 16), 16)
    columns -= 1
    values, first = g.ids.astype(dtype), {}
    for row, column, value in zip(g.dst, g.src, values, strict=True):
        first.setdefault((row, column), value)
    expected = np.array([first.get(pair, -1) for pair in zip(rows, columns, strict=True)], dtype)
    assert_same(run("edge_id", g.holding(values), rows, columns.astype(np.float32)), expected)


@pytest.mark.parametrize("num_queries", [3, 400])
def test_edge_id_on_a_hub(run, num_queries):
    """Few queries scan the hub, and many search the transpose."""
    g, rng = one_hub(), np.random.default_rng(0)
    rows, columns = rng.integers(3, size=num_queries), rng.integers(-1, 902, size=num_queries)
    first = dict(zip(zip(g.dst[::-1], g.src[::-1], strict=True), g.ids[::-1], strict=True))
    expected = ids([first.get(pair, -1) for pair in zip(rows, columns, strict=True)])
    for as_ids in False, True:
        assert_same(run("edge_id", g.csr, rows, columns, as_ids=as_ids), expected)


@GRAPHS
def test_subgraph(run, g):
    lists = [ids([11, 2, 7, 0, 3]), ids([]), np.arange(13, dtype=np.int32)[::-1]]
    found = run("subgraph", g.csr, *lists, num_args=4, return_mapping=True)
    for i, vertices in enumerate(lists):
        local = {vertex: index for index, vertex in enumerate(vertices)}
        edges = enumerate(zip(g.dst, g.src, strict=True))
        kept = sorted((local[v], local[u], at) for at, (v, u) in edges if u in local and v in local)
        dst, src, positions = ids(kept).reshape(-1, 3).T
        expected = Edges(src, dst, (len(vertices),) * 2)
        assert_same([found[i], found[3 + i]], [expected.csr, expected.holding(g.ids[positions])])


def test_graph_compact(run):
    sampled, vertices = (
        Edges([70, 9, 9, 41], [0, 0, 2, 2], (5, 99), [5, 6, 7, 8]),
        ids([41, 70, 9, -1, -1, 3]),
    )
    expected = Edges([1, 2, 2, 0], [0, 0, 2, 2], (3, 3))
    found = run("graph_compact", sampled.csr, vertices, graph_sizes=[3], return_mapping=True)
    assert_same(found, [expected.csr, expected.holding(sampled.ids)])


def test_blocks_number_nodes_by_first_appearance(run):
    sampled, parent = (
        Edges([8, 3, 8, 5, 1], [0, 0, 1, 2, 2], (3, 9), [4, 0, 2, 2, 1]),
        random_graph(),
    )
    seeds = ids([5, 2, 5])
    sources = run("collect_sources", seeds, sampled.csr, num_graphs=1)[0].indices
    assert sources.tolist() == [5, 2, 5, 8, 3, 1]
    expected = Edges([3, 4, 3, 0, 5], sampled.dst, (3, 6))
    assert_same(run("make_block", sampled.csr, seeds, sources), expected.csr)
    found = run("make_block", sampled.csr, seeds, sources, parent.csr, parent_values=True)
    assert_same(found, expected.holding(parent.ids[sampled.ids]))
