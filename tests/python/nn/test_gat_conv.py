import mxnet as mx
import numpy as np
import pytest
from mxdgl.nn import GATConv

from support import reference
from support.arrays import array
from support.checks import assert_close
from support.layers import Sample, check_layer, dense, randomize, value, whole_and_block


class WithAttention(GATConv):
    def __call__(self, graph, feat):
        return super().__call__(graph, feat, get_attention=True)


def formula(layer, sample, own, residual=False):
    shape = (-1, *layer.attn_l.shape[1:])
    sources = dense(layer.fc, sample.x).reshape(shape)
    destinations = dense(layer.fc_dst or layer.fc, own).reshape(shape)
    src_score = (sources * value(layer.attn_l)).sum(axis=2, keepdims=True)
    dst_score = (destinations * value(layer.attn_r)).sum(axis=2, keepdims=True)
    result, weights = reference.attention(
        sample.src, sample.dst, len(own), sources, src_score, dst_score
    )
    if residual:
        result += (dense(layer.res_fc, own) if layer.res_fc else own).reshape(shape)
    return np.tanh(result + value(layer.bias)), weights


@pytest.mark.parametrize("kind", [GATConv, WithAttention])
@pytest.mark.parametrize(
    "sizes, residual", [((5, 3, 2), False), ((0, 3, 2), True), ((5, 1, 5), True)]
)
def test_matches_the_formula(kind, sizes, residual):
    for sample in whole_and_block():
        count, arguments = (
            1 + (kind is WithAttention),
            (sample, sample.x[: sample.shape[0]], residual),
        )
        check_layer(
            lambda: kind(*sizes, residual=residual, activation="tanh"),
            [sample.graph, array(sample.x)],
            lambda layer, count=count, arguments=arguments: formula(layer, *arguments)[:count],
        )


@pytest.mark.parametrize("in_feats, width", [((5, 2), 2), (5, 5)])
def test_destinations_with_features_of_their_own(in_feats, width):
    sample, own = Sample(num_dst=12), Sample(num_src=12, width=width).x
    check_layer(
        lambda: GATConv(in_feats, 3, 2, residual=True, activation="tanh"),
        [sample.graph, (array(sample.x), array(own))],
        lambda layer: formula(layer, sample, own, residual=True)[0],
    )


def test_a_hybridized_layer_switches_to_returning_attention():
    sample = Sample()
    inputs = (sample.graph, array(sample.x))
    layer = randomize(GATConv(5, 3, 2), *inputs)
    layer.hybridize()
    plain = layer(*inputs).asnumpy()
    result, attention = layer(*inputs, get_attention=True)
    assert attention.shape == (30, 2, 1)
    assert_close(result, plain)
    assert_close(layer(*inputs), plain)


@pytest.mark.parametrize("rates", [{"feat_drop": 0.5}, {"attn_drop": 0.5}])
def test_dropout_acts_only_in_training(rates):
    sample = Sample()
    inputs = (sample.graph, array(sample.x))
    layer, plain = (
        randomize(GATConv(5, 3, 2, **rates), *inputs),
        randomize(GATConv(5, 3, 2), *inputs),
    )
    layer.hybridize(static_alloc=True)
    assert_close(layer(*inputs), plain(*inputs).asnumpy())
    with mx.autograd.train_mode():
        assert not np.allclose(layer(*inputs).asnumpy(), layer(*inputs).asnumpy())


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_it_takes_the_result_of_a_single_head(is_hybrid):
    sample, layer = Sample(num_dst=4), GATConv(5, 3, 2)
    x = array(sample.x)
    expected = randomize(layer, sample.graph, x)(sample.graph, x, get_attention=True)
    layer.hybridize(is_hybrid)
    results = layer(sample.graph, x.expand_dims(1), get_attention=True)
    for actual, wanted in zip(results, expected, strict=True):
        assert_close(actual, wanted.asnumpy())
