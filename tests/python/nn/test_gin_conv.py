import mxnet as mx
import numpy as np
import pytest
from mxdgl.nn import GINConv, GINEConv

from support import reference
from support.arrays import array
from support.checks import assert_close, raises
from support.layers import check_layer, dense, run_with_gradients, value, whole_and_block


@pytest.mark.parametrize("reducer", ["sum", "mean", "max"])
@pytest.mark.parametrize("learn_eps", [False, True])
def test_matches_the_formula(reducer, learn_eps):
    for sample in whole_and_block():

        def formula(layer, sample=sample):
            edges = (sample.src, sample.dst, sample.shape[0])
            neighbours = reference.spmm(*edges, "mul", reducer, sample.x, sample.weights)
            own = (1 + (value(layer.eps) if learn_eps else 0.5)) * sample.x[: sample.shape[0]]
            return np.tanh(dense(layer.apply_func, own + neighbours))

        check_layer(
            lambda: GINConv(mx.gluon.nn.Dense(3), reducer, 0.5, learn_eps, "tanh"),
            [sample.graph, array(sample.x), array(sample.weights)],
            formula,
        )


@pytest.mark.parametrize("reducer", ["sum", "mean", "max"])
def test_an_eps_of_zero_is_fused_with_the_same_gradients(reducer):
    for sample in whole_and_block():
        inputs = [sample.graph, array(sample.x), array(sample.weights)]
        edges = (sample.src, sample.dst, sample.shape[0])
        neighbours = reference.spmm(*edges, "mul", reducer, sample.x, sample.weights)
        expected = neighbours + sample.x[: sample.shape[0]]
        fused = check_layer(lambda: GINConv(None, reducer), inputs, lambda _, x=expected: x)
        apart = run_with_gradients(GINConv(None, reducer, init_eps=1e-30), inputs)
        for actual, wanted in zip(run_with_gradients(fused, inputs), apart, strict=True):
            assert_close(actual, wanted)


@pytest.mark.parametrize("eps, learn_eps", [(0, False), (0.5, True)])
def test_edge_features(eps, learn_eps):
    edge_feat = np.random.default_rng(0).normal(size=(30, 5)).astype("float32")
    for sample in whole_and_block():

        def formula(layer, sample=sample):
            edges = (sample.src, sample.dst, sample.shape[0])
            neighbours = reference.spmm(*edges, "add_relu", "sum", sample.x, edge_feat)
            own = (1 + (value(layer.eps) if learn_eps else eps)) * sample.x[: sample.shape[0]]
            return dense(layer.apply_func, own + neighbours)

        inputs = [sample.graph, array(sample.x), array(edge_feat)]
        check_layer(lambda: GINEConv(mx.gluon.nn.Dense(3), eps, learn_eps), inputs, formula)
    with raises("GINEConv: edge_feat is required"):
        GINEConv()(*inputs[:2], None)
