import warnings

import mxdgl
import mxnet as mx
import pytest
from mxnet.gluon import SymbolBlock

from support.arrays import array, plain_graph
from support.checks import assert_close, raises
from support.layers import Sample, randomize
from support.own_layers import Model, Normalized

pytestmark = pytest.mark.filterwarnings("error")


def called(model, *inputs):
    model.hybridize()
    return randomize(model, *inputs or (Sample().graph, array(Sample().x)))


@pytest.mark.parametrize("make", [lambda: mxdgl.nn.GraphConv(0, 3), Model, mxdgl.nn.GINConv])
def test_named_inputs_take_graphs_of_any_size_and_type(make, tmp_path):
    model = called(make())
    symbol, params = mxdgl.export(model, tmp_path / "model", ["graph", "feat"], epoch=3)
    assert params == str(tmp_path / "model-0003.params")
    loaded = SymbolBlock.imports(symbol, ["graph", "feat"], params)
    swapped = SymbolBlock.imports(symbol, ["feat", "graph"], params)
    s = Sample(12, 12, seed=1)
    for graph in s.graph, plain_graph(s.src, s.dst, s.shape, s.weights):
        assert_close(loaded(graph, array(s.x)), model(graph, array(s.x)).asnumpy())
        assert_close(swapped(array(s.x), graph), model(graph, array(s.x)).asnumpy())


def test_gluons_own_export_keeps_its_names_and_its_types(tmp_path):
    model, s = Normalized(), Sample()
    model.cast("float64")
    inputs = s.graph, array(s.x, "float64")
    mxdgl.export(called(model, *inputs), tmp_path / "named", ["graph", "feat"])
    model.mlp[1].running_var.set_data(array([2.0] * 4))
    model.export(path := str(tmp_path / "model"))
    loaded = SymbolBlock.imports(f"{path}-symbol.json", ["data0", "data1"], f"{path}-0000.params")
    assert_close(loaded(*inputs), model(*inputs).asnumpy())


def test_names_follow_the_flattened_arguments_and_may_be_swapped(tmp_path):
    s = Sample(num_dst=4)
    src, dst = array(s.x), array(s.x[5:, :2])
    layer = called(mxdgl.nn.SAGEConv((5, 2), 3), s.graph, (src, dst), None)
    symbol, params = mxdgl.export(layer, tmp_path / "model", ["data2", "data0", "data1"])
    loaded = SymbolBlock.imports(symbol, ["data0", "data1", "data2"], params)
    assert_close(loaded(src, dst, s.graph), layer(s.graph, (src, dst)).asnumpy())


def test_a_model_loads_without_its_parameters(tmp_path):
    symbol, _ = mxdgl.export(called(Model()), tmp_path / "model", ["graph", "feat"])
    loaded = SymbolBlock.imports(symbol, ["graph", "feat"])
    loaded.initialize()
    assert loaded(Sample().graph, array(Sample().x)).shape == (9, 2)


def test_bad_names_write_nothing(tmp_path):
    layer = mxdgl.nn.GraphConv(5, 3)
    with raises("hybridize the model"):
        mxdgl.export(layer, tmp_path / "model", ["graph", "feat"])
    called(layer)
    for names, message in (
        ("gx", "each of the model's 2 inputs"),
        (["x", "x"], "a different name"),
        (["graph", ""], "not empty"),
        (["graph", layer.weight.name], "not name a parameter"),
    ):
        with raises(message):
            mxdgl.export(layer, tmp_path / "model", names)
    assert not list(tmp_path.iterdir())


def test_other_models_import_as_they_do_without_mxdgl(tmp_path):
    called(mx.gluon.nn.Dense(2), mx.nd.ones((1, 3))).export(path := str(tmp_path / "model"))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        SymbolBlock.imports(f"{path}-symbol.json", ["data"], f"{path}-0000.params")
    assert "Cannot decide type" in str(caught[0].message)
