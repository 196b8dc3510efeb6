import numpy as np
import pytest
from mxdgl import nn

from support.arrays import array
from support.checks import assert_close, raises
from support.layers import Sample, check_gradients, check_layer


@pytest.mark.parametrize("norm", ["both", "right", "none"])
def test_matches_the_formula(norm):
    sample = Sample(num_dst=4)
    matrix = sample.matrix(sample.weights)
    into, out_of = matrix.sum(axis=1)[sample.dst] + 0.5, matrix.sum(axis=0)[sample.src] + 0.5
    expected = sample.weights / {"both": np.sqrt(into * out_of), "right": into, "none": 1}[norm]
    inputs = [sample.graph, array(sample.weights)]
    check_layer(lambda: nn.EdgeWeightNorm(norm, eps=0.5), inputs, lambda _: expected)
    check_gradients(nn.EdgeWeightNorm(norm), inputs)


def test_equal_weights_give_graph_convs_norm_and_zeros_stay():
    sample, norm = Sample(), nn.EdgeWeightNorm()
    graph, x = sample.graph, array(sample.x)
    plain, weighted = (nn.GraphConv(5, 5, name, False, False) for name in ("both", "none"))
    weights = array(np.full(30, 3), "f")
    assert_close(weighted(graph, x, norm(graph, weights)), plain(graph, x).asnumpy())
    assert_close(norm(graph, 0 * weights), np.zeros(30))


def test_bad_input():
    with raises("EdgeWeightNorm: norm must be one of both, right, none, got 'left'"):
        nn.EdgeWeightNorm("left")
    with raises("edge ids"):
        nn.EdgeWeightNorm()(Sample().graph, array([1, 2], "f"))
