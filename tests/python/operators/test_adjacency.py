import mxnet as mx
import numpy as np

from support.arrays import VALUE_TYPES, csr, parts


def test_keeps_the_structure_of_any_graph():
    for dtype in VALUE_TYPES:
        result = mx.nd.contrib.dgl_adjacency(csr([0, 3, 3], [4, 1, 4], [0, 7, 9], (2, 5), dtype))
        assert (result.shape, result.dtype) == ((2, 5), np.float32)
        assert parts(result) == [[0, 3, 3], [4, 1, 4], [1, 1, 1]]


def test_a_matrix_without_storage():
    assert parts(mx.nd.contrib.dgl_adjacency(mx.nd.sparse.zeros("csr", (2, 3)))) == [
        [0, 0, 0],
        [],
        [],
    ]
