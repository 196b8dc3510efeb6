"""Writes small folders in the layouts of the Open Graph Benchmark, and PyTorch's files."""

import collections
import gzip
import io
import pickle
import sys
import types
import zipfile
from unittest import mock

import numpy as np

ATOMS = np.arange(54).reshape(6, 9)
# A chain of three atoms, a lone atom, and a pair.
MOLECULES = {
    "raw/num-node-list": "3\n1\n2\n",
    "raw/num-edge-list": "2\n0\n1\n",
    "raw/edge": "0,1\n2,1\n1,0\n",
    "raw/node-feat": "".join(",".join(map(str, row)) + "\n" for row in ATOMS),
    "raw/edge-feat": "1,0,0\n2,0,0\n3,0,1\n",
    "raw/graph-label": "1\n0\n1\n",
    "split/scaffold/train": "2\n0\n",
    "split/scaffold/valid": "1\n",
    "split/scaffold/test": "",
}
ONE_GRAPH = {"raw/num-node-list": "4\n", "raw/num-edge-list": "2\n", "raw/edge": "0,1\n2,1\n"}


def id_split(scheme):
    return {f"split/{scheme}/{x}": f"{i}\n" for i, x in enumerate(("train", "valid", "test"))}


def link_split(scheme, part=None, **options):
    data = torch_save(part or {"edge": np.array([[0, 1]])}, **options)
    return {f"split/{scheme}/{x}.pt": data for x in ("train", "valid", "test")}


def write(folder, files, suffix=".csv.gz"):
    """Text becomes a CSV file, bytes keep their name, a dict becomes an npz, and None nothing."""
    for name, content in files.items():
        if content is None:
            continue
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            np.savez_compressed(folder / name, **content)
        elif isinstance(content, bytes):
            (folder / name).write_bytes(content)
        else:
            pack = gzip.compress if suffix.endswith(".gz") else bytes
            (folder / f"{name}{suffix}").write_bytes(pack(content.encode()))
    return folder


def _rebuild_tensor_v2():
    """Pickled by its name alone."""


LongStorage = type("LongStorage", (), {"__module__": "torch"})
_rebuild_tensor_v2.__module__ = "torch._utils"


class Storage:
    def __init__(self, values):
        self.values = np.array(values, "<i8")


class Tensor:
    def __init__(self, storage, offset, shape, strides):
        self.arguments = (storage, offset, shape, strides, False, collections.OrderedDict())

    def __reduce__(self):
        return _rebuild_tensor_v2, self.arguments


def torch_save(content, legacy=False, protocol=2):
    storages, body = {}, io.BytesIO()

    class Pickler(pickle.Pickler):
        def persistent_id(self, x):
            if not isinstance(x, Storage):
                return None
            storages[str(id(x))] = x.values
            return ("storage", LongStorage, str(id(x)), "cpu", len(x.values)) + (None,) * legacy

    torch = types.SimpleNamespace(LongStorage=LongStorage, _rebuild_tensor_v2=_rebuild_tensor_v2)
    with mock.patch.dict(sys.modules, {"torch": torch, "torch._utils": torch}):
        Pickler(body, protocol).dump(content)
    if legacy:
        header = [pickle.dumps(x, 2) for x in (0x1950A86A20F9469CFC6C, 1001, {"little_endian": 1})]
        rows = [np.int64(len(x)).tobytes() + x.tobytes() for x in storages.values()]
        return b"".join([*header, body.getvalue(), pickle.dumps(list(storages), 2), *rows])
    with io.BytesIO() as file:
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("train/data.pkl", body.getvalue())
            for key, values in storages.items():
                archive.writestr(f"train/data/{key}", values.tobytes())
        return file.getvalue()
