"""A hybridized block leaves out what a call does not need, and nothing else."""

import mxnet as mx
import pytest
from mxdgl import nn, ops

from support.arrays import array
from support.checks import assert_close, run_python
from support.layers import Sample, randomize, run_with_gradients
from support.modes import FLAGS, Lambda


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


@pytest.mark.parametrize("flags", [None, *FLAGS.values()])
def test_a_gradient_adds_up_behind_a_sum(flags):
    graph, x, constant = Sample().graph, array(Sample().x), array(Sample().x)
    block = Lambda(lambda F, graph, a, b: ops.copy_u_sum(graph, F.elemwise_add(a, b)))
    block.hybridize(flags is not None, **flags or {})
    x.attach_grad("add")
    for _ in range(3):
        with mx.autograd.record():
            result = block(graph, x, constant)
        result.backward()
    assert_close(x.grad[:, 0], 3 * Sample().counts.sum(axis=0))


def test_plain_blocks_are_called_as_before():
    class Comparable(Lambda):
        __hash__ = None

    x = mx.nd.eye(2)
    block = Comparable(lambda F, rows, x: F.dot(rows, x))
    block.hybridize()
    assert_close(block(x.tostype("csr"), x), x.asnumpy())
    assert_close(Lambda(lambda F, x: -x).forward(x=x), -x.asnumpy())
