import itertools

import mxnet as mx
import numpy as np
from mxdgl import ops

from support import contract
from support.arrays import FEATURE_TYPES, array, csr
from support.checks import assert_close, each_isa, raises
from support.modes import MODES, backward, forward
from support.reference import ACTIVATIONS


def normal(*shapes, dtype="float64"):
    rng = np.random.default_rng(0)
    return [rng.normal(size=shape).astype(dtype) for shape in shapes]


def everything(activation, **options):
    def function(F, x, w, b, residual, x2, w2):
        second = {"data2": x2, "weight2": w2, "first_rows": True}
        return F.contrib.linear(x, w, b, activation, residual=residual, **second, **options)

    return function


def inputs_of_everything(rows, depth, width, dtype="float64"):
    shapes = (rows, depth), (width, depth), width, (rows, width), (rows + 3, 5), (width, 5)
    return normal(*shapes, dtype=dtype)


def reference(activation, *inputs):
    x, w, b, residual, x2, w2 = (x.astype(float) for x in inputs)
    total = x @ w.T + x2[: len(x)] @ w2.T + b + residual
    value, slope = ACTIVATIONS[activation]

    def compute(upstream):
        if upstream is None:
            return total
        g = upstream.astype(float) * slope(total)
        x2_grad = np.pad(g @ w2, [(0, 3), (0, 0)])
        return value(total), [g @ w, g.T @ x, g.sum(0), g, x2_grad, g.T @ x2[: len(x)]]

    return compute


def test_matches_numpy():
    sizes = [(1, 1, 1), (7, 3, 2), (101, 1433, 16), (2500, 20, 70), (97, 64, 144), (30, 9, 600)]
    for size, dtype, activation in itertools.product(sizes, FEATURE_TYPES, ACTIVATIONS):
        inputs = inputs_of_everything(*size, dtype)
        contract.check_against(reference(activation, *inputs), everything(activation), inputs, size)


def test_leading_axes_and_a_plain_weight():
    for shape in [(5,), (2, 3, 5)]:
        x, w, upstream = normal(shape, (5, 4), (*shape[:-1], 4))
        function = lambda F, *inputs: ops.linear(*inputs, transpose_weight=False)  # noqa: E731
        result, gradients = backward(function, [x, w], upstream)
        assert_close(result, x @ w)
        assert_close(gradients[0], upstream @ w.T)
        assert_close(gradients[1], x.reshape(-1, 5).T @ upstream.reshape(-1, 4))


def test_a_gradient_on_few_rows():
    x, w, b, gradient = normal((3000, 900), (7, 900), 7, (3000, 7))
    for rows in [], [0], [2999], [150, 1700, 1701]:
        upstream = np.zeros_like(gradient)
        upstream[rows] = gradient[rows]
        _, found = backward(lambda F, *inputs: ops.linear(*inputs), [x, w, b], upstream)
        expected = upstream @ w, upstream.T @ x, upstream.sum(0)
        for actual, wanted in zip(found, expected, strict=True):
            assert_close(actual, wanted)


def test_splits_share_a_bias():
    rng = np.random.default_rng(0)
    inputs = [rng.normal(size=shape) for shape in ((200, 5), (21, 5), 21)]
    expected = backward(lambda F, *x: ops.linear(*x), inputs, inputs[0][:, :1] * inputs[2])
    found = backward(
        lambda F, *x: F.concat(*ops.linear(*x, splits=[3, 17, 1])),
        inputs,
        inputs[0][:, :1] * inputs[2],
    )
    for actual, wanted in zip([found[0], *found[1]], [expected[0], *expected[1]], strict=True):
        assert_close(actual, wanted)


def test_splits():
    def function(F, x, w):
        a, b, _ = ops.linear(x, w, splits=[17, 2, 1])
        return F.concat(a, 2 * b)

    for mode, dtype in itertools.product(MODES, FEATURE_TYPES):
        x, w, upstream = normal((200, 6), (20, 6), (200, 19), dtype=dtype)
        result, gradients = backward(function, [x, w], upstream, mode)
        x, w, scale = np.float64(x), np.float64(w), np.repeat([1, 2], [17, 2])
        g = np.pad(upstream * scale, [(0, 0), (0, 1)])
        for actual, wanted in zip(
            [result, *gradients], [(x @ w.T)[:, :19] * scale, g @ w, g.T @ x], strict=True
        ):
            assert_close(actual, wanted, context=mode)


def test_dropout_equals_the_plain_composition():
    for activation, width in itertools.product(ACTIVATIONS, (7, 40)):
        inputs = normal((301, 13), (width, 13), width, dtype="float32")

        def fused(F, *inputs, activation=activation):
            return ops.linear(*inputs, activation, 0.3, input_dropout=0.6)

        def plain(F, x, w, b, activation=activation):
            product = F.dot(ops.dropout(x, 0.6), w, transpose_b=True)
            return ops.dropout(ops.bias_activation(product, b, activation), 0.3)

        for _ in each_isa():
            runs = []
            for function in fused, plain:
                mx.random.seed(0)
                result, gradients = backward(function, inputs)
                runs.append([result, *gradients])
            for actual, wanted in zip(*runs, strict=True):
                assert_close(actual, wanted, context=activation)


def test_a_symbol_fuses_the_dropout_on_either_side():
    def function(F, x, w):
        hidden = ops.linear(ops.dropout(x, 0.5), w, activation="relu")
        return ops.dropout(hidden, 0.5)

    assert "_contrib_mxdgl_dropout" not in function(mx.sym, *map(mx.sym.var, "xw")).tojson()
    for mode in MODES:
        result, (gradient, _) = backward(function, [np.ones((500, 4)), np.eye(4)], mode=mode)
        assert set(result.flat) == {0, 4} and 0.2 < result.mean() / 4 < 0.3
        assert_close(gradient, result)
        assert forward(mode, function, [array([[1.0, -2]]), array(np.eye(2))]) == [[[1, 0]]]


def test_other_users_of_a_fused_dropout_see_the_same_mask():
    def function(F, x, w):
        dropped = ops.dropout(x, 0.5)
        return ops.linear(dropped, w) - dropped

    for mode in MODES:
        assert not backward(function, [np.ones((50, 7)), np.eye(7)], mode=mode)[0].any()


def test_sparse_features_give_what_dense_ones_do():
    for dtype, transposes, rate in itertools.product(FEATURE_TYPES, (True, False), (0, 0.5)):
        x, x2, w, b = normal((40, 30), (50, 30), (6, 30) if transposes else (30, 6), 6, dtype=dtype)

        def function(F, x, x2, w, b, transposes=transposes, rate=rate):
            options = {"input_dropout": rate, "transpose_weight": transposes, "first_rows": True}
            return ops.linear(x, w, b, "elu", data2=x2, weight2=w, **options)

        for mode in ("imperative", "hybridized", "bind"):
            runs = []
            for stype in ("csr", "default"):
                mx.random.seed(0)
                features = [array(y * (y > 0.8)).tostype(stype) for y in (x, x2)]
                result, gradients = backward(function, [*features, w, b], mode=mode)
                runs.append([result, *gradients])
            for actual, wanted in zip(*runs, strict=True):
                assert_close(actual, wanted, context=(mode, dtype, rate))


def test_no_rows_and_no_depth():
    with mx.np_shape(True):
        result, gradients = backward(lambda F, *x: ops.linear(*x), normal((0, 3), (2, 3), 2))
        assert result.shape == (0, 2) and not gradients[1].any() and not gradients[2].any()
        x, w, b = normal((4, 0), (2, 0), 2)
        result, gradients = backward(lambda F, *x: ops.linear(*x), [x, w, b])
        assert_close(result, np.tile(b, (4, 1)))
        assert gradients[2].tolist() == [4, 4]


def test_contract():
    dropped = everything("elu", dropout=0.3, input_dropout=0.3)
    contract.check_finite_differences(dropped, inputs_of_everything(4, 3, 2))
    contract.check_gradient_requests(everything("relu"), inputs_of_everything(4, 3, 2))
    contract.check_thread_independence(dropped, inputs_of_everything(9001, 37, 50, "float32"))


def test_an_unwanted_gradient_is_not_computed():
    symbol = ops.linear(*map(mx.sym.var, "xw"))
    for request, is_computed in (("null", False), ("write", True)):
        executor = symbol.simple_bind(mx.cpu(), {"x": request, "w": "write"}, x=(5, 3), w=(2, 3))
        assert ("_backward__contrib_mxdgl_linear_proxy" in executor.debug_str()) == is_computed


def test_the_width_of_a_weight_is_inferred():
    symbol = ops.linear(mx.sym.var("x"), mx.sym.var("w", shape=(2, 0)))
    assert symbol.infer_shape(x=(5, 3))[:2] == ([(5, 3), (2, 3)], [(5, 2)])


def test_bad_input():
    x, w = mx.nd.ones((4, 3)), mx.nd.ones((2, 3))
    for pattern, arguments in {
        r"data must be 3 wide, for a weight of shape \(2, 3\)": {"data": x.T},
        r"weight must have shape \(out, in\)": {"weight": w[0]},
        r"bias must have shape \(2,?\)": {"bias": w},
        "residual must have the result's shape": {"residual": x},
        "both products must have one shape": {"data2": x[:3], "weight2": w, "first_rows": True},
        "data2 and weight2 must be given together": {"data2": x},
        "splits must add up to the result's width, 2": {"splits": [1, 2]},
        "splits allows no residual": {"splits": [1, 1], "activation": "relu"},
        r"input_dropout must be in \[0, 1\)": {"input_dropout": 1},
        "weight must have the type of data": {"weight": w.astype("float64")},
        "columns of data must be in": {"data": csr([0, 1], [7], [1], (1, 3), "float32")},
    }.items():
        with raises(f"linear: {pattern}"):
            ops.linear(**{"data": x, "weight": w} | arguments)


def test_any_sequence_of_splits_gives_a_list():
    for splits in [8], np.array([3, 5]):
        parts = ops.linear(mx.nd.ones((2, 4)), mx.nd.ones((8, 4)), splits=splits)
        assert [part.shape for part in parts] == [(2, width) for width in splits]
