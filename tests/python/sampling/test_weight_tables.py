"""Weighted draws from rows that are long enough for a table."""

import itertools

import mxdgl
import numpy as np
import pytest
from mxdgl.sampling import NeighborSampler, node2vec_random_walk, random_walk

from support.arrays import array
from support.checks import assert_frequencies, raises

SIZE = 40
STAR = mxdgl.from_edges(np.arange(1, SIZE + 1), np.zeros(SIZE, int))


def draw(weights, fanout, repeats, *, replace=False, exclude=None):
    sampler = NeighborSampler([fanout], weights, replace)
    (block,) = sampler.sample_blocks(STAR, np.zeros(repeats, int), exclude)[2]
    return block.parent_eids.asnumpy().reshape(repeats, -1)


@pytest.mark.parametrize("scale", [1, 1e-310, 1e30])
def test_single_draws(scale):
    weights = np.arange(SIZE) % 4 * 1.1 ** np.arange(SIZE)
    steps = random_walk(STAR.reverse(), [0] * 40_000, 1, prob=weights * scale).asnumpy()[:, 1] - 1
    for drawn in (
        steps,
        draw(weights * scale, 8, 5000, replace=True),
        draw(weights * scale, 1, 40_000),
    ):
        counts = np.bincount(drawn.ravel(), minlength=SIZE)
        assert not counts[weights == 0].any()
        assert_frequencies(counts[weights > 0], weights[weights > 0] / weights.sum())


@pytest.mark.parametrize("heavy", [5, 300, 1e30])  # Rejection succeeds always, at times and never.
def test_draws_without_replacement(heavy):
    weights, places = np.zeros(SIZE), [3, 0, 17, 18, SIZE - 1]
    weights[places] = heavy, 1, 2, 3, 4
    chances = {}
    for order in itertools.permutations(places, 3):
        left = [sum(weights[i] for i in places if i not in order[:n]) for n in range(3)]
        chosen = tuple(sorted(order))
        chances[chosen] = chances.get(chosen, 0) + np.prod(weights[[*order]] / left)
    drawn = [*map(tuple, np.sort(draw(weights, 3, 20_000)).tolist())]
    likely = [chosen for chosen, chance in chances.items() if chance > 1e-3]
    counts, expected = [*map(drawn.count, likely)], np.array([*map(chances.get, likely)])
    assert {*drawn} <= chances.keys() and sum(counts) > 0.99 * len(drawn)
    assert_frequencies(counts, expected / expected.sum())


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize("heavy", [1, 200])
def test_excluded_edges_are_never_drawn(replace, heavy):
    weights = np.r_[1, 2, 3, np.full(SIZE - 3, heavy / 30)]
    drawn = draw(weights, 1, 12_000, replace=replace, exclude=range(3, SIZE))
    assert_frequencies(np.bincount(drawn.ravel()), weights[:3] / 6)


def test_rows_with_few_or_bad_weights():
    weights = np.zeros(SIZE)
    assert draw(weights, 5, 2).size == 0
    assert random_walk(STAR.reverse(), [0], 1, prob=weights).asnumpy().tolist() == [[0, -1]]
    weights[[4, 9]] = 1, 1e-40
    assert np.sort(draw(weights, 5, 3)).tolist() == [[4, 9]] * 3
    weights[30] = -1
    bad = array(weights)
    for _ in range(2):
        with raises("prob must be non-negative .* got -1 for edge 30"):
            draw(bad, 5, 1)


@pytest.mark.parametrize("p, q", [(0.02, 4), (0.25, 0.5), (4, 0.25), (30, 60)])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_node2vec_at_a_hub(p, q, is_weighted):
    # After 0 -> 1, two parallel edges lead back, nodes 2 to 4 are beside 0, and the rest further.
    ahead = np.r_[0, 0, 2:SIZE]
    src, dst = np.r_[np.ones(SIZE, int), 0, 2, 3, 4], np.r_[ahead, 1, 0, 0, 0]
    prob = 1 + np.arange(len(src)) % 3 * is_weighted
    graph = mxdgl.from_edges(src, dst)
    traces = node2vec_random_walk(graph, [0] * 40_000, p, q, 2, prob if is_weighted else None)
    bias = np.where(ahead == 0, 1 / p, np.where(ahead <= 4, 1, 1 / q))
    expected = np.delete(np.bincount(ahead, bias * prob[:SIZE]), 1)
    assert_frequencies(np.delete(np.bincount(traces.asnumpy()[:, 2]), 1), expected / expected.sum())
