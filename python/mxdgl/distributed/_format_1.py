"""Reads the checkpoints of release 0.1.0.

They hold no settings, a Trainer's states by position, and sparse matrices as dense ones.
"""

from collections.abc import Iterator
from typing import Any

import mxnet as mx
import numpy as np
import scipy.sparse
from mxdgl._mxnet import trainer_state
from mxdgl._mxnet.arrays import NumpyArray, assign
from mxdgl._storage import Archive
from mxdgl.distributed._checkpoint_contents import CheckpointContents
from mxdgl.graph import Graph, get_metadata, has_weights


def read(archive: Archive, found: CheckpointContents) -> tuple[Any, ...]:
    """Returns the same four values as `checkpoint._read`."""
    graphs = {name: _read_graph(archive, name, graph) for name, graph in found.graphs.items()}
    states = {name: _read_state(archive, name, x) for name, x in found.trainers.items()}
    rates = {name: optimizer.lr for name, optimizer in found.optimizers.items()}
    return archive.header["info"], graphs, states, rates


def _read_graph(archive: Archive, name: str, graph: Graph) -> dict[str, NumpyArray]:
    if not has_weights(graph):
        raise ValueError(
            f"{archive.path} is in format 1, which kept {name} as a dense matrix, without edge 0 "
            "and parallel edges. Load that into a dense NDArray, or leave the graph out"
        )
    dense = np.empty(graph.shape, graph.dtype)
    archive.read_into({name: dense})
    pattern = scipy.sparse.csr_matrix(dense != 0)
    parts = {"indptr": pattern.indptr, "indices": pattern.indices, "values": dense[dense != 0]}
    return parts | get_metadata(graph)


def _read_state(archive: Archive, name: str, trainer: mx.gluon.Trainer) -> trainer_state.State:
    if name not in archive.header["update_counts"]:
        raise ValueError(f"{archive.path} holds no Trainer {name}")
    counts, what = archive.header["update_counts"][name], f"{archive.path}: {name}"
    state = trainer_state.state_by_position(trainer, counts, what)
    arrays = dict(_by_path([record.get("state") for record in state["parameters"]], name))
    copies = {path: np.empty(array.shape, array.dtype) for path, array in arrays.items()}
    archive.read_into(copies)
    for path, array in arrays.items():
        assign(array, copies[path])
    return state


def _by_path(state: Any, path: str) -> Iterator[tuple[str, mx.nd.NDArray]]:
    if isinstance(state, list | tuple):
        for i, member in enumerate(state):
            yield from _by_path(member, f"{path}/{i}")
    elif state is not None:
        yield path, state
