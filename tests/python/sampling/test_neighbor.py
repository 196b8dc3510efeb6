import collections
import copy
import itertools
import pickle

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl.sampling import NeighborSampler, sample_neighbors, to_block

from support.arrays import ID_TYPES, array, floats, ids, malformed_graphs, parts, plain_graph
from support.checks import assert_close, assert_frequencies, each_thread_count, raises
from support.modes import Lambda
from support.sampling import (
    FOLLOWS,
    LIKED_BY,
    LIKES,
    check_block,
    contents,
    lists,
    random_graph,
    shop,
)


def draws(degree, fanout, repeats, exclude=None, **options):
    """The edge ids that each of `repeats` copies of one node draws."""
    star = mxdgl.from_edges(range(1, degree + 1), [0] * degree)
    block = NeighborSampler([fanout], **options).sample_blocks(star, [0] * repeats, exclude)[2][0]
    return block.parent_eids.asnumpy().reshape(repeats, -1)


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize("fanouts", [[2, 3, 5], [-1, -1], [0, 70]])
def test_blocks_chain_and_map_back(fanouts, replace):
    graph, _, dst = random_graph()
    degrees = np.bincount(dst, minlength=300)
    inputs, outputs, blocks = NeighborSampler(fanouts, replace=replace).sample_blocks(
        graph, [7, 1, 299, 1]
    )
    assert lists(outputs, blocks[-1].dst_nodes) == [[7, 1, 299, 1]] * 2
    assert lists(inputs, *(b.dst_nodes for b in blocks[:-1])) == lists(
        *(b.src_nodes for b in blocks)
    )
    for block, fanout in zip(blocks, fanouts, strict=True):
        check_block(block, graph)
        sources, destinations = lists(block.src_nodes, block.dst_nodes)
        assert (
            sources[: len(destinations)] == destinations and len(set(sources)) == len(sources) - 1
        )
        available = degrees[destinations]
        expected = (
            available
            if fanout < 0
            else fanout * (available > 0)
            if replace
            else available.clip(max=fanout)
        )
        assert np.array_equal(block.in_degrees().asnumpy(), expected)
        if not replace:
            rows = np.split(block.parent_eids.asnumpy(), expected.cumsum()[:-1])
            assert all(len(set(row)) == len(row) for row in rows)


@pytest.mark.parametrize("exclude", [None, [0, 3]])
def test_every_subset_of_the_allowed_edges_is_equally_likely(exclude):
    mx.random.seed(0)
    allowed = sorted(set(range(7)) - set(exclude or ()))
    counts = collections.Counter(tuple(sorted(row)) for row in draws(7, 2, 8000, exclude))
    assert set(counts) == set(itertools.combinations(allowed, 2))
    assert_frequencies(list(counts.values()))
    counts = collections.Counter(map(tuple, draws(7, 2, 8000, exclude, replace=True)))
    assert set(counts) == set(itertools.product(allowed, repeat=2))
    assert_frequencies(list(counts.values()))


def test_rows_layers_and_relations_draw_independently():
    mx.random.seed(1)
    complete = mxdgl.from_edges(*np.divmod(np.arange(16), 4))
    graphs = {("a", "r", "a"): complete, ("a", "s", "a"): complete}
    layers = NeighborSampler([1, 1]).sample_blocks(graphs, {"a": [0, 1] * 4000})[2]
    drawn = [
        block.parent_eids.asnumpy()[:8000] // 4 for layer in layers for block in layer.values()
    ]
    for a, b in [*itertools.combinations(drawn, 2), (drawn[0][::2], drawn[0][1::2])]:
        assert_frequencies(np.bincount(4 * a + b, minlength=16))


def test_every_neighbour_of_a_hub_is_equally_likely():
    mx.random.seed(2)
    for fanout, replace in ((25, False), (2000, False), (25, True)):
        drawn = draws(40_000, fanout, 400_000 // fanout, replace=replace)
        assert_frequencies(np.bincount(drawn.ravel(), minlength=40_000))


def test_weights():
    mx.random.seed(3)
    prob, share = floats([1, 0, 2, 5, 9]), np.array([1, 2, 5]) / 8
    rows = np.searchsorted([0, 2, 3], draws(5, 2, 8000, [4], prob=prob, replace=True))
    assert_frequencies(np.bincount(3 * rows[:, 0] + rows[:, 1]), np.outer(share, share))
    left_out = np.searchsorted([0, 2, 3], 5 - draws(5, 2, 8000, [4], prob=prob).sum(axis=1))
    others = [(1, 2), (0, 2), (0, 1)]
    expected = [share[a] * share[b] * (1 / (1 - share[a]) + 1 / (1 - share[b])) for a, b in others]
    assert_frequencies(np.bincount(left_out), expected)
    for fanout, replace, row in (
        (3, False, [0]),
        (-1, False, [0]),
        (-1, True, [0]),
        (3, True, [0] * 3),
    ):
        assert draws(4, fanout, 9, prob=[1, 0, 0, 0], replace=replace).tolist() == [row] * 9


def test_weights_go_by_edge_id():
    graph, prob = plain_graph([1, 2, 3], [0, 0, 0], (4, 4), [30, 20, 10]), np.zeros(31)
    prob[[30, 10]] = 1
    assert parts(sample_neighbors(graph, [0], 2, prob=prob))[1:] == [[1, 3], [30, 10]]


@pytest.mark.parametrize("options", [{}, {"replace": True}, {"prob": np.ones(50)}])
@pytest.mark.parametrize("fanout", [1, -1])
def test_the_one_allowed_edge_is_always_drawn(fanout, options):
    assert draws(50, fanout, 99, np.delete(range(50), 17), **options).tolist() == [[17]] * 99


def test_isolated_and_missing_seeds():
    graph, sampler = mxdgl.from_edges([0], [1]), NeighborSampler([4, 4], replace=True)
    for seeds in ([0], []):
        inputs, _, blocks = sampler.sample_blocks(graph, seeds)
        assert lists(inputs) == [seeds]
        assert [(b.shape, b.num_edges, lists(b.parent_eids)) for b in blocks] == [
            ((len(seeds),) * 2, 0, [[]])
        ] * 2


@pytest.mark.parametrize("id_type", ID_TYPES)
def test_sample_neighbors_in_and_out_then_to_block(id_type):
    graph, src, dst = random_graph()
    for edge_dir, ends in (("in", dst), ("out", src)):
        frontier = sample_neighbors(
            graph, ids([5, 2], id_type), -1, edge_dir, exclude_edges=range(100)
        )
        kept = 100 + np.flatnonzero(np.isin(ends[100:], [5, 2]))
        assert frontier.shape == graph.shape and sorted(parts(frontier)[2]) == kept.tolist()
        assert lists(*frontier.edges()) == [src[kept].tolist(), dst[kept].tolist()]
        block = to_block(frontier)
        check_block(block, graph)
        assert (block.num_edges, lists(block.dst_nodes)) == (
            len(kept),
            [np.unique(dst[kept]).tolist()],
        )
    assert to_block(
        sample_neighbors(graph, [5, 2], 3), [5, 299, 2]
    ).in_degrees().asnumpy().tolist() == [3, 0, 3]


@pytest.mark.parametrize("edge_dir", ["in", "out"])
def test_blocks_keep_stored_weights(edge_dir):
    _, src, dst = random_graph()
    rng = np.random.default_rng(0)
    graph, x = mxdgl.Graph(plain_graph(src, dst, (300, 300), rng.random(4000))), rng.random(300)
    inputs, _, (block,) = NeighborSampler([-1], edge_dir=edge_dir).sample_blocks(graph, [9, 1, 2])
    matrix = graph.asscipy() if edge_dir == "in" else graph.asscipy().T
    assert_close(mxdgl.ops.spmm(block, array(x[inputs.asnumpy()])), (matrix @ x)[[9, 1, 2]])
    assert parts(block)[2] == graph.data.asnumpy()[block.parent_eids.asnumpy()].tolist()


@pytest.mark.parametrize("dtype", ["int64", "int32", "float32"])
@pytest.mark.parametrize(
    "options", [{}, {"replace": True, "edge_dir": "out"}, {"prob": np.arange(4000) % 3}]
)
@pytest.mark.parametrize("num_nodes", [300, 300_000])
def test_one_graph_gives_the_blocks_of_one_relation(dtype, options, num_nodes):
    graph, key = mxdgl.from_edges(*random_graph()[1:], num_nodes).astype(dtype), ("a", "r", "a")
    typed = {name: {key: value} if name == "prob" else value for name, value in options.items()}
    mx.random.seed(0)
    fused = NeighborSampler([3, 0, 4], **options).sample_blocks(graph, [5, 1, 1], range(900))[2]
    mx.random.seed(0)
    steps = NeighborSampler([3, 0, 4], **typed).sample_blocks(
        {key: graph}, {"a": [5, 1, 1]}, {key: range(900)}
    )[2]
    assert contents(fused) == contents([layer[key] for layer in steps])


def test_several_relations_feed_a_hetero_layer():
    graphs = shop()
    sampler = NeighborSampler([-1, {"likes": 2, LIKED_BY: 1, "follows": 0}])
    inputs, outputs, blocks = sampler.sample_blocks(graphs, {"item": [3, 0]})
    assert contents(outputs) == {"item": [3, 0]} and list(blocks[1]) == [LIKES]
    assert set(blocks[0]) == {LIKES, LIKED_BY, FOLLOWS} and blocks[1][LIKES].num_edges == 4
    for relation, block in (*blocks[0].items(), *blocks[1].items()):
        check_block(block, graphs[relation])

    layer = mxdgl.nn.HeteroGraphConv({key: mxdgl.nn.SAGEConv(2, 3) for key in graphs})
    layer.initialize()
    features = {
        "user": mx.nd.random.normal(shape=(30, 2)),
        "item": mx.nd.random.normal(shape=(20, 2)),
    }
    whole = layer(graphs, features)
    partial = layer(blocks[0], {name: features[name].take(nodes) for name, nodes in inputs.items()})
    for relation, block in blocks[0].items():
        assert_close(partial[relation[2]], whole[relation[2]].take(block.dst_nodes).asnumpy())

    frontier = sample_neighbors(graphs, {"item": [3]}, -1, "out")
    assert [frontier[key].num_edges for key in graphs] == [
        0,
        graphs[LIKES].in_degrees()[3].asscalar(),
        0,
    ]


def test_a_relation_that_draws_nothing_stays_in_the_batch():
    graphs = {
        ("u", "a", "i"): mxdgl.from_edges([0, 1], [1, 2], (2, 3)),
        ("t", "c", "i"): mxdgl.from_edges([0], [2], (1, 3)),
    }
    features = {name: mx.nd.ones((rows, 4)) for name, rows in (("u", 2), ("t", 1), ("i", 3))}
    layer = mxdgl.nn.HeteroGraphConv({key: mxdgl.nn.SAGEConv(4, 2) for key in graphs}, "stack")
    layer.initialize()
    whole = layer(graphs, features)["i"].asnumpy()
    for seed in range(3):
        inputs, _, (blocks,) = NeighborSampler([-1]).sample(graphs, {"i": [seed], "u": []})
        result = layer(blocks, {name: features[name].take(nodes) for name, nodes in inputs.items()})
        assert_close(result["i"], whole[[seed]])


def test_blocks_do_not_share_the_callers_seeds():
    seeds = ids([0, 1])
    block = NeighborSampler([1]).sample(random_graph()[0], seeds)[2][0]
    seeds[:] = 2
    assert lists(block.dst_nodes) == [[0, 1]]


def test_one_trace_of_a_hybridized_model_takes_every_batch():
    graph, traces = random_graph(60_000, 300_000)[0], []

    def model(F, blocks, x):
        traces.append(F)
        return mxdgl.ops.copy_u_mean(blocks[1], mxdgl.ops.copy_u_max(blocks[0], x))

    x, hybrid = mx.nd.random.normal(shape=(60_000, 2)), Lambda(model)
    expected = mxdgl.ops.copy_u_mean(graph, mxdgl.ops.copy_u_max(graph, x)).asnumpy()
    hybrid.hybridize(static_alloc=True)
    for seeds in ([4], range(55_000), [1, 1, 2]):
        inputs, _, blocks = NeighborSampler([-1, -1]).sample_blocks(graph, seeds)
        assert_close(hybrid(blocks, x.take(inputs)), expected[list(seeds)])
    assert traces == [mx.sym]


def test_the_seed_fixes_every_draw_and_blocks_copy_whole():
    graph, runs = random_graph(20_000, 400_000)[0], []
    for _ in each_thread_count():
        mx.random.seed(4)
        batches = [NeighborSampler([4, 4]).sample_blocks(graph, range(2000)) for _ in range(2)]
        runs.append(contents(batches))
    assert runs[0] == runs[1] == runs[2] and runs[0][0] != runs[0][1]
    block = batches[0][2][0]
    for same in (
        block.as_in_context(mx.cpu(1)),
        copy.deepcopy(block),
        pickle.loads(pickle.dumps(block)),
    ):
        assert contents(same) == contents(block)


def test_bad_input_raises_and_the_next_call_works():
    graph, graphs = mxdgl.from_edges([1, 2, 3], [0, 0, 0]), shop()
    for pattern, arguments, options in [
        (r"nodes must hold ids in \[0, 4\), got 100000000", [graph, [100_000_000], 1], {}),
        (r"ids in \[0, 4\), got -1", [graph, [-1], 1], {}),
        ("whole numbers", [graph, [0.5], 1], {}),
        ("fanout must be an integer from -1 .* got -2", [graph, [0], -2], {}),
        ("fanout must be .* got 1000000000000", [graph, [0], 10**12], {"replace": True}),
        ("at most 2147483646 edges", [graph, [0] * 9, 10**9], {"replace": True}),
        ("prob must be non-negative .* got -1 for edge 1", [graph, [0], 1], {"prob": [1, -1, 1]}),
        ("prob must have an entry for edge 2", [graph, [0], 1], {"prob": [1, 1]}),
        ("exclude_edges must hold ids .* got -1", [graph, [0], 1], {"exclude_edges": [-1]}),
        ("exclude_edges .* got 100000000", [graph, [0], 1], {"exclude_edges": [100_000_000]}),
        ("prob must be the weights, not a name", [graph, [0], 1], {"prob": "w"}),
        ("edge_dir must be 'in' or 'out'", [graph, [0], 1, "both"], {}),
        ("nodes must be a dict", [graphs, [0], 1], {}),
        ("unknown node type 'shop'", [graphs, {"shop": [0]}, 1], {}),
        ("fanout has no entry for", [graphs, {"item": [0]}, {"likes": 1}], {}),
        ("unknown relation 'like'", [graphs, {"item": [0]}, 1], {"exclude_edges": {"like": [0]}}),
        *((pattern, [malformed, [0], 1], {}) for malformed, pattern in malformed_graphs()),
    ]:
        with raises(pattern):
            sample_neighbors(*arguments, **options)
        assert sample_neighbors(graph, [0], 2).num_edges == 2
    with raises("got 9"):
        NeighborSampler([1, 1]).sample_blocks(graph, [9])
    assert NeighborSampler([2]).sample_blocks(graph, [0])[2][0].num_edges == 2


@pytest.mark.parametrize("num_nodes", [20_000, 8_000_000])  # A direct table, and a hash table.
def test_many_threads_number_the_nodes_as_one_does(num_nodes):
    rng = np.random.default_rng(0)
    nodes = rng.choice(num_nodes, 15_000, replace=False)
    graph = mxdgl.from_edges(*rng.choice(nodes, (2, 150_000)), num_nodes)
    for fanouts in ([6, 6], [-1]):
        runs = []
        for _ in each_thread_count():
            mx.random.seed(0)
            runs.append(contents(NeighborSampler(fanouts).sample_blocks(graph, nodes[:4000])))
        assert runs[0] == runs[1] == runs[2]
