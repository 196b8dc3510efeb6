"""Features of over 8 MiB that are read often and at random are reduced in column tiles."""

import numpy as np
import scipy.sparse
from mxdgl import ops
from mxdgl.nn import GraphConv

from support.arrays import array, csr, plain_graph
from support.checks import assert_close, raises
from support.modes import backward

NODES, EDGES = 21_000, 230_000


def inputs(width, dtype="float32", is_sorted=True):
    rng = np.random.default_rng(0)
    src, dst = rng.integers(NODES - 1, size=(2, EDGES))
    src[:3000], dst[-3000:] = 2, 1
    order = np.argsort(dst) if is_sorted else slice(None)
    values = rng.normal(size=(NODES, width)), rng.normal(size=EDGES)
    return src[order], dst[order], *(x.astype(dtype) for x in values)


def test_weighted_sums_and_their_gradients_match_scipy():
    for case in [(128,), (100, "float32", False), (113,), (57, "float64")]:
        src, dst, x, weights = inputs(*case)
        matrix = scipy.sparse.csr_matrix((np.float64(weights), (dst, src)), (NODES, NODES))
        by_id = plain_graph(src, dst, matrix.shape)
        result, gradients = backward(lambda F, *a: ops.u_mul_e_sum(*a), [by_id, x, weights], x)
        assert_close(result, matrix @ x)
        assert_close(gradients[0], matrix.T @ x)
        assert_close(gradients[1], np.einsum("ij,ij->i", x[src], x[dst]))
        assert_close(ops.spmm(plain_graph(src, dst, matrix.shape, weights), array(x)), matrix @ x)


def test_strips_give_the_same_bits_as_whole_rows():
    src, dst, x, weights = inputs(104)
    graph, weights = plain_graph(src, dst, (NODES, NODES)), array(weights)
    for reduce in (
        lambda x: ops.copy_u_mean(graph, x),
        lambda x: ops.copy_u_max(graph, x),
        lambda x: ops.u_mul_e_min(graph, x, weights),
        lambda x: GraphConv(None, x.shape[1], weight=False, bias=False)(graph, x),
    ):
        halves = [reduce(array(half)).asnumpy() for half in np.hsplit(x, 2)]
        np.testing.assert_array_equal(reduce(array(x)).asnumpy(), np.hstack(halves))


def test_ids_are_still_checked():
    src, dst, x, weights = inputs(128)
    indptr = np.searchsorted(dst, np.arange(NODES + 1))
    with raises("edge ids of graph must be rows of rhs"):
        ops.u_mul_e_sum(plain_graph(src, dst, (NODES, NODES)), array(x), array(weights[:-1]))
    src[12_345] = NODES
    with raises(f"columns of graph .* got {NODES} at position 12345"):
        ops.copy_u_sum(csr(indptr, src, range(EDGES), (NODES, NODES)), array(x))
