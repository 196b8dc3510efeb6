import pytest
from mxdgl.io import read_tu

from support.checks import data_folder

# Nodes 1 and 3 are the first graph, 2 and 4 the third, and the second has none.
FILES = {
    "A": "4, 2\n1, 3\n3,1\n",
    "graph_indicator": "1\n3\n1\n3\n",
    "graph_labels": "1\n-1\n1\n",
    "node_labels": "7\n2\n2\n7\n",
    "node_attributes": "0.5, 1\n1.5, 2\n2.5, 3\n3.5, 4\n",
    "edge_labels": "9\n5\n9\n",
}


def write(folder, encoding="utf-8", newline="\n", **changes):
    for part, text in (FILES | changes).items():
        if text is not None:
            (folder / f"tiny_{part}.txt").write_text(text, encoding, newline=newline)
    return folder


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_nodes_and_edges_go_to_their_graphs(tmp_path, encoding, newline):
    data = read_tu(write(tmp_path, encoding, newline, graph_labels="1\n-1\n1\n \n"))
    edges = [[ends.asnumpy().tolist() for ends in graph.edges()] for graph in data.graphs]
    assert edges == [[[0, 1], [1, 0]], [[], []], [[1], [0]]]
    assert data.node_features[2].tolist() == [[1, 0, 1.5, 2], [0, 1, 3.5, 4]]
    assert ([x.tolist() for x in data.edge_types], data.num_edge_types) == ([[0, 1], [], [1]], 2)
    assert (data.labels.tolist(), data.classes.tolist()) == ([1, 0, 1], [-1, 1])


def test_without_the_optional_files(tmp_path):
    data = read_tu(write(tmp_path, node_labels=None, node_attributes=None, edge_labels=None))
    assert (data.node_features[0].tolist(), data.num_edge_types) == ([[1], [1]], 1)


@pytest.mark.parametrize(
    "change, pattern",
    [
        ({"A": "0, 1\n"}, "tiny_A.txt must hold ids from 1 to 4, got 0 in row 1"),
        ({"A": "1, 3\n1, 2\n"}, "edge 2 joins two graphs"),
        ({"A": "1; 3\n"}, "tiny_A.txt must be UTF-8 with numbers between commas"),
        ({"A": "1, 3, 1\n"}, "must have 2 numbers a line, got 3"),
        ({"node_labels": "1\n"}, "tiny_node_labels.txt must have 4 lines, got 1"),
        ({"graph_indicator": None}, "must hold one NAME_graph_indicator.txt"),
    ],
)
def test_bad_files_are_named(tmp_path, change, pattern):
    with pytest.raises(ValueError, match=pattern):
        read_tu(write(tmp_path, **change))


def test_published_counts():
    data = read_tu(data_folder("tu/MUTAG"))
    assert (len(data.graphs), data.labels.sum(), data.num_edge_types) == (188, 125, 4)
    assert sum(graph.num_edges for graph in data.graphs) == 7442
    assert sum(map(len, data.node_features)) == 3371 and data.node_features[0].shape[1] == 7


def test_a_subset(tmp_path):
    data = read_tu(write(tmp_path))
    part = data.subset([2, 1])
    assert part.graphs[0] is data.graphs[2] and part.node_features[0] is data.node_features[2]
    assert (part.labels.tolist(), [x.tolist() for x in part.edge_types]) == ([1, 0], [[1], []])


def test_attributes_of_edges_and_graphs(tmp_path):
    folder = write(tmp_path, edge_attributes="1, 2\n3, 4\n5, 6\n", graph_attributes="7\n8\n9\n")
    data = read_tu(folder).subset([2, 0])
    assert [x.tolist() for x in data.edge_features] == [[[1, 2]], [[3, 4], [5, 6]]]
    assert (data.graph_features.tolist(), data.labels.tolist()) == ([[9], [7]], [1, 1])


@pytest.mark.parametrize("part", ["graph_attributes", "graph_labels"])
def test_regression_targets(tmp_path, part):
    data = read_tu(write(tmp_path, **{"graph_labels": None, part: "0.5\n-2\n4\n"}))
    assert (data.labels.tolist(), len(data.classes)) == ([[0.5], [-2], [4]], 0)


def test_cuneiform():
    data = read_tu(data_folder("tu/Cuneiform"))
    assert (len(data.graphs), len(data.classes), data.num_edge_types) == (267, 30, 2)
    assert sum(map(len, data.edge_features)) == 23922 and data.edge_features[0].shape[1] == 2
