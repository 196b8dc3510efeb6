import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn

from cuda_mxnet.device import GPU, measured
from support.checks import assert_close
from support.layer_cases import LAYERS, Model, sequential, with_edge_features
from support.layers import leaves, randomize

MODES = {
    "imperative": {"active": False},
    "hybridized": {},
    "static": {"static_alloc": True, "static_shape": True},
    "fused": {},
}
# These run none of MXNet's kernels that the mock lacks, so their values must have been compared.
COMPARED = ("gatv2", "graph_conv", "hetero", "rel_bdd", "sage_mean", "sage_pool", "sum_pooling")
pytestmark = pytest.mark.filterwarnings("ignore:Parameter hgtconv.* is not used")


def outputs_and_gradients(layer, inputs, ctx):
    layer.collect_params().reset_ctx(ctx)
    inputs = [(mxdgl.Graph(x) if x.stype == "csr" else x).as_in_context(ctx) for x in inputs]
    floats = [x for x in inputs if x.stype == "default" and x.dtype == np.float32]
    for x in floats:
        x.attach_grad()
    with mx.autograd.record():
        outputs = leaves(layer(*inputs))
    rng = np.random.default_rng(2)
    mx.autograd.backward(outputs, [mx.nd.array(rng.normal(size=y.shape), ctx) for y in outputs])
    learned = [p.grad() for p in layer.collect_params().values() if p.grad_req != "null"]
    results = [*outputs, *(x.grad for x in floats), *learned]
    assert all(x.ctx == ctx for x in results)
    return [x.asnumpy() for x in results]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", LAYERS)
def test_every_layer(name, mode, monkeypatch):
    if name in ("gat_attention", "rel_ids") and mode != "imperative":
        pytest.skip("its ids or its shapes would come from a kernel that does nothing here")
    monkeypatch.setenv("MXNET_USE_FUSION", str(int(mode == "fused")))
    make_layer, make_inputs = LAYERS[name]
    inputs = make_inputs(12)
    layer = randomize(make_layer(), *inputs)
    expected = outputs_and_gradients(layer, inputs, mx.cpu())
    layer.hybridize(**MODES[mode])
    with measured() as usage:
        found = outputs_and_gradients(layer, inputs, GPU)
    assert not usage.skipped or name not in COMPARED or mode == "fused"
    for actual, wanted in zip(found, expected, strict=True):
        assert actual.shape == wanted.shape
        if not usage.skipped:
            assert_close(actual, wanted)


def test_attention_weights_pass_through_mxnets_fusion():
    layer = nn.GATConv(4, 3, 2, edge_feats=2)
    model = Model(layer, lambda layer, *inputs: layer(*inputs, get_attention=True))
    model.initialize()
    model.hybridize()
    _, weights, *_ = outputs_and_gradients(model, with_edge_features(12), GPU)
    assert weights.shape == (36, 2, 1)


DEEP = {
    "appnp": lambda: [nn.APPNPConv(8, 0.1)],
    "gat": lambda: [nn.GATConv(2, 2, 1) for _ in range(8)],
    "gcn": lambda: [nn.GraphConv(2, 2) for _ in range(8)],
    "gin": lambda: [nn.GINConv() for _ in range(8)],
}


@pytest.mark.parametrize("mode", ["hybridized", "static"])
@pytest.mark.parametrize("name", DEEP)
def test_a_graph_that_is_used_eight_times_gets_no_dense_gradient(name, mode):
    """A dense matrix of 70,000 nodes would take 20 GB."""

    def call(layers, graph, x):
        for layer in layers:
            x = layer(graph, x).reshape((0, -1))
        return x

    graph = mxdgl.from_edges(range(100), range(1, 101), 70_000)
    model = Model(sequential(*DEEP[name]()), call)
    model.initialize()
    model.hybridize(**MODES[mode])
    with measured() as usage:
        outputs_and_gradients(model, [graph, mx.nd.ones((70_000, 2))], GPU)
    assert usage.peak_bytes < 100 << 20
