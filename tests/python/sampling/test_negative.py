import collections
import weakref

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl.sampling import (
    ByDegree,
    GlobalUniform,
    PerSourceUniform,
    global_uniform_negative_sampling,
)

from support.checks import assert_frequencies, raises
from support.sampling import lists


def path(size):
    return mxdgl.from_edges(range(size - 1), range(1, size))


@pytest.mark.parametrize(
    "sampler, shares", [(PerSourceUniform(2), [1, 1, 1, 1]), (ByDegree(2, 0.5), [0, 1, 0, 2])]
)
def test_per_source(sampler, shares):
    mx.random.seed(0)
    graph, sources = mxdgl.from_edges([0] * 5, [1, 3, 3, 3, 3], (2, 4)), np.arange(6000) % 2
    src, dst = sampler(graph, sources)
    assert np.array_equal(src, sources.repeat(2))
    expected = np.outer(shares, shares).ravel() / sum(shares) ** 2
    counts = np.bincount(4 * dst[::2] + dst[1::2], minlength=16)
    assert not counts[expected == 0].any()
    assert_frequencies(counts[expected > 0], expected[expected > 0])


@pytest.mark.parametrize(
    "size, count, found",
    [(200, 300, 300), (20, 300, 300), (4, 99, 9), (1, 5, 0), (3_000_000, 9, 9)],
)
def test_distinct_true_non_edges(size, count, found):
    graph = path(size) if size > 1 else mxdgl.from_edges([], [], 1)
    pairs = set(zip(*lists(*global_uniform_negative_sampling(graph, count)), strict=True))
    assert len(pairs) == found and all(dst - src not in (0, 1) for src, dst in pairs)


@pytest.mark.parametrize("count, calls", [(2, 900), (3000, 1)])
def test_every_non_edge_is_equally_likely(count, calls):
    mx.random.seed(1)
    graph, counts = path(8), collections.Counter()
    sampler = GlobalUniform(count, exclude_self_loops=False, replace=calls == 1)
    for _ in range(calls):
        counts.update(zip(*sampler(graph, np.zeros(1)), strict=True))
    assert len(counts) == 64 - 7
    assert_frequencies(list(counts.values()))


def test_bad_input():
    with raises("PerSourceUniform: k must be positive, got 0"):
        PerSourceUniform(0)
    with raises("num_samples must be in"):
        global_uniform_negative_sampling(path(3), -1)


def test_by_degree_follows_each_graph_and_keeps_none_alive():
    sampler = ByDegree(5)
    for hub in range(4):
        graph = mxdgl.from_edges([0], [hub], 4)
        assert sampler(graph, np.array([0]))[1].tolist() == [hub] * 5
        reference = weakref.ref(graph)
        del graph
        assert reference() is None
