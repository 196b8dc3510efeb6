"""Hands NetworkX a Pajek file one section at a time.

Given a whole file, it takes every section of edges for more of the first, reads comments as edges,
expects a line for each vertex, and merges vertices that have the same label.
"""

import re
import shlex
from typing import Any

from mxdgl.io._formats.matrix_market import MOST_DECLARED_NODES

_EDGE_SECTIONS = ("*arcs", "*edges", "*matrix")


def parse_pajek(nx: Any, text: str) -> list[Any]:
    """A graph of the labelled vertices, and then a graph for each section of edges."""
    text = re.sub(r"(?im)^[ \t]*(?:%|\*network\b).*", "", text)
    sections = [
        [line.strip() for line in section.split("\n") if line.strip()]
        for section in re.split(r"(?m)^[ \t]*(?=\*)", text)[1:]
    ]
    sizes = sections and re.fullmatch(r"(?i)\*vertices\s+(\d+)(\s+\d+)?", sections[0][0])
    if not sizes or int(sizes[1]) > MOST_DECLARED_NODES:
        raise ValueError(f"it must start with *Vertices and their number, to {MOST_DECLARED_NODES}")
    vertices = nx.empty_graph(map(str, range(1, int(sizes[1]) + 1)), nx.DiGraph)
    for number, *rest in map(shlex.split, sections[0][1:]):
        _check_vertices([number], vertices)
        vertices.nodes[number]["label"] = rest[0] if rest else number

    graphs = [vertices]
    numbered = [f"*vertices {len(vertices)}", *(f"{number} {number}" for number in vertices)]
    for heading, *lines in sections[1:]:
        kind = heading.split()[0].lower()
        if kind not in _EDGE_SECTIONS or (kind == "*matrix" and sizes[2]):
            raise ValueError(f"its section {heading} is not read. Save it with *Arcs or *Edges")
        for line in lines if kind != "*matrix" else ():
            # NetworkX would pass over a lone vertex, and over a weight that it cannot read.
            if not re.match(r"\d+\s+\d+(?!\S)(?!\s+-?\d*,)", line):
                raise ValueError(f"{line!r} is not two vertices and a plain weight")
        graphs.append(nx.parse_pajek([*numbered, heading, *lines]))
        _check_vertices(graphs[-1], vertices)
    return graphs


def _check_vertices(numbers: Any, vertices: Any) -> None:
    for number in numbers:
        if number not in vertices:
            raise ValueError(f"vertex {number} is not among the {len(vertices)} that it declares")
