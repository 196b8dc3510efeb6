import mxnet as mx
import numpy as np
import pytest
from mxdgl.nn import BatchNorm

from support.arrays import array
from support.checks import assert_close
from support.layers import run_with_gradients
from support.modes import FLAGS, import_exported

BATCHES = [np.random.default_rng(n).normal(2, 3, size=(n, 5)).astype("float32") for n in (9, 30, 4)]


def train(layer, dtype="float32"):
    """The results and gradients of a few steps, and then a prediction."""
    layer.initialize()
    steps = [x for batch in BATCHES for x in run_with_gradients(layer, [array(batch, dtype)])]
    return [*steps, layer(array(BATCHES[0], dtype)).asnumpy()]


@pytest.mark.parametrize("mode", ["imperative", *FLAGS])
@pytest.mark.parametrize("in_feats, activation", [(None, "relu"), (5, "tanh")])
def test_it_trains_as_gluons_does(mode, in_feats, activation):
    theirs = mx.gluon.nn.HybridSequential()
    theirs.add(mx.gluon.nn.BatchNorm(momentum=0.6), mx.gluon.nn.Activation(activation))
    ours = BatchNorm(in_feats, 0.6, activation=activation)
    ours.hybridize(mode != "imperative", **FLAGS.get(mode, {}))
    for actual, wanted in zip(train(ours), train(theirs), strict=True):
        assert_close(actual, wanted, scale=1)


def test_it_loads_gluons_parameters_and_exports_them(tmp_path):
    theirs, ours, x = mx.gluon.nn.BatchNorm(), BatchNorm(dropout=0.5), array(BATCHES[0])
    expected = train(theirs)[-1]
    theirs.save_parameters(path := str(tmp_path / "model"))
    ours.load_parameters(path)
    ours.hybridize()
    assert_close(ours(x), expected)
    ours.export(path)
    assert_close(import_exported(path, 1)(x), expected)
    with mx.autograd.train_mode():
        assert 10 < (ours(x).asnumpy() == 0).sum() < 35


def test_float16_keeps_its_statistics_in_float32():
    layer = BatchNorm(5)
    layer.cast("float16")
    np.testing.assert_allclose(train(layer, "float16")[-1], train(BatchNorm())[-1], atol=0.02)
    assert layer.running_var.data().dtype == np.float32
