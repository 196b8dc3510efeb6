"""Recognizes formats by how a file starts, or by its suffix where a format has no signature."""

import re
from enum import Enum
from pathlib import Path
from typing import NoReturn

from mxdgl._storage import FilePath
from mxdgl.io._formats.openke import has_count_line


class Format(Enum):
    TEXT = "delimited text"
    FRAME = "a DataFrame"
    PARQUET = "Parquet"
    MATRIX_MARKET = "Matrix Market"
    GRAPHML = "GraphML"
    GML = "GML"
    PAJEK = "Pajek"
    N_TRIPLES = "N-Triples"
    OPENKE = "OpenKE's list of triples"
    SIF = "Cytoscape's SIF"


_HEAD_BYTES = 1 << 16
_TERM = r"(?:<\w+:[^>\s]*>|_:\S+)[ \t]+"
_LITERAL = r'".*"\S*[ \t]+'
_XML = r"(?s:<[?!].*?)?"

# The first pattern that matches the text after its opening comments decides. A string names a
# format that is refused.
_SIGNATURES: dict[Format | str, str] = {
    Format.GRAPHML: _XML + r"<graphml[\s>]",
    "GEXF": _XML + r"<gexf[\s>]",
    "GXL": _XML + r"<gxl[\s>]",
    "XGMML": _XML + r"<graph\s[^>]*xgmml",
    "RDF/XML": _XML + r"<rdf:RDF\s",
    "XML or HTML": r"<\?xml\s|<!doctype\s|<html[\s>]",
    Format.GML: r"(?:\w+\s+(?:\"[^\"]*\"|[\d.]+)\s+){0,9}graph\s*\[\s*(\]|\w+\s+[\[\"\d])",
    Format.PAJEK: r"\*(?:network\b|vertices\s+\d)",
    "N-Quads": rf"{_TERM * 2}(?:{_TERM}|{_LITERAL})(?:<\w+:[^>\s]*>|_:\S+)\s*\.\s*$",
    Format.N_TRIPLES: rf"{_TERM * 2}[<\"_].*\.[ \t]*(?:#.*)?$",
    "Turtle": rf"@?(?:prefix\s+\S*:|base)\s*<|{_TERM}(?:a\s+|{_TERM}).*\s[;,]$",
    "Graphviz DOT": r"(?s:/\*.*?\*/\s*)?(strict\s+)?(di)?graph\b\s*(\".*\"|\w+)?\s*\{(?!['}])",
    "JSON": r"\{\s*\"[^\"]*\"\s*:|\[\s*(?:\{\s*\"|\[\s*[\"\d])",
    "DIMACS": r"(?:c(?:[ \t].*)?\n\s*)*p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+[ \t]*$",
    "GUESS GDF": r"nodedef>",
    "UCINET DL": r"dl[\s,]+(?:n[rcm]?\s*=|n\s+\d+\s+format|format\s*=)",
    "Netdraw VNA": r"\*(?:node|tie) (?:data|properties)",
    "Network Workbench": r"\*nodes\b",
    "LEDA": r"LEDA\.GRAPH",
    "LEMON LGF": r"@nodes\s*$",
    "Tulip TLP": r"\(tlp\s",
    "gSpan": r"t # \d+\s+v ",
    "graph6 or sparse6": r">>(?:di)?(?:graph|sparse)6<<",
    "Ligra's adjacency graph": r"(?:weighted)?AdjacencyGraph$",
}
_SUFFIXES = {
    "NetworkX's adjacency list": ".adjlist .multiline_adjlist",
    "graph6 or sparse6": ".g6 .s6 .d6",
    "Harwell-Boeing": ".hb .rb .rua .rsa",
    "hMETIS": ".hgr",
    "LGL": ".lgl",
    "Trivial Graph Format": ".tgf",
    "Turtle": ".ttl .n3 .trig",
}
_MAGIC_NUMBERS = {
    "a spreadsheet or a zip archive": (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"),
    "compressed with bzip2, xz or Zstandard": (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"),
    "a NumPy array": (b"\x93NUMPY",),
    "a pickle": (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"),
    "HDF5": (b"\x89HDF",),
    "a MATLAB file": (b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"),
    "Arrow or Feather": (b"ARROW1\0", b"FEA1\0"),
    "an SQLite database": (b"SQLite format 3\0",),
    "graph-tool's binary format": ("\u26fe gt".encode(),),
    "DGL's binary format": ((0xDD2E4FF046B4A13F).to_bytes(8, "little"),),
}


def is_parquet(data: bytes) -> bool:
    # PAR1 is also a gene, so text may start with it.
    return data.startswith(b"PAR1") and b"\0" in data


def refuse_binary_formats(path: FilePath, data: bytes) -> None:
    for name, magic in _MAGIC_NUMBERS.items():
        if data.startswith(magic):
            raise ValueError(f"{path} is {name}, which is not read: save it as CSV")


def detect_format(path: FilePath, text: bytes) -> Format:
    """Raises a ValueError that names a well-known format which is not read."""
    head = text[:_HEAD_BYTES].decode(errors="ignore")
    if re.match(r"\s*%%?MatrixMarket", head, re.IGNORECASE):
        return Format.MATRIX_MARKET
    body = re.sub(r"\A(?:\s*(?:[#%]|//).*)*\s*", "", head)
    for found, signature in _SIGNATURES.items():
        if re.match(signature, body, re.IGNORECASE | re.MULTILINE):
            return found if isinstance(found, Format) else _refuse(path, found)
    name = Path(Path(path).name.lower().removesuffix(".gz"))
    if name.stem.endswith("2id") and has_count_line(text):
        return Format.OPENKE
    if name.suffix in (".nt", ".sif"):
        return Format.N_TRIPLES if name.suffix == ".nt" else Format.SIF
    if name.suffix == ".metis" or (name.suffix == ".graph" and _is_metis(text)):
        _refuse(path, "METIS")
    for found, suffixes in _SUFFIXES.items():
        if name.suffix in suffixes.split():
            _refuse(path, found)
    return Format.TEXT


def _is_metis(text: bytes) -> bool:
    """Whether the first line counts the lines below it. Edge lists are named .graph too."""
    text = re.sub(rb"(?m)^%.*\n", b"", text).lstrip()
    sizes = re.match(rb"(\d+)(?:[ \t]+\d+){1,3}[ \t]*\n", text)
    # A node without neighbours has an empty line.
    return bool(sizes and text.rstrip().count(b"\n") <= int(sizes[1]) <= text.count(b"\n"))


def _refuse(path: FilePath, name: str) -> NoReturn:
    raise ValueError(
        f"{path} is in the format {name}, which is not read. "
        "Convert it to CSV, Parquet, GraphML, GML, Pajek or N-Triples"
    )
