from functools import partial

import numpy as np
import pytest

from gpu.host import OperatorError, Sparse
from gpu.support import (
    FEATURE_TYPES,
    assert_close,
    assert_matches,
    assert_same,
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
    result, slope = (
        f(x) for f in reference.ACTIVATIONS[None if activation == "none" else activation]
    )

    def expected(upstream):
        return (
            result if upstream is None else (result, [upstream * slope, (upstream * slope).sum(0)])
        )

    assert_matches(run, "bias_activation", [data, bias], [0, 1], expected, activation=activation)


@pytest.mark.parametrize("dtype", FEATURE_TYPES)
@pytest.mark.parametrize("transposes", [True, False])
def test_linear(run, transposes, dtype):
    x, w, b = (features(*shape, dtype=dtype) for shape in ((70, 9), (5, 9), (5,)))
    stored = (lambda y: y) if transposes else (lambda y: y.T.copy())
    total = x.astype(float) @ w.T + b

    def expected(upstream):
        if upstream is None:
            return total
        g = upstream.astype(float) * (total > 0)
        return np.maximum(total, 0), [g @ w, stored(g.T @ x), g.sum(0)]

    options = {"activation": "relu", "transpose_weight": transposes}
    assert_matches(run, "linear", [x, stored(w), b], [0, 1, 2], expected, **options)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_the_options_of_linear_agree_with_the_cpu(cpu, gpu, is_sparse):
    g, seed = random_graph(), np.float32(2 * (features(64) > 0))
    rows, depth = g.shape
    x = g.holding(features(len(g))) if is_sparse else features(rows, depth)
    factors = [x, features(6, depth), features(rows + 2, 3), features(6, 3), seed]
    shared = {"second": True, "first_rows": True, "input_dropout": 0.4}
    for rest, widths, options in (
        ([], [4, 2], {"splits": [4, 2], "no_bias": True}),
        (
            [features(6), features(rows, 6), seed[::-1].copy(), features(rows, 6)],
            [6],
            {"residual": True, "activation": "elu", "dropout": 0.3, "proxy": True},
        ),
    ):
        upstream = [features(rows, width, seed=1) for width in widths]
        inputs = *factors, *rest
        runs = (
            run("linear", *inputs, upstream=upstream, **shared, **options) for run in (gpu, cpu)
        )
        assert_same(*runs, assert_close)


@pytest.mark.parametrize("dtype", FEATURE_TYPES)
@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_softmax_cross_entropy(run, reduction, dtype):
    logits, labels = features(50, 41, dtype=dtype), np.arange(50) % 42 - 1
    upstream = features(50 if reduction == "none" else 1, dtype=np.result_type(dtype, "float32"))
    loss, gradient = reference.softmax_cross_entropy(logits, labels, reduction, upstream)
    outputs, gradients = run(
        "softmax_cross_entropy", logits, labels, upstream=upstream, reduction=reduction
    )
    assert_close(outputs[0], loss)
    assert_close(gradients[0], gradient)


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
    with pytest.raises(OperatorError, match=r"must hold ids in \[0, 5\), got 5"):
        run("dropout", features(5, 3), upstream=Sparse((5, 3), features(2, 3), ids([1, 5])))


@pytest.mark.parametrize("reducer", reference.REDUCERS)
def test_merge_relations(run, reducer):
    graphs, x = [random_graph(count=12, seed=seed) for seed in range(3)], features(11, 5)
    inputs = [part for g in graphs for part in (g.csr, run("spmm", g.csr, x, reduce=reducer)[0])]
    src, dst = np.concatenate([[g.src, g.dst] for g in graphs], axis=1)
    (merged,) = run("merge_relations", *inputs, num_relations=3, reduce=reducer)
    assert_close(merged, reference.spmm(src, dst, 13, "copy_lhs", reducer, x, None))


@pytest.mark.parametrize("dtype", FEATURE_TYPES)
@pytest.mark.parametrize("is_training", [False, True])
def test_batch_norm(run, is_training, dtype):
    x, (gamma, beta) = features(150, 5, dtype=dtype), features(2, 5, dtype=dtype)
    running = tuple(features(2, 5, dtype=np.promote_types(dtype, "float32")) ** 2)

    def expected(upstream):
        return reference.batch_norm(
            x, gamma, beta, None, None if is_training else running, upstream
        )

    inputs = [x, gamma, beta, *running, np.full(64, not is_training, np.float32)]
    assert_matches(run, "batch_norm", inputs, [0, 1, 2], expected, no_bias=True)
