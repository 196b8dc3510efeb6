import mxnet as mx
import numpy as np

from support.arrays import ID_TYPES, VALUE_TYPES, csr, example, hub_edges, ids, plain_graph
from support.checks import each_thread_count, raises

edge_id = mx.nd.contrib.edge_id


def test_matches_a_dictionary_of_first_entries():
    rng = np.random.default_rng(0)
    src, dst = hub_edges(rng, 3000, 30_000)
    first = {(d, s): i for i, (s, d) in reversed(list(enumerate(zip(src, dst, strict=True))))}
    for count in (20, 40_000):
        columns, rows = hub_edges(rng, 3000, count)
        expected = [first.get(pair, -1) for pair in zip(rows, columns, strict=True)]
        graph = plain_graph(src, dst, (3000, 3000))
        for _ in each_thread_count():
            assert edge_id(graph, ids(rows), ids(columns)).asnumpy().tolist() == expected


def test_types_stored_zeros_and_columns_outside():
    for dtype in set(VALUE_TYPES) - {"uint8"}:
        graph = csr([0, 3, 3], [4, 1, 4], [0, 7, 9], (2, 5), dtype)
        for id_type in ID_TYPES:
            rows, columns = ids([0, 0, 1, 0, 0], id_type), ids([4, 1, 1, 5, -1], id_type)
            result = edge_id(data=graph, u=rows, v=columns)
            assert (result.dtype, result.asnumpy().tolist()) == (
                np.dtype(dtype),
                [0, 7, -1, -1, -1],
            )
    assert edge_id(example(), ids([0]), ids([2**32 + 3])).asscalar() == -1


def test_bad_input():
    for pattern, arguments in [
        (r"u must hold ids in \[0, 4\), got 100000000", [example(), ids([100_000_000]), ids([0])]),
        (r"u must hold ids in \[0, 4\), got -1", [example(), ids([-1]), ids([0])]),
        ("v must hold whole numbers", [example(), ids([0]), ids([0.5], "float32")]),
        ("u and v must have the same length, got 2 and 1", [example(), ids([0, 1]), ids([0])]),
        ("data must have a signed type", [example("uint8"), ids([0]), ids([0])]),
        ("v is missing", [example(), ids([0])]),
    ]:
        with raises(f"edge_id: {pattern}"):
            edge_id(*arguments)


def test_missing_symbol_inputs_become_variables():
    assert mx.sym.contrib.edge_id(u=mx.sym.var("r"), name="e").list_arguments() == [
        "e_data",
        "r",
        "e_v",
    ]


def test_more_rows_than_queries():
    rng = np.random.default_rng(0)
    src, dst = rng.integers(50, size=400), rng.integers(100, size=400) * 997
    graph = plain_graph(src, dst, (100_000, 50))
    expected = [np.flatnonzero((src == s) & (dst == d))[0] for s, d in zip(src, dst, strict=True)]
    assert edge_id(graph, ids(dst), ids(src)).asnumpy().tolist() == expected
