"""The rules that every differentiable operator keeps, whatever it computes."""

import itertools

import mxnet as mx
import numpy as np

from support.arrays import array
from support.checks import assert_close, each_isa, each_thread_count, finite_differences
from support.modes import MODES, backward


def check_gradient_requests(function, inputs, modes=MODES):
    """In every mode, gradients obey write, add and null, twice over and with ten consumers.

    The reference is one imperative call, which the operator's own tests compare with NumPy.
    """
    result, _ = backward(function, inputs)
    upstream = np.random.default_rng(0).normal(size=result.shape)
    _, gradients = backward(function, inputs, upstream)

    def ten_uses(F, *inputs):
        return F.add_n(*(function(F, *inputs) * (i + 1) for i in range(10)))

    requests = [["write"] * len(gradients), ["add"] * len(gradients)]
    if len(gradients) > 1:
        for i in range(len(gradients)):
            requests.append(["null" if j == i else "add" for j in range(len(gradients))])
    for mode, request, (tested, scale) in itertools.product(
        modes, requests, ((function, 1), (ten_uses, 55))
    ):
        context = (mode, request, scale)
        output, actual = backward(tested, inputs, upstream, mode, request, passes=2)
        assert_close(output, scale * result, context=context)
        for kind, got, once in zip(request, actual, gradients, strict=True):
            wanted = {"write": scale * once, "add": 1 + 2 * scale * once, "null": 1 + 0 * once}
            assert_close(got, wanted[kind], context=context)


def check_against(reference, function, inputs, context=""):
    """Under every instruction set, `reference(upstream)` gives the result and the gradients."""
    shape = reference(None).shape
    dtype = next(x.dtype for x in inputs if isinstance(x, np.ndarray))
    upstream = np.random.default_rng(0).normal(size=shape).astype(dtype)
    expected, expected_gradients = reference(upstream)
    # A softmax's gradient is a difference of terms this large, made from a result that was rounded.
    scale = np.abs(upstream).max(initial=0) if dtype == "float16" else 0
    for isa in each_isa():
        result, gradients = backward(function, inputs, upstream)
        assert result.dtype == dtype
        for actual, wanted in zip(
            [result, *gradients], [expected, *expected_gradients], strict=True
        ):
            assert_close(actual, wanted, context=(isa, dtype, context), scale=scale)


def check_finite_differences(function, inputs):
    """The NumPy inputs must be float64."""
    arrays = [x for x in inputs if isinstance(x, np.ndarray)]

    def evaluate(*_):
        mx.random.seed(0)
        with mx.autograd.train_mode():
            return function(
                mx.nd, *(array(x) if isinstance(x, np.ndarray) else x for x in inputs)
            ).asnumpy()

    upstream = np.random.default_rng(0).normal(size=evaluate().shape)
    expected = finite_differences(evaluate, arrays, upstream)
    mx.random.seed(0)
    for actual, wanted in zip(backward(function, inputs, upstream)[1], expected, strict=True):
        np.testing.assert_allclose(actual, wanted, atol=1e-7)


def check_thread_independence(function, inputs):
    runs = set()
    for _ in each_thread_count():
        mx.random.seed(0)
        upstream = backward(function, inputs)[0]
        result, gradients = backward(function, inputs, upstream)
        runs.add(b"".join(x.tobytes() for x in (result, *gradients)))
    assert len(runs) == 1
