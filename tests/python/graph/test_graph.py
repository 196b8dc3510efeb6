import copy
import pickle

import mxdgl
import mxnet as mx
import networkx as nx
import numpy as np
import pytest
import scipy.sparse

from support.arrays import array, example, floats, hub_edges, ids, malformed_graphs, parts
from support.checks import assert_close, raises


def edge_lists(graph):
    return [ends.asnumpy().tolist() for ends in graph.edges()]


@pytest.mark.parametrize("np_shape", [False, True])
@pytest.mark.parametrize("num_nodes, num_edges", [(5, 0), (5, 30), (3_000_000, 200_000)])
def test_a_graph_of_any_size(num_nodes, num_edges, np_shape):
    src, dst = hub_edges(np.random.default_rng(0), num_nodes, num_edges)
    with mx.np_shape(np_shape):
        graph = mxdgl.from_edges(src, dst, (num_nodes, num_nodes + 1))
        assert isinstance(graph, mx.nd.sparse.CSRNDArray)
        assert graph.shape == (graph.num_dst, graph.num_src) == (num_nodes + 1, num_nodes)
        assert graph.num_edges == graph.asscipy().nnz == num_edges
        assert f"{num_nodes + 1}x{num_nodes}, {num_edges} edges" in repr(graph)
        assert np.array_equal(
            graph.in_degrees().asnumpy(), np.bincount(dst, minlength=num_nodes + 1)
        )
        assert np.array_equal(graph.out_degrees().asnumpy(), np.bincount(src, minlength=num_nodes))
        moved = graph.as_in_context(mx.cpu(1))
        assert moved.ctx == mx.cpu(1)
        copies = [graph.copy(), moved, pickle.loads(pickle.dumps(graph)), copy.deepcopy(graph)]
        for same in (graph, *copies, graph.astype("int32"), graph.reverse().reverse()):
            assert type(same) is mxdgl.Graph and same.shape == graph.shape
            assert edge_lists(same) == [src.tolist(), dst.tolist()]
        assert edge_lists(graph.reverse()) == [dst.tolist(), src.tolist()]


def test_wrapping_shares_storage_and_copying_does_not(tmp_path):
    plain = example()
    wrapped, copied = mxdgl.Graph(plain), mxdgl.Graph(plain).copy()
    mx.nd.sparse.zeros("csr", (4, 4), dtype="int64").copyto(plain)
    assert (wrapped.num_edges, copied.num_edges) == (0, 7)
    mx.nd.save(str(tmp_path / "graph"), [copied])
    assert parts(mx.nd.load(str(tmp_path / "graph"))[0]) == parts(example())
    with raises("Graph wraps a CSRNDArray, got NDArray"):
        mxdgl.Graph(mx.nd.ones((2, 2)))


def test_edge_ids():
    graph = mxdgl.from_edges([2, 0, 2], [1, 0, 1])
    assert graph.edge_ids([2, 0, 1], floats([1, 0, 2])).asnumpy().tolist() == [0, 1, -1]
    assert graph.edge_ids(0, 0).asscalar() == 1
    weighted = mxdgl.Graph(example("float32"))
    assert weighted.edge_ids(*weighted.edges()).asnumpy().tolist() == list(range(7))
    with raises(r"edge_ids: src must hold ids in \[0, 3\), got 3"):
        graph.edge_ids([3], [0])


def test_ids_past_2_to_the_24_stay_exact():
    graph = mxdgl.from_edges([2**24 + 1], [0], (2**24 + 2, 1))
    assert edge_lists(graph) == [[2**24 + 1], [0]]


@pytest.mark.parametrize(
    "pattern, arguments",
    [
        (r"src must hold ids in \[0, 4\), got 100000000", ([100_000_000], [0], 4)),
        ("dst must hold ids .* got -1", ([0], ids([-1]))),
        ("src must hold whole numbers.* got 0.5", ([0.5], [0])),
        ("src must hold whole numbers.* got nan", ([np.nan], [0])),
        (r"src must hold whole numbers, below 2\^24", (floats([2**24]), [0])),
        ("src must hold integers", (["a"], [0])),
        ("src must be 1-D", ([[0]], [0])),
        ("src and dst must have the same length, got 2 and 1", ([0, 1], [0])),
        ("num_nodes must be from 0 to 2147483646, got 1000000000000", ([0], [0], 10**12)),
        ("num_nodes must be an integer or a pair", ([0], [0], 2.0)),
        ("num_nodes must be an integer or a pair", ([0], [0], (1, 2, 3))),
    ],
)
def test_from_edges_refuses(pattern, arguments):
    with raises(f"from_edges: {pattern}"):
        mxdgl.from_edges(*arguments)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64", "uint8", "bool"])
@pytest.mark.parametrize(
    "kind", [scipy.sparse.csr_matrix, scipy.sparse.coo_array, scipy.sparse.csc_matrix]
)
def test_from_scipy_multiplies_like_the_matrix(kind, dtype):
    dense, x = np.array([[0, 2, 0], [3, 0, 1]]).astype(dtype), np.arange(1.0, 4)
    assert_close(mxdgl.ops.spmm(mxdgl.from_scipy(kind(dense)), array(x)), dense @ x)
    assert_close(
        mxdgl.ops.spmm(mxdgl.from_scipy(kind(dense.T), transpose=True), array(x)), dense @ x
    )


def test_from_scipy_keeps_ids_duplicates_and_zeros():
    graph = mxdgl.from_edges([1, 0, 1], [2, 0, 2])
    assert parts(mxdgl.from_scipy(graph.asscipy())) == parts(graph)
    matrix = scipy.sparse.coo_matrix(([0.0, 2.0], ([0, 0], [1, 1])), (1, 2))
    assert parts(mxdgl.from_scipy(matrix)) == [[0, 2], [1, 1], [0, 2]]
    integers = scipy.sparse.csr_matrix(([1, 0], [1, 0], [0, 1, 2]))
    assert mxdgl.from_scipy(integers, edge_ids=False).dtype == np.float32
    assert mxdgl.from_scipy(3 * integers, edge_ids=True).dtype == np.int64
    with raises("from_scipy: matrix must be SciPy sparse, got ndarray"):
        mxdgl.from_scipy(np.eye(2))


def test_add_self_loops():
    graph = mxdgl.add_self_loops(mxdgl.from_edges([1, 0], [0, 0], 3))
    assert edge_lists(graph) == [[1, 0, 0, 1, 2], [0, 0, 0, 1, 2]]
    weighted = mxdgl.add_self_loops(example("float32"))
    assert_close(mxdgl.ops.spmm(weighted, mx.nd.ones(4)), [22, 26, 15, 32])
    assert mxdgl.add_self_loops(mx.nd.sparse.zeros("csr", (2, 2))).num_edges == 2


def test_to_bidirected():
    graph = mxdgl.to_bidirected(mxdgl.from_edges([2, 2, 0, 1, 1], [0, 0, 1, 0, 1], 4))
    assert parts(graph) == [[0, 2, 4, 5, 5], [1, 2, 0, 1, 0], [0, 1, 2, 3, 4]]
    matrix = scipy.sparse.coo_matrix(([1.0, 2, 4, 8], ([0, 0, 0, 1], [2, 2, 1, 0])), (3, 3))
    assert_close(mxdgl.to_bidirected(mxdgl.from_scipy(matrix)), [[0, 4, 3], [8, 0, 0], [3, 0, 0]])


@pytest.mark.parametrize("transform", [mxdgl.add_self_loops, mxdgl.to_bidirected])
def test_transforms_refuse_bad_graphs(transform):
    with raises("must be square"):
        transform(mxdgl.from_edges([0], [0], (1, 2)))
    for graph, _ in malformed_graphs():
        with raises(f"{transform.__name__}: (indptr|columns) of graph must"):
            transform(graph)


def test_from_networkx():
    directed = nx.MultiDiGraph([("b", "a"), ("b", "a"), ("a", "c")])
    directed.add_node("d")
    graph = mxdgl.from_networkx(directed)
    assert (graph.shape, edge_lists(graph)) == ((4, 4), [[1, 1, 0], [0, 0, 2]])
    assert edge_lists(mxdgl.from_networkx(nx.Graph([(5, "x"), (5, 5)]))) == [[0, 0, 1], [1, 0, 0]]
    assert mxdgl.from_networkx(nx.Graph()).shape == (0, 0)
    club = nx.karate_club_graph()
    assert_close(mxdgl.from_networkx(club, weight="weight"), nx.to_numpy_array(club))
    with raises(r"from_networkx: the edge \('b', 'a'\) has no 'cost'"):
        mxdgl.from_networkx(directed, weight="cost")


def test_batch():
    parts = [
        mxdgl.from_edges([1, 0], [1, 1]),
        mxdgl.from_edges([], [], 1),
        mxdgl.from_edges([2], [0]),
    ]
    joined = mxdgl.batch(parts)
    assert edge_lists(joined) == [[1, 0, 5], [1, 1, 3]]
    assert joined.batch_num_edges().asnumpy().tolist() == [2, 0, 1]
    assert (joined.batch_size, parts[0].batch_size) == (3, 1)
    for same in (
        joined.copy(),
        joined.reverse(),
        mxdgl.Graph(joined),
        pickle.loads(pickle.dumps(joined)),
        mxdgl.add_self_loops(joined),
        mxdgl.to_bidirected(joined),
        mxdgl.batch([mxdgl.batch(parts[:2]), parts[2]]),
    ):
        assert same.batch_num_nodes().asnumpy().tolist() == [2, 1, 3]


def test_batch_of_blocks_and_of_weights():
    blocks = mxdgl.batch([mxdgl.from_edges([2], [0], (3, 1))] * 2)
    assert (blocks.shape, edge_lists(blocks)) == ((2, 6), [[2, 5], [0, 1]])
    assert blocks.reverse().batch_num_nodes().asnumpy().tolist() == [3, 3]
    assert parts(mxdgl.batch([example("float32")] * 2))[2] == [*range(10, 17)] * 2
    with raises("batch: graphs must all hold edge ids or all hold weights"):
        mxdgl.batch([example(), example("float32")])
    with raises("batch: graphs must not be empty"):
        mxdgl.batch([])


def test_a_batch_stays_one_through_all_that_keeps_its_nodes():
    graph = mxdgl.from_edges([0, 1], [1, 0])
    batch = mxdgl.batch([graph] * 3)
    weighted, target = batch.astype("float32"), mxdgl.from_edges([], [], 6)
    for same in (
        *(batch.detach(), batch.tostype("csr"), copy.copy(batch), batch.copyto(target), target),
        *(2 * weighted, weighted / 2, -weighted, weighted.sqrt(), weighted.clip(0, 1)),
        *(weighted.relu(), weighted.tanh(), weighted.round(), weighted.zeros_like(), weighted[0:6]),
        *(
            weighted + 0,
            weighted * weighted,
            weighted - weighted / 2,
            weighted * mx.nd.ones((6, 1)),
        ),
        mxdgl.ops.dgl_adjacency(batch),
        mxdgl.sampling.sample_neighbors(batch, [0], 1),
        batch.slice_axis(0, 0, None),
    ):
        assert_close(mxdgl.nn.SumPooling()(same, mx.nd.ones((6, 1))), [[2]] * 3)


def test_a_block_stays_one_while_its_edges_do():
    parent = mxdgl.from_scipy(scipy.sparse.csr_matrix(np.ones((3, 3), "float32")))
    block, x = mxdgl.sampling.to_block(parent, [1]), mx.nd.ones((3, 1))
    assert (block * mx.nd.ones((1, 1))).relu().parent_eids.asnumpy().tolist() == [3, 4, 5]
    assert type(block * mx.nd.array([[0, 0, 1]]).tostype("csr")) is mxdgl.Graph
    wrapped = mxdgl.Graph(block)
    for same in wrapped, wrapped.copy(), wrapped.astype("int64"), wrapped * 2:
        with raises("a row for each of the block's 3 edges"):
            mxdgl.ops.u_mul_e_sum(same, x, mx.nd.ones((9, 1)))


def test_a_graph_passes_through_ndarray_iter_and_module():
    graph, x = mxdgl.from_edges([1, 0, 0], [0, 1, 1], 3), floats([1, 10, 100])
    symbol = mxdgl.ops.copy_u_sum(mx.sym.var("g", stype="csr"), mx.sym.var("x"))
    batches = mx.io.NDArrayIter({"g": graph, "x": x}, batch_size=3, last_batch_handle="discard")
    module = mx.mod.Module(symbol, ["g", "x"], None)
    module.bind(batches.provide_data, for_training=False)
    module.init_params()
    assert module.predict(batches).asnumpy().tolist() == [10, 2, 0]
    assert parts(graph.slice_axis(axis=0, begin=-2, end=None)) == [[0, 2, 2], [0, 0], [1, 2]]
