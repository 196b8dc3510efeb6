"""Edge attributes as NetworkX writes them after the two ends: `1 2 {'weight': 0.5}`."""

import ast
import re
from dataclasses import replace
from typing import Any

from mxdgl.io._tables.frame import FrameTable
from mxdgl.io._tables.schema import TableSchema
from mxdgl.io._tables.table import Table

_ATTRIBUTES = re.compile(rb"(?m)(?<=[ \t,;|])(\{(?:'.*)?\})[ \t]*$")
_SAMPLE_BYTES = 1 << 12


def has_attributes(text: bytes) -> bool:
    """Whether one of the first lines has a dictionary, with or without quotes around it."""
    return any(start in text[:_SAMPLE_BYTES] for start in (b"{'", b"{}"))


def quote_attributes(text: bytes) -> bytes:
    """Makes one field of each dictionary, which may hold any delimiter."""
    if not has_attributes(text):
        return text
    return _ATTRIBUTES.sub(lambda match: b'"%s"' % match[1].replace(b'"', b'""'), text)


def ends_in_attributes(table: Table) -> bool:
    """Whether the column after the two ends holds dictionaries."""
    column = max(table.name_columns) + 1
    if column != table.width - 1 or column in table.numbers or not len(table):
        return False
    return table.sample(column)[0].startswith(("{'", "{}"))


def expand_attributes(table: Table, schema: TableSchema) -> Table:
    """A table of the two ends, with a column for each attribute."""
    import pandas as pd

    codes, texts = table.read_texts(table.width - 1)
    dictionaries = list(map(_parse, texts))
    if None in dictionaries:
        table.fail(
            (codes == dictionaries.index(None)).argmax(),
            "NetworkX's attributes must be a dictionary of plain numbers and text. "
            "Give weight=False to read none",
        )
    ids, names = zip(*(table.encode_names([i]) for i in table.name_columns), strict=True)
    ends = pd.DataFrame({"source": names[0][ids[0][:, 0]], "target": names[1][ids[1][:, 0]]})
    frame = with_attributes(ends, [dictionaries[code] for code in codes])
    return FrameTable(table.path, frame, replace(schema, chosen=[0, 1]), table.locate)


def with_attributes(frame: Any, dictionaries: list[Any]) -> Any:
    """`frame` with a further column for each key. As in NetworkX, a missing weight is 1."""
    import pandas as pd

    if any("weight" in dictionary for dictionary in dictionaries):
        dictionaries = [{"weight": 1} | dictionary for dictionary in dictionaries]
    return pd.concat([frame, pd.DataFrame(dictionaries, frame.index)], axis=1)


def _parse(text: str) -> dict[Any, Any] | None:
    try:
        value = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return None
    return value if isinstance(value, dict) else None
