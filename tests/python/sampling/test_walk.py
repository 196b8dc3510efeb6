import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl.sampling import NeighborSampler, SkipGramSampler, node2vec_random_walk, random_walk

from support.checks import assert_close, assert_frequencies, each_thread_count, raises
from support.sampling import LIKED_BY, LIKES, check_block, lists, random_graph, shop


def test_walks_follow_edges_and_stop_at_dead_ends():
    path = mxdgl.from_edges([0, 1], [1, 2])
    assert lists(random_walk(path, [0, 2], length=3)) == [[[0, 1, 2, -1], [2, -1, -1, -1]]]
    assert lists(random_walk(path, [0], length=2, prob=[1, 0])) == [[[0, 1, -1]]]
    assert lists(random_walk(path, [1], length=0)) == [[[1]]]
    assert random_walk(path, [], length=2).shape == (0, 3)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_steps_and_walks_are_independent(is_weighted):
    mx.random.seed(0)
    src, dst = np.divmod(np.arange(9), 3)
    share = np.array([1, 2, 5]) / 8 if is_weighted else np.ones(3) / 3
    options = {"prob": share[dst]} if is_weighted else {}
    traces = random_walk(mxdgl.from_edges(src, dst), [0] * 12_000, length=2, **options).asnumpy()
    for a, b in ((traces[:, 1], traces[:, 2]), (traces[::2, 1], traces[1::2, 1])):
        assert_frequencies(np.bincount(3 * a + b), np.outer(share, share))


def test_restart_ends_a_walk_before_a_step():
    mx.random.seed(1)
    traces = random_walk(mxdgl.from_edges([0], [0]), [0] * 8000, length=3, restart_prob=0.5)
    steps = (traces.asnumpy()[:, 1:] == 0).sum(axis=1)
    assert_frequencies(np.bincount(steps), [0.5, 0.25, 0.125, 0.125])


def test_metapath():
    graphs = shop()
    traces = random_walk(graphs, range(29), 5, metapath=["likes", LIKED_BY]).asnumpy()
    assert traces.shape == (29, 6) and (traces[:, -1] >= 0).any()
    for step, relation in enumerate([LIKES, LIKED_BY] * 2 + [LIKES]):
        src, dst = traces[traces[:, step + 1] >= 0, step : step + 2].T
        assert (graphs[relation].edge_ids(src, dst).asnumpy() >= 0).all()
    assert random_walk(graphs, [0], metapath=["follows", "likes"]).shape == (1, 3)


@pytest.mark.parametrize("p, q", [(0.5, 4), (4, 0.25), (1000, 1000)])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_node2vec(p, q, is_weighted):
    # After 0 -> 1, node 0 is the way back, 2 is beside 0, and 3 and 4 are further.
    mx.random.seed(2)
    graph = mxdgl.from_edges([0, 1, 1, 1, 1, 2, 2], [1, 4, 3, 2, 0, 4, 0])
    prob = np.array([1, 4, 3, 2, 1, 1, 1]) if is_weighted else None
    traces = node2vec_random_walk(graph, [0] * 20_000, p, q, 2, prob).asnumpy()
    weights = np.array([1 / p, 1, 1 / q, 1 / q]) * ([1, 2, 3, 4] if is_weighted else 1)
    assert_frequencies(
        np.bincount(traces[:, 2], minlength=5)[[0, 2, 3, 4]], weights / weights.sum()
    )


def test_the_seed_fixes_the_walks():
    graph, runs = random_graph()[0], []
    for _ in each_thread_count():
        mx.random.seed(3)
        runs.append(lists(*(node2vec_random_walk(graph, [2] * 3000, 2, 0.5, 9) for _ in range(2))))
    assert runs[0] == runs[1] == runs[2] and runs[0][0] != runs[0][1]


def test_bad_input():
    graph, graphs = mxdgl.from_edges([0], [1]), shop()
    for pattern, arguments, options in [
        (r"nodes must hold ids in \[0, 2\), got 2", [graph, [2], 1], {}),
        ("length must be an integer .* got 1000000000000", [graph, [0], 10**12], {}),
        ("traces must have at most", [graph, [0] * 9, 10**9], {}),
        ("needs a length", [graph, [0]], {}),
        (r"restart_prob must be in \[0, 1\]", [graph, [0], 1], {"restart_prob": 2}),
        ("prob must be non-negative", [graph, [0], 1], {"prob": [np.nan]}),
        ("each step must start among", [graphs[LIKES], [0], 2], {}),
        ("cannot follow", [graphs, [0]], {"metapath": ["likes", "follows"]}),
        ("cannot follow", [graphs, [0], 2], {"metapath": ["likes"]}),
        ("'buys' in metapath must name one relation", [graphs, [0]], {"metapath": ["buys"]}),
    ]:
        with raises(f"random_walk: .*{pattern}"):
            random_walk(*arguments, **options)
    with raises("p and q must be from"):
        node2vec_random_walk(graph, [0], 0, 1, 2)
    with raises("g must be one graph"):
        node2vec_random_walk(graphs, [0], 1, 1, 2)


def test_skip_gram_pairs():
    # A path 0 -> 1 -> 2 -> 3. More edges end at 3, from nodes that no walk reaches.
    mx.random.seed(4)
    graph = mxdgl.from_edges([0, 1, 2, *range(4, 9)], [1, 2, 3, *[3] * 5])
    sampler = SkipGramSampler(NeighborSampler([2, 2]), 4, 2, num_negatives=500, subsample=0.25)
    inputs, pairs, blocks = sampler.sample(graph, [0])
    assert lists(inputs) == lists(blocks[0].src_nodes)
    for block in blocks:
        check_block(block, graph)
    centres, contexts = (blocks[-1].dst_nodes.asnumpy()[x.asnumpy()] for x in pairs[:2])
    assert lists(pairs.labels) == [[1] * 10 + [0] * 5000]
    near = {(a, b) for a in range(4) for b in range(4) if 0 < abs(a - b) <= 2}
    assert set(zip(centres[:10], contexts[:10], strict=True)) == near
    assert np.array_equal(centres[10:], centres[:10].repeat(500))
    shares = np.array([1, 1, 6**0.75])
    assert_frequencies(np.bincount(contexts[10:])[1:], shares / shares.sum())
    weights = np.where((centres[:10] == 3) | (contexts[:10] == 3), np.sqrt(0.25 / 0.75), 1)
    assert_close(pairs.weights, np.r_[weights, weights.repeat(500)])
    assert sampler.sample(graph, [3])[1].labels.shape == (0,)
