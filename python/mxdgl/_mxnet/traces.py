"""Reads and edits a symbol as JSON, which is MXNet's only way to reach its inner nodes."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import mxnet as mx
from mxdgl._mxnet import declarations

Entry: TypeAlias = list[int]
"""A node's number, which of its outputs is meant, and a version."""

_SHAPE_PROXY = ("_npi_bincount", "sum", "_contrib_mxdgl_degrees", "null")
"""The operators from an sddmm's shape proxy back to its graph."""


def _operators_of(symbol: mx.sym.Symbol) -> set[str]:
    return set(re.findall(r'"op": "(\w+)"', symbol.tojson(remove_amp_cast=False)))


def uses_plugin(symbol: mx.sym.Symbol) -> bool:
    return any(map(declarations.is_declared, _operators_of(symbol)))


def has_shape_proxy(symbol: mx.sym.Symbol) -> bool:
    return _operators_of(symbol).issuperset(_SHAPE_PROXY)


class Trace:
    """An editable copy of a symbol."""

    def __init__(self, symbol: mx.sym.Symbol) -> None:
        self._json = json.loads(symbol.tojson(remove_amp_cast=False))
        self.nodes: list[dict[str, Any]] = self._json["nodes"]
        self.outputs: list[Entry] = self._json["heads"]

    def variables(self) -> dict[str, Entry]:
        return {x["name"]: [i, 0, 0] for i, x in enumerate(self.nodes) if x["op"] == "null"}

    def add(self, registry_name: str, *inputs: Entry, **attributes: object) -> Entry:
        self.nodes.append(_node(f"added{len(self.nodes)}", registry_name, inputs, attributes))
        return [len(self.nodes) - 1, 0, 0]

    def bypass(self, is_needless: Callable[[dict[str, Any]], bool]) -> None:
        """Makes the consumers of each such node read its input."""
        for node in self.nodes:  # Each comes after its inputs.
            for entry in node["inputs"]:
                if is_needless(source := self.nodes[entry[0]]):
                    entry[:] = source["inputs"][0]

    def fix_edge_counts(self, counts: Mapping[str, int]) -> None:
        """Gives results for each edge a known length, so that later shapes can be inferred.

        `counts` has the number of edges of each input that is a graph.
        """
        for node in self.nodes:
            chain = [node]
            while len(chain) < len(_SHAPE_PROXY) and chain[-1]["inputs"]:
                chain.append(self.nodes[chain[-1]["inputs"][0][0]])
            if tuple(link["op"] for link in chain) == _SHAPE_PROXY and chain[-1]["name"] in counts:
                length = counts[chain[-1]["name"]] + 1
                node.update(_node(node["name"], "_zeros", [], {"shape": length, "dtype": "int64"}))

    def to_symbol(self, outputs: Sequence[Entry] | None = None) -> mx.sym.Symbol:
        """The symbol of `outputs`, without the nodes that they do not need."""
        return mx.sym.load_json(json.dumps(self._json | {"heads": outputs or self.outputs}))


def _node(
    name: str, registry_name: str, inputs: Sequence[Entry], attributes: Mapping[str, object]
) -> dict[str, Any]:
    texts = {key: str(value) for key, value in attributes.items()}
    return {"op": registry_name, "name": name, "attrs": texts, "inputs": list(inputs)}
