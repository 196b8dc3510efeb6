"""What a checkpoint is made of, found by walking the parts that it is given."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import mxnet as mx
from mxdgl._mxnet import gluon
from mxdgl.distributed.tensor import DistTensor
from mxdgl.graph import Graph
from mxdgl.nn import NodeEmbedding
from mxdgl.optim import SparseOptimizer
from mxnet.ndarray.sparse import CSRNDArray


class CheckpointContents:
    """The parts by kind. The name of each is its path of keys, joined by slashes."""

    def __init__(self, parts: Mapping[Any, Any]) -> None:
        self.tables: dict[str, Any] = {}
        """DistTensors and NumPy arrays, which are too large to be copied."""
        self.embeddings: dict[str, NodeEmbedding] = {}
        self.arrays: dict[str, mx.nd.NDArray] = {}
        self.parameters: dict[str, mx.gluon.Parameter] = {}
        self.graphs: dict[str, Graph] = {}
        self.blocks: dict[str, mx.gluon.Block] = {}
        self.trainers: dict[str, mx.gluon.Trainer] = {}
        self.optimizers: dict[str, SparseOptimizer] = {}
        self._names: set[str] = set()
        for key, part in parts.items():
            self._add(str(key), part)

    @property
    def dense(self) -> dict[str, mx.nd.NDArray]:
        return self.arrays | {name: x.list_data()[0] for name, x in self.parameters.items()}

    @property
    def paths(self) -> dict[mx.gluon.Parameter, list[str]]:
        """The names of each parameter. One that layers share has several."""
        paths = defaultdict(list)
        for name, parameter in self.parameters.items():
            paths[parameter].append(name)
        return dict(paths)

    def _add(self, name: str, part: Any) -> None:
        if name in self._names:
            raise ValueError(f"a checkpoint cannot hold two parts named {name}")
        self._names.add(name)
        members: Mapping[Any, Any] = {}
        if isinstance(part, DistTensor):
            self.tables[name] = part
        elif isinstance(part, NodeEmbedding):
            self.embeddings[name] = part
        elif isinstance(part, CSRNDArray):
            self.graphs[name] = part if isinstance(part, Graph) else Graph(part)
        elif isinstance(part, mx.nd.NDArray):
            self.arrays[name] = part
        elif isinstance(part, mx.gluon.Parameter):
            self.parameters[name] = part
        elif isinstance(part, mx.gluon.Trainer):
            self.trainers[name] = part
        elif isinstance(part, SparseOptimizer):
            self.optimizers[name] = part
            self.tables |= {f"{name}/{i}": states for i, states in enumerate(part.states)}
        elif isinstance(part, mx.gluon.Block):
            self.blocks[name], members = part, gluon.parameters_by_path(part)
        elif isinstance(part, tuple | list):
            members = dict(enumerate(part))
        elif isinstance(part, Mapping):
            members = part
        else:
            raise TypeError(f"a checkpoint cannot hold {name}, which is a {type(part).__name__}")
        for key, member in members.items():
            if member is not None:
                self._add(f"{name}/{key}", member)
