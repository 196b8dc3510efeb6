"""A layer's Dense children can be watched and replaced, although their products are fused."""

from functools import partial

import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn

from support.arrays import array
from support.checks import assert_close
from support.layers import Sample, randomize, run_with_gradients

SAMPLE = Sample(num_dst=4)
CHILDREN = [
    (partial(nn.SAGEConv, 5, 6), "fc_self", 4),
    (partial(nn.SAGEConv, 5, 6), "fc_neigh", 4),
    (partial(nn.SAGEConv, 5, 3), "fc_self", 4),
    (partial(nn.SAGEConv, 5, 3), "fc_neigh", 9),
    (partial(nn.SAGEConv, 5, 3, "gcn"), "fc_neigh", 4),
    (partial(nn.SAGEConv, 5, 3, "pool"), "fc_pool", 9),
    (partial(nn.GATConv, 5, 3, 2), "fc", 9),
    (partial(nn.GATConv, (5, 5), 3, 2), "fc_dst", 4),
    (partial(nn.GATConv, 5, 3, 2, residual=True), "res_fc", 4),
    (partial(nn.RelGraphConv, 5, 3, 2), "fc_self", 4),
]


def inputs_for(layer):
    etypes = [array(np.arange(30) % 2)] if isinstance(layer, nn.RelGraphConv) else []
    return [SAMPLE.graph, array(SAMPLE.x), *etypes]


class Doubled(mx.gluon.nn.Dense):
    def hybrid_forward(self, F, x, **parameters):
        return 2 * super().hybrid_forward(F, x, **parameters)


@pytest.mark.parametrize(("make", "name", "rows"), CHILDREN)
def test_a_hook_sees_the_childs_result_and_changes_nothing(make, name, rows):
    layer, seen = make(activation="relu"), []
    inputs = inputs_for(layer)
    expected = run_with_gradients(randomize(layer, *inputs), inputs)
    getattr(layer, name).register_forward_hook(lambda _, __, out: seen.append(len(out)))
    for actual, wanted in zip(run_with_gradients(layer, inputs), expected, strict=True):
        assert_close(actual, wanted)
    assert seen == [rows]


@pytest.mark.parametrize(("make", "name", "_"), CHILDREN)
@pytest.mark.parametrize("is_hybrid", [False, True])
def test_a_replaced_child_is_called(make, name, _, is_hybrid):
    layer, changed = make(), make()
    inputs, child = inputs_for(layer), getattr(layer, name)
    units, in_units = child.weight.shape
    setattr(changed, name, Doubled(units, use_bias=child.bias is not None, in_units=in_units))
    changed.hybridize(is_hybrid)
    randomize(layer, *inputs)
    for parameter in child.collect_params().values():
        parameter.set_data(2 * parameter.data())
    assert_close(randomize(changed, *inputs)(*inputs), layer(*inputs).asnumpy())


def test_the_summary_counts_the_childrens_parameters(capsys):
    layer = nn.SAGEConv(5, 6)
    layer.initialize()
    layer.summary(*inputs_for(layer))
    assert "Total params: 66" in capsys.readouterr().out
