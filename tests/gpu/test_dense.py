from functools import partial

import numpy as np
import pytest

from gpu.host import Sparse
from gpu.support import (
    FEATURE_TYPES,
    assert_close,
    assert_matches,
    features,
    ids,
    random_graph,
    reference,
)


@pytest.mark.parametrize("dtype", FEATURE_TYPES)
@pytest.mark.parametrize(
    ("lengths", "depth", "width"), [([3, 0, 65, 1], 70, 67), ([0, 1100, 2], 5, 3)]
)
def test_grouped_products(run, lengths, depth, width, dtype):
    in_order = np.repeat(range(len(lengths)), lengths)
    shuffled = np.random.default_rng(0).permutation(in_order)
    a, b = (
        features(len(in_order), depth, dtype=dtype),
        features(len(lengths), depth, width, dtype=dtype),
    )
    for name, index, groups in (
        ("segment_mm", in_order, ids(lengths)),
        ("gather_mm", shuffled, shuffled),
    ):
        expected = partial(reference.gather_mm, a, b, index)
        assert_matches(run, name, [a, b, groups], [0, 1], expected)


@pytest.mark.parametrize("dtype", FEATURE_TYPES)
@pytest.mark.parametrize("width", [5, 16])
def test_gather_rows(run, width, dtype):
    data, rows = features(9, width, dtype=dtype), np.array([7, 0, 7, 3], np.float32)

    def expected(upstream):
        at = rows.astype(int)
        return data[at] if upstream is None else (data[at], [reference.scatter(upstream, at, data)])

    assert_matches(run, "gather_rows", [data, rows], [0], expected)


@pytest.mark.parametrize("activation", ["none", "relu", "elu"])
def test_bias_activation(run, activation):
    data, bias = features(300, 7), features(7)
    x = data.astype(float) + bias
    result, slope = {
        "none": (x, 1),
        "relu": (np.maximum(x, 0), x > 0),
        "elu": (np.where(x < 0, np.expm1(x), x), np.exp(np.minimum(x, 0))),
    }[activation]

    def expected(upstream):
        return (
            result if upstream is None else (result, [upstream * slope, (upstream * slope).sum(0)])
        )

    assert_matches(run, "bias_activation", [data, bias], [0, 1], expected, activation=activation)


def test_csr_features_are_made_dense(run):
    g = random_graph()
    values, dense = features(len(g)), np.zeros(g.shape)
    np.add.at(dense, (g.dst, g.src), values)
    assert_close(run("dropout", g.holding(values))[0], dense)


def test_row_sparse_gradients_are_made_dense(run):
    upstream = Sparse((5, 3), features(2, 3), ids([1, 4]))
    dense = np.zeros((5, 3))
    dense[[1, 4]] = upstream.values
    assert_close(run("dropout", features(5, 3), upstream=upstream)[1][0], dense)


@pytest.mark.parametrize("reducer", reference.REDUCERS)
def test_merge_relations(run, reducer):
    graphs, x = [random_graph(count=12, seed=seed) for seed in range(3)], features(11, 5)
    inputs = [part for g in graphs for part in (g.csr, run("spmm", g.csr, x, reduce=reducer)[0])]
    src, dst = np.concatenate([[g.src, g.dst] for g in graphs], axis=1)
    (merged,) = run("merge_relations", *inputs, num_relations=3, reduce=reducer)
    assert_close(merged, reference.spmm(src, dst, 13, "copy_lhs", reducer, x, None))
