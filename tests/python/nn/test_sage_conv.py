import numpy as np
import pytest
from mxdgl.nn import SAGEConv

from support import reference
from support.arrays import array
from support.checks import assert_close, raises
from support.layers import Sample, check_layer, dense, randomize, whole_and_block


def formula(layer, kind, sample, own, weights):
    def reduce(reducer, x):
        return reference.spmm(sample.src, sample.dst, len(own), "mul", reducer, x, weights)

    if kind == "gcn":
        degrees = sample.counts.sum(axis=1, keepdims=True)
        return dense(layer.fc_neigh, (own + reduce("sum", sample.x)) / (degrees + 1))
    if kind == "pool":
        neighbours = reduce("max", dense(layer.fc_pool, sample.x).clip(0))
    else:
        neighbours = reduce("mean", sample.x)
    return dense(layer.fc_self, own) + dense(layer.fc_neigh, neighbours)


@pytest.mark.parametrize("kind", ["mean", "gcn", "pool"])
@pytest.mark.parametrize("in_feats, out_feats", [(5, 3), (5, 8), (None, 8)])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_matches_the_formula(kind, in_feats, out_feats, is_weighted):
    for sample in whole_and_block():
        weights = sample.weights if is_weighted else np.ones(30)
        arguments = (kind, sample, sample.x[: sample.shape[0]], weights)
        check_layer(
            lambda: SAGEConv(in_feats, out_feats, kind),
            [sample.graph, array(sample.x), array(weights) if is_weighted else None],
            lambda layer, arguments=arguments: formula(layer, *arguments),
        )


@pytest.mark.parametrize("kind", ["mean", "pool"])
def test_destinations_with_features_of_their_own(kind):
    sample, own = Sample(num_dst=12), Sample(num_src=12, width=2).x
    check_layer(
        lambda: SAGEConv((5, 2), 3, kind, activation="relu", norm=lambda x: 2 * x),
        [sample.graph, (array(sample.x), array(own))],
        lambda layer: 2 * formula(layer, kind, sample, own, np.ones(30)).clip(0),
    )


@pytest.mark.parametrize("kind", ["mean", "gcn", "pool"])
def test_extra_axes_are_independent(kind):
    sample = Sample()
    layer = randomize(SAGEConv(5, 3, kind), sample.graph, array(sample.x))
    copies = [sample.x * scale for scale in range(9)]
    expected = np.stack([layer(sample.graph, array(x)).asnumpy() for x in copies], axis=1)
    assert_close(layer(sample.graph, array(np.stack(copies, axis=1))), expected)


def test_bad_arguments():
    with raises("SAGEConv: aggregator_type must be one of mean, gcn, pool, got 'lstm'"):
        SAGEConv(2, 2, "lstm")
    with raises(r"SAGEConv: feat_drop must be in \[0, 1\), got 1"):
        SAGEConv(2, 2, "mean", feat_drop=1)


def test_one_row_does_not_stand_for_all_destinations():
    sample, layer = Sample(), SAGEConv(5, 8)
    layer.initialize()
    with raises("must have .* shape"):
        layer(sample.graph, (array(sample.x), array(sample.x[:1])))
