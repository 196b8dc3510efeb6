"""One round of messages over one relation.

Built-in functions become the native operators. A user's reduce function is called once for each
degree, on all the nodes that have it.
"""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from mxdgl import ops
from mxdgl._mxnet.arrays import NumpyArray, from_numpy
from mxdgl.dgl import _rows
from mxdgl.dgl._edges import Edges
from mxdgl.dgl._frame import Features, Frame, join_frames, no_feature
from mxdgl.dgl.base import DGLError
from mxdgl.dgl.function import BuiltinFunction, MessageFunction, ReduceFunction
from mxdgl.dgl.udf import EdgeBatch, NodeBatch
from mxdgl.graph import Relation
from mxnet.ndarray import NDArray

Message: TypeAlias = MessageFunction | Callable[[EdgeBatch], Features]
Apply: TypeAlias = Callable[[NodeBatch], Features]
Reduce: TypeAlias = ReduceFunction | Apply

_OWNERS = {"u": "sources", "v": "destinations", "e": "edges"}


@dataclass(frozen=True)
class Round:
    """The edges that send, and the features at their two ends and on them."""

    relation: Relation
    edges: Edges
    frames: Mapping[str, Frame]
    """By target: 'u', 'v' and 'e'."""
    to_tensor: Callable[[NumpyArray], NDArray]
    eids: NumpyArray | None = None
    """The graph's id of each edge, unless all send."""
    receivers: NumpyArray | None = None
    """The graph's id of each destination, unless all receive."""

    def restrict(self, eids: NumpyArray, receivers: NumpyArray | None = None) -> "Round":
        taken = {"e": self.frames["e"].take(eids)}
        if receivers is not None:
            taken["v"] = self.frames["v"].take(receivers)
        edges, frames = self.edges.take(eids, None, receivers), {**self.frames, **taken}
        return replace(self, edges=edges, frames=frames, eids=eids, receivers=receivers)

    def can_send(self, message: MessageFunction) -> bool:
        return all(name in self.frames[target] for target, name in message.operands)

    def send(self, message: Message) -> Features:
        """Each message, with a row for each edge."""
        if isinstance(message, MessageFunction):
            return {message.out_field: self._built_in(message)}
        src, dst = (_Lazy(self.frames[x], functools.partial(self._per_edge, x)) for x in "uv")
        batch = EdgeBatch(self.relation, src, dst, self.frames["e"], self._list, self.edges.count)
        return call(message, batch)

    def spmm_operands(self, message: Message, reduce: ReduceFunction) -> tuple[Any, Any, str]:
        """`lhs`, `rhs` and `op`. Where `spmm` can compute a message itself, none is stored."""
        if isinstance(message, MessageFunction) and message.out_field == reduce.msg_field:
            targets = "".join(target for target, _ in message.operands)
            arrays = [self._operand(*operand) for operand in message.operands]
            if targets == "u":
                return arrays[0], None, "copy_lhs"
            if targets == "ue" and message.op != "dot":
                return arrays[0], arrays[1], message.op
            if targets == "eu" and message.op in ("add", "mul"):
                return arrays[1], arrays[0], message.op
        if reduce.msg_field not in (messages := self.send(message)):
            raise DGLError(f"there are no messages {reduce.msg_field!r}, only {list(messages)}")
        (array,) = self.frames["e"].checked({reduce.msg_field: messages[reduce.msg_field]}).values()
        return None, _rows.dense(array), "copy_rhs"

    def update(self, message: Message, reduce: Reduce, apply: Apply | None = None) -> Features:
        """The destinations' new features."""
        if isinstance(reduce, ReduceFunction):
            lhs, rhs, op = self.spmm_operands(message, reduce)
            results: Features = {
                reduce.out_field: ops.spmm(self.edges.graph, lhs, rhs, op, reduce.name)
            }
        else:
            results = self._reduce(reduce, self.send(message)) if self.edges.count else {}
        return self.finish(results, apply)

    def finish(self, reduced: Features, apply: Apply | None) -> Features:
        """As in DGL, `apply` sees what was reduced, but only its own results are kept."""
        if apply is None:
            return reduced
        batch = node_batch(self.relation[2], self.frames["v"], self._nodes)
        batch.data.update(reduced)
        return call(apply, batch)

    def _operand(self, target: str, name: str) -> NDArray:
        if name not in (frame := self.frames[target]):
            raise KeyError(f"the {_OWNERS[target]} have no feature {name!r}, only {list(frame)}")
        return frame[name]

    def _built_in(self, message: MessageFunction) -> NDArray:
        if message.op == "copy":
            return self._per_edge(*message.operands[0])
        lhs, rhs = (self._operand(*operand) for operand in message.operands)
        (lhs_target, _), (rhs_target, _) = message.operands
        return ops.sddmm(self.edges.graph, lhs, rhs, message.op, lhs_target, rhs_target)

    def _per_edge(self, target: str, name: str) -> NDArray:
        array = self._operand(target, name)
        if target == "e":
            return array
        if self.eids is None and _rows.is_dense_float(array) and array.size:
            # Its backward pass uses the transpose that the graph keeps.
            return ops.sddmm(self.edges.graph, array, None, "copy_lhs", target)
        return _rows.gather(array, self.edges.ends["uv".index(target)])

    def _list(self) -> tuple[NDArray, NDArray, NDArray]:
        (src, dst), tensor = self.edges.ends, self.to_tensor
        eids = np.arange(len(src)) if self.eids is None else self.eids
        return tensor(src), self._nodes(dst), tensor(eids)

    def _nodes(self, places: NumpyArray) -> NDArray:
        return self.to_tensor(places if self.receivers is None else self.receivers[places])

    def _reduce(self, reduce: Apply, messages: Features) -> Features:
        frame, buckets = self.frames["v"], self.edges.derive(_Buckets, lambda: _Buckets(self.edges))
        messages = self.frames["e"].checked(messages)
        data = functools.cache(lambda name: buckets.of_nodes(frame[name]))
        mail = functools.cache(lambda name: buckets.of_edges(messages[name]))

        def reduce_bucket(i: int) -> Frame:
            nodes, result = buckets.nodes[i], Frame(len(buckets.nodes[i]), frame.ctx)
            own, mailbox = _Lazy(frame, lambda x: data(x)[i]), _Lazy(messages, lambda x: mail(x)[i])
            batch = NodeBatch(
                self.relation[2], own, mailbox, lambda: self._nodes(nodes), len(nodes)
            )
            result.update(call(reduce, batch))
            return result

        parts = list(map(reduce_bucket, range(len(buckets.nodes))))
        others = Frame(len(buckets.others), frame.ctx)
        if others.size:
            for name, like in parts[0].items():
                initial = frame.initial(name, like, 0, frame.size)
                others[name] = _rows.gather(initial, buckets.others)
        joined = join_frames([others, *parts], None, "a reduce function's results for all degrees")
        return {name: _rows.gather(array, buckets.places) for name, array in joined.items()}


class _Buckets:
    """The destinations that have edges, grouped by their degree."""

    def __init__(self, edges: Edges) -> None:
        order = np.argsort(edges.in_degrees, kind="stable")
        self.others, nodes = np.split(order, [np.count_nonzero(edges.in_degrees == 0)])
        self._degrees, counts = np.unique(edges.in_degrees[nodes], return_counts=True)
        self._node_bounds = [0, *counts.cumsum().tolist()]
        self._edge_bounds = [0, *(counts * self._degrees).cumsum().tolist()]
        self.nodes = np.split(nodes, self._node_bounds[1:-1])
        self._node_order, self._edge_order, self.places = (
            from_numpy(ids, edges.ctx) for ids in (nodes, edges.into(nodes), np.argsort(order))
        )

    def of_nodes(self, array: NDArray) -> Sequence[NDArray]:
        return _rows.split(_rows.gather(_rows.dense(array), self._node_order), self._node_bounds)

    def of_edges(self, array: NDArray) -> list[NDArray]:
        parts = _rows.split(_rows.gather(_rows.dense(array), self._edge_order), self._edge_bounds)
        shapes = zip(map(len, self.nodes), self._degrees.tolist(), strict=True)
        row = array.shape[1:]
        return [part.reshape(shape + row) for part, shape in zip(parts, shapes, strict=True)]


class _Lazy(MutableMapping[str, NDArray]):
    """Features that are computed when a function first reads them. What it sets stays here."""

    def __init__(self, names: Iterable[str], compute: Callable[[str], NDArray]) -> None:
        self._arrays: dict[str, NDArray | None] = dict.fromkeys(names)
        self._compute = compute

    def __getitem__(self, name: str) -> NDArray:
        if name not in self._arrays:
            raise no_feature(name, self)
        if (array := self._arrays[name]) is None:
            array = self._arrays[name] = self._compute(name)
        return array

    def __setitem__(self, name: str, array: NDArray) -> None:
        self._arrays[name] = array

    def __delitem__(self, name: str) -> None:
        del self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


def node_batch(ntype: str, frame: Frame, to_ids: Callable[[NumpyArray], NDArray]) -> NodeBatch:
    """All the rows of `frame`. `to_ids` gives the graph's ids for their numbers."""
    data = _Lazy(frame, frame.__getitem__)
    return NodeBatch(ntype, data, None, lambda: to_ids(np.arange(frame.size)), frame.size)


def call(function: Callable[[Any], Features], batch: EdgeBatch | NodeBatch) -> Features:
    if isinstance(function, BuiltinFunction) or not callable(function):
        raise DGLError(f"a function of {type(batch).__name__} is needed here, got {function!r}")
    if not isinstance(result := function(batch), Mapping):
        raise DGLError(f"{function!r} must return a dict of features, got {type(result).__name__}")
    return result
