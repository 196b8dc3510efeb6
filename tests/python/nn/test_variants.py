"""A hybridized block leaves out what a call does not need, and nothing else."""

import mxnet as mx
import pytest
from mxdgl import nn

from support.arrays import array
from support.checks import assert_close, run_python
from support.layers import Sample, randomize, run_with_gradients
from support.modes import FLAGS


def make(flags=None):
    sample, layer = Sample(), nn.GATv2Conv(5, 3, 2, edge_feats=1)
    inputs = [sample.graph, array(sample.x), array(sample.weights[:, None])]
    layer.hybridize(flags is not None, **flags or {})
    return randomize(layer, *inputs), inputs


def step(layer, inputs):
    with mx.autograd.record():
        result = layer(*inputs)
    result.backward()
    return layer.attn.grad().asnumpy()


@pytest.mark.parametrize("flags", FLAGS.values())
def test_grad_req_may_change_between_calls(flags):
    expected, (layer, inputs) = step(*make()), make(flags)
    for request, total in ("write", 1), ("add", 2), ("write", 1):
        layer.collect_params().setattr("grad_req", request)
        step(layer, inputs)
        assert_close(step(layer, inputs), total * expected)


@pytest.mark.parametrize("flags", FLAGS.values())
def test_inputs_may_be_constant_in_one_call_and_not_in_the_next(flags):
    layer, inputs = make(flags)
    assert_close(step(layer, inputs), step(*make()))
    for actual, wanted in zip(
        run_with_gradients(layer, inputs), run_with_gradients(*make()), strict=True
    ):
        assert_close(actual, wanted)


def test_constant_edge_features_get_no_gradient_array():
    run_python(
        code="""
        import resource
        import mxdgl, mxnet as mx, numpy as np
        graph = mxdgl.from_edges(*np.random.default_rng(0).integers(99, size=(2, 100_000)))
        x, edge_feat = mx.nd.ones((99, 256)), mx.nd.ones((100_000, 256))  # 98 MiB
        layer = mxdgl.nn.GINEConv()
        layer.hybridize()
        x.attach_grad()
        mx.nd.waitall()
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        with mx.autograd.record():
            result = layer(graph, x, edge_feat)
        result.backward()
        assert x.grad.asnumpy()[:, 0].sum() == 100_099
        assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 50 * 1024
        """
    )
