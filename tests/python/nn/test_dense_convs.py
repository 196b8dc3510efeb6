import numpy as np
import pytest
from mxdgl import nn

from support.arrays import array
from support.checks import assert_close, raises
from support.layers import Sample, cheb, check_gradients, check_layer, dense, randomize, value

SAMPLE = Sample()
X = array(SAMPLE.x)
WEIGHTED = SAMPLE.matrix(SAMPLE.weights) + 0.01
SYMMETRIC = WEIGHTED + WEIGHTED.T


@pytest.mark.parametrize(
    "norm, widths", [("both", (5, 3)), ("right", (5, 6)), ("left", (0, 3)), ("none", (5, 5))]
)
def test_dense_graph_conv(norm, widths):
    adj = WEIGHTED[3:]
    into, out_of = adj.sum(axis=1, keepdims=True).clip(1), adj.sum(axis=0).clip(1)
    divisor = {"both": np.sqrt(into * out_of), "right": into, "left": out_of, "none": 1}[norm]
    check_layer(
        lambda: nn.DenseGraphConv(*widths, norm, activation="tanh"),
        [array(adj, "f"), X],
        lambda layer: np.tanh(adj / divisor @ SAMPLE.x @ value(layer.weight) + value(layer.bias)),
    )


@pytest.mark.parametrize("widths, is_pair", [((5, 3), True), ((5, 6), False), ((0, 3), False)])
def test_dense_sage_conv(widths, is_pair):
    adj, own = WEIGHTED[:4], SAMPLE.x[5:] if is_pair else SAMPLE.x[:4]
    mean = (adj @ SAMPLE.x + own) / (adj.sum(axis=1, keepdims=True) + 1)
    check_layer(
        lambda: nn.DenseSAGEConv(*widths, norm=lambda x: 1 - x, activation="relu"),
        [array(adj, "f"), (X, array(own)) if is_pair else X],
        lambda layer: 1 - dense(layer.fc, mean).clip(0),
    )


@pytest.mark.parametrize("widths", [(5, 6), (0, 3)])
def test_dense_cheb_conv(widths):
    degrees = SYMMETRIC.sum(axis=1).clip(1)
    matrix = SYMMETRIC / np.sqrt(np.outer(degrees, degrees))
    largest = np.linalg.eigvalsh(np.eye(9) - matrix).max()
    inputs = [array(SYMMETRIC, "f"), X]
    layer = check_layer(
        lambda: nn.DenseChebConv(*widths, 3), inputs, lambda x: cheb(x, matrix, largest, SAMPLE.x)
    )
    assert_close(layer(*inputs, [1.5]), cheb(layer, matrix, 1.5, SAMPLE.x))
    with raises("lambda_max must be one value, got 2"):
        layer(*inputs, [1.5, 2])


@pytest.mark.parametrize(
    "dense_layer, sparse_layer, extra",
    [
        (nn.DenseGraphConv(5, 3), nn.GraphConv(5, 3), []),
        (nn.DenseSAGEConv(5, 3), nn.SAGEConv(5, 3, "gcn"), []),
        (nn.DenseChebConv(5, 3, 3), nn.ChebConv(5, 3, 3), [1.5]),
    ],
    ids=["gcn", "sage", "cheb"],
)
def test_a_matrix_of_integers_gives_what_its_graph_does(dense_layer, sparse_layer, extra):
    dense_inputs, sparse_inputs = (
        [x, X, *extra] for x in (array(SAMPLE.counts, "i"), SAMPLE.graph)
    )
    expected = randomize(sparse_layer, *sparse_inputs)(*sparse_inputs).asnumpy()
    assert_close(randomize(dense_layer, *dense_inputs)(*dense_inputs), expected)
    with raises("adj must be a dense matrix, got csr storage"):
        dense_layer(*sparse_inputs)


def test_gradients_reach_the_matrix():
    inputs = [array(WEIGHTED), X]
    check_gradients(nn.DenseGraphConv(5, 3), inputs)
    check_gradients(nn.DenseSAGEConv(5, 3), inputs)
    check_gradients(nn.DenseChebConv(5, 3, 3), [*inputs, array([1.5])])
