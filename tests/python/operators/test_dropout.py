import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import ops

from support.arrays import FEATURE_TYPES, array, csr
from support.checks import assert_close, assert_frequencies, raises
from support.contract import check_finite_differences, check_thread_independence
from support.modes import MODES, backward, forward


def drop(F, data):
    return ops.dropout(data, 0.25)


def test_neighbouring_elements_are_dropped_independently():
    mx.random.seed(0)
    with mx.autograd.train_mode():
        is_kept = drop(mx.nd, mx.nd.ones((40_000, 5))).asnumpy() != 0
    ones = np.array([pattern.bit_count() for pattern in range(32)])
    assert_frequencies(np.bincount(is_kept @ 2 ** np.arange(5)), 0.75**ones * 0.25 ** (5 - ones))


def test_the_gradient_has_the_same_mask_in_every_mode():
    for mode in MODES:
        for dtype in FEATURE_TYPES:
            result, (gradient,) = backward(drop, [np.full((201, 7), 3, dtype)], mode=mode)
            assert set(np.unique(result).round(2)) == {0, 4}
            assert_close(gradient, result / 3)


def test_inference_changes_nothing():
    for mode in MODES:
        assert forward(mode, drop, [array([[1.0, 2, 3]])]) == [[[1, 2, 3]]]


def test_two_uses_in_one_graph_draw_apart():
    result, _ = backward(lambda F, x: drop(F, x) - drop(F, x), [np.ones(99)], mode="static_alloc")
    assert result.any()


def test_contract():
    rng = np.random.default_rng(0)
    check_finite_differences(drop, [rng.normal(size=(5, 3))])
    check_thread_independence(drop, [np.float32(rng.normal(size=(9001, 13)))])


def test_the_block():
    for rate, values in ((0, {1}), (0.5, {0, 2})):
        block = mxdgl.nn.Dropout(rate)
        for _ in range(2):
            assert set(block(mx.nd.ones(99)).asnumpy()) == {1}
            with mx.autograd.record():
                assert set(block(mx.nd.ones(99)).asnumpy()) == values
            block.hybridize()


def test_bad_input():
    for rate in (-0.1, 1):
        with raises(r"dropout must be in \[0, 1\)"):
            ops.dropout(mx.nd.ones(3), rate)


def test_sparse_features_are_made_dense():
    dense = np.float32(np.random.default_rng(0).random((30, 20)) < 0.2)
    for mode in MODES:
        assert forward(mode, drop, [array(dense).tostype("csr")]) == [dense.tolist()]
    with raises("columns of data must be in"):
        ops.dropout(csr([0, 1], [7], [1], (1, 3), "float32"))
