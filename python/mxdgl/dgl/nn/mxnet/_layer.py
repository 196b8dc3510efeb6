"""The base classes of the layers."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import mxnet as mx
from mxdgl._mxnet.gluon import members, rename_parameters
from mxdgl.dgl._graph.core import GraphCore
from mxdgl.dgl._native import structure_of
from mxdgl.dgl.base import DGLError, _as_dgl_errors
from mxnet.gluon import Block, HybridBlock
from mxnet.ndarray import NDArray

Function: TypeAlias = Callable[[NDArray], NDArray] | None
Sizes: TypeAlias = int | tuple[int, int]

XAVIER = mx.init.Xavier(magnitude=math.sqrt(2))
"""The initializer of most of DGL's weights."""


class Layer(Block):
    """A plain Block, as DGL's are, whose parameters belong to a native layer that does the work.

    Its children may therefore be plain Blocks, and a subclass's `forward` is given the `DGLGraph`.
    """

    def forward(self, graph: Any, feat: Any) -> Any:
        return self._native(self._structure(graph), feat)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in (adopted := vars(self).get("_adopted", {})):  # A replaced child must be used.
            setattr(self._native, adopted[name], value)

    def _wrap(
        self,
        kind: type[HybridBlock],
        *args: Any,
        init: mx.init.Initializer | None = None,
        names: Mapping[str, str] | None = None,
        attributes: Mapping[str, str | None] | None = None,
        **kwargs: Any,
    ) -> Any:
        """Builds the native layer, and makes its parameters and children this block's.

        Args:
            init: The initializer of the weights, if it is not the native one.
            names: Maps prefixes of the native layer's parameter names to DGL's.
            attributes: DGL's attribute for each of the native layer's, or None to leave it out.
        """
        with self.name_scope(), _as_dgl_errors():
            native = kind(*args, prefix="", **kwargs)

        def rename(name: str) -> str:
            own = name.removeprefix(self.prefix)
            old = max(filter(own.startswith, names or {}), key=len, default="")
            return self.prefix + (names or {}).get(old, "") + own.removeprefix(old)

        rename_parameters(native, rename)
        for parameter in native.collect_params().values():
            parameter.init = init if init and len(parameter.shape) > 1 else parameter.init
        self.params.update(native.params)
        adopted = {(attributes or {}).get(name, name): name for name in members(native)}
        adopted.pop(None, None)
        for name, native_name in adopted.items():
            setattr(self, str(name), getattr(native, native_name))
        # Bypasses __setattr__, which would register the native layer as a child.
        self.__dict__.update(_native=native, _adopted=adopted)
        return native

    def _keep(self, attribute: str, function: Any) -> Any:
        """Stores a user's function or Block, and returns what the native layer gets instead."""
        setattr(self, attribute, function)
        if function is mx.nd.relu:
            return "relu" if attribute.endswith("activation") else function
        return function.__call__ if isinstance(function, Block) else function

    def _structure(self, graph: Any) -> Any:
        return structure_of(graph)


class CheckedLayer(Layer):
    """A layer that, as in DGL, refuses a node without incoming edges unless it is told not to."""

    def __init__(self, allow_zero_in_degree: bool) -> None:
        super().__init__()
        self.set_allow_zero_in_degree(allow_zero_in_degree)

    def set_allow_zero_in_degree(self, set_value: bool) -> None:
        self._allow_zero_in_degree = set_value

    def _structure(self, graph: Any) -> Any:
        is_checked = isinstance(graph, GraphCore) and not self._allow_zero_in_degree
        if is_checked and not graph._structure().in_degrees.all():
            raise DGLError(
                f"{type(self).__name__}: the graph has nodes with no incoming edges, which would "
                "get no messages. Use dgl.add_self_loop(g), or pass allow_zero_in_degree=True"
            )
        return structure_of(graph)


def dense_names(*children: str) -> dict[str, str]:
    """Gluon numbers DGL's Dense children in the order in which they are made."""
    return {f"{child}_": f"dense{i}_" for i, child in enumerate(children)}
