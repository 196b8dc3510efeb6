"""Models take the batches of Gluon's DataLoader, whose workers put arrays in shared memory."""

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxnet.gluon.data import DataLoader

from support.arrays import array
from support.checks import assert_close
from support.layers import randomize
from support.own_layers import EdgeDense


def batchify(samples):
    graphs, features = zip(*samples, strict=True)
    graph = mxdgl.batch(graphs)
    make = mx.np.array if mx.is_np_array() else array
    return graph, make(np.concatenate(features)), graph.batch_num_nodes()


def samples():
    rng = np.random.default_rng(0)
    graphs = [mxdgl.from_edges(range(size - 1), range(1, size), size) for size in (3, 5, 1, 1, 4)]
    return [(g, rng.normal(size=(g.num_dst, 4)).astype("float32")) for g in graphs]


class Classifier(mx.gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.first, self.second = EdgeDense(), mxdgl.nn.GraphConv(0, 2)
        self.pool = mxdgl.nn.SumPooling()

    def hybrid_forward(self, F, graph, feat, sizes):
        return self.pool(graph, self.second(graph, self.first(graph, feat)), sizes)


def step(model, batch):
    with mx.autograd.record():
        result = model(*batch)
    result.backward()
    return [result.asnumpy(), *(x.grad().asnumpy() for x in model.collect_params().values())]


@pytest.mark.parametrize("is_numpy", [False, True])
def test_batches_from_workers(is_numpy, tmp_path):
    with mx.np_shape(is_numpy), mx.util.np_array(is_numpy):
        expected = list(DataLoader(samples(), 2, batchify_fn=batchify))
        batches = list(DataLoader(samples(), 2, batchify_fn=batchify, num_workers=2))
        assert {feat.ctx.device_type for _, feat, _ in batches} == {"cpu_shared"}
        sizes = [graph.batch_num_nodes().asnumpy().tolist() for graph, _, _ in batches]
        assert sizes == [[3, 5], [1, 1], [4]]

        def check(model):
            for batch, wanted in zip(batches, expected, strict=True):
                for pair in zip(step(model, batch), step(model, wanted), strict=True):
                    assert_close(*pair)

        model = Classifier()
        model.initialize()
        check(model)
        for layer in model.first, model.second, model.pool:
            layer.hybridize()
        check(model)
        model.hybridize(static_alloc=True)
        check(model)
        symbol, params = mxdgl.export(model, tmp_path / "model", names := ["g", "x", "sizes"])
        check(mx.gluon.SymbolBlock.imports(symbol, names, params))


@pytest.mark.parametrize("memory", ["cpu_shared", "cpu_pinned"])
def test_graphs_and_gradients_in_other_host_memory(memory):
    graph, feat, _ = batchify(samples())
    moved = [x.as_in_context(mx.Context(memory)) for x in (graph, feat)]
    layer, pool = randomize(mxdgl.nn.SAGEConv(0, 2), graph, feat), mxdgl.nn.AvgPooling()
    layer.hybridize()
    for g, x in (graph, feat), moved:
        x.attach_grad()
        with mx.autograd.record():
            result = pool(g, layer(g, x)) + pool(g, mxdgl.ops.copy_u_sum(graph, x))[:, :2]
        result.backward()
        assert result.shape == (5, 2) and result.ctx == mx.cpu()
    assert_close(moved[1].grad, feat.grad.asnumpy())


def test_a_layer_that_lives_in_shared_memory_keeps_its_inputs_there():
    layer, ctx = mxdgl.nn.Linear(2, 3), mx.Context("cpu_shared")
    layer.initialize(ctx=ctx)
    layer.hybridize()
    assert layer(mx.nd.ones((1, 2), ctx)).ctx == ctx
