"""GraphML, GML and Pajek, through NetworkX, as a table of nodes and a table of edges."""

import re
from dataclasses import dataclass
from typing import Any

from mxdgl.io._formats.detect import Format
from mxdgl.io._formats.extras import require
from mxdgl.io._formats.pajek import parse_pajek
from mxdgl.io._formats.source import Source
from mxdgl.io._tables import with_attributes
from mxdgl.io._warn import warn

NETWORK_FORMATS = (Format.GRAPHML, Format.GML, Format.PAJEK)


@dataclass(frozen=True)
class Network:
    nodes: Any
    """A DataFrame of each node's name and attributes."""
    edges: Any
    """A DataFrame of each edge's ends and attributes. An undirected link is two edges."""
    is_directed: bool


def read_network(source: Source) -> Network:
    import pandas as pd

    nx = require("networkx", source.path)
    parse = {Format.GRAPHML: _parse_graphml, Format.GML: _parse_gml, Format.PAJEK: parse_pajek}
    try:
        # Pajek has a graph for each section, as it may mix directed and undirected edges.
        graphs = parse[source.format](nx, source.text.decode())
    except (nx.NetworkXError, SyntaxError, ValueError, LookupError, TypeError) as error:
        cause = f"cannot be read as {source.format.value}: {error}"
        raise ValueError(f"{source.path} {cause}") from error
    nodes = dict(graphs[0].nodes(data=True))
    names = {node: node for node in nodes}
    if source.format is not Format.GRAPHML:  # There, edges refer to nodes by numbers.
        names = _take_labels(source, nodes) or names

    ends, attributes = [], []
    for graph in graphs:
        for u, v, data in graph.edges(data=True):
            for pair in [(u, v)] if graph.is_directed() or u == v else [(u, v), (v, u)]:
                ends.append([names[node] for node in pair])
                attributes.append(graph.graph.get("edge_default", {}) | data)
    defaults = graphs[0].graph.get("node_default", {})
    node_attributes = pd.DataFrame([defaults | data for data in nodes.values()])
    return Network(
        pd.concat([pd.DataFrame({"node": list(names.values())}), node_attributes], axis=1),
        with_attributes(pd.DataFrame(ends, columns=["source", "target"]), attributes),
        all(graph.is_directed() or not graph.size() for graph in graphs),
    )


def _take_labels(source: Source, nodes: dict[Any, dict[str, Any]]) -> dict[Any, Any] | None:
    """Moves the labels out of the attributes, if they tell the nodes apart."""
    labels = {node: str(data.get("label", node)).strip() for node, data in nodes.items()}
    if len(set(labels.values()) - {""}) < len(nodes):
        warn(f"{source.path} repeats a label or has an empty one, so nodes are named by their ids")
        return None
    for data in nodes.values():
        data.pop("label", None)
    return labels


def _parse_graphml(nx: Any, text: str) -> list[Any]:
    # NetworkX passes over further graphs, and over nested ones that are not yEd's groups.
    if len(re.findall(r"<graph[\s>]", text)) > 1 + text.count('yfiles.foldertype="group"'):
        raise ValueError("it holds several graphs, or nested ones")
    return [nx.parse_graphml(text.lstrip(), force_multigraph=True)]


def _parse_gml(nx: Any, text: str) -> list[Any]:
    # NetworkX refuses parallel edges unless the file has a key that only NetworkX writes.
    if not re.search(r"\bmultigraph\s+1\b", text):
        text = re.sub(r"(?m)^\s*graph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    return [nx.parse_gml(text, label=None)]
