import mxdgl
import numpy as np
import pytest
import scipy.sparse

from support.arrays import example, parts, random_edges
from support.checks import raises


def small_graphs(count):
    """Rectangular ones, among them some without edges or without nodes."""
    rng = np.random.default_rng(0)
    sizes = rng.integers(4, size=(count, 3)).tolist()
    return [
        mxdgl.from_edges(*random_edges(rng, rows, columns, rows * columns * k), (columns, rows))
        for rows, columns, k in sizes
    ]


@pytest.mark.parametrize("copies", [1, 103])  # More graphs than one call takes.
def test_unbatch_undoes_batch(copies):
    graphs = small_graphs(40) * copies
    joined = mxdgl.batch(graphs)
    assert joined.batch_num_nodes().asnumpy().tolist() == [graph.num_dst for graph in graphs]
    found, eids = mxdgl.unbatch(joined, return_mapping=True)
    assert [graph.shape for graph in found] == [graph.shape for graph in graphs]
    assert [*map(parts, found[-40:])] == [*map(parts, graphs[-40:])]
    assert np.array_equal(np.concatenate([x.asnumpy() for x in eids]), range(joined.num_edges))


def test_a_batch_is_block_diagonal_in_the_widest_weights():
    graphs = [example("float16"), example("float64") / 3, example("float32")]
    joined = mxdgl.batch(graphs)
    expected = scipy.sparse.block_diag([mxdgl.Graph(graph).asscipy() for graph in graphs])
    assert joined.dtype == np.float64 and (joined.asscipy() != expected).nnz == 0
    found, eids = mxdgl.unbatch(joined, return_mapping=True)
    assert parts(found[1]) == parts(graphs[1]) and eids[1].asnumpy().tolist() == [*range(7, 14)]


def test_ids_with_gaps_keep_their_rows_of_edge_data():
    joined = mxdgl.batch([example("int8"), example()])
    assert parts(joined)[2] == [*range(10, 17), *range(27, 34)]


def test_a_transformed_batch_comes_apart():
    graphs = [mxdgl.from_edges([0, 1], [1, 1]), mxdgl.from_edges([2], [0])]
    joined = mxdgl.batch(graphs)
    for transform in mxdgl.add_self_loops, mxdgl.add_reverse_edges, mxdgl.remove_self_loops:
        found = mxdgl.unbatch(transform(joined))
        assert [*map(parts, found)] == [parts(transform(graph)) for graph in graphs]
    eids = mxdgl.unbatch(mxdgl.add_self_loops(joined), return_mapping=True)[1]
    assert [x.asnumpy().tolist() for x in eids] == [[0, 1, 3, 4], [2, 5, 6, 7]]


def test_bad_input():
    joined = mxdgl.batch([example("float32")] * 2)
    with raises("unbatch: the edge at position .* joins two parts"):
        mxdgl.unbatch(joined + mxdgl.from_scipy(scipy.sparse.eye(8, k=5, dtype="float32")))
    with raises("batch: the graph must be a CSRNDArray, got list"):
        mxdgl.batch([joined, []])
    with raises("batch: at most 2147483646 nodes fit, got 4000000000"):
        mxdgl.batch([mxdgl.from_edges([], [], (2 * 10**9, 1))] * 2)


def test_a_subgraph_of_all_nodes_stays_a_batch():
    joined = mxdgl.batch([mxdgl.from_edges([0, 1], [1, 2])] * 3)
    kept = mxdgl.edge_subgraph(joined, [2, 3, 5], relabel_nodes=False)
    assert kept.batch_num_edges().asnumpy().tolist() == [0, 2, 1]
    assert mxdgl.edge_subgraph(joined, [2, 3, 5]).batch_size == 1
