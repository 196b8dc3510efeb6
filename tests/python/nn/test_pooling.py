import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn
from scipy.special import expit, softmax

from support.arrays import array
from support.checks import assert_close, raises
from support.layers import Sample, check_gradients, check_layer, dense, randomize, value

X = Sample().x
BATCH = mxdgl.batch(mxdgl.from_edges([], [], size) for size in (2, 0, 7))
PARTS = X[:2], X[2:2], X[2:]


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


def test_sort_pooling():
    expected = np.zeros((3, 4, 5))
    for rows, part in zip(expected, PARTS, strict=True):
        ranked = sorted(np.sort(part).tolist(), key=lambda row: -row[-1])[:4]
        rows[: len(ranked)] = np.reshape(ranked, (-1, 5))
    check_layer(lambda: nn.SortPooling(4), [BATCH, array(X)], lambda _: expected.reshape(3, 20))


def attend(scores, rows):
    return softmax(scores.ravel()) @ rows if len(rows) else np.zeros(rows.shape[1])


@pytest.mark.parametrize("has_feat_nn", [False, True])
def test_global_attention_pooling(has_feat_nn):
    def reference(layer):
        values = [dense(layer.feat_nn, x) if has_feat_nn else x for x in PARTS]
        return np.stack(
            [attend(dense(layer.gate_nn, x), v) for x, v in zip(PARTS, values, strict=True)]
        )

    def make_layer():
        # A softmax ignores a bias, whose gradient would be only rounding errors.
        gate = nn.Linear(0, 1, bias=False)
        return nn.GlobalAttentionPooling(gate, nn.Linear(0, 3) if has_feat_nn else None)

    check_layer(make_layer, [BATCH, array(X)], reference)


def test_set2set():
    def pool(lstm, part):
        result, outputs, cells = np.zeros(10), np.zeros((2, 5)), np.zeros((2, 5))
        for _ in range(3):
            query = result
            for i in range(2):
                logits = sum(
                    value(getattr(lstm, f"l{i}_{name}_weight")) @ data
                    + value(getattr(lstm, f"l{i}_{name}_bias"))
                    for name, data in (("i2h", query), ("h2h", outputs[i]))
                )
                input_gate, forget_gate, candidate, output_gate = np.split(logits, 4)
                cells[i] = expit(forget_gate) * cells[i] + expit(input_gate) * np.tanh(candidate)
                query = outputs[i] = expit(output_gate) * np.tanh(cells[i])
            result = np.r_[query, attend(part @ query, part)]
        return result

    check_layer(
        lambda: nn.Set2Set(5, 3, 2),
        [BATCH, array(X)],
        lambda layer: np.stack([pool(layer.lstm, part) for part in PARTS]),
    )


def test_gradients():
    for layer in nn.SortPooling(3), nn.GlobalAttentionPooling(nn.Linear(5, 1)), nn.Set2Set(5, 2, 1):
        check_gradients(layer, [BATCH, array(X)])


def test_bad_input():
    with raises("SortPooling: k must be positive, got 0"):
        nn.SortPooling(0)
    with raises("Set2Set: input_dim must be positive, got 0"):
        nn.Set2Set(0, 2, 1)
    layer = nn.GlobalAttentionPooling(nn.Linear(5, 5))
    with raises(r"gate_nn must give a last axis of 1, got \(9, 5\)"):
        randomize(layer, BATCH, array(X))
    layer.hybridize()
    with raises("squeeze"):
        layer(BATCH, array(X))
