"""Checkpoints: one file for the whole job, which does not depend on the number of ranks.
All ranks that can see it read and write their share of the sharded tables.
"""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from mxdgl._comm import world
from mxdgl._mxnet import gluon, trainer_state
from mxdgl._mxnet.arrays import NumpyArray, assign
from mxdgl._storage import Archive, FilePath, nested, write_archive
from mxdgl.distributed import _format_1
from mxdgl.distributed._checkpoint_contents import CheckpointContents
from mxdgl.graph import Graph, overwrite, to_arrays
from mxdgl.nn import NodeEmbedding
from mxdgl.sampling import Block

_FORMAT, _VERSION = "distributed checkpoint", 2


def save_checkpoint(path: FilePath, parts: Mapping[str, Any], info: Any = None) -> None:
    """Writes `parts`, atomically. All ranks call it together, between steps.

    A part is a DistTensor, an embedding or its optimiser, or something that all ranks have alike: a
    Gluon block, its Trainer, an NDArray or a graph. It may also be a list or a dict of parts.
    `info` is any nest of numbers, text, None, lists, tuples and dicts.
    """
    found = CheckpointContents(parts)
    _warn_of_omissions(found)
    arrays = found.tables | {name: x.stored_rows() for name, x in found.embeddings.items()}
    arrays |= {name: np.atleast_1d(x.asnumpy()) for name, x in found.dense.items()}

    def store(name: str, own: Mapping[str, NumpyArray]) -> list[str]:
        for key, array in own.items():
            if arrays.setdefault(f"{name}/{key}", array) is not array:
                raise ValueError(f"a checkpoint cannot hold two parts named {name}/{key}")
        return list(own)

    graphs = {
        name: {"layout": _layout(graph), "arrays": store(name, to_arrays(graph))}
        for name, graph in found.graphs.items()
    }
    trainers = {}
    for name, trainer in found.trainers.items():
        own: dict[str, NumpyArray] = {}
        state = nested.encode(trainer_state.read_state(trainer, found.paths), own)
        trainers[name] = {"state": state, "arrays": store(name, own)}
    rates = {name: optimizer.lr for name, optimizer in found.optimizers.items()}
    header = {"info": nested.encode(info), "graphs": graphs, "trainers": trainers, "rates": rates}
    write_archive(path, _FORMAT, _VERSION, header, arrays, world())


def load_checkpoint(path: FilePath, parts: Mapping[str, Any]) -> Any:
    """Fills `parts`, which may be fewer than were saved, and returns `info`. All ranks call it
    together, and they may be more or fewer than saved it. A bad file changes nothing.

    A block whose shapes are deferred needs one forward pass first.
    """
    found = CheckpointContents(parts)
    tables = found.tables | {name: x.stored_rows() for name, x in found.embeddings.items()}
    copies = {name: np.empty(x.shape or 1, x.dtype) for name, x in found.dense.items()}
    with Archive(path, _FORMAT, _VERSION, world()) as archive:
        read = _format_1.read if archive.header["version"] == 1 else _read
        info, graphs, states, rates = read(archive, found)
        # This comes last, and checks before it writes, so that a bad file changes nothing.
        archive.read_into(tables | copies)

    for name, embedding in found.embeddings.items():
        embedding.keep_rows(tables[name])
    for name, array in found.arrays.items():
        assign(array, copies[name])
    for name, parameter in found.parameters.items():
        parameter.set_data(copies[name].reshape(parameter.shape))
    for name, graph in found.graphs.items():
        overwrite(graph, graphs[name])
    for name, trainer in found.trainers.items():
        trainer_state.write_state(trainer, states[name])
    for name, optimizer in found.optimizers.items():
        optimizer.lr = rates[name]
    return info


def _read(archive: Archive, found: CheckpointContents) -> tuple[Any, ...]:
    """`info`, and by name the graphs' arrays, the Trainers' states and the sparse rates."""

    def entry(section: str, name: str, kind: str) -> Any:
        if name not in archive.header[section]:
            raise ValueError(f"{archive.path} holds no {kind} {name}")
        return archive.header[section][name]

    def arrays_of(name: str, keys: list[str]) -> dict[str, NumpyArray]:
        arrays = archive.read_arrays([f"{name}/{key}" for key in keys])
        return dict(zip(keys, arrays.values(), strict=True))

    graphs, states = {}, {}
    for name, graph in found.graphs.items():
        saved = entry("graphs", name, "graph")
        if saved["layout"] != _layout(graph):
            raise ValueError(
                f"{archive.path}: {name} must be {_layout(graph)}, got {saved['layout']}"
            )
        graphs[name] = arrays_of(name, saved["arrays"])
    for name, trainer in found.trainers.items():
        saved, what = entry("trainers", name, "Trainer"), f"{archive.path}: {name}"
        state = nested.decode(saved["state"], arrays_of(name, saved["arrays"]))
        states[name] = trainer_state.match_state(trainer, state, found.paths, what)
    rates = {name: entry("rates", name, "sparse optimiser") for name in found.optimizers}
    return nested.decode(archive.header["info"], {}), graphs, states, rates


def _layout(graph: Graph) -> str:
    kind = "block" if isinstance(graph, Block) else "graph"
    return f"a {kind} of {np.dtype(graph.dtype)} values and shape {graph.shape}"


def _warn_of_omissions(found: CheckpointContents) -> None:
    for name, block in found.blocks.items():
        for table in gluon.attributes_of_type(block, NodeEmbedding):
            is_saved = table in found.embeddings.values() or any(
                table.weight is x for x in found.tables.values()
            )
            if not is_saved:
                warnings.warn(
                    f"save_checkpoint leaves out the table {table.name} that {name} holds: "
                    "make it a part of its own",
                    stacklevel=3,
                )
