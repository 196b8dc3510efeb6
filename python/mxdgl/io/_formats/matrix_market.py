"""Matrix Market, through SciPy."""

import io
import re
from typing import Any

import scipy.io
import scipy.sparse
from mxdgl._storage import FilePath

MOST_DECLARED_NODES = 10**8


def read_matrix_market(path: FilePath, text: bytes) -> tuple[Any, bool]:
    """A COO matrix, and whether the file gives its entries values."""
    text = (
        re.sub(rb"\A\s*%%?MatrixMarket", b"%%MatrixMarket", text, flags=re.IGNORECASE).rstrip()
        + b"\n"
    )
    try:
        rows, columns, entries, _, field, _ = scipy.io.mminfo(io.BytesIO(text))
        if max(rows, columns) > MOST_DECLARED_NODES or entries > len(text) or field == "complex":
            raise ValueError(
                f"it must be real, and have at most {MOST_DECLARED_NODES} rows and columns "
                f"and the entries that it declares, got {field}, {rows} x {columns} and {entries}"
            )
        # SciPy would read 0,5 as 0, and so too 0.5 among integers.
        body = re.sub(rb"(?m)^\s*%.*", b"", text)
        if odd := body.translate(None, b"0123456789+- \t\n" + b".eE" * (field != "integer")):
            raise ValueError(f"its {field} entries must be plain numbers, got {odd.decode()[0]!r}")
        matrix = scipy.sparse.coo_matrix(scipy.io.mmread(io.BytesIO(text)))
    except (ValueError, IndexError, OverflowError) as error:
        raise ValueError(f"{path} cannot be read as Matrix Market: {error}") from error
    return matrix, field != "pattern"
