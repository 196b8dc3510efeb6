"""Chooses the delimiter that gives a table's first lines a field for each role."""

import csv
import re
from collections import Counter
from collections.abc import Mapping

from mxdgl.io._tables.headings import has_all_roles
from mxdgl.io._tables.numbers import is_number
from mxdgl.io._tables.schema import TableSchema

SPACES = " "  # Stands for any run of spaces and tabs.
MAX_TITLE_LINES = 30


def split(line: str, delimiter: str) -> list[str]:
    line = line.replace("\t", " ").strip() if delimiter == SPACES else line
    fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [field.strip() for field in fields]


def with_one_byte_delimiter(text: bytes, delimiter: str | None) -> tuple[bytes, str | None]:
    """The text with an unused byte for a longer delimiter, which `csv` and pandas cannot take."""
    if delimiter is None or len(given := delimiter.encode()) == 1:
        return text, delimiter
    if text.strip() and given not in text:
        raise ValueError(f"no line has the delimiter {delimiter!r}, which is text and no pattern")
    byte = next((x for i in range(1, 9) if (x := bytes([i])) not in text), None)
    if byte is None:
        raise ValueError("the text has control characters, so the delimiter must be one character")
    text = text.replace(given, byte)
    if b'"' in text:  # Within a quoted field, it is part of the name.
        quoted = rb'(?<![^\n%s]) *(?:"[^"\n]*")+' % byte
        text = re.sub(quoted, lambda field: field[0].replace(byte, given), text)
    return text, byte.decode()


def find_delimiter(lines: Mapping[int, str], schema: TableSchema) -> str:
    """The delimiter that reveals a header with all roles, or else that splits the most lines."""
    texts, roles = list(lines.values()), schema.roles
    body = texts[len(texts) // 3 :]

    def score(delimiter: str) -> tuple[bool, int, bool, int]:
        rows = [split(line, delimiter) for line in body]
        widths = Counter(len(row) for row in rows if len(row) >= max(len(roles), 2))
        top = [split(line, delimiter) for line in texts[:MAX_TITLE_LINES]]
        has_header = any(has_all_roles(row, roles) for row in top) or any(
            len(row) in widths and schema.suggests_header(row) for row in top[:1]
        )
        # A wrong delimiter leaves quotes and the true delimiter in the fields.
        is_clean = not any(re.search(r'"|[,;|]$', field) for row in rows for field in row)
        num_rows, num_even_rows = widths.total(), max(widths.values(), default=0)
        return has_header and 2 * num_rows > len(rows), num_rows, is_clean, num_even_rows

    scores = {delimiter: score(delimiter) for delimiter in ("\t", ";", "|", ",", SPACES)}
    # Names may hold spaces, so any other delimiter that splits as many lines is preferred.
    best = max(scores, key=lambda x: (scores[x][:3], x != SPACES, scores[x][3]))
    has_header, num_rows, *_ = scores[best]
    if has_header or not num_rows:
        return best
    if all(_has_number_after_space(line, best) for line in body):
        return SPACES
    ties = [x for x in scores if x != best and scores[x] == scores[best]]
    # A comma in a decimal or before a space is common inside a field, and is no delimiter.
    has_bare_commas = any(re.search(r"(?<!\d),\S|,[^\s\d]", line) for line in body)
    if (best == "|" and ties) or (best == ";" and "," in ties and has_bare_commas):
        raise ValueError(
            f"line {min(lines)}: both {best!r} and {ties[0]!r} could be the delimiter. "
            "Give delimiter="
        )
    return best


def _has_number_after_space(line: str, delimiter: str) -> bool:
    """Whether spaces split a weight off better than `delimiter`, as in "1 2<tab>3" or "a b 0,5"."""
    *names, last = split(line, SPACES)
    return (
        len(names) >= max(len(split(line, delimiter)), 2)
        and is_number(last)
        and not re.search("[,;|]", "".join(names))
        and (delimiter == "," or all(map(is_number, names)))
    )
