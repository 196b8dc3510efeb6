"""Subclasses of GraphLayer that compose operators on edges with Gluon's layers."""

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import ops
from mxnet.gluon import nn

from support.arrays import array, plain_graph
from support.checks import assert_close, finite_differences, raises
from support.layers import Sample, leaves, randomize
from support.modes import FLAGS, Lambda, import_exported
from support.own_layers import OWN_LAYERS, EdgeDense, Normalized

each_layer = pytest.mark.parametrize("make", OWN_LAYERS)
each_mode = pytest.mark.parametrize("hybridized", [False, True])


def sample(num_edges=30, **sizes):
    s = Sample(**sizes)
    s.src, s.dst = s.src[:num_edges], s.dst[:num_edges]
    s.graph, s.counts = plain_graph(s.src, s.dst, s.shape), s.matrix(1)
    s.edge_x = np.random.default_rng(3).normal(size=(num_edges, 4)).astype("float32")
    return s


def inputs_of(layer, s):
    extra = [s.edge_x] if hasattr(layer, "takes_edge_features") else []
    return [s.graph, *map(array, [s.x, *extra])]


def ready(make, s, flags=None):
    layer = make()
    layer.hybridize(flags is not None, **flags or {})
    return randomize(layer, *inputs_of(layer, s))


def run_with_gradients(layer, inputs):
    """The outputs, and then the gradients of the features and of the parameters."""
    gradients = [array(np.ones(x.shape, "float32")) for x in inputs[1:]]
    mx.autograd.mark_variables(inputs[1:], gradients)  # attach_grad refuses an empty array.
    with mx.autograd.record():
        outputs = leaves(layer(*inputs))
    rng = np.random.default_rng(2)
    mx.autograd.backward(outputs, [array(rng.normal(size=y.shape), y.dtype) for y in outputs])
    learned = [p.grad() for p in layer.collect_params().values() if p.grad_req != "null"]
    return [x.asnumpy() for x in (*outputs, *gradients, *learned)]


def check_formula(layer, s, results):
    for actual, wanted in zip(results, leaves(layer.formula(s)), strict=False):
        assert_close(actual, wanted, scale=1)


@each_layer
def test_values_and_gradients_under_every_flag(make):
    """One layer meets the same nodes with other edges, then none, and then a block."""
    samples = [sample(), sample(20), sample(0), sample(num_dst=4)]
    layer = ready(make, samples[0])
    expected = [run_with_gradients(layer, inputs_of(layer, s)) for s in samples]
    for s, results in zip(samples, expected, strict=True):
        check_formula(layer, s, results)
    for mode, flags in FLAGS.items():
        layer = ready(make, samples[0], flags)
        for s, results in zip(samples, expected, strict=True):
            pairs = zip(run_with_gradients(layer, inputs_of(layer, s)), results, strict=True)
            for actual, wanted in pairs:
                assert_close(actual, wanted, context=mode, scale=10)


def test_the_gradient_is_the_formulas():
    s = sample()
    layer, x = ready(EdgeDense, s), array(s.x)
    x.attach_grad()
    with mx.autograd.record():
        result = layer(s.graph, x)
    result.backward()

    def formula(x):
        s.x = x
        return layer.formula(s)

    assert_close(x.grad, finite_differences(formula, [s.x.astype(float)], 1)[0])


@each_layer
@each_mode
def test_the_first_graph_may_have_no_edges(make, hybridized):
    layer = ready(make, sample(0), {} if hybridized else None)
    for s in sample(0), sample():
        check_formula(layer, s, run_with_gradients(layer, inputs_of(layer, s)))


@each_layer
def test_an_export_runs_on_other_graphs(make, tmp_path):
    layer = ready(make, sample(), {})
    layer.export(str(tmp_path / "model"))
    loaded = import_exported(tmp_path / "model", len(inputs_of(layer, sample())))
    for s in sample(num_dst=6, num_src=12, seed=1), sample(0):
        check_formula(layer, s, run_with_gradients(loaded, inputs_of(layer, s)))


@each_mode
def test_a_step_without_edges_teaches_the_edges_layers_nothing(hybridized):
    layer = ready(lambda: Normalized(0.5), sample(), {} if hybridized else None)
    parameters = layer.collect_params()
    trainer = mx.gluon.Trainer(parameters, "sgd")
    states = []
    for s in sample(), sample(0), sample(0, num_dst=3):
        with mx.autograd.record():
            loss = (layer(s.graph, array(s.x)) - 1) ** 2
        loss.backward()
        trainer.step(1)
        states.append([x.data().asnumpy().tolist() for x in parameters.values()])
    assert states[0] == states[1] == states[2]
    assert np.isfinite(layer.mlp[1].running_var.data().asnumpy()).all()


@each_mode
def test_only_some_relations_have_no_edges(hybridized):
    full, empty = sample(), sample(0)
    graphs = {("n", "a", "n"): full.graph, ("n", "b", "n"): empty.graph}
    layer = mxdgl.nn.HeteroGraphConv({"a": EdgeDense(), "b": EdgeDense()})
    layer.initialize()
    layer.hybridize(hybridized)
    for name, order in ("a", list), ("b", reversed):
        given = dict(zip(graphs, order(graphs.values()), strict=True))
        assert_close(layer(given, {"n": array(full.x)})["n"], layer.mods[name].formula(full))


class Total(mx.gluon.HybridBlock):
    """A plain block that computes on edges itself."""

    def __init__(self):
        super().__init__()
        self.fc = nn.Dense(2, "tanh", bias_initializer="ones")

    def hybrid_forward(self, F, graph, feat):
        return F.sum(self.fc(ops.copy_u(graph, feat)), axis=0)


def test_a_plain_block_needs_hybridizing_for_a_graph_without_edges():
    block, feat = Total(), mx.nd.ones((3, 4))
    block.initialize()
    block(mxdgl.from_edges([0], [2]), feat).wait_to_read()
    with raises("(?s)no edges.*GraphLayer"):
        block(mxdgl.from_edges([], [], 3), feat)
    block.hybridize()
    assert block(mxdgl.from_edges([], [], 3), feat).asnumpy().tolist() == [0, 0]


def test_a_layer_that_cannot_be_traced_runs_as_it_is():
    layer = mxdgl.nn.GINConv(lambda rows: rows / rows.shape[0])
    assert_close(layer(mxdgl.from_edges([], [], 4), mx.nd.ones((4, 2))), np.full((4, 2), 0.25))


def test_a_late_error_names_the_cure():
    class Untraceable(EdgeDense):
        def hybrid_forward(self, F, graph, feat):
            return super().hybrid_forward(F, graph, feat) / feat.shape[1]

    layer = ready(Untraceable, sample())
    with mx.np_shape(True), raises("(?s)no edges.*could be hybridized"):
        layer(*inputs_of(layer, sample(0)))


@each_mode
def test_mistakes_are_noticed_on_a_graph_without_edges(hybridized):
    layer, s = EdgeDense(), sample(0)
    layer.hybridize(hybridized)
    with raises("not been initialized", RuntimeError):
        layer(s.graph, array(s.x))
    layer.initialize()
    assert_close(layer(s.graph, (array(s.x), array(s.x))), np.zeros((9, 3)))
    with raises("lhs must have one row for each"):
        layer(s.graph, (array(s.x[:8]), array(s.x)))
    assert_close(layer(s.graph, array(s.x)), np.zeros((9, 3)))


def test_a_width_that_cannot_be_inferred_names_the_cure():
    def function(F, graph, feat, mask):
        return block.fc(F.contrib.boolean_mask(ops.copy_u(graph, feat), mask))

    block = Lambda(function)
    block.fc = nn.Dense(2)
    block.initialize()
    block.hybridize()
    with raises("shape of .*weight.*in_units"):
        block(mxdgl.from_edges([0], [1]), mx.nd.ones((2, 4)), mx.nd.ones(1))


def test_a_plain_block_infers_its_widths_on_a_large_plain_csr():
    size, block = 50_000, Total()
    block.initialize()
    block.hybridize()
    block(plain_graph([0], [1], (size, size)), mx.nd.ones((size, 3)))
    assert block.fc.weight.shape == (2, 3)


@pytest.mark.parametrize("flags", FLAGS.values(), ids=FLAGS)
def test_a_residual_of_known_shape_meets_a_sum_of_unknown_shape(flags):
    block = Lambda(lambda F, g, x: 2 * (F.relu(x) + ops.copy_e_sum(g, ops.copy_u(g, x))))
    block.hybridize(**flags)
    for s in sample(), sample(20):
        assert_close(block(s.graph, array(s.x)), 2 * (np.maximum(s.x, 0) + s.counts @ s.x))


def test_expand_as_pair():
    graph, feat = mxdgl.from_edges([2], [0], (3, 2)), mx.nd.arange(3)
    src, dst = mxdgl.nn.GraphLayer.expand_as_pair(feat, graph)
    assert src is feat and dst.asnumpy().tolist() == [0, 1]
    pair = mxdgl.nn.GraphLayer.expand_as_pair([feat, dst], graph)
    assert pair[0] is feat and pair[1] is dst
