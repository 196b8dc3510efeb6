import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn

from support.arrays import array
from support.checks import assert_close, raises
from support.layers import Sample, check_layer


@pytest.mark.parametrize(
    "kind, reduce", [(nn.SumPooling, np.sum), (nn.AvgPooling, np.mean), (nn.MaxPooling, np.max)]
)
def test_a_row_for_each_graph(kind, reduce):
    sample = Sample()
    batch = mxdgl.batch(mxdgl.from_edges([], [], size) for size in (4, 0, 5))
    expected = np.stack([reduce(sample.x[:4], axis=0), np.zeros(5), reduce(sample.x[4:], axis=0)])
    check_layer(kind, [batch, array(sample.x)], lambda _: expected)
    assert_close(kind()(sample.graph, array(sample.x)), reduce(sample.x, axis=0, keepdims=True))


def test_a_symbol_needs_the_sizes():
    with raises("SumPooling: inside a hybridized block, batch_num_nodes is required"):
        nn.SumPooling()(mx.sym.var("graph"), mx.sym.var("x"))
