"""Drawn calls of every operator, valid or damaged.

The CPU's and the GPU's kernels share no loops, so each is the other's reference. The file of this
name in tests/python/operators compares with NumPy.
"""

import dataclasses
import re

import numpy as np
import pytest

from gpu.calls import CALLS, calls_on, outcome
from gpu.host import Sparse
from gpu.host.tensors import DTYPES
from gpu.support import Edges, assert_same

TEXTS = [-1, 0, 1, 2, 0.5, 10**12, "", "x", "nan", "True", "[]", "[1, 2]", "max", "dot", "copy_rhs"]
NUMBERS = [-1, 0, 3, 100, 0.5, np.nan, np.inf]


def damage_array(rng, array):
    if isinstance(array, Sparse):
        field = rng.choice(["shape", "values", "indices", "indptr", "storage"])
        if field == "storage":
            return np.zeros(array.shape, np.float32)
        if field == "shape":
            return dataclasses.replace(array, shape=tuple(rng.integers(9, size=2).tolist()))
        part = getattr(array, field)
        if field == "values":
            return dataclasses.replace(array, values=part.astype(rng.choice(DTYPES)))
        return dataclasses.replace(array, **{field: with_a_number(rng, part)})
    changes = [
        lambda: array.astype(rng.choice(DTYPES)),
        lambda: np.resize(array, [rng.choice([n, n, 0, 1, n + 1]) for n in array.shape]),
        lambda: np.expand_dims(array, rng.integers(array.ndim + 1)),
        lambda: array.ravel(),
        lambda: (
            array
            if array.ndim > 1
            else with_a_number(rng, array.astype(rng.choice([array.dtype, "float32"])))
        ),
    ]
    return changes[rng.integers(len(changes))]()


def with_a_number(rng, array):
    array = array.copy()
    if array.size:
        array.flat[rng.integers(array.size)] = rng.choice(
            NUMBERS[: 7 if array.dtype.kind == "f" else 4]
        )
    return array


def close(actual, expected):
    tolerance = 0.05 if actual.dtype == np.float16 else 1e-3
    # Infinities and NaN must be in the same places too.
    np.testing.assert_allclose(actual, expected, tolerance, tolerance, equal_nan=True)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("name", CALLS)
def test_a_call_is_right_or_refused(cpu, gpu, name):
    kinds = set()
    for seed in range(40):
        rng = np.random.default_rng(seed)
        size = int(rng.integers(1, 15))
        g = Edges(*rng.integers(size, size=(2, rng.integers(40))), (size, size))
        inputs, attributes = calls_on(g)[name]
        for _ in range(seed % 3):
            if attributes and rng.random() < 0.3:
                attributes = attributes | {
                    rng.choice(list(attributes)): rng.choice(np.array(TEXTS, object))
                }
            else:
                i = rng.integers(len(inputs))
                inputs[i] = damage_array(rng, inputs[i])
        results = [outcome(run, name, inputs, attributes) for run in (cpu, gpu)]
        errors = [result for result in results if isinstance(result, str)]
        for error in errors:
            assert re.match(r"\w+: .*(must|got|has no|lacks|required|needs?)", error), (
                seed,
                error,
            )
        assert len(errors) != 1, (seed, errors)
        if not errors:
            assert_same(*results, close)
        kinds.add(isinstance(results[0], str))
        assert seed % 3 or not isinstance(results[0], str), (seed, errors)
    assert kinds == {False, name != "gradient_guard"}  # It reads nothing, so it refuses nothing.
