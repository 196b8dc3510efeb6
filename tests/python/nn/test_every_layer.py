"""Large graphs, deferred initialisation and export, for each layer."""

import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn

from support.arrays import array, plain_graph
from support.checks import assert_close, run_python
from support.layer_cases import (
    LAYERS,
    Model,
    graph_and_features,
    sequential,
    with_edge_types,
    with_sizes,
)
from support.layers import leaves, randomize, run_with_gradients

pytestmark = pytest.mark.filterwarnings("ignore:Parameter hgtconv.* is not used")


@pytest.mark.parametrize("np_shape", [False, True])
@pytest.mark.parametrize("name", LAYERS)
def test_deferred_initialisation_on_a_large_plain_graph(name, np_shape, capfd):
    make_layer, make_inputs = LAYERS[name]
    inputs, results = make_inputs(50_000), []
    with mx.np_shape(np_shape):
        for is_hybrid in (False, True):
            layer = make_layer()
            layer.hybridize(is_hybrid, static_alloc=True)
            results.append(run_with_gradients(randomize(layer, *inputs), inputs))
    for plain, hybrid in zip(*results, strict=True):
        assert_close(hybrid, plain)
    assert "fallback" not in capfd.readouterr().err


def test_exports_run_in_a_new_process_on_another_graph(tmp_path):
    expected = {}
    for name, (make_layer, make_inputs) in LAYERS.items():
        layer = make_layer()
        layer.hybridize()
        randomize(layer, *make_inputs(20)).export(str(tmp_path / name))
        other = make_inputs(60_000)
        mx.nd.save(str(tmp_path / f"{name}.inputs"), leaves(other))
        layer.hybridize(False)
        expected[name] = leaves(layer(*other))
    run_python(
        *(str(tmp_path / name) for name in LAYERS),
        code="""
        import sys
        from support.modes import import_exported, mx
        for prefix in sys.argv[1:]:
            inputs = mx.nd.load(f"{prefix}.inputs")
            mx.nd.save(f"{prefix}.outputs", import_exported(prefix, len(inputs))(*inputs))
        """,
    )
    for name, outputs in expected.items():
        for actual, wanted in zip(
            mx.nd.load(str(tmp_path / f"{name}.outputs")), outputs, strict=True
        ):
            assert_close(actual, wanted.asnumpy(), context=name)


def after_products():
    """Under AMP, these layers are given the float16 result of a product."""

    def call(layers, graph, x, sizes):
        linear, tag, cheb, pool = layers
        return tag(graph, x := linear(x)), cheb(graph, x, 1.5), pool(graph, x, sizes)

    layers = nn.Linear(4, 4), nn.TAGConv(4, 4), nn.ChebConv(4, 4, 2), nn.SortPooling(2)
    return Model(sequential(*layers), call)


@pytest.mark.parametrize("is_hybrid", [False, True])
@pytest.mark.parametrize("name", LAYERS)
def test_gradients_add_up_over_passes(name, is_hybrid):
    make_layer, make_inputs = LAYERS[name]
    inputs = make_inputs(12)
    layer = randomize(make_layer(), *inputs)
    layer.hybridize(is_hybrid)
    once = run_with_gradients(layer, inputs)
    learnt = [x for x in layer.collect_params().values() if x.grad_req != "null"]
    for parameter in learnt:
        parameter.grad_req = "add"
    run_with_gradients(layer, inputs)
    twice = run_with_gradients(layer, inputs)
    for i in range(-len(learnt), 0):
        assert_close(twice[i], 2 * once[i], scale=1)


WITH_WEIGHTS = LAYERS | {
    "gat_known": (lambda: nn.GATConv(4, 3, 2, activation="elu"), graph_and_features),
    "gin": (lambda: nn.GINConv(nn.Linear(0, 3), learn_eps=True), graph_and_features),
    "rel_norm": (lambda: nn.RelGraphConv(4, 16, 3, layer_norm=True), with_edge_types),
    "after_products": (after_products, with_sizes),
    "gated_one_type": (lambda: nn.GatedGraphConv(4, 4, 1, 1), graph_and_features),
}


def run_in(dtype, name, is_hybrid):
    make_layer, make_inputs = WITH_WEIGHTS[name]
    inputs = make_inputs(30)
    inputs = [x.astype(dtype) if x.dtype == np.float32 else x for x in inputs]
    layer = make_layer()
    layer.cast(dtype)
    layer.hybridize(is_hybrid)
    return run_with_gradients(randomize(layer, *inputs), inputs)


def assert_near(results, expected, context):
    """Within what several roundings to float16 add up to."""
    for actual, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(actual, wanted, 0, 0.01 * np.abs(wanted).max(), err_msg=context)


def test_saved_parameters_load_into_a_new_layer(tmp_path):
    for name, (make_layer, make_inputs) in WITH_WEIGHTS.items():
        inputs, loaded = make_inputs(10), make_layer()
        if (layer := randomize(make_layer(), *inputs)).collect_params().keys():
            layer.save_parameters(str(tmp_path / name))
            loaded.load_parameters(str(tmp_path / name))
            assert_close(leaves(loaded(*inputs))[0], leaves(layer(*inputs))[0].asnumpy())


@pytest.mark.parametrize("name", WITH_WEIGHTS)
def test_float16(name):
    for is_hybrid in False, True:
        results = run_in("float16", name, is_hybrid)
        assert all(result.dtype == "float16" for result in results)
        assert_near(results, run_in("float32", name, False), name)


@pytest.mark.parametrize("target", ["float16", "bfloat16"])
def test_after_amp_init(target):
    run_python(
        code=f"""
        from nn.test_every_layer import *
        from mxnet.contrib import amp
        expected = {{name: run_in("float32", name, False) for name in WITH_WEIGHTS}}
        amp.init("{target}")
        for name in WITH_WEIGHTS:
            for is_hybrid in False, True:
                assert_near(run_in("float32", name, is_hybrid), expected[name], name)
        layer = nn.GATConv(4, 3, 2, feat_drop=0.5, attn_drop=0.5)
        layer.hybridize()
        inputs = graph_and_features(30)
        assert run_with_gradients(randomize(layer, *inputs), inputs)[0].any()
        is_rounded = run_in("float32", "graph_conv", True)[0] != expected["graph_conv"][0]
        assert is_rounded.any() == {target == "float16"}
        """
    )


@pytest.mark.parametrize("name", ["graph_conv", "sage_mean", "sage_pool", "gat", "gat_known"])
def test_a_graph_of_no_nodes(name):
    layer = randomize(WITH_WEIGHTS[name][0](), *graph_and_features(5))
    with mx.np_shape(True):
        for _ in range(2):
            results = run_with_gradients(layer, graph_and_features(0))
            assert len(results[0]) == 0 and not any(result.any() for result in results)
            layer.hybridize()


@pytest.mark.parametrize(
    "name",
    ["tag", "sg", "cheb", "agnn", "edge", "edge_norm", "gmm", "nn", "gated", "weighted_gcn"],
)
def test_a_graph_without_edges(name):
    """The nodes get what they do as isolated nodes of a larger graph."""
    edge_norm = lambda: nn.EdgeConv(0, 3, batch_norm=True), graph_and_features
    make_layer, make_inputs = (LAYERS | {"edge_norm": edge_norm})[name]
    _, x, *edge_data = make_inputs(6)
    edge_data = [data.asnumpy() for data in edge_data]
    larger = [plain_graph([4, 5], [5, 4], (6, 6)), x, *(array(data[:2]) for data in edge_data)]
    empty = [plain_graph([], [], (4, 4)), x[:4].copy(), *(array(data[:0]) for data in edge_data)]
    layer = randomize(make_layer(), *larger)
    expected = layer(*larger).asnumpy()[:4]
    for _ in range(2):
        result, *gradients = run_with_gradients(layer, empty)
        assert_close(result, expected)
        assert all(np.isfinite(gradient).all() for gradient in gradients)
        layer.hybridize()
