import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import csr_parts, from_numpy, make_csr

VALUE_TYPES = ("int64", "int32", "int8", "uint8", "float32", "float64", "float16")
FEATURE_TYPES = ("float32", "float64", "float16")
ID_TYPES = ("int64", "int32", "float32", "float64")


def array(values, dtype=None):
    return from_numpy(np.asarray(values, dtype))


def ids(values, dtype="int64"):
    return array(values, dtype)


def floats(values):
    return array(values, "float32")


def csr(indptr, indices, values, shape, dtype="int64"):
    """A plain CSRNDArray, unchecked."""
    return make_csr(np.array(indptr), np.array(indices, np.int64), np.array(values, dtype), shape)


def parts(matrix):
    assert isinstance(matrix, mx.nd.sparse.CSRNDArray)
    return [part.tolist() for part in csr_parts(matrix)]


def example(dtype="int64"):
    return csr([0, 2, 4, 5, 7], [0, 3, 0, 2, 1, 1, 2], range(10, 17), (4, 4), dtype)


def plain_graph(src, dst, shape, values=None):
    """A plain CSRNDArray in which edge i has the value `values[i]`, by default i."""
    src, dst = np.asarray(src, np.int64), np.asarray(dst, np.int64)
    values = np.arange(len(src)) if values is None else np.asarray(values)
    order = np.argsort(dst, kind="stable")
    indptr = np.searchsorted(dst[order], np.arange(shape[0] + 1))
    return csr(indptr, src[order], values[order], shape, values.dtype)


def random_edges(rng, num_dst, num_src, count):
    """In no order, with loops and parallel edges. The last node of each side has none."""
    return rng.integers(max(num_src - 1, 1), size=count), rng.integers(
        max(num_dst - 1, 1), size=count
    )


def hub_edges(rng, num_nodes, count):
    """Half of the edges end at node 1 and half start at node 2."""
    src, dst = random_edges(rng, num_nodes, num_nodes, count)
    src[rng.random(count) < 0.5], dst[rng.random(count) < 0.5] = 2, 1
    return src, dst


def malformed_graphs():
    """4 x 4 matrices that MXNet's constructor accepts, each with what its error must say."""
    return [
        (csr([0, 1], [0], [0], (4, 4)), "indptr .* one more entry"),
        (csr([0, 1, 1, 1, 1, 1], [0], [0], (4, 4)), "indptr .* one more entry"),
        (csr([0, 3, 1, 3, 3], [0, 1, 2], [0, 1, 2], (4, 4)), "indptr .* row 1 runs from 3 to 1"),
        (csr([0, 1, 2, 3, 9], [0, 1, 2], [0, 1, 2], (4, 4)), "indptr .* got 0 to 9"),
        (csr([-1, 1, 2, 3, 3], [0, 1, 2], [0, 1, 2], (4, 4)), "indptr .* got -1 to 3"),
        (csr([0, 1, 2, 3, 3], [0, 4, 2], [0, 1, 2], (4, 4)), r"columns .* \[0, 4\), got 4"),
        (csr([0, 1, 2, 3, 3], [0, -1, 2], [0, 1, 2], (4, 4)), r"columns .* \[0, 4\), got -1"),
    ]
