"""One file for the whole job. Rank 0 reads and writes it, so only it needs the disk, and the file
says nothing of ranks.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._archive import Archive, FilePath, write_archive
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
    arrays = dict(_arrays_of(parts))
    tables = {
        name: x.asnumpy() if isinstance(x, mx.nd.NDArray) else x for name, x in arrays.items()
    }
    counts = {
        name: _update_counts(part)
        for name, part in parts.items()
        if isinstance(part, mx.gluon.Trainer)
    }
    write_archive(path, _FORMAT, _VERSION, {"info": info, "update_counts": counts}, tables, world())


def load_checkpoint(path: FilePath, parts: Mapping[str, Any]) -> Any:
    """Fills `parts`, which may be fewer than were saved, and returns `info`. All ranks call it
    together, and they may be more or fewer than saved it. A bad file changes nothing.

    A block whose shapes are deferred needs one forward pass first.
    """
    arrays = dict(_arrays_of(parts))
    copies = {
        name: np.empty(x.shape, x.dtype)
        for name, x in arrays.items()
        if isinstance(x, mx.nd.NDArray)
    }
    with Archive(path, _FORMAT, _VERSION, world()) as archive:
        archive.verify(arrays | copies)
        counts = {name: x for name, x in archive.header["update_counts"].items() if name in parts}
        archive.read_into(arrays | copies)
    for name, copy in copies.items():
        world().broadcast(copy)
        arrays[name][:] = copy
    for name, (total, each) in counts.items():
        optimizer = parts[name].optimizer
        optimizer.num_update = total
        optimizer._index_update_count.clear()
        optimizer._index_update_count.update(each)
    return archive.header["info"]


def _update_counts(trainer: mx.gluon.Trainer) -> Any:
    """Adam's corrections and learning rate schedules follow from these."""
    return trainer.optimizer.num_update, list(trainer.optimizer._index_update_count.items())


def _arrays_of(parts: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, part in parts.items():
        name = f"{prefix}{key}"
        if isinstance(part, DistTensor | mx.nd.NDArray):
            yield name, part
        elif isinstance(part, DistEmbedding):
            yield name, part.weight
        else:
            yield from _arrays_of(_members(part, name), f"{name}/")


def _members(part: Any, name: str) -> Mapping[Any, Any]:
    if isinstance(part, SparseOptimizer) and all(isinstance(x, DistTensor) for x in part.states):
        return dict(enumerate(part.states))
    if isinstance(part, mx.gluon.Block):
        return {key: x.data() for key, x in part._collect_params_with_prefix().items()}
    if isinstance(part, mx.gluon.Trainer):
        # Gluon's own save_states would pickle. It makes each state at the parameter's first step.
        updater = part._updaters[0]
        for i, parameter in enumerate(part._params):
            if i not in updater.states and parameter.grad_req != "null":
                updater.states[i] = part.optimizer.create_state_multi_precision(i, parameter.data())
                updater.states_synced[i] = True
        return {i: state for i, state in updater.states.items() if state is not None}
    if isinstance(part, tuple | list):
        return {i: member for i, member in enumerate(part) if member is not None}
    raise TypeError(f"a checkpoint cannot hold {name}, which is a {type(part).__name__}")
