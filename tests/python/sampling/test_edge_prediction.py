import mxdgl
import numpy as np
import pytest
from mxdgl.sampling import NeighborSampler, PerSourceUniform, as_edge_prediction_sampler

from support.checks import raises
from support.sampling import FOLLOWS, LIKED_BY, LIKES, check_block, lists, shop

REVERSES = np.roll(np.arange(30), 15)


def complete():
    """Six nodes. Edge i + 15 is the reverse of edge i."""
    src, dst = np.triu_indices(6, 1)
    return mxdgl.from_edges(np.r_[src, dst], np.r_[dst, src])


def missing(block, parent):
    """The parent's edges into the block's destinations that the block lacks."""
    incoming = np.isin(parent.edges()[1].asnumpy(), block.dst_nodes.asnumpy())
    return set(np.flatnonzero(incoming)) - set(block.parent_eids.asnumpy())


@pytest.mark.parametrize(
    "options, excluded",
    [
        ({}, set()),
        ({"exclude": "self"}, {9, 2}),
        ({"exclude": "reverse_id", "reverse_eids": REVERSES}, {9, 2, 24, 17}),
        ({"exclude": lambda ids: ids + 1}, {10, 3}),
        ({"exclude": "self", "always_exclude": [0, 29]}, {9, 2, 0, 29}),
    ],
)
@pytest.mark.parametrize("fanout", [-1, 5])
def test_exactly_the_excluded_edges_are_gone_from_every_layer(options, excluded, fanout):
    graph = complete()
    sampler = as_edge_prediction_sampler(
        NeighborSampler([fanout] * 3), negative_sampler=PerSourceUniform(60), **options
    )
    inputs, positive, negative, blocks = sampler.sample(graph, [9, 2])
    assert [missing(block, graph) for block in blocks] == [excluded] * 3
    assert lists(inputs) == lists(blocks[0].src_nodes)
    nodes = blocks[-1].dst_nodes.asnumpy()
    assert positive.shape == negative.shape == (len(nodes),) * 2
    assert [nodes[ends].tolist() for ends in lists(*positive.edges())] == [[2, 0], [3, 3]]
    assert nodes[lists(*negative.edges())[0]].tolist() == [2] * 60 + [0] * 60


@pytest.mark.parametrize("names", [{"likes": "liked_by"}, {LIKES: LIKED_BY, LIKED_BY: LIKES}])
def test_reverse_relations(names):
    graphs = shop()
    sampler = as_edge_prediction_sampler(
        NeighborSampler([-1, -1]), "reverse_types", reverse_etypes=names
    )
    _, positive, blocks = sampler.sample(graphs, {"likes": [2], "liked_by": [5]})
    assert set(positive) == {LIKES, LIKED_BY}
    for layer in blocks:
        assert {key: missing(layer[key], graphs[key]) for key in graphs} == {
            LIKES: {2, 5},
            LIKED_BY: {2, 5},
            FOLLOWS: set(),
        }
        for relation, block in layer.items():
            check_block(block, graphs[relation])
    users, items = (blocks[-1][key].dst_nodes.asnumpy() for key in (LIKED_BY, LIKES))
    (src,), (dst,) = lists(*positive[LIKES].edges())
    assert [users[src], items[dst]] == [ends[2] for ends in lists(*graphs[LIKES].edges())]


def test_a_reverse_id_map_for_each_relation():
    graphs = {("a", "r", "a"): complete(), ("a", "s", "a"): complete()}
    maps = {"r": REVERSES, "s": np.r_[-1, REVERSES[1:]]}
    sampler = as_edge_prediction_sampler(
        NeighborSampler([-1, -1]), "reverse_id", maps, always_exclude={"s": [7]}
    )
    first = sampler.sample(graphs, {"r": [1], "s": [0, 2]})[-1][0]
    assert [missing(first[key], graphs[key]) for key in graphs] == [{1, 16}, {0, 2, 17, 7}]


def test_bad_input():
    for pattern, options, graph, batch in [
        ("two kinds of node", {}, shop()[LIKES], [0]),
        (
            "reverse_eids must hold ids .* got 45",
            {"exclude": "reverse_id", "reverse_eids": REVERSES + 30},
            complete(),
            [0],
        ),
        (
            "cannot hold its own reverses",
            {"exclude": "reverse_id", "reverse_eids": {"likes": range(150)}},
            shop(),
            {"likes": [0]},
        ),
        (
            "no mirror image",
            {"exclude": "reverse_types", "reverse_etypes": {"likes": "follows"}},
            shop(),
            {"likes": [0]},
        ),
        ("exclude must be None", {"exclude": "reverse"}, complete(), [0]),
        ("go together", {"exclude": "reverse_id"}, complete(), [0]),
        ("go together", {"exclude": "self", "reverse_eids": REVERSES}, complete(), [0]),
        (
            "an entry for each of the 30",
            {"exclude": "reverse_id", "reverse_eids": [0]},
            complete(),
            [0],
        ),
        (
            "reverse_eids has no entry for .*follows",
            {"exclude": "reverse_id", "reverse_eids": {}},
            shop(),
            {"follows": [0]},
        ),
        (r"seed_edges must hold ids in \[0, 30\), got 30", {}, complete(), [30]),
        (r"always_exclude must hold ids in \[0, 30\)", {"always_exclude": [99]}, complete(), [0]),
        (
            "unknown relation 'liked'",
            {"exclude": "reverse_types", "reverse_etypes": {"likes": "liked"}},
            shop(),
            {"likes": [0]},
        ),
    ]:
        with raises(f"as_edge_prediction_sampler: .*{pattern}"):
            as_edge_prediction_sampler(NeighborSampler([1]), **options).sample(graph, batch)
