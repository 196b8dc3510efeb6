import copy
import pickle

import mxdgl
import mxnet as mx
import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from mxdgl import dgl

from dgl_interface.cases import DST, FOLLOWS, MAKES, PLAYS, SRC, array, content, lists, plain, typed
from support.checks import raises


@pytest.mark.parametrize(
    "data",
    [
        (SRC, DST),
        (np.array(SRC), array(DST, "int64")),
        list(zip(SRC, DST, strict=True)),
        ("coo", (SRC, DST)),
        ("csr", ([0, 3, 4, 5, 6], [1, 2, 1, 2, 0, 1], [0, 1, 4, 2, 3, 5])),
        ("csc", ([0, 1, 4, 6, 6], [2, 0, 0, 3, 0, 1], [3, 0, 4, 5, 1, 2])),
        scipy.sparse.coo_matrix((np.ones(6), (SRC, DST)), (4, 4)),
    ],
)
def test_every_form_of_edges(data):
    for g in dgl.graph(data), dgl.DGLGraph(data):
        assert lists(g.edges()) == [SRC, DST] and g.num_nodes() == 4 and g.is_homogeneous


@pytest.mark.parametrize("idtype", [np.int32, np.int64])
def test_queries(idtype):
    g = plain(idtype=idtype)
    assert g.edges()[0].dtype == g.in_degrees().dtype == g.nodes().dtype == g.idtype == idtype
    assert dgl.graph((array(SRC, idtype), array(DST, idtype))).idtype == idtype
    assert (g.int().idtype, g.long().idtype) == (np.int32, np.int64)
    assert (lists(g.in_degrees()), lists(g.out_degrees([3, 0]))) == ([1, 3, 2, 0], [1, 3])
    assert (g.in_degrees(1), g.edge_ids(0, 1), lists(g.edge_ids(0, [2, 1]))) == (3, 0, [1, 0])
    assert lists(g.edge_ids([0, 1], [1, 0], return_uv=True)) == [[0, 0], [1, 1], [0, 4]]
    assert g.has_edges_between(0, 1) is True and lists(g.has_nodes([3, 4, -1])) == [1, 0, 0]
    assert lists(g.in_edges([2, 1], "all")) == [[0, 1, 0, 0, 3], [2, 2, 1, 1, 1], [1, 2, 0, 4, 5]]
    assert lists(g.out_edges([1, 0], "eid")) == [2, 0, 1, 4] and lists(g.in_edges(3)) == [[], []]
    assert (lists(g.predecessors(1)), lists(g.successors(0))) == ([0, 0, 3], [1, 2, 1])
    assert lists(g.edges("eid", "srcdst")) == [0, 4, 1, 2, 3, 5] and g.is_multigraph
    assert lists(g.find_edges([5, 1])) == [[3, 0], [1, 2]]

    counts = np.zeros((4, 4))
    np.add.at(counts, (SRC, DST), 1)
    assert lists(g.adj()) == g.adj(scipy_fmt="csr").toarray().tolist() == counts.tolist()
    assert lists(g.adj(transpose=True)) == counts.T.tolist()
    assert lists(g.inc("both")) == (np.eye(4)[DST] - np.eye(4)[SRC]).T.tolist()
    assert content(dgl.graph(("csr", g.adj_sparse("csr"))))[1][g.canonical_etypes[0]][0] == [
        SRC,
        DST,
    ]


def test_types():
    g = typed()
    assert (g.ntypes, g.canonical_etypes) == (["game", "studio", "user"], [MAKES, FOLLOWS, PLAYS])
    assert (g.num_nodes(), g.num_nodes("user"), g.num_edges(), g.num_edges("plays")) == (7, 3, 7, 4)
    assert not g.is_unibipartite and sorted(g.metagraph().edges) == sorted(
        (a, b, name) for a, name, b in g.canonical_etypes
    )
    plays = g["plays"]
    assert (plays.srctypes, plays.dsttypes, lists(plays.dstdata["x"])) == (
        ["user"],
        ["game"],
        [4, 5],
    )
    plays.srcdata["y"] = array([0, 0, 1])
    assert lists(g.ndata["y"]) == {"user": [0, 0, 1]} and "z" not in g.ndata

    merged = g[:, :, "game"]
    assert merged.canonical_etypes == [("studio+user", "makes+plays", "game")]
    assert lists(merged.edges()) == [[1, 2, 3, 4, 3], [1, 0, 0, 1, 1]]
    assert lists(merged.srcdata["x"]) == [6, 7, 1, 2, 3] and "y" not in merged.srcdata


def test_to_homogeneous_and_back():
    g = typed()
    flat, nodes, edges = dgl.to_homogeneous(g, ["x"], ["w"], return_count=True)
    assert (nodes, edges, lists(flat.ndata["x"])) == ([2, 2, 3], [1, 2, 4], [4, 5, 6, 7, 1, 2, 3])
    assert lists(flat.edges()) == [[3, 4, 5, 4, 5, 6, 5], [1, 5, 6, 0, 0, 1, 1]]
    assert lists(flat.edata[dgl.ETYPE]) == [0, 1, 1, 2, 2, 2, 2]
    assert lists(flat.ndata[dgl.NID]) == [0, 1, 0, 1, 0, 1, 2]
    back = dgl.to_heterogeneous(flat, g.ntypes, g.etypes)
    del back.ndata[dgl.NID], back.edata[dgl.EID]
    assert content(back) == content(g)
    with raises("to_heterogeneous needs a graph of one type", dgl.DGLError):
        dgl.to_heterogeneous(g, g.ntypes, g.etypes)


def test_networkx_and_scipy():
    path = nx.path_graph(["c", "a", "b"])
    nx.set_node_attributes(path, {"a": 0.5, "b": 1.5, "c": 2.5}, "x")
    g = dgl.from_networkx(path, ["x"])
    assert lists(g.edges()) == [[2, 0, 0, 1], [0, 2, 1, 0]] and g.ndata["x"].dtype == np.float32
    assert lists(g.ndata["x"]) == [0.5, 1.5, 2.5]

    back = dgl.from_networkx(plain().to_networkx(["x"], ["w"]), ["x"], ["w"], "id")
    assert lists(back.edges()) == [SRC, DST]
    assert back.edata["w"].asnumpy().ravel().tolist() == lists(plain().edata["w"])

    sides = nx.DiGraph([("u", 7), ("t", 7), ("t", 5)])
    nx.set_node_attributes(sides, {"u": 0, "t": 0, 5: 1, 7: 1}, "bipartite")
    assert lists(dgl.bipartite_from_networkx(sides, "a", "e", "b").edges()) == [
        [1, 0, 0],
        [1, 1, 0],
    ]
    g = dgl.bipartite_from_scipy(
        scipy.sparse.csr_matrix([[0, 2.0, 0], [3, 0, 0]]), "a", "e", "b", "w"
    )
    assert (lists(g.edges()), lists(g.edata["w"]), g.num_dst_nodes()) == (
        [[0, 1], [1, 0]],
        [2, 3],
        3,
    )


def test_setting_rows_copies_and_passes_gradients():
    g, rows = plain(), array([7, 8])
    old = g.ndata["x"]
    old.attach_grad(), rows.attach_grad()
    with mx.autograd.record():
        g.nodes[[3, 1]].data["x"] = rows
    g.ndata["x"].backward(array([1, 2, 3, 4]))
    assert lists([g.ndata["x"], old]) == [[1, 8, 3, 7], [1, 2, 3, 4]]
    assert lists([old.grad, rows.grad]) == [[1, 0, 3, 0], [4, 2]]

    g.set_e_initializer(lambda shape, dtype, ctx, ids: mx.nd.ones(shape, ctx, dtype), "new")
    g.edges[[1, 2], [2, 0]].data["new"] = array([5, 6], "int64")
    g.edges[0].data["mask"] = array([True], bool)
    assert lists(g.edata["new"]) == [1, 1, 5, 6, 1, 1] and lists(g.edges[:2].data["mask"]) == [1, 0]


def test_local_changes_are_undone_even_after_an_error():
    g = typed()
    before = content(g)
    with pytest.raises(ZeroDivisionError), g.local_scope():
        g.nodes[[0], "user"].data["x"] = array([9])
        g.edges["plays"].data.pop("w")
        raise ZeroDivisionError
    for other in g.local_var(), g.clone(), copy.copy(g):
        other.ndata.pop("x")
        other.add_edges(5, 5, etype="follows")
    assert content(g) == before


def test_adding_and_removing():
    g = dgl.DGLGraph()
    g.add_nodes(2, {"x": array([[1], [2]])})
    g.add_edges(0, [1, 3])
    g.add_edges([3], [0], {"w": array([5])})
    assert lists([*g.edges(), g.edata["w"]]) == [[0, 0, 3], [1, 3, 0], [0, 0, 5]]
    assert lists(g.ndata["x"]) == [[1], [2], [0], [0]]
    g.remove_nodes(1, store_ids=True)
    assert lists([*g.edges(), g.ndata[dgl.NID], g.edata["w"]]) == [
        [0, 2],
        [2, 0],
        [0, 2, 3],
        [0, 5],
    ]
    g.remove_edges([0, 1])
    assert g.num_edges() == len(g.edata["w"]) == 0 and lists(g.in_degrees()) == [0, 0, 0]

    batch = dgl.remove_nodes(dgl.batch([plain(), plain()]), [0, 1, 7])
    assert lists([batch.batch_num_nodes(), batch.batch_num_edges()]) == [[2, 3], [0, 5]]


@pytest.mark.parametrize("make", [plain, typed, lambda: dgl.to_block(typed())])
def test_batches_pickles_and_files(make, tmp_path):
    parts = [make(), make(), make()]
    parts[1].remove_edges(0, parts[1].canonical_etypes[0])
    batch = dgl.batch([parts[0], dgl.batch(parts[1:])])
    assert batch.batch_size == 3 and [*map(content, dgl.unbatch(batch))] == [*map(content, parts)]
    assert content(dgl.slice_batch(batch, 1)) == content(parts[1])
    assert not dgl.batch(parts, edata=None).edata

    batch.note = "kept"
    for other in pickle.loads(pickle.dumps(batch)), copy.deepcopy(batch):
        assert content(other) == content(batch) and other.note == "kept"
    dgl.save_graphs(tmp_path / "graphs", [parts[0], batch], {"y": array([1, 2])})
    (loaded,), labels = dgl.load_graphs(tmp_path / "graphs", [1])
    assert content(loaded) == content(batch) and lists(labels) == {"y": [1, 2]}


@pytest.mark.parametrize("make", [plain, typed])
@pytest.mark.parametrize("shape", [lambda g: g, lambda g: dgl.batch([g, g]), dgl.to_block])
def test_to_native_and_back(make, shape):
    g = shape(make())
    for data in g.srcdata, g.dstdata, g.edata:
        data.pop("x", None), data.pop("w", None)
    native, back = dgl.to_native(g), dgl.from_native(dgl.to_native(g))
    if make is typed and not g.is_block:
        assert isinstance(native, mxdgl.HeteroGraph) and native.batch_size == g.batch_size
    elif make is plain:
        assert lists(native.edges()) == lists(g.edges()) and native.batch_size == g.batch_size
    # Native blocks do not list the types that no relation has at one end.
    expected = content(g)
    assert content(back)[1:] == expected[1:] and content(back)[0].items() <= expected[0].items()


def test_native_weights_and_gaps_become_features():
    weighted = dgl.from_native(mxdgl.from_scipy(scipy.sparse.csr_matrix([[0, 2.0], [3, 0]])))
    assert lists([*weighted.edges(), weighted.edata["w"]]) == [[1, 0], [0, 1], [2, 3]]
    sampled = dgl.from_native(mxdgl.sampling.sample_neighbors(dgl.to_native(plain()), [2], -1))
    assert lists([*sampled.edges(), sampled.edata[dgl.EID]]) == [[0, 1], [2, 2], [1, 2]]


@pytest.mark.parametrize(
    ("pattern", "mistake"),
    [
        ("needs 4 nodes", lambda g: dgl.graph((SRC, DST), num_nodes=3)),
        ("2 sources, but 1", lambda g: dgl.graph(([0, 1], [1]))),
        ("device must be a context", lambda g: g.to("cpu")),
        ("int32 or int64", lambda g: g.astype(np.float32)),
        ("must have 4 rows", lambda g: g.ndata.update(x=array([1]))),
        ("must be an NDArray", lambda g: g.ndata.update(x=np.ones(4))),
        ("has rows of", lambda g: g.nodes[0].data.update(x=array([[1, 2]]))),
        ("has rows of", lambda g: g.add_edges(9, 9, {"w": array([1], "int64")})),
        (r"ids in \[0, 4\), got 4", lambda g: g.in_degrees(4)),
        (r"ids in \[0, 6\), got -1", lambda g: g.remove_edges([0, -1])),
        ("no edge from 1 to 0", lambda g: g.edge_ids(1, 0)),
        ("ntype must be one of", lambda g: typed().nodes()),
        ("etype must name one", lambda g: typed().edges(etype="play")),
        ("must be a dict", lambda g: typed().ndata.update(x=array([1, 2]))),
        ("the feature 'w' alike", lambda g: dgl.batch([g, dgl.reverse(g)])),
        ("graph 0 has", lambda g: dgl.batch([g, g.int()])),
        ("joins two parts", lambda g: dgl.unbatch(g, [2, 2], [3, 3])),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(pattern, mistake):
    g = plain()
    with raises(pattern, dgl.DGLError):
        mistake(g)
    assert content(g) == content(plain())


def test_ndata_and_edata_follow_their_graph():
    g = plain()
    ndata, edata = g.ndata, g.edata
    with g.local_scope():
        ndata["y"] = ndata["x"]
        assert "y" in g.ndata
    g.add_edges(0, 4)
    edata["v"] = array(range(7))
    assert lists(dict(ndata)) == {"x": [1, 2, 3, 4, 0]} and "v" in g.edata


def test_copies_keep_a_programs_attributes():
    (g := plain()).name = "mine"
    for same in g.local_var(), g.clone(), g.int(), g.to(mx.cpu(1)), dgl.add_self_loop(g):
        assert same.name == "mine"
    assert not hasattr(g.subgraph([0]), "name")


def test_undirected_edges_of_networkx_come_in_dgls_order():
    given = nx.empty_graph(3)
    given.add_edges_from([(2, 1), (2, 0)])
    assert lists(dgl.from_networkx(given).edges()) == [[0, 1, 2, 2], [2, 2, 0, 1]]
