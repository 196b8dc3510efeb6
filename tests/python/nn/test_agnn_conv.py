import numpy as np
import pytest
from mxdgl import nn

from support.arrays import array, plain_graph
from support.checks import assert_close
from support.layers import Sample, check_gradients, check_layer, run_with_gradients, value


def formula(sample, own, beta):
    keys, queries = (
        x / np.linalg.norm(x, axis=1, keepdims=True).clip(1e-12) for x in (sample.x, own)
    )
    weights = np.exp(beta * (keys[sample.src] * queries[sample.dst]).sum(axis=1, keepdims=True))
    return sample.reduce(weights / sample.reduce(weights)[sample.dst] * sample.x[sample.src])


@pytest.mark.parametrize("num_dst, is_pair", [(9, False), (4, False), (4, True)])
def test_matches_the_formula_and_ignores_stored_weights(num_dst, is_pair):
    sample = Sample(num_dst)
    graph = plain_graph(sample.src, sample.dst, sample.shape, sample.weights)
    own = sample.x[5:] if is_pair else sample.x
    feat = (array(sample.x), array(own)) if is_pair else array(sample.x)
    check_layer(nn.AGNNConv, [graph, feat], lambda layer: formula(sample, own, value(layer.beta)))


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_fixed_beta_and_rows_of_zeros_and_of_large_values(dtype):
    sample, layer = Sample(), nn.AGNNConv(2.0, learn_beta=False)
    sample.x[1], sample.x[2] = 0, 200
    layer.cast(dtype)
    layer.initialize()
    result, gradient = run_with_gradients(layer, [sample.graph, array(sample.x, dtype)])
    assert_close(result, formula(sample, sample.x, 2))
    assert not np.isnan(gradient).any()


def test_gradients():
    sample = Sample(num_dst=4)
    check_gradients(nn.AGNNConv(), [sample.graph, array(sample.x)])
