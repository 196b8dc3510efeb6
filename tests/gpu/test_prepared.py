"""What the plugin keeps for a graph while the host holds it."""

import contextlib
import ctypes
import gc

import numpy as np
import pytest

from gpu.host import OperatorError, Tensor
from gpu.support import assert_same, features, hub_graph


@contextlib.contextmanager
def kept(run, csr):
    tensor = Tensor.of(run.device, csr)
    values = ctypes.c_void_p(tensor.values.memory.address)

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.POINTER(ctypes.c_void_p))
    def find_values(_, found):
        found[0] = values
        return 0

    run.plugin.library.mxdgl_keep(values, None, find_values)
    try:
        yield tensor
    finally:
        run.plugin.library.mxdgl_release(values, None)


def step(run, graph):
    x, weights = features(14, 4), features(len(hub_graph()), 1)
    return run("spmm", graph, x, weights, upstream=x, op="mul", norm="both")


def test_results_are_the_same(run):
    expected = step(run, hub_graph().csr)
    with kept(run, hub_graph().csr) as graph:
        for _ in range(2):
            assert_same(step(run, graph), expected)


@pytest.mark.parametrize("field", ["indptr", "indices"])
def test_nothing_is_kept_of_a_malformed_graph(run, field):
    csr = hub_graph().csr
    setattr(csr, field, np.where(np.arange(len(getattr(csr, field))) == 3, -1, getattr(csr, field)))
    with kept(run, csr) as graph:
        for _ in range(2):
            with pytest.raises(OperatorError, match="of graph must"):
                step(run, graph)


def test_memory_is_taken_once_and_given_back(gpu):
    count_allocations = getattr(gpu.device.driver, "stand_in_count_allocations", None)
    if not count_allocations:
        pytest.skip("only the stand-in counts allocations")

    def count():
        gc.collect()
        return count_allocations()

    with kept(gpu, hub_graph().csr) as graph:
        before = count()
        for _ in range(2):
            step(gpu, graph)
            assert count() == before + 4  # The out-degrees, and the three arrays of the transpose.
    assert count() == before
