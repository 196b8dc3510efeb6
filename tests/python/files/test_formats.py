"""The graph formats that are read through their libraries, and those that are refused by name."""

import gzip
import json
import pickle
import sys

import networkx as nx
import pandas as pd
import pytest
from mxdgl.io import read_edges, read_nodes, read_triples

from files.edge_rows import rows_of
from support.checks import data_folder

pytestmark = pytest.mark.filterwarnings("error")
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'
N_TRIPLES = """# facts
<x:a> <x:says> "a \\"b\\" #c"@en .

_:n <x:knows> <x:a> .
<x:a> <x:says> "x:a" . # a literal
"""


@pytest.mark.parametrize("writer", [nx.write_graphml, nx.write_gml, nx.write_pajek])
@pytest.mark.parametrize("kind", [nx.MultiDiGraph, nx.MultiGraph])
def test_what_networkx_writes(tmp_path, writer, kind):
    graph = kind()
    graph.add_nodes_from(["alone", "New York", "007", "Zoë"])
    graph.add_weighted_edges_from(
        [("Zoë", "007", 0.5), ("Zoë", "007", 2), ("New York",) * 2 + (3,)]
    )
    writer(graph, tmp_path / "graph")
    edges = read_edges(tmp_path / "graph")
    assert edges.names.tolist() == read_nodes(tmp_path / "graph").names.tolist() == list(graph)
    assert sorted(rows_of(edges)) == sorted(graph.to_directed().edges(data="weight"))


@pytest.mark.parametrize("writer", [nx.write_graphml, nx.write_gml])
def test_attributes_are_columns(tmp_path, writer):
    graph = nx.DiGraph([("a", "b", {"km": 3, "day": "2024-01-31"})])
    graph.add_nodes_from([("a", {"x": 1.5, "club": "red"}), ("b", {"x": 2.5})])
    writer(graph, tmp_path / "graph")
    edges = read_edges(tmp_path / "graph", features="km", time="day", names=["b", "a"])
    assert (edges.src.tolist(), edges.features.tolist(), edges.weights) == ([1], [[3]], None)
    assert edges.times[0] == pd.Timestamp("2024-01-31")
    nodes = read_nodes(tmp_path / "graph", label="club")
    assert (nodes.features.tolist(), nodes.labels.tolist()) == ([[1.5], [2.5]], [0, -1])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            '*Vertices 3\n1 "a b"\n*Arcs\n% no edge\n2 1 5\n*Edges\n1 3\n',
            [("2", "a b", 5), ("a b", "3", 1), ("3", "a b", 1)],
        ),
        ("*Vertices 2\n*Matrix\n0 4\n0 0\n", [("1", "2", 4)]),
        (
            "graph [ directed 1 node [ id 1 ] node [ id 2 ]"
            + " edge [ source 2 target 1 ]" * 2
            + "]",
            [("2", "1")] * 2,
        ),
        (
            GRAPHML.format(
                '<key id="w" for="edge" attr.name="weight" attr.type="int"><default>7</default>'
                '</key><graph edgedefault="directed"><edge source="a" target="b"/></graph>'
            ),
            [("a", "b", 7)],
        ),
    ],
)
def test_files_that_networkx_alone_gets_wrong(write, content, expected):
    assert rows_of(read_edges(write(content))) == expected


def test_equal_labels_stay_two_nodes(write):
    with pytest.warns(UserWarning, match="named by their ids"):
        edges = read_edges(write('*Vertices 2\n1 "Li"\n2 "Li"\n*Arcs\n1 2\n'))
    assert rows_of(edges) == [("1", "2")]


@pytest.mark.parametrize(
    ("content", "options", "error"),
    [
        ("*Vertices 3\n*Arcslist\n1 2 3\n", {}, r"Pajek: its section \*Arcslist"),
        ("*Vertices 2\n*Arcs\n1 3\n", {}, "vertex 3 is not among the 2"),
        ("*Vertices 2\n*Arcs\n1 2 0,5\n", {}, "a plain weight"),
        ("*Vertices 2\n*Edges\n1 2\n", {"bipartite": True}, "is undirected"),
        ("*Vertices 2\n*Edges\n1 2\n", {"skip_lines": 2}, "skip_lines= is for delimited text"),
        ("graph [ node [ id 1 ", {}, "cannot be read as GML"),
        (GRAPHML.format("<graph>"), {}, "cannot be read as GraphML"),
        (GRAPHML.format("<graph></graph>" * 2), {}, "several graphs"),
        (N_TRIPLES + "<x:a> <x:b>\n", {}, "line 6: this is not N-Triples"),
    ],
)
def test_bad_files(write, content, options, error):
    with pytest.raises(ValueError, match=error):
        read_edges(write(content), **options)


def test_n_triples(write):
    data = read_triples(write(gzip.compress(N_TRIPLES.encode())))
    assert data.entities == ["<x:a>", '"a \\"b\\" #c"@en', "_:n", '"x:a"']
    assert data.train.tolist() == [[0, 0, 1], [2, 1, 0], [0, 0, 3]]
    with pytest.raises(ValueError, match="line 4: the name '_:n' is not"):
        read_edges(write(N_TRIPLES), names=data.entities[:2])


def test_matrix_market_with_two_sides(write):
    path = write("%%MatrixMarket matrix coordinate real general\n2 3 1\n1 3 5\n")
    edges = read_edges(path, bipartite=True, names=([2, 1], None))
    assert edges.graph(weighted=True).asnumpy().tolist() == [[0, 0], [0, 0], [0, 5]]


def test_public_files():
    folder = data_folder("formats")
    karate = read_edges(folder / "karate.gml")
    assert (len(karate.names), len(karate.src)) == (34, 2 * 78)
    pajek = read_edges(folder / "links.net")
    assert (len(pajek.names), len(pajek.src), pajek.weights.sum()) == (4, 7, 3)
    for name, counts in {"ext-bib.nt": (95, 11, 169), "valid2id.txt": (5173, 11, 3034)}.items():
        data = read_triples(folder / name)
        assert (len(data.entities), len(data.relations), len(data.train)) == counts
    with pytest.raises(ValueError, match="METIS"):
        read_edges(folder / "karate.graph")


CLUB = nx.karate_club_graph()
REFUSED = [
    ("GEXF", "graph", "\n".join(nx.generate_gexf(CLUB))),
    ("JSON", "graph", json.dumps(nx.cytoscape_data(CLUB), indent=1)),
    ("adjacency list", "graph", "\n".join(nx.generate_adjlist(CLUB))),
    ("adjacency list", "graph", "a,b,c,d\nb,c,d\nc,d\n"),
    ("adjacency matrix", "graph", nx.to_pandas_adjacency(CLUB).to_csv()),
    ("adjacency matrix", "graph", nx.to_pandas_adjacency(CLUB).to_csv(header=False, index=False)),
    ("graph6", "graph", nx.to_graph6_bytes(CLUB)),
    ("pickle", "graph", pickle.dumps([(1, 2)])),
    ("METIS", "triangle.graph", "% a ring\n3 3\n2 3\n1 3\n1 2\n"),
    ("DOT", "graph", "// made by hand\ndigraph G {\na -> b\n}\n"),
    ("DIMACS", "graph", "c roads\np sp 2 1\na 1 2 5\n"),
    ("Turtle", "graph", "@prefix x: <http://x/> .\nx:a x:b x:c .\n"),
    ("N-Quads", "graph", '<x:a> <x:b> "c" <x:g> .\n'),
    ("RDF/XML", "graph", '<?xml version="1.0"?>\n<rdf:RDF xmlns:rdf="x"/>'),
    ("GDF", "graph", "nodedef>name VARCHAR,label VARCHAR\na,b\n"),
    ("UCINET", "graph", "DL n=2\nformat = edgelist1\ndata:\n1 2\n"),
    ("LEDA", "graph", "#header\nLEDA.GRAPH\nstring\nint\n"),
    ("Trivial Graph Format", "graph.tgf", "1 a\n2 b\n#\n1 2\n"),
]


@pytest.mark.parametrize(("format_", "name", "content"), REFUSED, ids=[x[0] for x in REFUSED])
def test_other_formats_are_refused_by_name(write, format_, name, content):
    path = write(content, name)
    for options in {}, {"weight": False}, {"header": False}:
        with pytest.raises(ValueError, match=format_):
            read_edges(path, **options)
    with pytest.raises(ValueError, match=format_):
        read_triples(path)


def test_sif_is_read_only_as_triples(write):
    assert read_triples(write("a pp b\n", "one.sif")).entities == ["a", "b"]
    for reader, content in (read_edges, "a pp b\n"), (read_triples, "a\tpp\tb\tc\n"):
        with pytest.raises(ValueError, match="SIF"):
            reader(write(content, "other.sif"))


@pytest.mark.parametrize(
    "content", ["graph tree\ntree graph\n", "PAR1 F2\nF2 PAR1\n", "[a] dl\ndl [a]\n", "7 2\n2 7\n"]
)
def test_edge_lists_that_start_like_other_formats(write, content):
    expected = [tuple(line.split()) for line in content.splitlines()]
    assert rows_of(read_edges(write(content, "edges.graph"))) == expected


@pytest.mark.parametrize(
    ("module", "extra", "content"),
    [
        ("networkx", "networkx", "*Vertices 1\n"),
        ("rdflib", "rdf", N_TRIPLES),
        ("pyarrow", "parquet", b"PAR1\x15\0"),
    ],
)
def test_a_missing_extra_is_named(write, monkeypatch, module, extra, content):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf'pip install "\.\[{extra}\]"'):
        read_edges(write(content))
