import os
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mxdgl
import numpy as np
import pytest
from mxdgl import distributed as dist
from mxdgl._storage.shared_file import Checksum

from support.checks import raises
from support.sampling import contents, random_graph


def communities():
    """Eight groups of 250 shuffled nodes. One link in twenty leaves its group."""
    rng = np.random.default_rng(0)
    src = rng.integers(2000, size=20_000)
    dst = np.where(
        rng.random(20_000) < 0.05,
        rng.permutation(src),
        src // 250 * 250 + rng.integers(250, size=20_000),
    )
    names = rng.permutation(2000)
    return names[src], names[dst], names


@pytest.mark.parametrize(("method", "most_cut"), [(None, 0.08), ("random", 0.8), ("range", 0.8)])
def test_parts_are_balanced_and_the_report_is_true(method, most_cut, tmp_path):
    src, dst, _ = communities()
    train_ids = np.arange(0, 2000, 5)
    graph = mxdgl.from_edges(src, dst)
    report = dist.partition_graph(graph, 4, tmp_path, part_method=method, train_ids=train_ids)
    parts = report.parts
    assert report.method == (method or "metis") and report.nodes == np.bincount(parts).tolist()
    assert report.cut == (parts[src] != parts[dst]).mean() < most_cut
    assert report.edges == np.bincount(parts[dst]).tolist() and report.edge_balance < 1.05
    assert (
        report.train_nodes == np.bincount(parts[train_ids]).tolist() and report.train_balance < 1.05
    )


def test_training_nodes_of_one_community_are_spread_too(tmp_path):
    src, dst, names = communities()
    report = dist.partition_graph(mxdgl.from_edges(src, dst), 4, tmp_path, train_ids=names[:200])
    assert max(report.edge_balance, report.train_balance) < 1.05 and report.cut < 0.3


@pytest.mark.parametrize("method", ["metis", "random", "range"])
@pytest.mark.parametrize(("edges", "size"), [([[], []], 0), ([[], []], 9), ([[0, 1], [1, 1]], 2)])
def test_fewer_nodes_or_edges_than_parts(method, edges, size, tmp_path):
    dist.partition_graph(mxdgl.from_edges(*edges, size), 3, tmp_path, part_method=method)
    g = dist.DistGraph(tmp_path)
    assert g.num_nodes() == size and contents(g.find_edges(range(g.num_edges()))) == edges


def test_without_metis(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymetis", None)
    assert dist.partition_graph(random_graph()[0], 2, tmp_path).method == "range"
    with raises("extra 'metis'", ImportError):
        dist.partition_graph(random_graph()[0], 2, tmp_path, part_method="metis")


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("mine")
    dist.partition_graph(mxdgl.from_edges([0], [1]), 3, tmp_path)
    before, fsync = sorted(tmp_path.iterdir()), os.fsync
    for good_files in range(3):
        outcomes = iter([fsync] * good_files + [lambda _: 1 / 0])
        monkeypatch.setattr(os, "fsync", lambda file, outcomes=outcomes: next(outcomes)(file))
        with pytest.raises(ZeroDivisionError):
            dist.partition_graph(random_graph()[0], 2, tmp_path)
        assert sorted(tmp_path.iterdir()) == before and dist.DistGraph(tmp_path).num_edges() == 1
    monkeypatch.undo()
    dist.partition_graph(random_graph()[0], 2, tmp_path)
    assert dist.DistGraph(tmp_path).num_edges() == 4000 and len([*tmp_path.iterdir()]) == 4

    np.savez(tmp_path / "index.npz", mine=[1])
    with raises("not a partitioned graph"):
        dist.partition_graph(random_graph()[0], 2, tmp_path)


def test_an_interrupt_after_the_index_is_replaced_keeps_the_new_parts(tmp_path, monkeypatch):
    def replace(staged, path):
        staged.rename(path)
        if path.name == "index.npz":
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(KeyboardInterrupt):
        dist.partition_graph(mxdgl.from_edges([0], [1]), 2, tmp_path)
    assert dist.DistGraph(tmp_path).num_edges() == 1


def test_only_a_partitions_own_leftovers_are_removed(tmp_path):
    mine = {"part-0-predictions1.npz", "part-best-0123456789ab.npz"}
    for name in *mine, "part-7-0123456789ab.npz", ".part-8-0123456789ab.npz.01234567.partial":
        (tmp_path / name).touch()
    dist.partition_graph(mxdgl.from_edges([0], [1]), 1, tmp_path)
    names = {path.name for path in tmp_path.iterdir()}
    assert mine < names and len(names) == 4


def test_writers_of_one_folder_take_turns(tmp_path):
    def write(graph):
        dist.partition_graph(graph, 8, tmp_path, part_method="range")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, [mxdgl.from_edges([0], [1]) for _ in range(3)]))
    assert dist.DistGraph(tmp_path).num_edges() == 1


@pytest.mark.parametrize(
    ("message", "options"),
    [
        ("num_parts must be positive", {"num_parts": 0}),
        ("part_method must be one of", {"part_method": "best"}),
        ("must be square", {"graph": mxdgl.from_edges([0], [0], (1, 2))}),
        (
            "each once",
            {"graph": mxdgl.sampling.sample_neighbors(mxdgl.from_edges([0, 1], [1, 0]), [0], 1)},
        ),
        (r"train_ids must hold ids in \[0, 2\)", {"train_ids": [2]}),
        (r"node_data\['x'\] .* with 2 rows", {"node_data": {"x": np.ones(3)}}),
        (r"edge_data\['x'\] .* array of numbers", {"edge_data": {"x": ["a"]}}),
    ],
)
def test_bad_input_writes_nothing(message, options, tmp_path):
    given = {"graph": mxdgl.from_edges([0], [1]), "num_parts": 2, "out_path": tmp_path / "parts"}
    with raises(message):
        dist.partition_graph(**given | options)
    assert not [*tmp_path.iterdir()]


def test_checksums_join_as_their_bytes_do():
    pieces = [np.random.bytes(size) for size in (0, 1, 0, 70_001, 255)]
    joined = Checksum().combine(*(Checksum.of([piece]) for piece in pieces))
    assert joined == (zlib.crc32(b"".join(pieces)), 70_257)
