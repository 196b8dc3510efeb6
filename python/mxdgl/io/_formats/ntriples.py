"""N-Triples, through rdflib."""

from types import SimpleNamespace
from typing import Any

from mxdgl._storage import FilePath
from mxdgl.io._formats.extras import require


def read_ntriples(path: FilePath, text: bytes) -> tuple[Any, list[int]]:
    """A DataFrame of the terms as N-Triples spells them, and each row's line."""
    import pandas as pd

    rdflib, ntriples = require("rdflib", path), require("rdflib.plugins.parsers.ntriples", path)
    # An rdflib.Graph would lose the triples' order, and give blank nodes random names.
    triples: list[Any] = []
    lines: list[int] = []
    blank_nodes: dict[str, Any] = {}
    sink = SimpleNamespace(triple=lambda *terms: triples.append(terms))
    parser = ntriples.W3CNTriplesParser(sink, blank_nodes)
    for number, line in enumerate(text.decode().split("\n"), 1):
        try:
            parser.parsestring(line)
        except (rdflib.exceptions.ParserError, ValueError) as error:
            raise ValueError(f"{path}, line {number}: this is not N-Triples: {line!r}") from error
        if len(triples) > len(lines):
            lines.append(number)
    labels = {node: f"_:{label}" for label, node in blank_nodes.items()}

    def spell(term: Any) -> str:
        return term.n3() if isinstance(term, rdflib.Literal) else labels.get(term) or f"<{term}>"

    rows = [list(map(spell, triple)) for triple in triples]
    return pd.DataFrame(rows, columns=["subject", "predicate", "object"]), lines
