import contextlib
import os
import subprocess
import sys
import textwrap
import unittest
from pathlib import Path

import mxnet as mx
import numpy as np
import scipy.stats
from hypothesis import settings
from mxdgl import runtime

ROOT = Path(__file__).resolve().parents[3]
DATA = Path(os.getenv("MXDGL_DATA") or ROOT.parent / "shared" / "data")
TOLERANCE = {"float64": 1e-11, "float32": 2e-5, "float16": 2e-3}

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def data_folder(name):
    if not DATA.is_dir():
        raise unittest.SkipTest(f"the public data sets are not in {DATA}")
    return DATA / name


@contextlib.contextmanager
def raises(pattern, kinds=(mx.MXNetError, ValueError, TypeError)):
    """The block, or the work that it queues, must fail with a matching message."""
    with unittest.TestCase().assertRaisesRegex(kinds, pattern):
        yield
        mx.nd.waitall()


def assert_close(actual, expected, dtype=None, context="", scale=0):
    """Within the rounding of `dtype`, by default the result's own, at the expected scale."""
    actual = actual.asnumpy() if isinstance(actual, mx.nd.NDArray) else np.asarray(actual)
    expected = np.asarray(expected)
    assert actual.shape == expected.shape, (actual.shape, expected.shape, context)
    tolerance = TOLERANCE[str(dtype or actual.dtype)]
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=scale)
    np.testing.assert_allclose(actual, expected, tolerance, tolerance * scale, err_msg=str(context))


def assert_frequencies(counts, probabilities=None):
    """Chi-square. The draws are seeded, so a pass is repeatable."""
    counts = np.ravel(counts)
    expected = None if probabilities is None else np.ravel(probabilities) * counts.sum()
    assert scipy.stats.chisquare(counts, expected).pvalue > 1e-4, counts


def finite_differences(function, arrays, upstream, step=1e-6):
    """The gradient of `sum(function(*arrays) * upstream)` for each float64 array."""
    gradients = [np.zeros(array.shape) for array in arrays]
    for array, gradient in zip(arrays, gradients, strict=True):
        for index in np.ndindex(array.shape):
            value = array[index]
            for sign in (1, -1):
                array[index] = value + sign * step
                gradient[index] += sign * np.sum(function(*arrays) * upstream) / (2 * step)
            array[index] = value
    return gradients


def _each(values, get, select):
    original = get()
    try:
        for value in values:
            mx.nd.waitall()
            select(value)
            yield value
    finally:
        select(original)


def each_isa():
    return _each(runtime.supported_isas(), runtime.get_isa, runtime.set_isa)


def each_thread_count():
    return _each((1, 2, 5), runtime.get_num_threads, runtime.set_num_threads)


def child_environment():
    path = os.pathsep.join(filter(None, [str(ROOT / "tests/python"), os.getenv("PYTHONPATH")]))
    return os.environ | {"PYTHONPATH": path}


def run_python(*arguments, code=None, succeeds=True, timeout=600, **environment):
    command = [sys.executable, *(["-c", textwrap.dedent(code)] if code else []), *arguments]
    environment = child_environment() | environment
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, env=environment)
    assert (done.returncode == 0) == succeeds and done.returncode >= 0, done.stderr[-3000:]
    return done
