"""DataFrames and Parquet files, which give what the same table gives as CSV."""

import numpy as np
import pandas as pd
import pytest
from mxdgl.io import read_edges, read_nodes, read_triples

from files.edge_rows import rows_of

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=["frame", "parquet", "csv"])
def given(request, tmp_path):
    def convert(frame):
        if request.param == "frame":
            return frame
        getattr(frame, f"to_{request.param}")(tmp_path / "table")
        return tmp_path / "table"

    return convert


def test_edges(given):
    when = pd.to_datetime(["2024-01-02 00:00:00.000000001", "2023-01-01 00:00:00.0"])
    frame = pd.DataFrame(
        {
            "when": when.tz_localize("UTC").tz_convert("Asia/Tokyo"),
            "target": pd.Categorical(["007", " NA"]),
            "source": pd.array([2**60 + 1, 7], "Int64"),
            "weight": [0.1, 2],
            "is_new": [True, False],
        }
    )
    edges = read_edges(given(frame), features="is_new", time="when")
    assert rows_of(edges) == [(str(2**60 + 1), "007", 0.1), ("7", "NA", 2)]
    assert edges.features.tolist() == [[1], [0]] and (edges.times == when.to_numpy()).all()


def test_the_ends_may_be_the_index(given):
    frame = pd.DataFrame({"a": [1, 1, 2], "b": [2.0, 2.0, 1.0]})
    counts = frame.groupby(["a", "b"]).size().to_frame("n")
    assert rows_of(read_edges(given(counts))) == [("1", "2", 2), ("2", "1", 1)]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"x": [1, 2], "id": [20, 10]}, index=[5, 3]),
        pd.DataFrame({"x": [1.0, 2.0]}, index=[20, 10]),
        pd.DataFrame({"x": [1.0, 2.0]}, index=["20", "10"]),
        pd.DataFrame({"x": [1, 2], "key": [20.0, 10.0]}).set_index("key"),
    ],
)
def test_nodes(given, frame):
    nodes = read_nodes(given(frame.assign(label=["b", None])))
    assert (nodes.names.tolist(), nodes.feature_names) == (["20", "10"], ["x"])
    assert (nodes.features.tolist(), nodes.labels.tolist()) == ([[1], [2]], [0, -1])


def test_triples(given):
    data = read_triples(given(pd.DataFrame({"tail": ["b"], "head": ["a"], "relation": [3]})))
    assert (data.entities, data.relations, data.train.tolist()) == (["a", "b"], ["3"], [[0, 0, 1]])


def test_errors_name_the_row(tmp_path):
    frame = pd.DataFrame([[1, 2], [2, np.nan]])
    with pytest.raises(ValueError, match=r"row 1 \(counted from 0\): a name is missing"):
        read_edges(frame)
    with pytest.raises(ValueError, match="delimiter= is for delimited text"):
        read_edges(frame, delimiter=",")
    with pytest.raises(ValueError, match="an adjacency matrix"):
        read_edges(pd.DataFrame(1 - np.eye(4), list("abcd"), list("abcd")))
    (tmp_path / "cut").write_bytes(frame.rename(columns=str).to_parquet()[:-20])
    with pytest.raises(ValueError, match="cut cannot be read as Parquet"):
        read_edges(tmp_path / "cut")


@pytest.mark.parametrize("read", [read_edges, read_nodes, read_triples])
def test_what_is_no_table_of_names_is_explained(read, tmp_path):
    with pytest.raises(TypeError, match="path or a pandas DataFrame, got ndarray"):
        read(np.eye(3))
    with pytest.raises(ValueError, match=r"row 1 .*holds a list.*explode"):
        read(pd.DataFrame([["a", "r", "b"], [["b", "c"], "r", "a"]]))
    if read is not read_triples:
        with pytest.raises(IsADirectoryError, match="read_parquet"):
            read(tmp_path)
