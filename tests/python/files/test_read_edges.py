import gzip
import itertools
import json

import numpy as np
import pytest
from mxdgl.io import read_edges

from support.arrays import parts
from support.checks import data_folder

ROWS = [
    ("Ann", "Zoë", 1.5),
    ("Zoë", "New York", 2.0),
    ("NA", "007", 0.25),
    ("007", "Ann", 10.0),
    ("Ann", "NA", 3.0),
]
NUMBERED = [("1", "2", 1.5), ("2", "1000000000000", 2.0), ("7", "1", 0.25), ("1", "7", 3.0)]


def lines(rows, pattern):
    return "".join(pattern.format(*row, comma=str(row[2]).replace(".", ",")) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def as_rows(content, **options):
        path = tmp_path / "edges"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        edges = read_edges(path, **options)
        assert edges.src.dtype == edges.dst.dtype == np.int64 and len({*edges.names}) == len(
            edges.names
        )
        weights = [] if edges.weights is None else [edges.weights.tolist()]
        return list(zip(edges.names[edges.src], edges.names[edges.dst], *weights, strict=True))

    return as_rows


@pytest.mark.parametrize("rows", [ROWS, NUMBERED])
@pytest.mark.parametrize(
    ("top", "pattern"),
    [
        ("", "{0},{1},{2}"),
        ("", "{0}\t{1}\t{2}\t"),
        ("", "{0};{1};{comma}"),
        ("", '  "{0}"   "{1}" \t {2} '),
        ("", '"{0}" "{1}" {comma}'),
        ("", ' {0} , "{1}", {2}\r'),
        ("", '{0},{1},"{comma}"'),
        ("# a comment, with; things\n% and another\n\n", "{0},{1},{2}\n\n,,\n# more"),
        ("Source,Target,Weight\n", "{0},{1},{2}"),
        ("WEIGHT;note;target;Id;source\n", "{comma};a, b;{1};4;{0}"),
        ("Who knows whom, 2024\n\nFrom\tTo\tWeight\n", "{0}\t{1}\t{2}"),
        ("sep=;\nMy graph;;\n;;\nsource;target;weight\n", "{0};{1};{2}"),
        ("Person,Freund,Gewicht\n", "{0},{1},{2}"),
        (",a,b,c\n", "0,{0},{1},{2}"),
        ("#target,source,weight\n", "{1},{0},{2}"),
    ],
)
def test_layouts(read, rows, top, pattern):
    assert read(top + lines(rows, pattern)) == rows


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_and_gzip(read, encoding):
    content = lines(ROWS, "{0},{1},{2}\r").encode(encoding)
    assert read(content) == read(gzip.compress(content)) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read_however_odd_its_names_are(read, encoding):
    names = ["€5", "naïve", "Þór", "→", "😀", "±1", "№", "½", "x²", "éé", "東京"]
    for row in itertools.permutations(names, 2):
        assert read(",".join(row).encode(encoding)) == [row]


def test_another_encoding_by_option(read):
    assert read("Łódź,Plzeň\n".encode("cp1250"), encoding="cp1250") == [("Łódź", "Plzeň")]


def test_names_stay_text(read):
    for names in (
        ["007", "7", "+7"],
        ["-7", "-07", "7"],
        ["0", "-0", "1"],
        ["1", "+1", "2"],
        ["東京", "Москва", "القاهرة"],
        ["NA", "null", "None"],
        ["C#", "5%", "a,b"],
        ["1.5", "1.0", "1e0"],
        ["True", "False", "TRUE"],
        [str(2**64 + i) for i in range(3)],
    ):
        rows = list(zip(names, names[1:] + names[:1], strict=True))
        assert read("".join(f"{a}\t{b}\n" for a, b in rows)) == rows
    assert read("1 2\n" * 300_000 + "01 x\n")[-1] == ("01", "x")
    assert read("1.000e+00 2.000e+01\n") == read("1.0,20.0") == [("1", "20")]


def test_ids_and_the_graph(tmp_path):
    (tmp_path / "a").write_text("10 9 0.5\n9 2 4\n10 9 1\n")
    edges = read_edges(tmp_path / "a")
    assert edges.names.tolist() == ["2", "9", "10"]
    assert parts(edges.graph()) == [[0, 1, 3, 3], [1, 2, 2], [1, 0, 2]]
    assert parts(edges.graph(weighted=True))[2] == [4, 0.5, 1]


def test_what_is_no_weight_or_no_row(read):
    assert (
        read("source,target,year\n1,2,1999\n")
        == read("1,2,likes\n")
        == read("My graph\n1,2\n")
        == [("1", "2")]
    )
    assert read("from,to\na,b\nfrom,to\nb,c") == [("a", "b"), ("b", "c")]
    assert [row[2] for row in read("a;b;1.234,5\nb;c;1 000\nc;a;2,5")] == [1234.5, 1000, 2.5]


RING = "a,b\nb,c\nc,d\nd,e\ne,a\n"


@pytest.mark.parametrize(
    ("content", "error", "option", "count"),
    [
        ("Person,Freund\n" + RING, "line 1: this may be a header", {"header": True}, 5),
        (RING + "\n#tag,a\n", "line 7: '#tag,a' may be a comment or a row", {"comments": ""}, 6),
        ("#tag,#other\n", "line 1: .* may be a comment or a row", {"comments": ""}, 1),
        ("a;b;7\nb;c;1,234\n", "line 2: the comma in '1,234'", {"decimal": ","}, 2),
        ("# x\na,b,1\n\nb,c,\n", "line 4: the weight ''", {"weight": False}, 2),
        ("1 2 NA\n2 3 1\n3 1 4\n", "line 1: the weight 'NA'", {"weight": False}, 3),
        ("Friends\n" + RING, "line 1: a name is missing", {"skip_lines": 1}, 5),
        ("3 2\n1 2 .5\n2 3 .5\n", "line 1: the weight ''", {"skip_lines": 1}, 2),
        ("a:b\n", "line 1: a name is missing", {"delimiter": ":"}, 1),
        (
            "a,b\nДжип,Лиф\n".encode("cp1251"),
            "line 2: the text is neither",
            {"encoding": "cp1251"},
            2,
        ),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(read, content, error, option, count):
    with pytest.raises(ValueError, match=f"edges, {error}.*{next(iter(option))}="):
        read(content)
    assert len(read(content, **option)) == count


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("1 2\n2 3\n3\n4 1\n", "line 3: a name is missing"),
        ("source,target\nSmith, J,b\n", "line 2: 3 fields, where 2"),
        ("1,2\n" * 500 + "1,2,3\n", "line 501: 3 fields, where 2"),
        ('a,b\n"c,d\ne,f\n', "line 2: a quote is not closed"),
        ('a,b\nb,"c\ne,f"\nb,a\n', "line 2: a quote is not closed"),
        (gzip.compress(b"1 2\n" * 99, mtime=0)[:-9], "cut short"),
        ('a,b\n"\nb,a\n', "line 2: a quote is not closed"),
        ("1,2\n#N/A,3\n", "line 2: .* may be a comment or a row"),
        ("Target,Weight\na,1\n", "has no source among its headings"),
        ("1,2\n" * 9 + "a\0,b", "line 10: a zero byte"),
        (b"PK\x03\x04...", "save it as CSV"),
        ("%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 5\n", "Matrix Market"),
        (f"%%MatrixMarket matrix coordinate real general\n{10**12} {10**12} 1\n1 2 5\n", "at most"),
    ],
)
def test_no_row_is_lost_in_silence(read, content, error):
    with pytest.raises(ValueError, match=error):
        read(content)


def test_columns_by_option(read):
    assert read("p,q,r,s\n5,a,b,c\n", source="S", target=1, weight="p", header=True) == [
        ("c", "a", 5)
    ]
    with pytest.raises(ValueError, match="source must be one of the headings"):
        read("source,target\n1,2\n", source="x")


def test_matrix_market(read):
    start = "\ufeff%%MatrixMarket matrix coordinate "
    assert sorted(read(start + "real symmetric\r\n% c\r\n4 4 2\r\n2 1 0.5\r\n3 3 2")) == [
        ("1", "2", 0.5),
        ("2", "1", 0.5),
        ("3", "3", 2),
    ]
    assert read(start + "pattern general\n2 3 1\n1 3\n") == [("row 1", "column 3")]


@pytest.mark.filterwarnings("error")
def test_public_files():
    folder = data_folder("edgelists")
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        edges = read_edges(folder / name)
        assert len(edges.names) == expected["nodes"], name
        assert edges.graph().num_edges == expected.get(
            "edges_after_mirroring", expected["edge_rows"]
        )
        assert (edges.weights is not None and edges.weights.sum()) == pytest.approx(
            expected.get("weight_sum", False)
        )


def test_a_file_in_several_chunks(read, monkeypatch):
    monkeypatch.setattr("mxdgl.io._tables.parser._CHUNK_BYTES", 100)
    rows = [(str(i), str(i // 2), i / 4) for i in range(400)]
    assert read(lines(rows, "{0},{1},{2}")) == rows
    for at in range(300, 312):
        with pytest.raises(ValueError, match=f"line {at + 1}: 4 fields"):
            read(
                lines(rows[:at], "{0},{1},{2}")
                + lines(rows[at : at + 1], "{0},{1},{2},5")
                + "1,2,3"
            )


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a;b;1 234\nb;c;1\n", [("a", "b", 1234), ("b", "c", 1)]),
        ("a,b,\u22121\nc,d,1\n", [("a", "b", -1), ("c", "d", 1)]),
        ("row,col,value\n1,2,3\n", [("1", "2", 3)]),
        ("id,friend,weight\n1,2,3\n", [("1", "2", 3)]),
        ("Weight [kg],A,B\n1,a,b\n", [("a", "b", 1)]),
        ("Network,2024\nSource,Target\n1,2\n", [("1", "2")]),
        ("Edge list export\n\nSource  Target  Weight\n1  2  0.5\n", [("1", "2", 0.5)]),
        ("a,b\nfrom,to\nb,c\n", [("a", "b"), ("from", "to"), ("b", "c")]),
        ("Subject,From,To\nhello,a,b\n", [("a", "b")]),
        ("start,end,source_id,source_name,target_name,target_id\n5,6,1,x,y,2\n", [("1", "2")]),
        ("total,from_user,toUser\n20,a,b\n", [("a", "b")]),
        ("user,item,timestamp\n1,2,1700000000\n", [("1", "2")]),
        ("Weight Target Source\n0,5 1 2\n", [("2", "1", 0.5)]),
        ("1,\t2\n2,\t3\n", [("1", "2"), ("2", "3")]),
        ("source,target,tags\np|1,b,x;y\n", [("p|1", "b")]),
        ("Smith, J;Doe, K\n", [("Smith, J", "Doe, K")]),
        ("sep=;\na;b\n", [("a", "b")]),
        ('a,b\n",",","\n"", ""\n', [("a", "b"), (",", ",")]),
        ('from,to,"a ""b"""\nc,d,e\n"from", to ,"a ""b"""\n', [("c", "d")]),
        ("# edges from to\n1 2 3\n", [("1", "2", 3)]),
    ],
)
def test_files_that_invite_a_misreading(read, content, expected):
    assert read(content) == expected


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("a,b,unknown\nb,c,1\n", "line 1: the weight 'unknown'"),
        ("A1,B2\nC3,D4\n10,20\n30,40\n20,30\n", "line 1: this may be a title or a row"),
        ("id,friend_id,since\n1,2,2003\n", "Give source= and target="),
        ("a,b,x;y\nb,c,y;z\n", "could be the delimiter"),
        ("p|1 p|2\n", "could be the delimiter"),
        ("1 2 {'weight': np.float64(3)}\n", "line 1: NetworkX's attributes must be"),
        ("New York Boston\nBoston Chicago\n", "line 1: 3 words"),
        ('1\t2\t"x\n2\t3\ty\n3\t4\t"z\n4\t5\tw\n', "line 1: a quote is not closed"),
        ("source,target\na,b\n#,c\n", "line 3: .* may be a comment or a row"),
        ("%%MatrixMarket matrix coordinate real general\n3 3 1\n2 1 0,5\n", "plain numbers"),
    ],
)
def test_files_that_cannot_be_settled(read, content, error):
    with pytest.raises(ValueError, match=error):
        read(content)


def test_thousands_beside_numbered_names(read):
    assert read("1;2;1.200\n2;3;3.450\n", decimal=",") == [("1", "2", 1200), ("2", "3", 3450)]


def test_chunks_that_differ(read, monkeypatch):
    monkeypatch.setattr("mxdgl.io._tables.parser._CHUNK_BYTES", 50)
    monkeypatch.setattr("mxdgl.io._tables.parser._SAMPLE_BYTES", 50)
    start = "source;target;weight\n" + "1;2;1.200\n" * 30
    assert [row[2] for row in read(start + "2;1;0,5")] == [1200] * 30 + [0.5]
    assert read(start + "2;1;1e-05")[-2:] == [("1", "2", 1.2), ("2", "1", 1e-5)]
    assert read(start + "02;1;1e-05")[-2:] == [("1", "2", 1.2), ("02", "1", 1e-5)]
    assert read(start + "\n" * 200 + '"2";1;3')[-2:] == [("1", "2", 1.2), ("2", "1", 3)]
    with pytest.raises(ValueError, match="line 32: a quote is not closed"):
        read(start + '1;"2;3\n' + "1;2;3\n" * 30 + '1;2";3\n')


@pytest.mark.parametrize("longest", [7, 8, 9, 64, 127, 128, 129, 5000])
def test_names_of_any_length_that_differ_in_one_letter(read, longest, monkeypatch):
    monkeypatch.setattr("mxdgl.io._tables.parser._CHUNK_BYTES", 2000)
    rng = np.random.default_rng(longest)
    names = [
        "x" * i + "y" + "x" * (longest - i - 1) for i in {*range(min(longest, 130)), longest - 1}
    ]
    names += ["x", "é" * (longest // 2), "x" * (longest - 1)]
    rows = [("x", "x")] * 600 + [
        (names[a], names[b]) for a, b in rng.integers(len(names), size=(400, 2))
    ]
    assert read("source,target\n" + "".join(f"{a},{b}\n" for a, b in rows)) == rows


def test_matrix_market_refuses_options_that_it_would_ignore(read):
    pattern = "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n"
    with pytest.raises(ValueError, match="only options"):
        read(pattern, source=1, target=0)
    with pytest.raises(ValueError, match="no column of weights"):
        read(pattern, weight=True)


@pytest.mark.parametrize(
    ("pattern", "powers"),
    [
        ("{:.6f}", 7),
        ("{:.13e}", 6),
        ("{:.3e}", 300),
        ("{:.17g}", 3),
        ("{:.30f}", 20),
        ("{:.14g}", 9),
    ],
)
def test_weights_are_rounded_as_python_does(read, pattern, powers):
    rng = np.random.default_rng(0)
    values = rng.uniform(1, 10, 2000) * 10.0 ** rng.integers(-powers, powers, 2000)
    texts = list(map(pattern.format, values))
    for start in ("1,2,", "a,b,"):
        rows = read("".join(f"{start}{text}\n" for text in texts))
        assert [row[2] for row in rows] == list(map(float, texts))
