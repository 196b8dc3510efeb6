import mxnet as mx
import numpy as np

from support.arrays import ID_TYPES, VALUE_TYPES, csr, ids, parts, plain_graph, random_edges
from support.checks import raises

compact = mx.nd.contrib.graph_compact


def sampled(dtype="int64"):
    return csr([0, 2, 2, 3, 3], [9, 2, 5], [7, 0, 8], (4, 10), dtype)


def test_vertices_in_any_order_and_of_any_type():
    for dtype in VALUE_TYPES:
        for id_type in ID_TYPES:
            vertices = ids([5, 9, 2], id_type)
            result, mapping = compact(sampled(dtype), vertices, graph_sizes=3, return_mapping=True)
            assert parts(result) == [[0, 2, 2, 3], [1, 2, 0], [0, 1, 2]]
            assert parts(mapping) == [[0, 2, 2, 3], [1, 2, 0], [7, 0, 8]]
            assert (result.shape, result.dtype, mapping.dtype) == (
                (3, 3),
                np.int64,
                np.dtype(dtype),
            )


def test_every_form_of_size_and_both_names():
    for size in (3, [3], (3,), np.int64(3), np.array([3]), np.array(3), ids([3]), "(3,)"):
        for function in (compact, mx.nd.contrib.dgl_graph_compact):
            assert function(sampled(), ids([2, 5, 9, -1, 3]), graph_sizes=size).shape == (3, 3)


def test_two_graphs_each_use_their_own_ids():
    other = csr([0, 1, 2], [1, 4], [30, 40], (2, 5), "int32")
    arrays = (sampled(), other, ids([2, 5, 9]), ids([4, 1]))
    results = compact(*arrays, graph_sizes=np.array([3, 2]), return_mapping=True)
    assert [parts(x)[1:] for x in results] == [
        [[2, 0, 1], [0, 1, 2]],
        [[1, 0], [0, 1]],
        [[2, 0, 1], [7, 0, 8]],
        [[1, 0], [30, 40]],
    ]


def test_a_large_sample_maps_back_to_its_parent():
    src, dst = random_edges(np.random.default_rng(0), 200_000, 200_000, 1_000_000)
    graph = plain_graph(src, dst, (200_000, 200_000))
    for limit in (500, 60_000):
        vertices, edges, _ = mx.nd.contrib.dgl_csr_neighbor_uniform_sample(
            graph, ids(range(100)), num_hops=9, num_neighbor=3, max_num_vertices=limit
        )
        mapping = compact(edges, vertices, graph_sizes=limit, return_mapping=True)[1]
        (indptr, columns, parent_ids), vertices = parts(mapping), vertices.asnumpy()
        assert len(columns) >= limit - 100  # An edge leads to each vertex that is no seed.
        assert np.array_equal(vertices[columns], src[parent_ids])
        assert np.array_equal(np.repeat(vertices[:-1], np.diff(indptr)), dst[parent_ids])


def test_bad_input():
    for pattern, vertices, size in [
        ("graph_sizes must equal the count that ends varray0, 4, got 3", [2, 5, 9, -1, 4], 3),
        ("columns of graph0 must be among the first 3 ids of varray0, got 9", [2, 5, 8, 9], 3),
        ("rows of graph0 from its size, 2, on must be empty", [2, 9], 2),
        ("varray0 must hold distinct ids, got 5", [5, 9, 2, 5], 4),
        (r"varray0 must hold ids in \[0, 10\), got -1", [2, 5, 9, -1], 4),
        ("graph_sizes must be at most the length of varray0, 3, got 4", [2, 5, 9], 4),
        ("graph_sizes must be at most the length of graph0, 4, got 6", range(6), 6),
        ("graph_sizes must be an integer from 0", [2, 5, 9], -1),
        ("graph_sizes must hold whole numbers", [2, 5, 9], 2.5),
        ("graph_sizes must have one size for each graph", [2, 5, 9], (3, 3)),
    ]:
        with raises(f"graph_compact: {pattern}"):
            compact(sampled(), ids(vertices), graph_sizes=size)


def test_named_and_missing_symbol_inputs():
    symbol = mx.sym.contrib.graph_compact(varray0=mx.sym.var("v"), graph_sizes=2, name="c")
    assert symbol.list_arguments() == ["c_graph0", "v"]
