import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from gpu.host import Operator, Sparse

ROOT = Path(__file__).resolve().parents[2]
# By path, since importing its package would import MXNet.
reference = SimpleNamespace(**runpy.run_path(str(ROOT / "tests/python/support/reference.py")))

FEATURE_TYPES = ("float32", "float64", "float16")
TOLERANCE = {"float64": 1e-11, "float32": 2e-5, "float16": 4e-3}


class Runner:
    def __init__(self, plugin, device):
        self.plugin, self.device = plugin, device

    def __call__(self, name, *inputs, upstream=None, seed=0, **attributes):
        """The outputs or, with `upstream`, those and the gradients of all inputs."""
        self.device.seed(seed)
        operator = Operator(self.plugin, self.device, name, **attributes)
        forward = operator.forward(inputs)()
        if upstream is None:
            return forward.results()
        return forward.results(), operator.backward(forward, upstream)().results()


class Edges:
    """A graph and its edges in storage order. Their ids are shuffled."""

    def __init__(self, src, dst, shape, ids=None):
        order = np.argsort(dst, kind="stable")
        self.src, self.dst = np.array(src, np.int64)[order], np.array(dst, np.int64)[order]
        self.ids = order if ids is None else np.asarray(ids)
        self.num_dst, self.num_src = self.shape = shape
        self.indptr = np.searchsorted(self.dst, np.arange(self.num_dst + 1))
        self.csr = self.holding(self.ids)

    def __len__(self):
        return len(self.src)

    def holding(self, values):
        return Sparse(self.shape, values, self.src, self.indptr)

    def by_id(self):
        return (ends[np.argsort(self.ids)] for ends in (self.src, self.dst))


def random_graph(num_dst=13, num_src=11, count=70, seed=0):
    """With loops and parallel edges. The last node of each side has none."""
    rng = np.random.default_rng(seed)
    ends = (rng.integers(size - 1, size=count) for size in (num_src, num_dst))
    return Edges(*ends, (num_dst, num_src))


def hub_graph():
    """Rows that end around the ends of warps and of 256-edge chunks, and a hub column."""
    degrees = [0, 256, 512, 257, 0, 0, 1, 31, 32, 33, 255, 700, 300, 0]
    rng = np.random.default_rng(0)
    dst = rng.permutation(np.repeat(np.arange(len(degrees)), degrees))
    src = np.where(rng.random(len(dst)) < 0.4, 2, rng.integers(len(degrees) - 1, size=len(dst)))
    return Edges(src, dst, (len(degrees), len(degrees)))


def one_hub():
    """Row 1 of 3 has over a thousand edges."""
    rng = np.random.default_rng(0)
    return Edges(rng.integers(900, size=2000), rng.choice(3, 2000, p=[0.1, 0.7, 0.2]), (3, 900))


def features(*shape, dtype="float32", seed=0):
    """Away from 0, so that they can divide."""
    rng = np.random.default_rng([seed, *shape])
    return (rng.uniform(0.5, 2, shape) * rng.choice([-1, 1], shape)).astype(dtype)


def ids(values):
    return np.array(values, np.int64)


def assert_close(actual, expected, dtype=None):
    """Within the rounding of `dtype`, by default the result's own, at the expected scale."""
    assert actual.shape == np.shape(expected)
    tolerance = TOLERANCE[str(dtype or actual.dtype)]
    scale = np.abs(np.asarray(expected)[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(actual, expected, tolerance, tolerance * scale)


def assert_matches(run, name, inputs, differentiable, expected, **attributes):
    """Compares with expected(upstream), which gives the result and then also the gradients."""
    like = inputs[differentiable[0]]
    upstream = features(*expected(None).shape, dtype=like.dtype, seed=9)
    outputs, gradients = run(name, *inputs, upstream=upstream, **attributes)
    result, expected_gradients = expected(upstream)
    assert_close(outputs[0], result)
    for index, gradient in zip(differentiable, expected_gradients, strict=True):
        assert_close(gradients[index], gradient)


def arrays_of(results):
    """All the dense arrays in a nest of results."""
    if isinstance(results, Sparse):
        results = [results.values, results.indices, results.indptr]
    if isinstance(results, list | tuple):
        return [array for result in results for array in arrays_of(result)]
    return [] if results is None else [results]


def assert_same(actual, expected, compare=np.testing.assert_array_equal):
    """`compare` is for floats. Integers must be equal."""
    for ours, theirs in zip(arrays_of(actual), arrays_of(expected), strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        (compare if ours.dtype.kind == "f" else np.testing.assert_array_equal)(ours, theirs)
