"""One file for the whole job. Rank 0 reads and writes it, so only it needs the disk, and the file
says nothing of ranks.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._archive import Archive, write_archive
from mxdgl._mxnet import gluon
from mxdgl._paths import FilePath
from mxdgl._world import world
from mxdgl.distributed.embedding import DistEmbedding
from mxdgl.distributed.tensor import DistTensor
from mxdgl.optim import SparseOptimizer

_FORMAT, _VERSION = "distributed checkpoint", 1


def save_checkpoint(path: FilePath, parts: Mapping[str, Any], info: Any = None) -> None:
    """Writes `parts`, atomically. All ranks call it together.

    A part is a DistTensor, a DistEmbedding or its optimiser, or something that all ranks have
    alike: a Gluon block, its Trainer, or an NDArray. `info` is anything that JSON can hold.
    """
    arrays, trainers = _split(parts)
    tables = {
        name: x.asnumpy() if isinstance(x, mx.nd.NDArray) else x for name, x in arrays.items()
    }
    counts = {name: gluon.update_counts(trainer) for name, trainer in trainers.items()}
    write_archive(path, _FORMAT, _VERSION, {"info": info, "update_counts": counts}, tables, world())


def load_checkpoint(path: FilePath, parts: Mapping[str, Any]) -> Any:
    """Fills `parts`, which may be fewer than were saved, and returns `info`. All ranks call it
    together, and they may be more or fewer than saved it. A bad file changes nothing.

    A block whose shapes are deferred needs one forward pass first.
    """
    arrays, trainers = _split(parts)
    copies = {
        name: np.empty(x.shape, x.dtype)
        for name, x in arrays.items()
        if isinstance(x, mx.nd.NDArray)
    }
    with Archive(path, _FORMAT, _VERSION, world()) as archive:
        archive.verify(arrays | copies)
        counts = archive.header["update_counts"]
        for name in trainers.keys() - counts.keys():
            raise ValueError(f"{path} holds no Trainer {name}")
        archive.read_into(arrays | copies)
    for name, copy in copies.items():
        world().broadcast(copy)
        arrays[name][:] = copy
    for name, trainer in trainers.items():
        gluon.set_update_counts(trainer, counts[name])
    return archive.header["info"]


def _split(parts: Mapping[Any, Any]) -> tuple[dict[str, Any], dict[str, mx.gluon.Trainer]]:
    """The arrays and the Trainers, each by its path."""
    found = dict(_walk(parts, ""))
    trainers = {name: x for name, x in found.items() if isinstance(x, mx.gluon.Trainer)}
    return {name: x for name, x in found.items() if name not in trainers}, trainers


def _walk(parts: Mapping[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, part in parts.items():
        name = f"{prefix}{key}"
        part = part.weight if isinstance(part, DistEmbedding) else part
        if isinstance(part, DistTensor | mx.nd.NDArray | mx.gluon.Trainer):
            yield name, part
        if not isinstance(part, DistTensor | mx.nd.NDArray):
            yield from _walk(_members(part, name), f"{name}/")


def _members(part: Any, name: str) -> Mapping[Any, Any]:
    if isinstance(part, SparseOptimizer) and all(isinstance(x, DistTensor) for x in part.states):
        return dict(enumerate(part.states))
    if isinstance(part, mx.gluon.Block):
        return gluon.parameters_by_path(part)
    if isinstance(part, mx.gluon.Trainer):
        return gluon.optimizer_states(part)
    if isinstance(part, tuple | list):
        return {i: member for i, member in enumerate(part) if member is not None}
    raise TypeError(f"a checkpoint cannot hold {name}, which is a {type(part).__name__}")
