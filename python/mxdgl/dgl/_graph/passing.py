"""The methods that send messages and update features."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl import ops
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.dgl._graph.core import DST, SRC, EdgeType
from mxdgl.dgl._graph.queries import Queries
from mxdgl.dgl._ids import read_ids
from mxdgl.dgl._messages import Apply, Message, Reduce, Round, call, node_batch
from mxdgl.dgl.base import ALL, DGLError, is_all
from mxdgl.dgl.function import MessageFunction, ReduceFunction
from mxdgl.dgl.udf import EdgeBatch, NodeBatch
from mxnet.ndarray import NDArray

Combine = Callable[[Sequence[NDArray]], NDArray]
COMBINERS: dict[str, Combine] = {
    "sum": lambda arrays: functools.reduce(mx.nd.add, arrays),
    "mean": lambda arrays: functools.reduce(mx.nd.add, arrays) / len(arrays),
    "max": lambda arrays: functools.reduce(mx.nd.maximum, arrays),
    "min": lambda arrays: functools.reduce(mx.nd.minimum, arrays),
    "stack": lambda arrays: mx.nd.stack(*arrays, axis=1),
}
"""The ways to combine the results that several relations have for one node type."""


class MessagePassing(Queries):
    def apply_nodes(self, func: Apply, v: Any = ALL, ntype: str | None = None) -> None:
        """Sets the features that `func` returns for the nodes `v`."""
        self._apply(func, self._key(ntype), v)

    def apply_edges(self, func: Message, edges: Any = ALL, etype: EdgeType = None) -> None:
        """Sets the features that `func` returns. `edges` are ids, or a tuple of their two ends.

        Without `etype`, a built-in function runs on every relation that has its operands.
        """
        if etype is None and len(self._edges) > 1 and is_all(edges):
            for each in self._rounds_of(func):
                self.apply_edges(func, ALL, each.relation)
            return
        sending = self._round(etype, edges)
        self._edge_set(etype).data.set_rows(sending.eids, sending.send(func))

    def update_all(
        self,
        message_func: Message,
        reduce_func: Reduce,
        apply_node_func: Apply | None = None,
        etype: EdgeType = None,
    ) -> None:
        """Sends a message along every edge, and updates every destination.

        Without `etype`, built-in functions reduce over all relations that have their operands.
        """
        if etype is not None or len(self._edges) == 1:
            return self._update(self._round(etype), message_func, reduce_func, apply_node_func)
        rounds = {each.relation: each for each in self._rounds_of(message_func, reduce_func)}
        assert isinstance(reduce_func, ReduceFunction)
        lhs, rhs = {}, {}
        for key, each in rounds.items():
            lhs[key], rhs[key], op = each.spmm_operands(message_func, reduce_func)
        graphs = {key: each.edges.graph for key, each in rounds.items()}
        into = {relation[2]: each for relation, each in rounds.items()}
        for ntype, result in ops.spmm(graphs, lhs, rhs, op, reduce_func.name).items():
            features = into[ntype].finish({reduce_func.out_field: result}, apply_node_func)
            self._nodes[self._key(ntype, DST)].set_rows(None, features)

    def multi_update_all(
        self,
        etype_dict: Mapping[EdgeType, Sequence[Any]],
        cross_reducer: str | Combine,
        apply_node_func: Apply | None = None,
    ) -> None:
        """`update_all` with two or three functions for each relation.

        `cross_reducer` combines the relations' results: 'sum', 'mean', 'max', 'min', 'stack', or a
        function of their list. A stack is in the graph's order, and the list in `etype_dict`'s.
        """
        combine = COMBINERS.get(cross_reducer) if isinstance(cross_reducer, str) else cross_reducer
        if combine is None:
            raise DGLError(f"cross_reducer must be one of {list(COMBINERS)}, got {cross_reducer!r}")
        given = self._by_relation(etype_dict)
        results: dict[str, dict[str, list[NDArray]]] = defaultdict(lambda: defaultdict(list))
        for relation in sorted(given, key=self.get_etype_id) if cross_reducer == "stack" else given:
            if not (isinstance(given[relation], tuple | list) and len(given[relation]) in (2, 3)):
                raise DGLError(f"{relation} needs (message, reduce) or (message, reduce, apply)")
            own = results[self._ends(relation)[1]]
            for name, array in self._round(relation).update(*given[relation]).items():
                own[name].append(array)
        for key, features in results.items():
            self._nodes[key].update({name: combine(arrays) for name, arrays in features.items()})
            if apply_node_func is not None:
                self._apply(apply_node_func, key)

    def send_and_recv(
        self,
        edges: Any,
        message_func: Message,
        reduce_func: Reduce,
        apply_node_func: Apply | None = None,
        etype: EdgeType = None,
    ) -> None:
        """Sends along `edges`, which are ids or a tuple of their ends, and updates their ends."""
        if len(eids := self._eids(edges, etype)):
            whole = self._round(etype)
            sending = whole.restrict(eids, np.unique(whole.edges.ends[1][eids]))
            self._update(sending, message_func, reduce_func, apply_node_func)

    def pull(
        self,
        v: Any,
        message_func: Message,
        reduce_func: Reduce,
        apply_node_func: Apply | None = None,
        etype: EdgeType = None,
    ) -> None:
        """Updates the nodes `v` from all their edges."""
        whole = self._round(etype)
        if len(nodes := np.unique(read_ids(v, "v", whole.edges.num_dst))):
            sending = whole.restrict(whole.edges.into(nodes), nodes)
            self._update(sending, message_func, reduce_func, apply_node_func)

    def push(
        self,
        u: Any,
        message_func: Message,
        reduce_func: Reduce,
        apply_node_func: Apply | None = None,
        etype: EdgeType = None,
    ) -> None:
        """`send_and_recv` along the edges out of `u`."""
        eids = self.out_edges(u, "eid", etype)
        self.send_and_recv(eids, message_func, reduce_func, apply_node_func, etype)

    def prop_nodes(
        self,
        nodes_generator: Iterable[Any],
        message_func: Message,
        reduce_func: Reduce,
        apply_node_func: Apply | None = None,
        etype: EdgeType = None,
    ) -> None:
        """`pull` on each frontier in turn."""
        for nodes in nodes_generator:
            self.pull(nodes, message_func, reduce_func, apply_node_func, etype)

    def prop_edges(
        self,
        edges_generator: Iterable[Any],
        message_func: Message,
        reduce_func: Reduce,
        apply_node_func: Apply | None = None,
        etype: EdgeType = None,
    ) -> None:
        """`send_and_recv` on each frontier in turn."""
        for edges in edges_generator:
            self.send_and_recv(edges, message_func, reduce_func, apply_node_func, etype)

    def filter_nodes(
        self, predicate: Callable[[NodeBatch], NDArray], nodes: Any = ALL, ntype: str | None = None
    ) -> NDArray:
        """Those of `nodes` for which `predicate` is not 0."""
        batch, _ = self._node_batch(self._key(ntype), nodes)
        return self._where(batch.nodes(), predicate(batch))

    def filter_edges(
        self, predicate: Callable[[EdgeBatch], NDArray], edges: Any = ALL, etype: EdgeType = None
    ) -> NDArray:
        """The ids of those of `edges` for which `predicate` is not 0."""
        found = self._round(etype, edges).send(
            lambda x: {"ids": x.edges()[2], "mask": predicate(x)}
        )
        return self._where(found["ids"], found["mask"])

    def _where(self, ids: NDArray, mask: NDArray) -> NDArray:
        return self._tensor(ids.asnumpy()[mask.asnumpy().reshape(len(ids)) != 0])

    def _round(self, etype: EdgeType, edges: Any = ALL) -> Round:
        relation = self.to_canonical_etype(etype)
        (structure, data), (src, dst) = self._edges[relation], self._ends(relation)
        frames = {"u": self._nodes[src], "v": self._nodes[dst], "e": data}
        whole = Round(relation, structure, frames, self._tensor)
        return whole if is_all(edges) else whole.restrict(self._eids(edges, etype))

    def _rounds_of(self, message: Message, reduce: Reduce | None = None) -> list[Round]:
        if not (isinstance(message, MessageFunction) and isinstance(reduce, ReduceFunction | None)):
            raise DGLError(
                "with several relations, functions of your own need an etype, or multi_update_all"
            )
        if not (rounds := [x for x in map(self._round, self._edges) if x.can_send(message)]):
            raise DGLError(f"no relation has the operands {message.operands} of {message.name}")
        return rounds

    def _update(self, each: Round, message: Message, reduce: Reduce, apply: Apply | None) -> None:
        results = each.update(message, reduce, apply)
        self._nodes[self._ends(each.relation)[1]].set_rows(each.receivers, results)

    def _node_batch(self, key: str, nodes: Any) -> tuple[NodeBatch, NumpyArray | None]:
        frame, ntype = self._nodes[key], key[len(SRC) :] if self.is_block else key
        if is_all(nodes):
            return node_batch(ntype, frame, self._tensor), None
        ids = read_ids(nodes, "nodes", frame.size)
        return node_batch(ntype, frame.take(ids), lambda rows: self._tensor(ids[rows])), ids

    def _apply(self, function: Apply, key: str, nodes: Any = ALL) -> None:
        batch, ids = self._node_batch(key, nodes)
        self._nodes[key].set_rows(ids, call(function, batch))
