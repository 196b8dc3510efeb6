"""The rules that every differentiable operator keeps, whatever it computes."""

import itertools

import numpy as np

from support.checks import assert_close
from support.modes import MODES, backward


def check_gradient_requests(function, inputs):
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
        MODES, requests, ((function, 1), (ten_uses, 55))
    ):
        context = (mode, request, scale)
        output, actual = backward(tested, inputs, upstream, mode, request, passes=2)
        assert_close(output, scale * result, context=context)
        for kind, got, once in zip(request, actual, gradients, strict=True):
            wanted = {"write": scale * once, "add": 1 + 2 * scale * once, "null": 1 + 0 * once}
            assert_close(got, wanted[kind], context=context)
