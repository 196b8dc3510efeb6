"""Columns of UTF-8 cells, as fixed-width bytes. Those take far less memory than strings, and are
hashed as integers. A column with a long cell is an array of bytes objects instead.
"""

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray

WORD, WIDEST = 8, 128
# pandas' hash does little mixing, and text differs in few bits. An odd factor loses nothing.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def width_for(text: bytes) -> int:
    """Whole words, with a byte to spare after any cell of `text` that is not too long."""
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    longest = int(np.diff(ends, prepend=0, append=len(text)).max())
    return min((longest // WORD + 1) * WORD, WIDEST)


def narrowed(cells: NumpyArray) -> NumpyArray | None:
    """In as few words as leave a byte to spare, or None if a cell may have been cut."""
    letters = cells.view(np.uint8).reshape(len(cells), cells.itemsize)
    for width in range(WORD, cells.itemsize + 1, WORD):
        if not letters[:, width - 1].any():
            return np.ascontiguousarray(letters[:, :width]).view(f"S{width}").ravel()
    return None


def distinct_texts(cells: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
    """Each cell's index into the distinct texts, and those, without their padding."""
    import pandas as pd

    codes, distinct = factorize(cells)
    padded = [cell.decode() for cell in distinct.tolist()]
    texts = [text.strip() for text in padded]
    if texts == padded:
        return codes, np.array(texts, object)
    merged, distinct = pd.factorize(np.array(texts, object))
    return merged[codes], distinct


def equals(cells: NumpyArray, text: str) -> NumpyArray:
    codes, texts = distinct_texts(cells)
    return (texts == text)[codes]


def factorize(cells: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
    """`pandas.factorize`. The number of each word among its kind is one digit of a cell's code."""
    import pandas as pd

    if cells.dtype == object:
        return pd.factorize(cells)
    first, *others = cells.view(np.uint64).reshape(len(cells), cells.itemsize // WORD).T
    codes, distinct = pd.factorize(first * _MIXER)
    count = len(distinct)
    for place, word in enumerate(others, 1):
        digits, distinct = pd.factorize(word * _MIXER)
        codes, count = codes * len(distinct) + digits, count * len(distinct)
        if place == len(others) or count * len(cells) >= 2**63:
            codes, distinct = pd.factorize(codes)
            count = len(distinct)
    rows = np.empty(count, np.int64)
    rows[codes] = np.arange(len(cells))
    return codes, cells[rows]
