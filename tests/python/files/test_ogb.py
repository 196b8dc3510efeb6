import gzip
import pickle

import numpy as np
import pytest
from mxdgl import batch
from mxdgl.io import GraphDataset, LinkDataset, NodeDataset, read_ogb
from mxdgl.sampling import GraphDataLoader

from files.ogb_folders import ATOMS, MOLECULES, ONE_GRAPH, id_split, link_split, torch_save, write
from support.checks import data_folder

NAN = np.nan
BOTH_WAYS = [[(0, 1), (1, 0), (2, 1), (1, 2)], [], [(1, 0), (0, 1)]]
AS_STORED = [[(0, 1), (2, 1)], [], [(1, 0)]]
NO_SCAFFOLD = {name: None for name in MOLECULES if name.startswith("split")}
NODE_LABELS = {"raw/node-label": "0\n2\n1\n0\n"}
NODE_FEATURES = {"raw/node-feat": "0.5,1\n1,2\n2,3\n3,4\n"}
YEARS = {"raw/node_year": "2001\n2002\n2003\n2004\n"}


def pairs(graph):
    return list(zip(*(ends.asnumpy().tolist() for ends in graph.edges()), strict=True))


def molecules(folder, changes=None, **options):
    return read_ogb(write(folder, MOLECULES | (changes or {})), **options)


@pytest.mark.parametrize(
    "suffix, start, newline", [(".csv.gz", "", "\n"), (".csv", "\ufeff", "\r\n")]
)
def test_molecules(tmp_path, suffix, start, newline):
    files = {name: start + (text + "\n").replace("\n", newline) for name, text in MOLECULES.items()}
    data = read_ogb(write(tmp_path, files, suffix))
    assert isinstance(data, GraphDataset) and list(map(pairs, data.graphs)) == BOTH_WAYS
    assert [graph.num_dst for graph in data.graphs] == [3, 1, 2]
    assert [x[:, 0].tolist() for x in data.edge_features] == [[1, 1, 2, 2], [], [3, 3]]
    assert data.node_features[-1].tolist() == ATOMS[4:].tolist()
    assert data.node_features[0].dtype == data.edge_features[0].dtype == np.int64
    assert (data.labels.tolist(), data.labels.dtype) == ([[1], [0], [1]], np.float32)
    assert data.classes.tolist() == [0, 1]
    assert [x.tolist() for x in (data.train_ids, data.val_ids, data.test_ids)] == [[2, 0], [1], []]


def test_a_subset_feeds_the_loader(tmp_path):
    data = molecules(tmp_path, {"raw/graph-label": "5\n6\n7\n"})
    train = pickle.loads(pickle.dumps(data.subset(data.train_ids)))
    [(graph, atoms, bonds, labels)] = GraphDataLoader(
        train.graphs,
        2,
        node_features=train.node_features,
        edge_features=train.edge_features,
        labels=train.labels,
    )
    assert pairs(graph) == [(1, 0), (0, 1), (2, 3), (3, 2), (4, 3), (3, 4)]
    assert atoms.asnumpy().tolist() == ATOMS[[4, 5, 0, 1, 2]].tolist() and atoms.dtype == np.int64
    assert bonds.asnumpy()[:, 0].tolist() == [3, 3, 1, 1, 2, 2]
    assert labels.asnumpy().tolist() == [[7], [5]] and train.train_ids is None


def test_packing_equals_batching(tmp_path):
    graphs = molecules(tmp_path).subset([0, 2, 1, 0, 2]).graphs[1:]
    joined, sizes = graphs.pack()
    assert (pairs(joined), joined.shape) == (pairs(batch(graphs)), (8, 8))
    assert sizes.tolist() == [[2, 2, 2], [1, 1, 0], [3, 3, 4], [2, 2, 2]]


@pytest.mark.parametrize(
    "text, labels, classes",
    [
        ("\n1\n\n", [[NAN], [1], [NAN]], [1]),
        ('0\n""\nnan\n\n', [[0], [NAN], [NAN]], [0]),
        ("\n\n\n", [[NAN]] * 3, []),
        ("\n,1.0\n0.0,\n", [[NAN, NAN], [NAN, 1], [0, NAN]], [0, 1]),
        ("-0.5\n2\n1e3\n", [[-0.5], [2], [1000]], []),
    ],
)
def test_missing_labels_keep_their_rows(tmp_path, text, labels, classes):
    data = molecules(tmp_path, {"raw/graph-label": text})
    np.testing.assert_array_equal(data.labels, np.float32(labels))
    assert data.labels.shape == np.shape(labels) and data.classes.tolist() == classes


def test_molecules_get_reverse_edges_only_if_they_lack_them(tmp_path):
    own = molecules(tmp_path / "own", NO_SCAFFOLD | id_split("random"))
    assert list(map(pairs, own.graphs)) == BOTH_WAYS
    assert list(map(pairs, molecules(tmp_path / "a", add_reverse_edges=False).graphs)) == AS_STORED
    doubled = {"raw/num-edge-list": "2\n0\n2\n", "raw/edge-feat": "0,0,0\n" * 4}
    data = molecules(tmp_path / "b", doubled | {"raw/edge": "0,1\n1,0\n1,0\n0,1\n"})
    assert [graph.num_edges for graph in data.graphs] == [2, 0, 2]
    with pytest.raises(ValueError, match=r"1 of its 2 bonds in both .* add_reverse_edges="):
        molecules(tmp_path / "c", {"raw/edge": "0,1\n1,0\n1,0\n"})


def test_an_unknown_folder_is_not_guessed_at(tmp_path):
    files = ONE_GRAPH | NODE_LABELS | id_split("random")
    folder = write(tmp_path / "products", files)
    with pytest.raises(ValueError, match=r"not a known data set.* add_reverse_edges=True"):
        read_ogb(folder)
    assert pairs(read_ogb(folder, add_reverse_edges=True).graph) == BOTH_WAYS[0]
    write(folder, {"raw/num-edge-list": "3\n", "raw/edge": "0,1\n1,0\n2,1\n"})
    assert pairs(read_ogb(folder).graph) == [(0, 1), (1, 0), (2, 1)]


@pytest.mark.parametrize(
    "name, files, is_doubled",
    [
        ("ogbn_arxiv", NODE_LABELS | NODE_FEATURES | YEARS | id_split("time"), False),
        ("ogbn_products", NODE_LABELS | NODE_FEATURES | id_split("sales_ranking"), True),
        ("ogbn_proteins", NODE_LABELS | {"raw/edge-feat": ".5\n1\n"} | id_split("species"), True),
        ("ogbl_ppa", NODE_FEATURES | link_split("throughput"), True),
        ("ogbl_ddi", link_split("target"), True),
        ("ogbl_citation2", NODE_FEATURES | YEARS | link_split("time"), False),
        ("ogbl_wikikg2", {"raw/edge_reltype": "0\n1\n"} | link_split("time"), False),
    ],
)
def test_published_directions_under_any_name(tmp_path, name, files, is_doubled):
    for folder in name, "renamed":
        data = read_ogb(write(tmp_path / folder, ONE_GRAPH | files))
        assert pairs(data.graph) == (BOTH_WAYS if is_doubled else AS_STORED)[0]


def test_a_lookalike_with_both_directions_is_not_doubled(tmp_path):
    data = read_ogb(write(tmp_path, ONE_GRAPH | link_split("target") | {"raw/edge": "0,1\n1,0\n"}))
    assert pairs(data.graph) == [(0, 1), (1, 0)]


def test_a_split_that_leaves_graphs_out(tmp_path):
    with pytest.warns(UserWarning, match="scaffold lists 2 graphs, but there are 3"):
        assert molecules(tmp_path, {"split/scaffold/train": "2"}).train_ids.tolist() == [2]


def test_graphs_without_node_features(tmp_path):
    data = molecules(tmp_path, NO_SCAFFOLD | id_split("species") | {"raw/node-feat": None})
    assert list(map(pairs, data.graphs)) == BOTH_WAYS
    assert data.node_features[2].tolist() == [[1], [1]]


def test_code_has_words_for_labels(tmp_path):
    extras = {f"raw/node_{x}": "0\n1\n2\n" * 2 for x in ("is_attributed", "dfs_order", "depth")}
    changes = {"raw/edge-feat": None, "raw/graph-label": "get name\nnull\n007\n"}
    data = molecules(tmp_path, NO_SCAFFOLD | id_split("project") | extras | changes)
    assert data.labels.tolist() == [["get", "name"], ["null"], ["007"]]
    assert list(map(pairs, data.graphs)) == AS_STORED and data.edge_features is None
    assert data.subset([2]).node_data["depth"][0].tolist() == [[1], [2]]


def test_node_classes(tmp_path):
    files = ONE_GRAPH | NODE_FEATURES | YEARS | id_split("time") | {"raw/node-label": "0\n2\n\n0\n"}
    data = read_ogb(write(tmp_path, files))
    assert isinstance(data, NodeDataset) and data.graph.shape == (4, 4)
    assert (data.labels.tolist(), data.labels.dtype) == ([0, 2, -1, 0], np.int64)
    assert (data.features[0].tolist(), data.features.dtype) == ([0.5, 1], np.float32)
    assert (data.num_classes, data.node_data["year"][3, 0], data.test_ids[0]) == (3, 2004, 2)


@pytest.mark.parametrize("species", ["species", "node_species"])
def test_several_node_tasks(tmp_path, species):
    files = {"raw/node-label": "0,1\n" * 4, f"raw/{species}": "9\n" * 4, "raw/edge-feat": ".5\n2\n"}
    data = read_ogb(write(tmp_path, ONE_GRAPH | files | id_split("species")))
    assert (data.labels.shape, data.labels.dtype, data.num_classes) == ((4, 2), np.float32, 2)
    assert data.edge_features[:, 0].tolist() == [0.5, 0.5, 2, 2]
    assert list(data.node_data) == ["species"] and data.features.tolist() == [[1]] * 4


def test_links(tmp_path):
    extras = {"raw/edge_weight": "1\n5\n", "raw/edge_year": "1999\n2000\n"}
    part = {"edge": np.array([[0, 3]]), "edge_neg": np.int32([[1, 3]]), "year": np.array([2020])}
    data = read_ogb(write(tmp_path, ONE_GRAPH | NODE_FEATURES | extras | link_split("time", part)))
    assert isinstance(data, LinkDataset) and pairs(data.graph) == BOTH_WAYS[0]
    assert data.edge_data["weight"][:, 0].tolist() == [1, 1, 5, 5]
    np.testing.assert_equal(data.valid, part)
    assert {type(x) for x in data.valid.values()} == {np.ndarray}
    with pytest.raises(ValueError, match=r"train.pt: edge_neg must hold ids in \[0, 4\)"):
        read_ogb(write(tmp_path, link_split("time", {"edge_neg": np.array([[0, 4]])})))


def test_the_binary_form(tmp_path):
    arrays = {"edge_index": [[0, 2], [1, 1]], "num_nodes_list": [4], "num_edges_list": [2]}
    ids = {"train": np.array([0]), "valid": np.array([1]), "test": np.array([3])}
    files = {
        "raw/data.npz": arrays | {"node_feat": np.eye(4, dtype="f4"), "edge_year": [7, 8]},
        "raw/node-label.npz": {"node_label": [[1], [0], [NAN], [4]]},
        "split/time/split_dict.pt": torch_save(ids),
    }
    data = read_ogb(write(tmp_path, files))
    assert (pairs(data.graph), data.labels.tolist()) == (AS_STORED[0], [1, 0, -1, 4])
    assert (data.edge_data["year"].tolist(), data.test_ids.tolist()) == ([7, 8], [3])
    assert data.features.tolist() == np.eye(4).tolist()

    (tmp_path / "raw/node-label.npz").unlink()
    with pytest.raises(FileNotFoundError, match="has no graph-label or node-label file"):
        read_ogb(tmp_path)
    write(tmp_path, {"split/time/split_dict.pt": torch_save({x: {"edge": [[0, 3]]} for x in ids})})
    assert read_ogb(tmp_path).test["edge"].tolist() == [[0, 3]]
    (tmp_path / "raw/data.npz").write_bytes((tmp_path / "raw/data.npz").read_bytes()[:-30])
    with pytest.raises(ValueError, match=r"data\.npz is cut short"):
        read_ogb(tmp_path)


def test_finding_the_folder(tmp_path):
    folder = write(tmp_path / "bace", MOLECULES)
    write(tmp_path, {"__MACOSX/raw/x": b"", "hiv.zip": b"PK"})
    assert [len(read_ogb(x).graphs) for x in (tmp_path, folder / "raw", str(folder))] == [3] * 3
    write(tmp_path, {"ogbn_mag/raw/triplet-type-list": "a,b,c\n"})
    for name, pattern in [
        (".", "several data sets.*bace, ogbn_mag"),
        ("ogbn_mag", "several types of nodes"),
        ("hiv.zip", "Unzip it"),
        ("bace/split", "not an OGB folder"),
        ("absent", "does not exist"),
    ]:
        with pytest.raises((ValueError, OSError), match=pattern):
            read_ogb(tmp_path / name)


def test_choosing_a_split(tmp_path):
    assert molecules(tmp_path, id_split("random")).train_ids.tolist() == [2, 0]
    assert read_ogb(tmp_path, split="random").train_ids.tolist() == [0]
    with pytest.raises(ValueError, match=r"one of 'random', 'scaffold' .* got 'time'"):
        read_ogb(tmp_path, split="time")
    with pytest.raises(ValueError, match="Give split=, one of 'a', 'b'"):
        molecules(tmp_path / "own", NO_SCAFFOLD | id_split("a") | id_split("b"))


@pytest.mark.parametrize(
    "changes, pattern",
    [
        ({"raw/edge": None}, "has neither edge.csv.gz nor edge.csv"),
        ({"raw/edge-feat": None}, "has neither edge-feat.csv.gz"),
        ({"raw/graph-label": None}, "3 graphs, but has no graph-label file"),
        ({"split/scaffold/valid": None}, "has neither valid.csv.gz"),
        (NO_SCAFFOLD, "must hold a folder with a split"),
        ({"raw/edge.csv.gz": gzip.compress(b"0,1\n" * 3)[:-9]}, "edge.csv.gz is cut short"),
        ({"raw/edge.csv.gz": b"<html>"}, "edge.csv.gz is cut short or damaged"),
        ({"raw/edge": "0,1\n"}, "each of the 3 edges that .*num-edge-list.csv.gz counts, got 1"),
        ({"raw/edge": "0,1\n2,1\n4,5\n"}, "row 3 has the node 4, but its graph has 2 nodes"),
        ({"raw/edge": "0,1\n2,1\n1"}, "edge.csv.gz .* row 3 has no number in column 2"),
        ({"raw/edge": "0,1\n2,1\n1,0.5\n"}, "edge.csv.gz must hold whole numbers"),
        ({"raw/edge": "0,1\n2,1,1\n1,0\n"}, "edge.csv.gz .* line 2"),
        ({"raw/edge": "0,1,1\n" * 3}, "must have 2 numbers a line, got 3"),
        ({"raw/edge": "0;1\n2;1\n1;0\n"}, "row 1 has '0;1', .* between commas"),
        ({"raw/num-node-list": "3\n1\n3\n"}, "node-feat.csv.gz .* each of the 7 nodes"),
        ({"raw/num-node-list": ""}, "num-node-list.csv.gz is empty"),
        ({"raw/num-edge-list": "2\n1\n"}, "num-edge-list.csv.gz .* each of the 3 graphs"),
        ({"raw/edge-feat": "1,0,0\n" * 6}, "edge-feat.csv.gz .* each of the 3 edges .* got 6"),
        ({"raw/graph-label": "1\n0\n"}, "graph-label.csv.gz .* each of the 3 graphs, got 2"),
        ({"raw/graph-label": "y\n1\n0\n1\n"}, "row 1 has 'y', .* no header"),
        ({"raw/graph-label": "1,0\n0,1\n1"}, "row 3 must have 2 cells, got 1"),
        ({"split/scaffold/test": "3\n"}, r"test.csv.gz must hold ids in \[0, 3\)"),
    ],
)
def test_bad_files_are_named(tmp_path, changes, pattern):
    with pytest.raises((ValueError, FileNotFoundError), match=pattern):
        molecules(tmp_path / "ogbg_molhiv", changes)


def test_published_counts():
    data = read_ogb(data_folder("ogb/ogbg_molbace"))
    assert list(map(len, (data.train_ids, data.val_ids, data.test_ids))) == [1210, 151, 152]
    assert np.vstack(data.node_features).shape == (51577, 9) and data.labels.shape == (1513, 1)
    assert np.vstack(data.edge_features).shape == (2 * 55768, 3)
    assert (data.graphs[0].num_dst, data.graphs[0].num_edges) == (32, 70)
