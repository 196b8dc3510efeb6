"""Large graphs, deferred initialisation and export, for each layer."""

import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn

from support.arrays import array, plain_graph, random_edges
from support.checks import assert_close, run_python
from support.layers import leaves, randomize, run_with_gradients


def graph_and_features(num_nodes):
    rng = np.random.default_rng(num_nodes)
    graph = plain_graph(*random_edges(rng, num_nodes, num_nodes, 3 * num_nodes), (num_nodes,) * 2)
    return [graph, array(rng.normal(size=(num_nodes, 4)), "float32")]


LAYERS = {
    "graph_conv": (lambda: nn.GraphConv(0, 3), graph_and_features),
    "sage_mean": (lambda: nn.SAGEConv(0, 3, "mean"), graph_and_features),
    "sage_gcn": (lambda: nn.SAGEConv(0, 3, "gcn"), graph_and_features),
    "sage_pool": (lambda: nn.SAGEConv(0, 3, "pool"), graph_and_features),
}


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
