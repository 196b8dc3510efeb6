import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn, ops

from support.arrays import array
from support.checks import assert_close, raises
from support.layer_cases import sequential
from support.layers import Sample, check_layer, randomize, value

SAMPLE = Sample()


def convolutions():
    return sequential(nn.GraphConv(0, 4, "none"), nn.GraphConv(0, 3, "none"))


def formula(model, matrices):
    hidden = SAMPLE.x
    for layer, matrix in zip(model, matrices, strict=True):
        hidden = matrix @ hidden @ value(layer.weight) + value(layer.bias)
    return hidden


def test_one_graph_or_one_for_each_layer():
    x, block = array(SAMPLE.x), Sample(num_dst=4)
    check_layer(convolutions, [SAMPLE.graph, x], lambda m: formula(m, [SAMPLE.counts] * 2))
    model = check_layer(
        convolutions,
        [[SAMPLE.graph, block.graph], x],
        lambda model: formula(model, [SAMPLE.counts, block.counts]),
    )
    assert isinstance(model[:1], nn.Sequential) and model[:1](block.graph, x).shape == (4, 4)
    with raises("one for each of the 2 layers, got 1"):
        model([SAMPLE.graph], x)


def test_several_results_become_several_arguments():
    class Step(nn.GraphLayer):
        def hybrid_forward(self, F, graph, x, weights):
            return ops.u_mul_e_sum(graph, x, weights), 2 * weights

    matrix = SAMPLE.matrix(SAMPLE.weights)
    check_layer(
        lambda: sequential(Step(), Step()),
        [SAMPLE.graph, array(SAMPLE.x), array(SAMPLE.weights)],
        lambda _: [2 * matrix @ matrix @ SAMPLE.x, 4 * SAMPLE.weights],
    )


def test_pooling_sees_the_batch_even_when_hybridized():
    row = (SAMPLE.x + SAMPLE.counts @ SAMPLE.x).sum(axis=0)
    check_layer(
        lambda: sequential(nn.GINConv(), nn.SumPooling()),
        [mxdgl.batch([SAMPLE.graph] * 2), array(np.vstack([SAMPLE.x, -SAMPLE.x]))],
        lambda _: np.stack([row, -row]),
    )


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_layers_of_rows_are_called_without_the_graph(is_hybrid):
    sample, model = Sample(), nn.Sequential()
    model.add(
        nn.Linear(5, 4),
        nn.GINConv(),
        nn.BatchNorm(4),
        mx.gluon.nn.Activation("tanh"),
        nn.Dropout(0.5),
    )
    model.initialize()
    model.hybridize(is_hybrid)
    hidden = model[0](array(sample.x)).asnumpy()
    expected = np.tanh((hidden + sample.counts @ hidden) / np.sqrt(1 + 1e-5))
    assert_close(model(sample.graph, array(sample.x)), expected)


def test_gluons_layers_are_called_without_the_graph():
    gluon, x = mx.gluon.nn, array(SAMPLE.x)
    names = "ELU", "SELU", "GELU", "Swish", "PReLU", "GroupNorm", "Flatten"
    layers = [getattr(gluon, name)() for name in names]
    layers += [gluon.LeakyReLU(0.1), gluon.InstanceNorm(), mx.gluon.contrib.nn.Identity()]
    layers += [gluon.HybridLambda("tanh"), gluon.HybridLambda(lambda F, x, factor=2: factor * x)]
    layers.append(nested := gluon.HybridSequential())
    nested.add(gluon.Dense(3), gluon.ELU())
    gat = randomize(nn.GATConv(5, 3, 2), SAMPLE.graph, x)
    for layer in layers:
        layer.initialize()
        expected, model = layer(gat(SAMPLE.graph, x)).asnumpy(), sequential(gat, layer)
        assert_close(model(SAMPLE.graph, x), expected, context=layer)
        model.hybridize()
        assert_close(model(SAMPLE.graph, x), expected, context=layer)
        model.hybridize(False)


def test_gluons_wrappers_of_a_users_code_may_take_the_graph():
    class Stack(mx.gluon.nn.HybridSequential):
        def hybrid_forward(self, F, graph, x):
            return ops.copy_u_sum(graph, x)

    model = sequential(Stack(), mx.gluon.nn.HybridLambda(lambda F, g, x: ops.copy_u_sum(g, x)))
    assert_close(model(SAMPLE.graph, array(SAMPLE.x)), SAMPLE.counts @ SAMPLE.counts @ SAMPLE.x)
