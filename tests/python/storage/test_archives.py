"""What holds for every kind of file that mxdgl writes."""

import os
import stat
import zipfile
from pathlib import Path

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import distributed as dist
from mxdgl import kge

from support.arrays import parts

RELEASED = Path(__file__).parents[1] / "stored/0.1.0"
TRIPLES = [[0, 0, 1], [1, 0, 2]]


def noise(shape, dtype="float32"):
    return np.random.normal(size=shape).astype(dtype)


class GraphFile:
    def save(self, path, size=2):
        graph = mxdgl.from_edges(*np.random.randint(9, size=(2, size)), 9).astype("float32")
        mxdgl.io.save_graph(path, mxdgl.batch([graph]))

    def load(self, path):
        graph = mxdgl.io.load_graph(path)
        self.contents = parts(graph), graph.shape, graph.batch_size

    contents = None


class TrainerFile:
    def save(self, path, size=2):
        kge.KETrainer(kge.KEModel("TransE", 3, 1, size), TRIPLES).save(path)

    def load(self, path):
        trainer = kge.KETrainer.load(path, TRIPLES)
        tables = [x.weight for x in trainer.model._tables.values()] + [*trainer._states.values()]
        self.contents = [x.tolist() for x in tables], trainer.settings, trainer.seed

    contents = None


class ModelFile(TrainerFile):
    """A trainer's file, of which only some members are read."""

    def load(self, path):
        self.contents = kge.KEModel.load(path).entity_emb.weight.tolist()


class TableFile:
    def save(self, path, size=2):
        mxdgl.nn.NodeEmbedding(size, 2, init_func=noise).save(path)
        self.table = mxdgl.nn.NodeEmbedding(size, 2)

    def load(self, path):
        self.table.load(path)

    @property
    def contents(self):
        return self.table.weight.tolist()


class Checkpoint:
    def __init__(self):
        self.parts = self.make(3)

    def make(self, size):
        table, layer = (
            dist.DistEmbedding(size, 2, init_func=noise),
            mx.gluon.nn.Dense(1, in_units=2),
        )
        layer.initialize()
        dense = dist.Trainer(layer.collect_params(), "adam")
        return {
            "table": table,
            "sparse": dist.SparseAdagrad(table, 1),
            "layer": layer,
            "dense": dense,
        }

    def save(self, path, size=3):
        saved, self.parts = self.make(size), self.make(size)
        saved["dense"].set_learning_rate(0.5)
        dist.save_checkpoint(path, saved, {"epoch": 1})

    def load(self, path):
        dist.load_checkpoint(path, self.parts)

    @property
    def contents(self):
        table, sparse, layer, dense = self.parts.values()
        arrays = table.weight[:], sparse.states[0][:], layer.weight.data(), layer.bias.data()
        return [x.asnumpy().tolist() for x in arrays], dense.learning_rate


each_kind = pytest.mark.parametrize(
    "kind", [GraphFile, TrainerFile, ModelFile, TableFile, Checkpoint]
)


def flips(path, places):
    """Writes the file with one bit flipped at each place in turn, and at last whole."""
    whole = path.read_bytes()
    with path.open("r+b", buffering=0) as file:
        for place in places:
            os.pwrite(file.fileno(), bytes([whole[place] ^ 1 << np.random.randint(8)]), place)
            yield place
            os.pwrite(file.fileno(), whole[place : place + 1], place)


@each_kind
@pytest.mark.parametrize("size", [3, 20_000])
def test_any_flipped_bit_is_refused_and_changes_nothing(kind, size, tmp_path):
    path, file = tmp_path / "file", kind()
    file.save(path, size)
    before, length = file.contents, path.stat().st_size
    places = range(length) if size == 3 else np.random.randint(length, size=100)
    for _ in flips(path, places):
        with pytest.raises(ValueError, match="file is cut short, damaged, or not a"):
            file.load(path)
    assert file.contents == before
    file.load(path)
    assert file.contents != before


@each_kind
def test_a_file_that_is_cut_or_extended_is_refused(kind, tmp_path):
    path, file = tmp_path / "file", kind()
    file.save(path)
    whole = path.read_bytes()
    for damaged in (*(whole[:-n] for n in (1, 8, 9, 500, len(whole))), whole + b"0", whole * 2):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="cut short, damaged"):
            file.load(path)


@pytest.mark.parametrize(
    ("kind", "name"), [(GraphFile, "graph"), (TrainerFile, "kge"), (Checkpoint, "job")]
)
def test_a_flipped_bit_in_a_released_file_is_refused_or_unread(kind, name, tmp_path):
    """These have no checksum for what the zip says of its members, such as their dates."""
    path, file = tmp_path / "file", kind()
    path.write_bytes((RELEASED / f"{name}.npz").read_bytes())
    file.load(path)
    expected, refused = file.contents, 0
    for place in flips(path, range(0, path.stat().st_size, 2)):
        try:
            file.load(path)
        except ValueError as error:
            refused += 1
            assert str(path) in str(error), place
        assert file.contents == expected, place
    assert refused > path.stat().st_size / 4


def test_a_shorter_header_does_not_shift_a_released_files_values(tmp_path):
    path = tmp_path / "g"
    GraphFile().save(path, 20_000)
    with np.load(path) as arrays:
        members = dict(arrays)
    header = members.pop("header.json").replace(b'"checksum": "crc32", ', b"")
    with path.open("wb") as file:
        np.savez(file, **members)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("header.json", header)
    assert mxdgl.io.load_graph(path).num_edges == 20_000
    damaged = bytearray(path.read_bytes())
    damaged[damaged.index(b"NUMPY", damaged.index(b"values.npy")) + 7] ^= 1 << 4
    path.write_bytes(damaged)
    with pytest.raises(ValueError, match="damaged"):
        mxdgl.io.load_graph(path)


@each_kind
def test_saving_keeps_the_permissions(kind, tmp_path):
    path, reference = tmp_path / "file", tmp_path / "reference"
    kind().save(path)
    reference.touch()
    assert path.stat().st_mode == reference.stat().st_mode
    for mode in 0o600, 0o664, 0o400:
        path.chmod(mode)
        kind().save(path)
        assert stat.S_IMODE(path.stat().st_mode) == mode
