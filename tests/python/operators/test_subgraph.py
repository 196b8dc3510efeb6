import mxnet as mx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support.arrays import (
    ID_TYPES,
    VALUE_TYPES,
    csr,
    example,
    floats,
    hub_edges,
    ids,
    parts,
    plain_graph,
    random_edges,
)
from support.checks import each_thread_count, quick, raises

subgraph = mx.nd.contrib.dgl_subgraph


def check(src, dst, num_nodes, vertices):
    local = {vertex: i for i, vertex in enumerate(vertices)}
    kept = sorted(
        (local[d], local[s], i)
        for i, (s, d) in enumerate(zip(src, dst, strict=True))
        if s in local and d in local
    )
    rows, columns, parent_ids = np.array(kept, int).reshape(-1, 3).T.tolist()
    indptr = np.searchsorted(rows, range(len(vertices) + 1)).tolist()
    graph = plain_graph(src, dst, (num_nodes, num_nodes))
    for _ in each_thread_count():
        result, mapping = subgraph(graph, ids(vertices), return_mapping=True)
        assert result.shape == mapping.shape == (len(vertices), len(vertices))
        assert parts(result) == [indptr, columns, list(range(len(kept)))]
        assert parts(mapping) == [indptr, columns, parent_ids]


@quick
@given(st.lists(st.integers(0, 11), unique=True), st.integers(0, 80))
def test_random_subgraphs(vertices, num_edges):
    check(*random_edges(np.random.default_rng(num_edges), 12, 12, num_edges), 12, vertices)


def test_large_and_tiny_shares_of_a_large_graph():
    rng = np.random.default_rng(0)
    src, dst = hub_edges(rng, 60_000, 200_000)
    for size in (50_000, 300):
        check(src, dst, 60_000, [2, *(3 + rng.permutation(59_000)[:size]), 1])


def test_several_lists_are_grouped_by_kind():
    results = subgraph(example(), ids([3, 0]), ids([2, 1]), return_mapping=True)
    assert [parts(x)[2] for x in results] == [[0, 1], [0, 1], [11, 10], [14, 13]]


def test_every_value_and_id_type():
    for dtype in VALUE_TYPES:
        for id_type in ID_TYPES:
            result, mapping = subgraph(example(dtype), ids([3, 0], id_type), return_mapping=True)
            assert (result.dtype, mapping.dtype) == (np.int64, np.dtype(dtype))
            assert parts(mapping)[2] == [11, 10]
    huge = csr([0, 2], [0, 0], [2**62 + 1, 0], (1, 1))
    assert parts(subgraph(huge, ids([0]), return_mapping=True)[1])[2] == [2**62 + 1, 0]


def test_bad_vertices():
    path = plain_graph([4, 5], [5, 6], (7, 7))
    for pattern, vertices in [
        ("distinct ids, got 5 at indices 0 and 1", ids([5, 5, 6])),
        (r"ids in \[0, 7\), got 100000000", ids([100_000_000])),
        (r"ids in \[0, 7\), got -1", ids([0, -1])),
        ("whole numbers.* got 1.5", floats([1.5])),
        ("whole numbers.* got -?nan", floats([np.nan])),
        (r"below 2\^24 as float32.* got 16777216", floats([2**24])),
        (r"1-D, got shape \(1, 1\)", ids([[1]])),
    ]:
        with raises(f"dgl_subgraph: varray0 must .*{pattern}"):
            subgraph(path, vertices)
    assert parts(subgraph(path, ids([5, 6]))) == [[0, 0, 1], [0], [0]]


def test_only_visited_rows_of_a_large_graph_are_read():
    nodes = np.arange(10_000)
    graph = csr(np.arange(10_001), np.where(nodes == 5000, -7, nodes), nodes, (10_000, 10_000))
    assert parts(subgraph(graph, ids([1, 2])))[1] == [0, 1]
    with raises("columns of graph .* got -7"):
        subgraph(graph, ids([5000]))


def test_named_and_missing_symbol_inputs():
    g, v = mx.sym.var("g"), mx.sym.var("v")
    function = mx.sym.contrib.dgl_subgraph
    assert function(varray0=v, graph=g).list_arguments() == ["g", "v"]
    assert function(graph=g, name="s").list_arguments() == ["g", "s_varray0"]
    assert function(varray1=v, num_args=3, name="s").list_arguments() == [
        "s_graph",
        "s_varray0",
        "v",
    ]
    with raises("unexpected or repeated argument 'vertices'"):
        function(g, vertices=v)
