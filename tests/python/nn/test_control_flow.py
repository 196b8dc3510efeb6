"""Layers inside the loops and branches of a hybridized block."""

from functools import partial

import mxnet as mx
import pytest
from mxdgl import nn

from support.arrays import array
from support.checks import assert_close
from support.layers import Sample, check_layer, randomize, run_with_gradients


def twice(F, step, x):
    def body(i, x):
        return [], [i + 1, step(x)]

    return F.contrib.while_loop(lambda i, _: i < 2, body, [F.zeros(1), x], max_iterations=2)[1][1]


def branch(F, step, x):
    return F.contrib.cond(F.abs(x).sum() > 0, lambda: step(x), lambda: 2 * x)


def for_each(F, step, x):
    return F.contrib.foreach(lambda x, total: [total + step(x)] * 2, F.stack(x, x * x), x)[0]


class Model(mx.gluon.HybridBlock):
    def __init__(self, flow, kind):
        super().__init__()
        self.flow, self.layer = flow, kind(5, 5)

    def hybrid_forward(self, F, x, *graph):
        return self.flow(F, partial(self.layer, *graph), x)


@pytest.mark.parametrize("flow", [twice, branch])
@pytest.mark.parametrize("kind", [nn.GraphConv, nn.SAGEConv])
def test_graph_layers(flow, kind):
    sample = Sample()
    check_layer(partial(Model, flow, kind), [array(sample.x), sample.graph], lambda _: [])


def test_linear_in_foreach():
    model, inputs = Model(for_each, nn.Linear), [array(Sample().x)]
    expected = run_with_gradients(randomize(model, *inputs), inputs)
    model.hybridize()
    for actual, wanted in zip(run_with_gradients(model, inputs), expected, strict=True):
        assert_close(actual, wanted)
