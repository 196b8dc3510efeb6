"""Finds the best candidates for each query, such as items for users, and rates such lists.

What a query has seen, or should find, is a graph whose sources are the queries and whose
destinations are the candidates. Results are NumPy arrays.
"""

import operator
from functools import partial
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl import ops
from mxdgl._mxnet.arrays import NumpyArray, from_numpy, to_numpy, view_of
from mxdgl._storage import TopK
from mxdgl.graph import MAX_LENGTH, Graph, Ids, as_ids, derive, host
from mxnet.ndarray.sparse import CSRNDArray

__all__ = ["ndcg", "recall", "top_k"]

_BLOCK_QUERIES, _BLOCK_SCORES = 1024, 1 << 21


def top_k(
    queries: Any,
    candidates: Any,
    k: int,
    *,
    exclude: CSRNDArray | None = None,
    query_ids: Ids | None = None,
) -> tuple[NumpyArray, NumpyArray]:
    """For each query, the ids and scores of the `k` candidates with the largest dot product.

    Both are (queries, k), best first, and ties go to the lower id. A row with too few candidates is
    padded with -1 and -inf. A score of NaN or -inf is never chosen. Beside the result, it holds
    about two million scores.

    Args:
        queries: (queries, width), as an NDArray or a NumPy array.
        candidates: (candidates, width), which may also be a memory map.
        k: The length of each list.
        exclude: A graph with an edge from each query to each candidate that it must not get.
        query_ids: The source in `exclude` of each row of `queries`, unless those are all sources.
    """
    queries, candidates = _matrix(queries, "queries"), _matrix(candidates, "candidates")
    if queries.shape[1] != candidates.shape[1] or not 0 <= operator.index(k) <= MAX_LENGTH:
        raise ValueError(
            f"top_k: queries and candidates must have one width, and k must not be negative, "
            f"got shapes {queries.shape} and {candidates.shape}, and {k}"
        )
    excluded, begins, ends = np.empty(0, np.int64), *np.zeros((2, len(queries)), np.int64)
    if exclude is not None:
        excluded, begins, ends = _lists(exclude, query_ids, len(queries), "top_k")
        if (count := Graph(exclude).num_dst) != len(candidates):
            raise ValueError(
                f"top_k: exclude must have a destination for each of the {len(candidates)} "
                f"candidates, got {count}"
            )
    arrays = [x for x in (candidates, queries) if isinstance(x, mx.nd.NDArray)]
    ctx = arrays[0].ctx if arrays else mx.cpu()
    dtype = np.result_type(queries.dtype, candidates.dtype, np.float32)
    ids, scores = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), dtype)
    for first in range(0, len(queries), _BLOCK_QUERIES):
        rows = slice(first, first + _BLOCK_QUERIES)
        batch = _read(queries, rows, dtype, ctx)
        best = TopK(k, excluded, begins[rows], ends[rows])
        step = _BLOCK_SCORES // max(batch.shape)
        for start in range(0, len(candidates), step):
            block = _read(candidates, slice(start, start + step), dtype, ctx)
            with mx.autograd.pause():
                best.add(np.arange(start, start + len(block)), view_of(ops.linear(batch, block)))
        ids[rows], scores[rows] = best.result()
    return ids, scores


def recall(ids: Ids, relevant: CSRNDArray, *, query_ids: Ids | None = None) -> float:
    """The mean share of a query's relevant candidates that are in its row of `ids`.

    `relevant` has an edge from each query to each candidate that it should find. Queries without
    any are left out of the mean. `query_ids` is as in `top_k`.
    """
    hits, counts = _hits(ids, relevant, query_ids, "recall")
    return float((hits.sum(axis=1) / counts).mean())


def ndcg(ids: Ids, relevant: CSRNDArray, *, query_ids: Ids | None = None) -> float:
    """The mean normalised discounted cumulative gain, with the arguments of `recall`.

    A relevant candidate at rank r, from 1, gains 1 / log2(r + 1). A row's gain is divided by the
    most that a row of its length could have.
    """
    hits, counts = _hits(ids, relevant, query_ids, "ndcg")
    gains = 1 / np.log2(np.arange(hits.shape[1]) + 2)
    return float((hits @ gains / gains.cumsum()[counts.clip(max=len(gains)) - 1]).mean())


def _matrix(given: Any, argument: str) -> Any:
    array = given.as_nd_ndarray() if isinstance(given, mx.nd.NDArray) else np.asarray(given)
    if array.ndim != 2 or not array.shape[1] or np.dtype(array.dtype).kind not in "fiu":
        raise ValueError(
            f"top_k: {argument} must be numbers of shape (rows, width), "
            f"got {np.dtype(array.dtype)} of shape {array.shape}"
        )
    return array


def _read(matrix: Any, rows: slice, dtype: Any, ctx: mx.Context) -> mx.nd.NDArray:
    if not isinstance(matrix, mx.nd.NDArray):
        return from_numpy(np.asarray(matrix[rows], dtype), ctx)
    with mx.autograd.pause():
        block = matrix[rows.start : min(rows.stop, len(matrix))]
        return block.astype(dtype, copy=False).as_in_context(ctx)


def _lists(
    graph: CSRNDArray, query_ids: Ids | None, count: int, caller: str
) -> tuple[NumpyArray, NumpyArray, NumpyArray]:
    """The distinct destinations of all sources, and where each query's begin and end."""
    _, num_src = host.check_graph(graph, caller)
    offsets, destinations = derive(graph, "distinct destinations", partial(_by_source, graph))
    sources = np.arange(num_src)
    if query_ids is not None:
        sources = as_ids(query_ids, f"{caller}: query_ids", num_src)
    if len(sources) != count:
        raise ValueError(
            f"{caller}: there are {count} queries, but {len(sources)} "
            + ("sources in the graph. Give query_ids" if query_ids is None else "query_ids")
        )
    return destinations, offsets[sources], offsets[sources + 1]


def _by_source(graph: CSRNDArray) -> tuple[NumpyArray, NumpyArray]:
    matrix = Graph(graph).reverse().asscipy()
    matrix.sum_duplicates()
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)


def _hits(
    ids: Ids, relevant: CSRNDArray, query_ids: Ids | None, caller: str
) -> tuple[NumpyArray, NumpyArray]:
    """For the queries that have relevant candidates: which of their ids are, and how many exist."""
    lists = to_numpy(ids)
    if lists.ndim != 2 or not lists.shape[1]:
        raise ValueError(f"{caller}: ids must have shape (queries, k), got {lists.shape}")
    _, begins, ends = _lists(relevant, query_ids, len(lists), caller)
    if not (has_any := ends > begins).any():
        raise ValueError(f"{caller}: no query has a relevant candidate")
    sources = np.arange(len(lists)) if query_ids is None else as_ids(query_ids, caller)
    lists, sources = lists[has_any], sources[has_any]
    ordered = np.sort(lists, axis=1)
    if ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != -1)).any():
        raise ValueError(f"{caller}: a row of ids must not repeat a candidate")
    rows, places = np.nonzero(lists != -1)
    found = as_ids(lists[rows, places], f"{caller}: ids", Graph(relevant).num_dst)
    hits = np.zeros(lists.shape, bool)
    hits[rows, places] = Graph(relevant).edge_ids(sources[rows], found).asnumpy() >= 0
    return hits, (ends - begins)[has_any]
