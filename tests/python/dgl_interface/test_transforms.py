import networkx as nx
import numpy as np
import pytest
from mxdgl import dgl

from dgl_interface.cases import (
    DST,
    FOLLOWS,
    MAKES,
    PLAYS,
    SRC,
    array,
    lists,
    plain,
    random_graph,
    typed,
)
from support.checks import assert_frequencies, raises


def assert_follows_parent(part, parent):
    """Its edges and features are the parent's, by NID and EID."""
    for src, name, dst in part.canonical_etypes:
        eids, ends = lists(part.edges[name].data[dgl.EID]), lists(part.edges(etype=name))
        assert lists(part.edges[name].data["w"]) == [
            lists(parent.edges[name].data["w"])[i] for i in eids
        ]
        sides = (part.srcnodes[src].data, src), (part.dstnodes[dst].data, dst)
        for (data, ntype), own, old in zip(
            sides, ends, lists(parent.find_edges(eids, name)), strict=True
        ):
            ids = lists(data[dgl.NID]) if dgl.NID in data else range(len(data["x"]))
            assert [ids[i] for i in own] == old
            assert lists(data["x"]) == [lists(parent.nodes[ntype].data["x"])[i] for i in ids]


@pytest.mark.parametrize(
    ("cut", "nodes", "eids"),
    [
        (lambda g: g.subgraph([2, 0, 1]), [2, 0, 1], [3, 0, 1, 4, 2]),
        (lambda g: g.subgraph(array([1, 0, 1, 1], bool)), [0, 2, 3], [1, 3]),
        (lambda g: g.subgraph([]), [], []),
        (lambda g: g.edge_subgraph([5, 3, 2]), [3, 2, 1, 0], [5, 3, 2]),
        (lambda g: g.edge_subgraph([4], relabel_nodes=False), None, [4]),
        (lambda g: g.in_subgraph([2, 1]), None, [1, 2, 0, 4, 5]),
        (lambda g: g.out_subgraph([3, 1], relabel_nodes=True), [3, 1, 2], [5, 2]),
        (lambda g: g.khop_in_subgraph(0, 1)[0], [0, 2], [1, 3]),
        (lambda g: g.khop_out_subgraph(3, 2)[0], [1, 2, 3], [2, 5]),
        (lambda g: dgl.compact_graphs(g.in_subgraph([0]), [3]), [3, 2, 0], [3]),
        (lambda g: dgl.sampling.sample_neighbors(g, [2, 3], -1), None, [1, 2]),
        (lambda g: g.sample_neighbors([0], -1, "out", exclude_edges=[1]), None, [0, 4]),
        (lambda g: dgl.sampling.select_topk(g, 2, "w"), None, [3, 5, 4, 2, 1]),
    ],
)
def test_subgraphs(cut, nodes, eids):
    part = cut(plain())
    assert_follows_parent(part, plain())
    assert lists(part.edata[dgl.EID]) == eids
    assert dgl.NID not in part.ndata if nodes is None else lists(part.ndata[dgl.NID]) == nodes


def test_typed_subgraphs():
    g = typed()
    for part, counts in (
        (g.subgraph({"user": [2, 1], "game": [1]}), [0, 1, 2]),
        (g.edge_subgraph({"plays": [3, 0], MAKES: [0]}), [1, 0, 2]),
        (g.in_subgraph({"game": [1]}), [1, 0, 2]),
        (g.khop_in_subgraph({"game": 0}, 1)[0], [0, 1, 2]),
        (g.sample_neighbors({"game": [0, 1]}, {"plays": 1, "makes": 0, FOLLOWS: -1}), [0, 0, 2]),
    ):
        assert_follows_parent(part, g)
        assert [*map(part.num_edges, part.etypes)] == counts
    assert g.node_type_subgraph(["user", "game"]).canonical_etypes == [FOLLOWS, PLAYS]
    assert g.edge_type_subgraph(["makes"]).ntypes == ["game", "studio"]


def test_blocks():
    block = dgl.to_block(frontier := plain().edge_subgraph([5, 2], relabel_nodes=False), [2, 0, 1])
    assert_follows_parent(block, frontier)
    assert lists([block.srcdata[dgl.NID], block.dstdata[dgl.NID]]) == [[2, 0, 1, 3], [2, 0, 1]]
    assert (block.num_src_nodes(), block.num_nodes("DST/_N"), block.is_block) == (4, 3, True)
    assert lists(dgl.utils.expand_as_pair(block.srcdata["x"], block)[1]) == [3, 1, 2]
    assert lists(dgl.to_block(frontier, include_dst_in_src=False).srcdata[dgl.NID]) == [3, 1]
    assert dgl.block_to_graph(block).ntypes == ["_N_src", "_N_dst"]
    assert dgl.create_block(([0, 4], [1, 1]), 6).num_src_nodes() == 6
    with raises("must include 2, which has an edge", dgl.DGLError):
        dgl.to_block(frontier, [1])

    block = dgl.to_block(typed(), {"game": [1, 0]})
    assert_follows_parent(block, typed())
    assert lists(block.srcdata[dgl.NID]) == {"game": [1, 0], "studio": [1], "user": [0, 1, 2]}
    assert block.num_edges("follows") == block.num_dst_nodes("user") == 0


def test_loops_reverses_and_parallel_edges():
    g, weights = plain(), [10, 20, 30, 40, 50, 60]
    looped = dgl.add_self_loop(g)
    assert lists([*looped.edges(), looped.edata["w"]]) == [
        [*SRC, 0, 1, 2, 3],
        [*DST, 0, 1, 2, 3],
        [*weights, 1, 1, 1, 1],
    ]
    assert lists(g.add_self_loop(fill_data="mean").edata["w"])[6:] == [40, 40, 25, 0]
    assert lists(looped.remove_self_loop().edata["w"]) == weights and g.num_edges() == 6
    assert lists(g.reverse().edges()) == [DST, SRC] and not g.reverse().edata
    both = dgl.add_reverse_edges(looped, copy_edata=True)
    assert lists(both.edges()[0])[10:] == DST and lists(both.edata["w"])[10:] == weights
    pairs = sorted({*zip(SRC + DST, DST + SRC, strict=True)})
    assert list(zip(*lists(dgl.to_bidirected(g).edges()), strict=True)) == pairs
    simple, new_ids = g.to_simple(writeback_mapping=True, copy_edata=True, aggregator="sum")
    assert lists(dict(simple.edata)) == {"w": [60, 20, 30, 40, 60], "count": [2, 1, 1, 1, 1]}
    assert lists(simple.find_edges(new_ids)) == [SRC, DST]
    with raises("within one set of nodes", dgl.DGLError):
        dgl.add_self_loop(typed(), etype="plays")


def test_products_of_the_adjacency_matrix():
    g, src, dst = random_graph()
    matrix = g.adj().asnumpy()
    assert lists(dgl.khop_graph(g, 3).adj()) == (matrix @ matrix @ matrix).tolist()
    follows = (dst[:, None] == src) & ~np.eye(len(src), dtype=bool)
    assert lists(g.line_graph().adj()) == follows.tolist()
    assert lists(g.line_graph(False).adj()) == (follows & (src[:, None] != dst)).tolist()
    reached = dgl.metapath_reachable_graph(typed(), ["follows", "plays"])
    assert lists(reached.edges()) == [[0, 0, 1], [0, 1, 1]]
    shapes = [nx.wheel_graph(6), nx.wheel_graph(250)]
    found = dgl.laplacian_lambda_max(dgl.batch(map(dgl.from_networkx, shapes)))
    np.testing.assert_allclose(
        found, [nx.normalized_laplacian_spectrum(x).max() for x in shapes], 1e-6
    )


def test_traversals_agree_with_networkx():
    g, src, dst = random_graph(30, 45)
    for is_reversed in False, True:
        reference = g.to_networkx().reverse() if is_reversed else g.to_networkx()
        layers = [*map(sorted, nx.bfs_layers(reference, [0, 1]))]
        assert [*map(sorted, lists(dgl.bfs_nodes_generator(g, [0, 1], is_reversed)))] == layers
        ends = [
            (src if is_reversed else dst)[x]
            for x in lists(dgl.bfs_edges_generator(g, [0, 1], is_reversed))
        ]
        assert [*map(sorted, ends)] == layers[1:]
    acyclic = g.edge_subgraph(src < dst, relabel_nodes=False)
    generations = nx.topological_generations(acyclic.to_networkx())
    assert [*map(sorted, lists(dgl.topological_nodes_generator(acyclic)))] == [
        *map(sorted, generations)
    ]
    with raises("has a cycle", dgl.DGLError):
        dgl.topological_nodes_generator(plain())


def test_draws_follow_the_named_weights():
    g = plain()
    drawn = g.sample_neighbors([1], 6000, prob="w", replace=True).edata[dgl.EID].asnumpy()
    assert_frequencies(np.bincount(drawn)[[0, 4, 5]], np.array([10, 50, 60]) / 120)
    walks, eids, types = dgl.sampling.random_walk(
        g, [0] * 4000, length=1, prob="w", return_eids=True
    )
    assert_frequencies(np.bincount(walks.asnumpy()[:, 1])[1:], [0.75, 0.25])
    assert lists(g.find_edges(eids.reshape(-1))) == walks.asnumpy().T.tolist() and lists(types) == [
        0,
        0,
    ]
    walks, types = dgl.sampling.random_walk(g, [0] * 4000, length=2, restart_prob=0.5)
    lengths = dgl.sampling.pack_traces(walks, types)[2].asnumpy()
    assert_frequencies(np.bincount(lengths)[1:], [0.5, 0.25, 0.25])

    walks, types = dgl.sampling.random_walk(typed(), [1, 2], metapath=["follows", "plays"])
    assert lists([walks, types]) == [[[1, 2, 1], [2, -1, -1]], [2, 2, 0]]
    assert lists(dgl.sampling.node2vec_random_walk(g, [3], 1, 1, 3)) == [[3, 1, 2, 0]]
    assert not g.has_edges_between(*g.global_uniform_negative_sampling(5)).asnumpy().any()

    def draw():
        dgl.seed(3)
        return lists(dgl.rand_graph(5, 20).edges())

    assert draw() == draw() and len({*zip(*draw(), strict=True)}) == 20
