import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn

from support.arrays import array
from support.checks import assert_close
from support.layers import Sample, check_layer, dense, randomize, run_with_gradients

X = Sample().x


@pytest.mark.parametrize("in_feats", [5, None])
def test_matches_numpy(in_feats):
    check_layer(lambda: nn.Linear(in_feats, 3), [array(X)], lambda layer: dense(layer, X))
    make = lambda: nn.Linear(in_feats, 3, False, "tanh")  # noqa: E731
    check_layer(make, [array(X)], lambda layer: np.tanh(dense(layer, X)))


def test_it_loads_the_parameters_of_dense(tmp_path):
    theirs, ours = randomize(mx.gluon.nn.Dense(3, "relu"), array(X)), nn.Linear(0, 3, True, "relu")
    theirs.save_parameters(str(tmp_path / "dense.params"))
    ours.load_parameters(str(tmp_path / "dense.params"))
    for actual, wanted in zip(
        *(run_with_gradients(x, [array(X)]) for x in (ours, theirs)), strict=True
    ):
        assert_close(actual, wanted)


@pytest.mark.parametrize("kind", [nn.GraphConv, nn.SAGEConv, nn.GATConv])
@pytest.mark.parametrize("in_feats", [5, 0])
def test_graph_layers_take_sparse_features(kind, in_feats, capfd):
    sample = Sample(num_dst=4)
    x = array(sample.x * (sample.x > 0))
    for is_hybrid in False, True:
        layer = kind(in_feats, 3, 2) if kind is nn.GATConv else kind(in_feats, 3)
        layer.hybridize(is_hybrid)
        results = run_with_gradients(
            randomize(layer, sample.graph, x), [sample.graph, x.tostype("csr")]
        )
        expected = run_with_gradients(layer, [sample.graph, x])
        for actual, wanted in zip(results, [expected[0], *expected[2:]], strict=True):
            assert_close(actual, wanted)
    assert "fallback" not in capfd.readouterr().err


def test_a_mask_in_place_of_nodes_is_noticed():
    with pytest.warns(UserWarning, match="nodes looks like a mask"):
        nn.CrossEntropyLoss()(mx.nd.ones((4, 3)), mx.nd.zeros(4), array([0, 1, 1, 0]))


@pytest.mark.parametrize(
    "bad", [mx.nd.ones((2, 5), dtype="int32"), mx.nd.ones((2, 5)).tostype("row_sparse")]
)
def test_a_hybridized_error_names_the_product(bad):
    layer = nn.Linear(5, 3)
    layer.initialize()
    layer.hybridize()
    with pytest.raises(mx.MXNetError, match=r"linear(_proxy)?: data must"):
        layer(bad).wait_to_read()
