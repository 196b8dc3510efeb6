"""Two kinds of node, given names, features and times, and the doubts that a table can raise."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from mxdgl.io import read_edges

from files.edge_rows import rows_of
from support.checks import data_folder

pytestmark = pytest.mark.filterwarnings("error")
RATINGS = "userId,movieId,rating\n1,1,4\n1,2,3.5\n2,1,5\n"
RATED = [("1", "1", 4), ("1", "2", 3.5), ("2", "1", 5)]


def test_each_side_has_its_own_ids(write):
    edges = read_edges(write(RATINGS + "2,x,1\n"), bipartite=True)
    assert [side.tolist() for side in edges.names] == [["1", "2"], ["1", "2", "x"]]
    assert edges.graph(weighted=True).asnumpy().tolist() == [[4, 5], [3.5, 0], [0, 1]]


@pytest.mark.parametrize(
    "top", ["userId,movieId,rating\n", "drug_id,gene_id,w\n", "% bip weighted\n"]
)
def test_merging_two_kinds_warns(write, top):
    path = write(top + RATINGS.partition("\n")[2])
    with pytest.warns(UserWarning, match="such as '1'.*bipartite=True") as caught:
        assert rows_of(read_edges(path)) == RATED
    assert caught[0].filename == __file__
    assert len(read_edges(path, bipartite=False).names) == 2


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("user_id,friend_id\n1,2\n2,1\n", [("1", "2"), ("2", "1")]),
        ("user,friend,movie\n1,2,x\n", [("1", "2")]),
        ("movie,user\nm,u\n", [("m", "u")]),
        ("user,artist,plays\nu,a,7\n", [("u", "a", 7)]),
        ("user,item,price\n,,EUR\n1,2,3\n", [("1", "2", 3)]),
        ("rating,item_id,user_id\n4,i,u\n", [("u", "i", 4)]),
        ("review_id,user_id,business_id\nr,u,b\n", [("u", "b")]),
        ("source,target,year,rating\na,b,1999,2\n", [("a", "b", 2)]),
        ("person,book\nbook,shelf\n", [("person", "book"), ("book", "shelf")]),
    ],
)
def test_headings_that_need_no_warning(write, content, expected):
    assert rows_of(read_edges(write(content))) == expected


def test_users_are_the_sources_in_any_order(write):
    path = write("Product ID;Customer ID;Rating\n1;1;4\n2;1;3,5\n1;2;5\n")
    assert rows_of(read_edges(path, bipartite=True)) == RATED


def test_lastfm():
    path = data_folder("lastfm") / "train.txt"
    users, artists, plays = np.loadtxt(path).astype(int).T
    edges = read_edges(path, bipartite=True)
    assert edges.graph().shape == (len(set(artists)), len(set(users)))
    assert rows_of(edges) == list(zip(users.astype(str), artists.astype(str), plays, strict=True))


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("7,8\n", [8, 9, 7]),
        ("7.0,8\n", ["8", "x", "7"]),
        ("7,8\n", ["8.0", "1.5", "7.0"]),
        ("7.0,x\n", pd.Series(["x", 9, 7])),
        ("7,8\n", np.array([8.0, 9.0, 7.0])),
        ("007,7\n", ["7", "07", "007"]),
        ("Zoe\u0308 , b\n", [" b", "isolated", "Zo\xeb"]),
    ],
)
def test_given_names_number_the_nodes(write, content, names):
    edges = read_edges(write(content), names=names)
    assert (edges.src.tolist(), edges.dst.tolist(), edges.graph().shape) == ([2], [0], (3, 3))


def test_given_names_for_one_side(write):
    edges = read_edges(write(RATINGS), bipartite=True, names=(None, [3, 2, 1]))
    assert (rows_of(edges), edges.dst.tolist(), edges.graph().shape) == (RATED, [2, 1, 2], (3, 2))


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"names": ["1", "2", "007"]}, "line 4: the name '7' is not in names=, which has '007'"),
        ({"names": [1, 2, "1 "]}, "has '1' twice"),
        ({"names": ([1, 2], [2, 7])}, "needs bipartite=True"),
        ({"names": "127"}, "a sequence of names"),
        ({"names": [1, 2], "bipartite": True}, "must be a pair"),
    ],
)
def test_bad_names(write, options, error):
    with pytest.raises((ValueError, TypeError), match=error):
        read_edges(write("# links\n1 2\n\n2 7\n"), **options)


def test_features_and_times_are_neither_weights_nor_ends(write):
    path = write("when;a;b;km;cost\n3;x;y;0,5;1.200\n1;y;x;2;7\n")
    edges = read_edges(path, features=["cost", "km"], time="when")
    assert (rows_of(edges), edges.times.tolist()) == ([("x", "y"), ("y", "x")], [3, 1])
    assert edges.features.dtype == np.float32 and edges.features.tolist() == [[1200, 0.5], [7, 2]]
    assert read_edges(write("1 2 3\n"), features=2).weights is None
    assert read_edges(write("1 2 3\n"), time=2).weights is None


@pytest.mark.parametrize("ends", ["1,2", "a,b"])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([2**60 + 1, 2**60], np.array([2**60 + 1, 2**60])),
        ([1.5, 1], np.array([1.5, 1])),
        (
            ["2024-01-31", "2024-01-02 03:04"],
            np.array(["2024-01-31", "2024-01-02T03:04"], "M8[ns]"),
        ),
        (
            ["2024-01-01T03:00+02:00", "2024-01-01T02:00Z"],
            np.array(["2024-01-01T01", "2024-01-01T02"], "M8[ns]"),
        ),
    ],
)
def test_times_are_exact(write, ends, cells, expected):
    path = write("source,target,t\n" + "".join(f"{ends},{cell}\n" for cell in cells))
    times = read_edges(path, time="t").times
    assert times.dtype == expected.dtype and (times == expected).all()


@pytest.mark.parametrize(
    ("option", "cells", "error"),
    [
        ("time", ("2024-01-31", "01/02/2024"), "'01/02/2024' in column 'x' is not"),
        ("time", ("2024-01-31", "now"), "'now' in column 'x' is not"),
        ("time", ("2024-01-31T10:00Z", "2024-01-31T11:00"), "times with and without a time zone"),
        ("time", (1, ""), "a value is missing in column 'x'"),
        ("features", (1, "1e99"), "'1e99' in column 'x' is not a finite float32"),
    ],
)
def test_bad_values(write, option, cells, error):
    with pytest.raises(ValueError, match=f"line 3: {error}"):
        read_edges(write("source,target,x\n1,2,{}\n2,1,{}\n".format(*cells)), **{option: "x"})


@pytest.mark.parametrize("delimiter", [" ", ",", "\t", ";"])
def test_the_attributes_that_networkx_writes(tmp_path, delimiter):
    graph = nx.DiGraph()
    graph.add_edge("a", "b", weight=0.5, note='x, "y"; z', km=3)
    graph.add_edge("b", "c", km=4)
    nx.write_edgelist(graph, tmp_path / "edges", delimiter=delimiter)
    edges = read_edges(tmp_path / "edges", features="km")
    assert rows_of(edges) == list(graph.edges(data="weight", default=1))
    assert edges.features.tolist() == [[3], [4]]
    assert rows_of(read_edges(tmp_path / "edges", weight=False)) == list(graph.edges)


@pytest.mark.parametrize(
    "content", ["1,2,{'weight': 0.5}\n", "u,v,data\n1,2,\"{'weight': 0.5}\"\n"]
)
def test_one_line_of_attributes(write, content):
    assert rows_of(read_edges(write(content))) == [("1", "2", 0.5)]


def test_two_spellings_of_a_name(write):
    assert read_edges(write("Zo\xeb,a\na,Zoe\u0308\n")).names.tolist() == ["Zo\xeb", "a"]
    assert read_edges(write("1,2.0\n2,1.0\n")).names.tolist() == ["1", "2"]
    with pytest.warns(UserWarning, match="both '1' and '1.0'"):
        read_edges(write("1,2\n1.0,2\n"))


@pytest.mark.parametrize(
    "content",
    [
        "",
        "# nothing\n",
        "source,target\n",
        "userId,movieId,rating\n",
        "%%MatrixMarket matrix coordinate real general\n2 2 0\n",
        "*Vertices 2\n*Arcs\n",
    ],
)
def test_nothing_to_read(write, content):
    with pytest.warns(UserWarning, match="has no edges"):
        assert rows_of(read_edges(write(content))) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("source,target,weight\na,b,1\nTotal,,1\n", "line 3: .*a row of totals"),
        ("source,target\na,b\nc,\n", "line 3: .*no target in column 'target'"),
        ("source\na\nb\n", "no row has a target"),
    ],
)
def test_a_missing_name_has_its_cause(write, content, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        read_edges(write(content))
    assert "delimiter" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "doubt", "option"),
    [
        ("4 4\n1 2\n2 3\n3 4\n4 1\n", "may count the nodes and edges", {"skip_lines": 1}),
        ("a\tr\tb\nb\tr\tc\nc\ts\ta\nb\ts\ta\n", "may hold relations", {"target": 2}),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(write, content, doubt, option):
    with pytest.warns(UserWarning, match=f"{doubt}.*{next(iter(option))}="):
        read_edges(write(content))
    assert len(read_edges(write(content), **option).src) == 4


@pytest.mark.parametrize("delimiter", [None, ":"])
def test_the_advice_for_movielens_leads_to_its_delimiter(write, delimiter):
    path = write("1::1::4::978300760\n1::2::3.5::978302109\n2::1::5::978301968\n", "ratings.dat")
    with pytest.raises(ValueError, match=r"Give delimiter=.*'::'"):
        read_edges(path, delimiter=delimiter)
    edges = read_edges(path, delimiter="::", bipartite=True, time=3)
    assert rows_of(edges) == RATED and edges.times[2] == 978301968
    assert rows_of(read_edges(path, delimiter=":", source=0, target=2, weight=4)) == RATED


@pytest.mark.parametrize("delimiter", ["::", "<SEP>", "¦"])
def test_a_long_delimiter_may_be_quoted(write, delimiter):
    path = write('# x\nsource|target\nAlien: 3|"a""|b"\n\x01|c\n'.replace("|", delimiter))
    rows = [("Alien: 3", f'a"{delimiter}b'), ("\x01", "c")]
    assert rows_of(read_edges(path, delimiter=delimiter)) == rows
    with pytest.raises(ValueError, match=r"no line has the delimiter .* no pattern"):
        read_edges(path, delimiter=r"\s+")


def test_a_weighted_graph_warns_that_its_ids_are_not_the_rows(write):
    edges = read_edges(write("source,target,weight,day\na,b,1,7\nb,a,2,8\n"), time="day")
    with pytest.warns(UserWarning, match="do not index times and features"):
        assert edges.graph(weighted=True).data.asnumpy().tolist() == [2, 1]


def test_a_missing_name_is_no_node(write):
    for names in pd.Series([1, 2, None]), ["1", "2", None]:
        with pytest.raises(ValueError, match="names= lacks a name at index 2"):
            read_edges(write("1,2\n"), names=names)


@pytest.mark.parametrize("option", ["weight", "time"])
def test_several_columns_are_only_for_features(write, option):
    with pytest.raises(TypeError, match=f"{option} must be one column, got 2"):
        read_edges(write("source,target,a,b\n1,2,3,4\n"), **{option: ["a", "b"]})
