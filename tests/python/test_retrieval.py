import tracemalloc

import mxnet as mx
import numpy as np
import pytest
from mxdgl import from_edges, retrieval

from support.arrays import array
from support.checks import each_thread_count, raises


def by_sorting(scores, k):
    order = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    best = np.take_along_axis(scores, order, 1)
    return np.where(best > -np.inf, order, -1).tolist(), best.tolist()


@pytest.mark.parametrize("k", [0, 1, 7, 130])
@pytest.mark.parametrize("convert", [np.asarray, array])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_top_k_is_a_stable_sort_of_what_is_not_excluded(dtype, convert, k, monkeypatch):
    monkeypatch.setattr(retrieval, "_BLOCK_QUERIES", 16)
    monkeypatch.setattr(retrieval, "_BLOCK_SCORES", 16 * 70)
    rng = np.random.default_rng(k)
    queries, candidates = (rng.integers(-3, 4, (n, 3)).astype(dtype) for n in (37, 150))
    seen = rng.integers([[37], [150]], size=(2, 900))
    scores = queries.astype(float) @ candidates.T
    scores[tuple(seen)] = -np.inf
    inputs, exclude = (convert(queries), convert(candidates)), from_edges(*seen, (37, 150))
    assert [x.tolist() for x in retrieval.top_k(*inputs, k, exclude=exclude)] == [
        *by_sorting(scores, k)
    ]
    few = retrieval.top_k(convert(queries[[9, 2]]), inputs[1], k, exclude=exclude, query_ids=[9, 2])
    assert few[0].tolist() == by_sorting(scores[[9, 2]], k)[0]


def test_nan_short_rows_and_threads():
    ids, scores = retrieval.top_k([[1.0]], [[2.0], [np.nan], [3.0]], 4)
    assert (ids.tolist(), scores.tolist()) == ([[2, 0, -1, -1]], [[3, 2, -np.inf, -np.inf]])
    queries, candidates = np.random.default_rng(0).integers(-99, 99, (2, 700, 4))
    for _ in each_thread_count():
        with mx.autograd.record():
            found = retrieval.top_k(queries, candidates, 5)[0]
        assert found.tolist() == by_sorting(queries @ candidates.T, 5)[0]


def test_memory_does_not_grow_with_queries_times_candidates(monkeypatch):
    shapes, linear = [], retrieval.ops.linear
    monkeypatch.setattr(
        retrieval.ops, "linear", lambda a, b: shapes.append(len(a) * len(b)) or linear(a, b)
    )
    queries, candidates = np.ones((3000, 1), "float32"), np.ones((20_000, 1), "float32")
    tracemalloc.start()
    retrieval.top_k(queries, candidates, 2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert max(shapes) <= 1 << 21 and sum(shapes) == 60_000_000 and peak < 2 << 20


def test_recall_and_ndcg():
    # Query 0 wants 1, 2 and 4, one of them twice. Query 1 wants nothing, and query 2 wants 3.
    relevant = from_edges([0, 0, 0, 0, 2], [1, 2, 4, 2, 3], (3, 5))
    ids = np.array([[2, 0], [1, 2], [-1, 3]])
    assert retrieval.recall(ids, relevant) == pytest.approx((1 / 3 + 1) / 2)
    second = 1 / np.log2(3)
    assert retrieval.ndcg(ids, relevant) == pytest.approx((1 / (1 + second) + second) / 2)
    assert retrieval.recall(ids[:1], relevant, query_ids=[2]) == 0
    assert retrieval.ndcg([[4, 1]], relevant, query_ids=[0]) == pytest.approx(1)


def test_mistakes():
    graph, rows = from_edges([0], [1], (2, 3)), np.ones((3, 4))
    for pattern, call in [
        ("one width", lambda: retrieval.top_k(rows, rows.T, 1)),
        ("k must not be negative", lambda: retrieval.top_k(rows, rows, -1)),
        (
            r"queries must be numbers of shape \(rows, width\)",
            lambda: retrieval.top_k(rows[0], rows, 1),
        ),
        (
            "3 queries, but 2 sources.*query_ids",
            lambda: retrieval.top_k(rows, rows, 1, exclude=graph),
        ),
        (
            "each of the 2 candidates, got 3",
            lambda: retrieval.top_k(rows[:2], rows[:2], 1, exclude=graph),
        ),
        ("must not repeat", lambda: retrieval.recall([[1, 1], [0, 1]], graph)),
        (r"ids must hold ids in \[0, 3\)", lambda: retrieval.ndcg([[3], [0]], graph)),
        ("no query has a relevant", lambda: retrieval.recall([[1]], graph, query_ids=[1])),
    ]:
        with raises(pattern):
            call()
