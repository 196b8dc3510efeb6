import contextlib

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn

from cuda_mxnet.device import GPU, later_step, measured, without_kernels
from support.checks import assert_close
from support.layer_cases import LAYERS, Model, with_edge_features
from support.layers import leaves, randomize

MODES = {
    "imperative": {"active": False},
    "hybridized": {},
    "static": {"static_alloc": True, "static_shape": True},
    "fused": {},
}
# These run kernels of MXNet's that the mock lacks, so only their shapes are compared.
UNCOMPARED = ("agnn", "dense_cheb", "gated", "gin", "gine", "sort_pooling")
# The waits and sorts of layers that take edge types, node ids or the sizes of a batch's graphs.
COSTS_OF_IDS = {
    **dict.fromkeys(("rel", "rel_basis", "rel_bdd"), (1, 2)),
    **dict.fromkeys(("sum_pooling", "avg_pooling", "max_pooling"), (1, 0)),
    "rel_ids": (2, 2),
    "gated": (3, 6),
    "sort_pooling": (1, 1),
    "attention_pooling": (2, 0),
    "set2set": (6, 0),
}
pytestmark = pytest.mark.filterwarnings("ignore:Parameter hgtconv.* is not used")


def is_features(x):
    return x.stype == "default" and x.dtype == np.float32


def moved(layer, inputs, ctx):
    layer.collect_params().reset_ctx(ctx)
    inputs = [(mxdgl.Graph(x) if x.stype == "csr" else x).as_in_context(ctx) for x in inputs]
    for x in filter(is_features, inputs):
        x.attach_grad()
    return inputs


def step(layer, inputs):
    with mx.autograd.record():
        outputs = leaves(layer(*inputs))
    mx.autograd.backward(outputs)


def outputs_and_gradients(layer, inputs, ctx):
    inputs = moved(layer, inputs, ctx)
    with mx.autograd.record():
        outputs = leaves(layer(*inputs))
    rng = np.random.default_rng(2)
    mx.autograd.backward(outputs, [mx.nd.array(rng.normal(size=y.shape), ctx) for y in outputs])
    learned = [p.grad() for p in layer.collect_params().values() if p.grad_req != "null"]
    results = [*outputs, *(x.grad for x in filter(is_features, inputs)), *learned]
    assert all(x.ctx == ctx for x in results)
    return [x.asnumpy() for x in results]


@pytest.fixture
def flags(mode, monkeypatch):
    monkeypatch.setenv("MXNET_USE_FUSION", str(int(mode == "fused")))
    return MODES[mode]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", LAYERS)
def test_every_layer(name, mode, flags):
    if (name, mode) == ("rel_ids", "fused"):
        pytest.skip("its ids would come from a fused kernel, which does nothing here")
    make_layer, make_inputs = LAYERS[name]
    inputs = make_inputs(12)
    layer = randomize(make_layer(), *inputs)
    expected = outputs_and_gradients(layer, inputs, mx.cpu())
    layer.hybridize(**flags)
    with measured() as usage:
        found = outputs_and_gradients(layer, inputs, GPU)
    assert not set(usage.skipped) - {"fused"} or name in UNCOMPARED
    for actual, wanted in zip(found, expected, strict=True):
        assert actual.shape == wanted.shape
        if not usage.skipped:
            assert_close(actual, wanted)


@pytest.mark.parametrize("mode", ["imperative", "hybridized", "static"])
@pytest.mark.parametrize("name", LAYERS)
def test_a_later_step_waits_and_sorts_only_for_ids(name, flags):
    make_layer, make_inputs = LAYERS[name]
    inputs = make_inputs(400)
    layer = randomize(make_layer(), *inputs)
    layer.hybridize(**flags)
    inputs = moved(layer, inputs, GPU)
    usage = later_step(lambda: step(layer, inputs))
    assert (usage.waits, usage.sorts) == COSTS_OF_IDS.get(name, (0, 0))
    assert usage.bytes_to_host + usage.bytes_to_device < 200  # Less than a byte for each node.


def test_attention_weights_pass_through_mxnets_fusion():
    layer = nn.GATConv(4, 3, 2, edge_feats=2)
    model = Model(layer, lambda layer, *inputs: layer(*inputs, get_attention=True))
    model.initialize()
    model.hybridize()
    _, weights, *_ = outputs_and_gradients(model, with_edge_features(12), GPU)
    assert weights.shape == (36, 2, 1)


@pytest.mark.parametrize("mode", ["imperative", "hybridized", "static"])
@pytest.mark.parametrize("name", LAYERS)
def test_eight_layers_on_70_000_nodes(name, mode, flags):
    """From eight consumers on, MXNet could give a graph a dense gradient, which takes 20 GB."""
    make_layer, make_inputs = LAYERS[name]
    inputs = make_inputs(70_000)
    chained = [is_features(x) for x in inputs]

    def call(layer, *inputs):
        """Each layer's features depend on all that went before, whatever its result's shape."""
        F, total = mx.sym if isinstance(inputs[0], mx.sym.Symbol) else mx.nd, 0
        for _ in range(8):
            total = sum((y.sum() for y in leaves(layer(*inputs))), total)
            inputs = [
                F.broadcast_add(x, total) if c else x for x, c in zip(inputs, chained, strict=True)
            ]
        return total

    model = Model(randomize(make_layer(), *inputs), call)
    model.hybridize(**flags)
    # A hybridized result for each edge takes its length from a kernel.
    needs_kernels = name == "gat_attention" and mode != "imperative"
    inputs = moved(model, inputs, GPU)
    with contextlib.nullcontext() if needs_kernels else without_kernels(), measured() as usage:
        step(model, inputs)
    assert usage.peak_bytes < 500 << 20
