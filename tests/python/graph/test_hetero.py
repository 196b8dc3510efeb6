import copy
import pickle

import mxdgl
import mxnet as mx
import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from mxdgl import HeteroGraph, from_edges, sampling

from support.arrays import csr
from support.checks import raises
from support.typed import COUNTS, FOLLOWS, PLAYED_BY, PLAYS, SELLS, TypedSample, edge_list


def content(graph):
    sizes = {name: graph.batch_num_nodes(name).asnumpy().tolist() for name in graph.ntypes}
    return sizes, {key: (x.shape, x.batch_size, edge_list(x)) for key, x in graph.items()}


def weighted(sample):
    """The graph in which each edge weighs one more than its place in the sample's list."""
    return HeteroGraph(
        {
            key: mxdgl.from_scipy(
                scipy.sparse.coo_matrix((np.arange(len(src)) + 1.0, (dst, src)), x.shape)
            )
            for key, x in sample.graph.items()
            for src, dst in [sample.edges[key]]
        }
    )


def assert_maps_back(new, old, eids, nodes=None):
    """Each new edge is, by the mappings, an old one with the same ends and weight."""
    for key, graph in new.items():
        is_reverse = key not in old
        parent = old[(key[2], key[1][4:], key[0]) if is_reverse else key]
        ends = [x.asnumpy() for x in graph.edges()][:: -1 if is_reverse else 1]
        if nodes:
            ends = [nodes[name].asnumpy()[x] for name, x in zip(key[::2], ends, strict=True)]
        for found, wanted in zip(ends, parent.find_edges(eids[key]), strict=True):
            assert found.tolist() == wanted.asnumpy().tolist()
        if graph.dtype != np.int64:
            assert (graph.asscipy().data == parent.asscipy().data[eids[key].asnumpy()]).all()


def test_it_is_a_sorted_mapping_that_knows_its_counts():
    graph = HeteroGraph(
        {PLAYS: ([0, 2], [1, 1]), FOLLOWS: ([4], [0]), SELLS: from_edges([0], [0], (2, 7))},
        {"city": 5},
    )
    assert list(graph) == graph.canonical_etypes == [SELLS, FOLLOWS, PLAYS]
    assert graph.etypes == ["sells", "follows", "plays"]
    counts = {name: graph.num_nodes(name) for name in graph.ntypes}
    assert counts == {"city": 5, "game": 7, "shop": 2, "user": 5} and graph.num_nodes() == 19
    assert graph["plays"] is graph[PLAYS] and graph["plays"].shape == (7, 5)
    assert (graph.num_edges(), graph.num_edges("plays")) == (4, 2)
    assert "plays" in graph and "likes" not in graph and "'city': 5" in repr(graph)
    assert edge_list(graph.reverse()[PLAYS[::-1]]) == [(1, 0), (1, 2)]
    assert HeteroGraph(graph).ntypes == graph.reverse().ntypes == graph.ntypes
    assert graph.as_in_context(mx.cpu(1))["plays"].ctx == mx.cpu(1)


def test_mistakes_are_named():
    square = from_edges([0], [2])
    for pattern, arguments in [
        (
            "'user' has 3 nodes in .*follows.*, but 4 in .*plays",
            [{FOLLOWS: square, PLAYS: from_edges([3], [0])}],
        ),
        ("'user' has 5 nodes in num_nodes, but 3", [{FOLLOWS: square}, {"user": 5}]),
        ("'user' has 2 nodes in .* but 3", [{FOLLOWS: from_edges([0], [0], (3, 2))}]),
        (
            r"src of .*plays.* must hold ids in \[0, 3\), got 3",
            [{FOLLOWS: square, PLAYS: ([3], [0])}],
        ),
        ("dst of .* got -1", [{PLAYS: ([0], [-1])}]),
        ("of .*plays.* same length, got 2 and 1", [{PLAYS: ([0, 1], [0])}]),
        ("keyed by", [{"plays": square}]),
        ("must be a relation", [{}]),
        ("num_nodes must be from 0", [{FOLLOWS: square}, {"shop": -1}]),
        (r"follows.*columns .* got 4", [{FOLLOWS: csr([0, 1, 1], [4], [0], (2, 2))}]),
        ("one context", [{FOLLOWS: square, PLAYS: square.as_in_context(mx.cpu(1))}]),
    ]:
        with raises(pattern, ValueError):
            HeteroGraph(*arguments)
    for graphs in square, {PLAYS: None}, {(0, 1, 2): square}:
        with raises("HeteroGraph: ", TypeError):
            HeteroGraph(graphs)
    with raises("if one graph is typed, all must be"):
        mxdgl.batch([{FOLLOWS: square}, square])
    with raises("must name one of the relations", KeyError):
        HeteroGraph({FOLLOWS: square, ("user", "follows", "shop"): square})["follows"]


def test_copies_pickles_and_files_keep_everything(tmp_path):
    odd = HeteroGraph({("a/b", '\0 "é', "c"): ([0], [1])}, {"alone": 4})
    for graph in odd, weighted(TypedSample()), mxdgl.batch([odd, odd]):
        mxdgl.io.save_graph(tmp_path / "graph", graph)
        loaded = mxdgl.io.load_graph(tmp_path / "graph")
        for other in loaded, pickle.loads(pickle.dumps(graph)), copy.deepcopy(graph):
            assert type(other) is HeteroGraph and content(other) == content(graph)
            assert all((other[x].asscipy() != graph[x].asscipy()).nnz == 0 for x in graph)
    mxdgl.io.save_graph(tmp_path / "graph", dict(odd))
    assert mxdgl.io.load_graph(tmp_path / "graph").ntypes == ["a/b", "c"]


def test_a_dict_of_blocks_is_saved_as_one(tmp_path):
    blocks = sampling.to_block(TypedSample().graph, {"user": [2, 1]})
    mxdgl.io.save_graph(tmp_path / "blocks", blocks)
    loaded = mxdgl.io.load_graph(tmp_path / "blocks")
    assert loaded.keys() == blocks.keys() == {FOLLOWS, PLAYED_BY}
    for key, block in blocks.items():
        assert edge_list(loaded[key]) == edge_list(block)
        assert (loaded[key].parent_eids == block.parent_eids).asnumpy().all()


def test_batch_and_unbatch():
    samples = [
        TypedSample(),
        TypedSample(1, {"game": 2, "shop": 0, "user": 4, "city": 1}, (3, 0, 0, 5)),
    ]
    parts = [HeteroGraph(samples[0].graph, {"city": 2}), samples[1].graph]
    joined = mxdgl.batch(parts)
    assert joined.batch_size == 2 and joined.batch_num_nodes("city").asnumpy().tolist() == [2, 1]
    assert joined.batch_num_edges("plays").asnumpy().tolist() == [14, 5]
    moved = [(u + 9, v + 6) for u, v in edge_list(parts[1][PLAYS])]
    assert edge_list(joined[PLAYS]) == edge_list(parts[0][PLAYS]) + moved
    found, eids = mxdgl.unbatch(mxdgl.batch([joined, parts[0]]), return_mapping=True)
    assert list(map(content, found)) == list(map(content, [*parts, parts[0]]))
    assert eids[1][PLAYS].asnumpy().tolist() == list(range(14, 19))
    for same in HeteroGraph(joined), mxdgl.add_reverse_edges(joined), joined.reverse():
        assert [x.num_nodes("user") for x in mxdgl.unbatch(same)] == [9, 4]
    with raises("same types and relations"):
        mxdgl.batch([samples[0].graph, parts[1]])


def test_a_loader_of_typed_graphs():
    samples = [TypedSample(i, COUNTS | {"user": 4 + i}, (i, 7, 3, 9)) for i in range(5)]
    users, plays = (
        [x.node_data(2)["user"] for x in samples],
        [x.edge_data()[PLAYS] for x in samples],
    )
    loader = sampling.GraphDataLoader(
        [x.graph for x in samples],
        2,
        shuffle=True,
        node_features={"user": users},
        edge_features={"plays": plays},
        batch_num_nodes=True,
        labels=range(5),
    )
    for graph, x, e, sizes, labels in loader:
        members = labels.asnumpy()
        assert content(graph) == content(mxdgl.batch(samples[i].graph for i in members))
        assert (x["user"].asnumpy() == np.vstack([users[i] for i in members])).all()
        assert (e[PLAYS].asnumpy() == np.hstack([plays[i] for i in members])).all()
        assert (sizes["user"].asnumpy() == members + 4).all()


@pytest.mark.parametrize("has_weights", [False, True])
def test_to_homogeneous(has_weights):
    sample = TypedSample()
    graph = (
        HeteroGraph({**sample.graph, PLAYS: weighted(sample)[PLAYS]})
        if has_weights
        else sample.graph
    )
    joined, *mappings = mxdgl.to_homogeneous(graph, return_mapping=True)
    (ntype, nid), (etype, eid) = ([x.asnumpy() for x in pair] for pair in mappings)
    nodes = [(graph.ntypes[t], i) for t, i in zip(ntype, nid, strict=True)]
    assert nodes == [(name, i) for name in sorted(COUNTS) for i in range(COUNTS[name])]
    assert len({*zip(etype, eid, strict=True)}) == joined.num_edges == graph.num_edges()
    for i, (u, v) in enumerate(edge_list(joined)):
        key = graph.canonical_etypes[etype[i]]
        src, dst = edge_list(graph[key])[eid[i]]
        assert (nodes[u], nodes[v]) == ((key[0], src), (key[2], dst))
        if has_weights:
            weight = graph[key].asscipy().data[eid[i]] if key == PLAYS else 1
            assert joined.asscipy().data[i] == weight
    assert edge_list(mxdgl.to_homogeneous(dict(graph))) == edge_list(joined)


@pytest.mark.parametrize("has_weights", [False, True])
def test_transforms_of_edges(has_weights):
    sample = TypedSample()
    graph = weighted(sample) if has_weights else sample.graph
    old = {key: edge_list(x) for key, x in graph.items()}

    looped = mxdgl.add_self_loops(graph)
    assert sorted(edge_list(looped[FOLLOWS])) == sorted(old[FOLLOWS] + [(i, i) for i in range(9)])
    assert looped[PLAYS] is graph[PLAYS]

    result, eids = mxdgl.remove_self_loops(graph, return_mapping=True)
    assert edge_list(result[FOLLOWS]) == [(u, v) for u, v in old[FOLLOWS] if u != v] != old[FOLLOWS]
    assert_maps_back(result, graph, eids)

    result, eids = mxdgl.remove_edges(graph, {"plays": [0, 3]}, return_mapping=True)
    assert result.num_edges() == graph.num_edges() - 2 and 3 not in eids[PLAYS].asnumpy()
    assert_maps_back(result, graph, eids)

    result, eids = mxdgl.add_reverse_edges(graph, return_mapping=True)
    assert sorted(edge_list(result["rev_plays"])) == sorted((v, u) for u, v in old[PLAYS])
    assert edge_list(result[FOLLOWS]) == edge_list(mxdgl.add_reverse_edges(graph[FOLLOWS]))
    assert_maps_back({key: x for key, x in result.items() if key != FOLLOWS}, graph, eids)
    with raises("already has the reverse"):
        mxdgl.add_reverse_edges(result)

    result, eids = mxdgl.to_bidirected(graph, return_mapping=True)
    assert sorted(edge_list(result[PLAYS])) == sorted(set(old[PLAYS])) != sorted(old[PLAYS])
    assert [old[PLAYS][i][::-1] for i in eids["game", "rev_plays", "user"].asnumpy()] == edge_list(
        result["rev_plays"]
    )
    if has_weights:
        assert (graph[PLAYS].asscipy().toarray() == result["rev_plays"].asscipy().toarray().T).all()


@pytest.mark.parametrize("has_weights", [False, True])
def test_subgraphs(has_weights):
    sample = TypedSample()
    graph = weighted(sample) if has_weights else sample.graph

    kept = {"user": [5, 0, 2, 1], "game": [3, 0]}
    result, nodes, eids = mxdgl.node_subgraph(graph, kept, return_mapping=True)
    assert {name: x.asnumpy().tolist() for name, x in nodes.items()} == kept | {"shop": []}
    inside = [(u, v) for u, v in edge_list(graph[PLAYS]) if u in kept["user"] and v in kept["game"]]
    assert result.num_edges(PLAYS) == len(inside) > 0 == result.num_nodes("shop")
    assert_maps_back(result, graph, eids, nodes)

    for relabels in False, True:
        chosen = {"plays": [9, 2, 4], FOLLOWS: [1]}
        result, nodes, eids = mxdgl.edge_subgraph(
            graph, chosen, relabel_nodes=relabels, return_mapping=True
        )
        assert sorted(eids[PLAYS].asnumpy()) == [2, 4, 9] and result.num_edges() == 4
        games = {edge_list(graph[PLAYS])[i][1] for i in chosen["plays"]} if relabels else range(6)
        assert nodes["game"].asnumpy().tolist() == sorted(games)
        assert_maps_back(result, graph, eids, nodes)

    for order in "rcmk", "degree", {"game": [5, 4, 3, 2, 1, 0]}:
        result, nodes, eids = mxdgl.reorder_graph(graph, order, return_mapping=True)
        assert (result.num_nodes(), result.num_edges()) == (graph.num_nodes(), graph.num_edges())
        assert nodes["game"].asnumpy().tolist() != list(range(6))
        assert_maps_back(result, graph, eids, nodes)

    with raises("node_subgraph: nodes has the unknown node type 'users'"):
        mxdgl.node_subgraph(graph, {"users": [0]})
    with raises(r"the nodes of 'shop' must hold ids in \[0, 3\)"):
        mxdgl.node_subgraph(graph, {"shop": [3]})


@pytest.mark.parametrize("k", range(4))
def test_khop_in_subgraph(k):
    sample, reverse = TypedSample(counts={"game": 30, "shop": 9, "user": 20}), nx.DiGraph()
    for (a, _, b), ends in sample.edges.items():
        reverse.add_edges_from(((b, v), (a, u)) for u, v in zip(*ends, strict=True))
    seed = int(sample.edges[PLAYS][1][0])
    result, places, nodes, eids = mxdgl.khop_in_subgraph(
        sample.graph, {"game": seed}, k, return_mapping=True
    )
    found = {(name, i) for name, ids in nodes.items() for i in ids.asnumpy()}
    assert found == nx.single_source_shortest_path_length(reverse, ("game", seed), k).keys()
    assert nodes["game"].asnumpy()[places["game"].asnumpy()] == [seed]
    assert_maps_back(result, sample.graph, eids, nodes)
