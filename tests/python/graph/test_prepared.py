"""What a graph keeps must never be taken for another graph's, or outlive its edges."""

import copy
import pickle

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import sampling

from support.arrays import floats, hub_edges, plain_graph
from support.checks import assert_close, raises, run_python

SIZE = 50
RNG = np.random.default_rng(0)
X = RNG.normal(size=(SIZE, 3)).astype("float32")


class Model(mx.gluon.HybridBlock):
    """It reads the columns, both degrees, the transpose and the edge ids."""

    def __init__(self):
        super().__init__()
        self.layer = mxdgl.nn.GraphConv(3, 3, weight=False, bias=False)

    def hybrid_forward(self, F, graph, x, weights):
        return self.layer(graph, x) + mxdgl.ops.u_mul_e_sum(graph, x, weights)


def check(model, graph, src, dst):
    x, weights = floats(X), RNG.random(len(src)).astype("float32")
    x.attach_grad()
    with mx.autograd.record():
        result = model(graph, x, floats(weights[:, None]))
    result.backward(floats(X))
    degrees = [np.bincount(end, minlength=SIZE)[end] for end in (src, dst)]
    matrix = np.zeros((SIZE, SIZE))
    np.add.at(matrix, (dst, src), weights + (degrees[0] * degrees[1]) ** -0.5)
    assert_close(result, matrix @ X)
    assert_close(x.grad, matrix.T @ X)


@pytest.fixture(params=["imperative", "hybridized", "static", "imported"])
def model(request, tmp_path):
    model = Model()
    model.hybridize(request.param != "imperative", static_alloc=request.param == "static")
    if request.param != "imported":
        return model
    inputs = [mx.sym.var("graph", stype="csr"), mx.sym.var("x"), mx.sym.var("weights")]
    return mx.gluon.SymbolBlock(mx.sym.load_json(model(*inputs).tojson()), inputs)


def test_a_graph_that_changes_in_place(model):
    edges = hub_edges(RNG, SIZE, 900)
    plain = plain_graph(*edges, (SIZE, SIZE))
    check(model, plain, *edges)
    graph = mxdgl.Graph(plain)
    writes = [
        lambda other: other.copyto(plain),
        lambda other: mx.nd.identity(other, out=graph),
        lambda other: mxdgl.Graph(other).copyto(graph),
    ]
    for count in 900, 300, 5000, 5000:
        for write in writes:
            edges = hub_edges(RNG, SIZE, count)
            write(plain_graph(*edges, (SIZE, SIZE)))
            for same in graph, graph, plain:
                check(model, same, *edges)


def test_graphs_that_reuse_the_memory_of_others(model):
    for i in range(20):
        edges = hub_edges(RNG, SIZE, 900)
        graph = mxdgl.from_edges(*edges, SIZE) if i % 3 else plain_graph(*edges, (SIZE, SIZE))
        check(model, graph, *edges)
        del graph
        mx.nd.waitall()


def test_samplers_notice_changes_in_place():
    def star(hub):
        return plain_graph(np.arange(2, 5002), np.full(5000, hub), (5002, 5002))

    graph, weights = mxdgl.Graph(star(0)), mx.nd.zeros(5000)
    outward = sampling.NeighborSampler([1], edge_dir="out", parent_degrees=True)
    weighted, negatives = sampling.NeighborSampler([1], weights), sampling.ByDegree(3)
    for hub, heavy in (0, 7), (0, 99), (1, 99), (0, 5):
        if graph.in_degrees(hub) == 0:
            mx.nd.identity(star(hub), out=graph)
        weights[:] = mx.nd.arange(5000) == heavy
        for _ in range(2):
            assert sampling.random_walk(graph, [9], 1).asnumpy().tolist() == [[9, hub]]
            assert outward.sample(graph, [9])[0].asnumpy().tolist() == [9, hub]
            assert weighted.sample(graph, [hub])[0].asnumpy().tolist() == [hub, heavy + 2]
            assert negatives(graph, np.array([9]))[1].tolist() == [hub] * 3
            found = graph.edge_ids([9, 9, 1, 5001], [hub, 1 - hub, hub, hub])
            assert found.asnumpy().tolist() == [7, -1, -1, 4999]


def test_it_is_made_once_and_freed_with_the_graph():
    code = """
        import ctypes, mxdgl, mxnet as mx, numpy as np

        class Info(ctypes.Structure):
            _fields_ = [(name, ctypes.c_uint) for name in "a b c d mapped e f heap g h".split()]

        mallinfo = ctypes.CDLL(None).mallinfo
        mallinfo.restype = Info
        src, dst = np.random.default_rng(0).integers(1000, size=(2, 1_000_000))
        x, weights = mx.nd.ones((1000, 1)), mx.nd.ones(len(src))
        x.attach_grad()
        model = mxdgl.nn.GraphConv(1, 1, weight=False, bias=False)
        model.hybridize()

        def report():
            mx.nd.waitall()
            info = mallinfo()
            print((info.mapped + info.heap) / len(src))

        def use(graph):
            with mx.autograd.record():
                result = model(graph, x)
            result.backward()
            mxdgl.sampling.random_walk(graph, range(1000), 1, prob=weights)

        use(mxdgl.from_edges(src, dst))
        report()
        graph = mxdgl.from_edges(src, dst)
        report()
        for wrapper in graph, mxdgl.Graph(graph):
            use(wrapper)
            report()
        del graph, wrapper
        report()
    """
    start, built, used, again, freed = map(float, run_python(code=code).stdout.split())
    # Narrow columns, the transpose, the reverse for walks, and their tables.
    expected = [16, 4 + 8 + 16 + 12, 0, 0]
    assert np.allclose(
        [built - start, used - built, again - used, freed - start], expected, atol=1.5
    )


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_sampler_draws_from_the_graph_that_it_is_given(duplicate):
    graph, sampler = mxdgl.from_edges([1], [0], 10), sampling.NeighborSampler([1])
    sampler.sample(graph, [0])
    sampler = duplicate(sampler)
    mxdgl.from_edges([2], [0], 10).copyto(graph)
    assert sampler.sample(graph, [0])[0].asnumpy().tolist() == [0, 2]


def test_a_malformed_graph_is_refused_each_time():
    storage = ([0, 1], [1, 7], [0, 1, 2, 2])
    graph = mxdgl.Graph(mx.nd.sparse.csr_matrix(storage, shape=(3, 3), dtype="int64"))
    for _ in range(2):
        with raises(r"columns of graph must be in \[0, 3\)"):
            sampling.random_walk(graph, [1], 2).asnumpy()


def test_edges_follow_a_change_of_ids():
    src, dst = np.array([3, 2, 1, 0]), np.array([0, 1, 1, 2])
    graph = mxdgl.Graph(plain_graph(src, dst, (4, 4)))
    for ids in [2, 0, 3, 1], [0, 1, 2, 3], [3, 0, 0, 1], [0, 9, 1, 2], [1, 3, 2, 0]:
        plain_graph(src, dst, (4, 4), np.array(ids)).copyto(graph)
        order = np.argsort(ids, kind="stable")
        first = [ids.index(each) for each in ids]
        for _ in range(2):
            assert np.array_equal([x.asnumpy() for x in graph.edges()], [src[order], dst[order]])
            found = [x.asnumpy() for x in graph.find_edges(ids)]
            assert np.array_equal(found, [src[first], dst[first]])
        for missing in {-1, 2, 4} - set(ids):
            with raises(str(missing), ValueError):
                graph.find_edges([missing])
