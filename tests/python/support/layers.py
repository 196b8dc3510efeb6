"""The rules that every layer keeps."""

import mxnet as mx
import numpy as np

from support.arrays import array, plain_graph, random_edges
from support.checks import assert_close, finite_differences
from support.modes import FLAGS


class Sample:
    """A small graph with parallel edges and isolated nodes, also as a dense matrix of counts."""

    def __init__(self, num_dst=9, num_src=9, width=5, seed=0):
        rng = np.random.default_rng(seed)
        self.src, self.dst = random_edges(rng, num_dst, num_src, 30)
        self.shape = (num_dst, num_src)
        self.graph = plain_graph(self.src, self.dst, self.shape)
        self.x = rng.normal(size=(num_src, width)).astype("float32")
        self.weights = rng.uniform(0.5, 2, 30).astype("float32")
        self.counts = self.matrix(1)

    def matrix(self, values):
        dense = np.zeros(self.shape)
        np.add.at(dense, (self.dst, self.src), values)
        return dense

    def reduce(self, messages, reducer="sum"):
        """Each destination's reduction of `messages`, which has a row for each edge."""
        result = np.zeros((self.shape[0], *messages.shape[1:]))
        for node in np.unique(self.dst):
            result[node] = getattr(np, reducer)(messages[self.dst == node], axis=0)
        return result


def whole_and_block():
    return [Sample(), Sample(num_dst=4)]


def value(parameter):
    return parameter.data().asnumpy().astype(float)


def dense(layer, x):
    return x @ value(layer.weight).T + (0 if layer.bias is None else value(layer.bias))


def cheb(layer, matrix, lambda_max, x):
    """What a Chebyshev layer should give, for a normalised adjacency matrix."""
    identity = np.eye(len(matrix))
    laplacian = 2 * (identity - matrix) / np.reshape(lambda_max, (-1, 1)) - identity
    total = value(layer.bias)
    for degree, fc in enumerate(layer.fc):
        coefficients = np.polynomial.chebyshev.cheb2poly([0] * degree + [1])
        term = sum(c * np.linalg.matrix_power(laplacian, i) for i, c in enumerate(coefficients))
        total = total + dense(fc, term @ x)
    return total


def randomize(layer, *inputs):
    """Finishes deferred initialisation, then gives even the biases values that matter."""
    layer.initialize()
    layer(*inputs)
    rng = np.random.default_rng(1)
    for parameter in layer.collect_params().values():
        parameter.set_data(array(rng.normal(size=parameter.shape) / 2, parameter.dtype))
    return layer


def leaves(inputs):
    if isinstance(inputs, list | tuple):
        return [leaf for item in inputs for leaf in leaves(item)]
    return [inputs] if inputs is not None else []


def run_with_gradients(layer, inputs):
    """The outputs, then the gradients of the float inputs and of the parameters."""
    floats = [x for x in leaves(inputs) if x.stype == "default" and np.dtype(x.dtype).kind == "f"]
    with mx.np_shape(True):  # Outside this mode, MXNet gives an empty array no gradient.
        for x in floats:
            x.attach_grad()
    with mx.autograd.record():
        outputs = leaves(layer(*inputs))
    rng = np.random.default_rng(2)
    mx.autograd.backward(outputs, [array(rng.normal(size=y.shape), y.dtype) for y in outputs])
    learned = [p.grad() for p in layer.collect_params().values() if p.grad_req != "null"]
    return [x.asnumpy() for x in (*outputs, *(x.grad for x in floats), *learned)]


def check_layer(make_layer, inputs, reference):
    """Values match `reference(layer)`, and values and gradients are the same under every flag."""
    layer = randomize(make_layer(), *inputs)
    expected = run_with_gradients(layer, inputs)
    for actual, wanted in zip(expected, leaves(reference(layer)), strict=False):
        assert_close(actual, wanted)
    for mode, flags in FLAGS.items():
        hybrid = make_layer()
        hybrid.hybridize(**flags)
        results = run_with_gradients(randomize(hybrid, *inputs), inputs)
        for actual, wanted in zip(results, expected, strict=True):
            assert_close(actual, wanted, context=mode)
    return layer


def check_gradients(layer, inputs):
    """In float64, the gradients along one random direction for each array match differences."""
    inputs = [x.astype("float64") if x.dtype == np.float32 else x for x in inputs]
    layer.cast("float64")
    output, *gradients = run_with_gradients(randomize(layer, *inputs), inputs)
    upstream = np.random.default_rng(2).normal(size=output.shape)  # As in run_with_gradients.
    arrays = [x for x in inputs if x.stype == "default" and x.dtype == np.float64]
    arrays += [p.data() for p in layer.collect_params().values() if p.grad_req != "null"]
    rng = np.random.default_rng(3)
    for target, gradient in zip(arrays, gradients, strict=True):
        start, direction = target.asnumpy(), rng.normal(size=target.shape)

        def moved(step, target=target, start=start, direction=direction):
            target[:] = start + step * direction
            with mx.autograd.train_mode():
                return layer(*inputs).asnumpy()

        (slope,) = finite_differences(moved, [np.zeros(1)], upstream)
        target[:] = start
        np.testing.assert_allclose(np.vdot(gradient, direction), slope, rtol=1e-5, atol=1e-6)
