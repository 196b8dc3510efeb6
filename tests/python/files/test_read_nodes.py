import numpy as np
import pytest
from mxdgl.io import read_edges, read_nodes

pytestmark = pytest.mark.filterwarnings("error")
ROWS = [("007", 1.5, 30, "red"), ("New York", -2.0, 41, ""), ("7", 0.25, 5, "blue")]


@pytest.mark.parametrize(
    ("top", "pattern"),
    [
        ("id,x,age,label\n", "{0},{1},{2},{3}"),
        ("Class;x;age;Name\n", "{3};{comma};{2}; {0} "),
        ("Our nodes,,,\n,,,\nOrt,x,age,label\n", "{0},{1},{2},{3}"),
        (",x,node id,age,target\n", "0,{1},{0},{2},{3}"),
        (",x,age,label\n", "{0},{1},{2},{3},"),
        ("# node x age label\n", '"{0}" {1} {2} "{3}"'),
    ],
)
def test_layouts(write, top, pattern):
    rows = (pattern.format(*row, comma=str(row[1]).replace(".", ",")) for row in ROWS)
    nodes = read_nodes(write(top + "\n".join(rows)))
    assert nodes.names.tolist() == ["007", "New York", "7"] and nodes.feature_names == ["x", "age"]
    assert nodes.features.dtype == np.float32
    assert nodes.features.tolist() == [list(row[1:3]) for row in ROWS]
    assert (nodes.labels.tolist(), nodes.classes.tolist()) == ([1, -1, 0], ["blue", "red"])


@pytest.mark.parametrize(
    ("content", "names", "features"),
    [
        ("9 0 1\n3 1 0\n", ["9", "3"], [[0, 1], [1, 0]]),
        ("the 0.5\nname 2\nid 3\n", ["the", "name", "id"], [[0.5], [2], [3]]),
        ("id,0,1\n5.0,True,2\n4.0,False,3\n", ["5", "4"], [[1, 2], [0, 3]]),
        ("id;x;y\na;0,5;1.125\nb;1;0.5\n", ["a", "b"], [[0.5, 1.125], [1, 0.5]]),
        ("id,2019,2024\na,1,2\n", ["a"], [[1, 2]]),
        (",Unnamed: 0,id,x\n0,0,a,5\n", ["a"], [[5]]),
        ("name\nb\na\n", ["b", "a"], None),
        ("3\n1\n2\n", ["3", "1", "2"], None),
    ],
)
def test_without_labels(write, content, names, features):
    nodes = read_nodes(write(content))
    assert nodes.names.tolist() == names and nodes.labels is None
    assert features == (None if nodes.features is None else nodes.features.tolist())


@pytest.mark.parametrize(
    ("cells", "labels", "classes"),
    [
        (["10", "", "9"], [1, -1, 0], [9, 10]),
        (["1.0", "NA", "-1.0"], [1, -1, 0], [-1, 1]),
        (["0.5", "", "2"], [0.5, np.nan, 2], []),
        (["1", "2", "3+"], [0, 1, 2], ["1", "2", "3+"]),
        (["Zo\xeb", "Zoe\u0308", "none"], [0, 0, 1], ["Zo\xeb", "none"]),
    ],
)
def test_labels(write, cells, labels, classes):
    nodes = read_nodes(write("who,y\na,{}\nb,{}\nc,{}\n".format(*cells)), label="y")
    np.testing.assert_array_equal(nodes.labels, labels)
    assert nodes.labels.dtype == (np.int64 if classes else np.float32)
    assert nodes.classes.tolist() == classes and nodes.features is None


def test_an_isolated_node_is_kept(write):
    nodes = read_nodes(write("id,x\n30,1\n10,2\n20,4\n"))
    graph = read_edges(write("10.0,30\n", "edges"), names=nodes.names).graph(weighted=False)
    assert graph.shape == (3, 3) and [x.asnumpy().tolist() for x in graph.edges()] == [[1], [0]]


def test_given_names_order_the_rows(write):
    path = write("id,x,label\n30,1,a\n10,2,b\n")
    nodes = read_nodes(path, names=[10, 30])
    assert (nodes.names.tolist(), nodes.features.tolist()) == (["10", "30"], [[2], [1]])
    assert read_nodes(path, names=[10, 20, 30], features=[]).labels.tolist() == [1, -1, 0]


@pytest.mark.parametrize(
    ("content", "options", "error"),
    [
        ("id,x\na,1\nb,2\n a,3\n", {}, "line 4: the name 'a' in column 'id' repeats line 2"),
        ("id,x\na,1\nb,\n", {}, "line 3: a value is missing in column 'x'"),
        ("id,x\na,1\nb,2\nc,3kg\n", {}, "line 4: '3kg' in column 'x' is not"),
        ("id,x\na,1\n,2\n", {}, "line 3: a name is missing"),
        ("id,label\na,1.5\nb,high\nc,2\n", {}, "line 3: 'high' in column 'label' is not a number"),
        ("id,x\na,1\nb,2\n", {"names": ["a"]}, "line 3: the name 'b' is not in names="),
        ("id,x\na,1\n", {"names": ["a", "b"]}, "no row for 1 of the nodes in names=, such as 'b'"),
        ("id,x\na,1\n", {"features": "y"}, "features must be one of the headings"),
        ("id,x\na,1\n", {"label": True}, "no column of labels"),
        ("x,y\n0.5,1\n1.5,2\n", {}, "line 2: '0.5' in column 'x' looks like no name"),
        ("x label\na 1 0\nb 2 1\n", {}, "line 2: 3 fields, where 2"),
        ("Ort,2019,2020\na,1,1\nb,2,2\n", {}, "line 1: .*Give header="),
        ("Wer,Farbe\na,rot\nb,blau\n", {}, "line 1: .*Give header="),
        ("Wort,0,1,2\na,1,1,1\nb,2,2,2\n", {}, "line 1: .*Give header="),
    ],
)
def test_bad_tables(write, content, options, error):
    with pytest.raises(ValueError, match=error):
        read_nodes(write(content), **options)


@pytest.mark.parametrize(
    ("content", "doubt"),
    [
        ("id,title,x\n1,1984,5\n2,Emma,6\n3,Kim,7\n", "leaves out column 'title'"),
        ("Id,Label\n" + "".join(f"{i},n{i}\n" for i in range(10)), "leaves out column 'Label'"),
        ("id,x\na,1\nb,2\nTotal,3\n", "line 4: 'Total' .* a row of totals"),
        ("id,label\na,red\nb,NA\n", "'NA' is read as a class"),
        ("id,label\na,red\nb,Red.\n", "'red' and 'Red.' are read as two classes"),
        (",airport,x\n0,17,5\n1,4,5\n", "column 'airport' could hold them"),
        ("id,x,y\na,,1\nb,,2\n", "leaves out column 'x'"),
        ("id,x,label\n", "has no nodes"),
        ("", "has no nodes"),
    ],
)
def test_doubts(write, content, doubt):
    with pytest.warns(UserWarning, match=doubt):
        read_nodes(write(content))


@pytest.mark.parametrize("rest", ["F::25", "Toy Story (1995)::25"])
def test_the_advice_for_movielens_names_its_delimiter(write, rest):
    path = write("".join(f"{i}::{rest}\n" for i in range(1, 4)))
    with pytest.raises(ValueError, match=r"delimiter=.*'::'"):
        read_nodes(path)
    nodes = read_nodes(path, delimiter="::", features=2)
    assert nodes.names.tolist() == ["1", "2", "3"] and nodes.features.tolist() == [[25]] * 3
