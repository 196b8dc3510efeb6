import mxnet as mx
import numpy as np
import pytest
import scipy.linalg
from mxdgl.nn import RelGraphConv

from support.arrays import array, plain_graph
from support.checks import assert_close, raises
from support.layers import (
    Sample,
    check_layer,
    dense,
    randomize,
    run_with_gradients,
    value,
    whole_and_block,
)

ETYPES = np.arange(30) % 3  # Type 3 has no edges.


@pytest.mark.parametrize("options", [{}, {"regularizer": "basis", "num_bases": 2}])
@pytest.mark.parametrize("in_feat, self_loop", [(5, True), (None, False)])
@pytest.mark.parametrize("has_norm", [False, True])
def test_matches_the_formula(options, in_feat, self_loop, has_norm):
    for sample in whole_and_block():

        def formula(layer, sample=sample):
            matrices = value(layer.weight)
            if options:
                matrices = np.tensordot(value(layer.coefficients), matrices, 1)
            norm = sample.weights if has_norm else 1
            total = sum(
                sample.matrix(norm * (i == ETYPES)) @ sample.x @ w for i, w in enumerate(matrices)
            )
            own = dense(layer.fc_self, sample.x[: len(total)]) if self_loop else 0
            return np.tanh(total + own + value(layer.bias))

        layer = check_layer(
            lambda: RelGraphConv(in_feat, 3, 4, activation="tanh", self_loop=self_loop, **options),
            [
                sample.graph,
                array(sample.x),
                array(ETYPES),
                array(sample.weights[:, None]) if has_norm else None,
            ],
            formula,
        )
        assert not (layer.coefficients if options else layer.weight).grad()[3].asnumpy().any()


def test_block_diagonal_matrices():
    sample = Sample(num_dst=4, width=6)

    def formula(layer):
        matrices = (scipy.linalg.block_diag(*blocks) for blocks in value(layer.weight))
        total = sum(sample.matrix(i == ETYPES) @ sample.x @ w for i, w in enumerate(matrices))
        return total + dense(layer.fc_self, sample.x[:4]) + value(layer.bias)

    inputs = [sample.graph, array(sample.x), array(ETYPES)]
    assert check_layer(lambda: RelGraphConv(6, 4, 3, "bdd", 2), inputs, formula).weight.shape == (
        3,
        2,
        3,
        2,
    )


@pytest.mark.parametrize("options", [{}, {"regularizer": "basis", "num_bases": 2}])
@pytest.mark.parametrize("num_dst", [9, 4])
def test_node_ids_stand_for_one_hot_features(options, num_dst):
    sample, nodes = Sample(num_dst), np.arange(9) * 2 % 7
    one_hot = [sample.graph, array(np.eye(7)[nodes], "float32"), array(ETYPES)]
    inputs = [sample.graph, array(nodes), array(ETYPES)]
    layer = check_layer(
        lambda: RelGraphConv(7, 3, 4, **options), inputs, lambda x: x(*one_hot).asnumpy()
    )
    result, _, *expected = run_with_gradients(layer, one_hot)
    for actual, wanted in zip(run_with_gradients(layer, inputs), [result, *expected], strict=True):
        assert_close(actual, wanted)


def test_stored_weights_and_layer_norm():
    sample = Sample()
    inputs = (array(sample.x), array(ETYPES))
    layer = RelGraphConv(5, 6, 3, bias=False, self_loop=False, layer_norm=True)
    layer.initialize()
    expected = layer(sample.graph, *inputs, norm=array(sample.weights)).asnumpy()
    assert np.allclose(expected[sample.dst].std(axis=1), 1, atol=1e-3)
    order = np.argsort(sample.dst, kind="stable")
    weighted = plain_graph(sample.src, sample.dst, sample.shape, sample.weights)
    assert_close(layer(weighted, inputs[0], array(ETYPES[order])), expected)


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_a_graph_without_edges(is_hybrid):
    x, layer = Sample().x, RelGraphConv(5, 3, 2, bias=False)
    layer.hybridize(is_hybrid)
    inputs = [plain_graph([], [], (9, 9)), array(x), array([], "int64")]
    with mx.np_shape(is_hybrid):
        result, *_ = run_with_gradients(randomize(layer, *inputs), inputs)
    assert_close(result, dense(layer.fc_self, x))
    assert not layer.weight.grad().asnumpy().any()


def test_bad_input():
    sample = Sample()
    with raises(r"ids in \[0, 2\), got 2"):
        randomize(RelGraphConv(5, 3, 2), sample.graph, array(sample.x), array(ETYPES))
    with raises("RelGraphConv: regularizer must be one of basis, bdd, got 'l2'"):
        RelGraphConv(5, 3, 2, "l2")
    with raises("RelGraphConv: with 'bdd', in_feat and out_feat must be given as multiples"):
        RelGraphConv(5, 4, 2, "bdd")
    with raises("RelGraphConv: node ids as feat need in_feat to be given"):
        randomize(RelGraphConv(None, 3, 3), sample.graph, array(np.arange(9)), array(ETYPES))
    with raises("RelGraphConv: num_bases needs regularizer='basis'"):
        RelGraphConv(5, 3, 2, num_bases=2)


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_sparse_features(is_hybrid):
    sample, layer = Sample(), RelGraphConv(5, 3, 2)
    x, etypes = array(sample.x * (sample.x > 0)), array(np.arange(30) % 2)
    expected = randomize(layer, sample.graph, x, etypes)(sample.graph, x, etypes).asnumpy()
    layer.hybridize(is_hybrid)
    assert_close(layer(sample.graph, x.tostype("csr"), etypes), expected)
