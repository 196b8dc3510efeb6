"""Tells a table's title, header and comments from its rows.

A header is hard to tell from an edge, because both hold names. The names of nodes come back in
other rows, and headings do not.
"""

import io
import itertools
import re
import statistics
from dataclasses import dataclass

from mxdgl.io._tables.adjacency import refuse_adjacency
from mxdgl.io._tables.delimiter import MAX_TITLE_LINES, SPACES, find_delimiter, split
from mxdgl.io._tables.headings import find_heading, has_all_roles
from mxdgl.io._tables.numbers import is_missing, is_number
from mxdgl.io._tables.schema import TableSchema

_SAMPLE_LINES = 200


@dataclass(frozen=True)
class Layout:
    delimiter: str
    headings: list[str]  # Empty if there is no header.
    first_line: int  # The line number of the first row, from 1.
    width: int  # The most fields in a row.
    may_have_header: bool  # Whether the first row could be a header that was not recognized.


def remove_comments(text: bytes, markers: str) -> tuple[bytes, dict[int, str]]:
    """The text with its comment lines left empty, and the comments by their line numbers."""
    starts = [marker.encode() for marker in markers]
    if not any(start in text for start in starts):
        return text, {}
    parts = re.split(b"\n([ \t]*(?:%s).*)" % b"|".join(map(re.escape, starts)), b"\n" + text)
    lines = itertools.accumulate(part.count(b"\n") + 1 for part in parts[:-1:2])
    comments = (comment.decode().strip() for comment in parts[1::2])
    return b"\n".join(parts[::2])[1:], dict(zip(lines, comments, strict=True))


def could_be_row(comment: str, line: int, layout: Layout, names: list[str]) -> bool:
    """A name may be a hashtag or a spreadsheet's #N/A. `names` are from the first rows."""
    fields = split(comment[1:], layout.delimiter)
    if not re.match(r".[^\s#%]", comment) or fields == layout.headings:
        return False
    if len(fields) != layout.width or (layout.headings and line < layout.first_line):
        return not (names or layout.headings)
    if names and all(map(is_number, names)):
        return not is_number(fields[0]) and all(map(is_number, fields[1:2]))
    return True


def find_layout(
    text: bytes,
    comments: dict[int, str],
    schema: TableSchema,
    delimiter: str | None,
    header: bool | None,
    skip_lines: int,
) -> Layout:
    """Infers the layout from the first lines. A ValueError names a line that is ambiguous."""
    numbered = itertools.islice(enumerate(io.BytesIO(text), 1), skip_lines, None)
    nonblank = ((i, line.decode().rstrip("\n")) for i, line in numbered if line.strip())
    lines = dict(itertools.islice(nonblank, _SAMPLE_LINES))
    roles, is_whole = schema.roles, len(lines) < _SAMPLE_LINES
    start, end = min(lines, default=0), max(lines, default=0) + 1
    if hint := re.fullmatch(" *sep=([^ ]) *", lines.get(start, "")):  # Excel writes such a line.
        delimiter = delimiter or hint[1]
        del lines[start]
    chosen = delimiter or find_delimiter(lines, schema)
    by_line = {i: fields for i, line in lines.items() if any(fields := split(line, chosen))}
    numbers, rows = [*by_line, end], list(by_line.values())
    if schema.guesses_ends:
        refuse_adjacency(f"line {numbers[0]}", rows, is_whole)

    headings: list[str] = []
    first, may_have_header = 0, False
    if rows and header is not False:
        comment = "" if header else comments.get(start - 1, "").lstrip("#% \t")
        headings, first = _find_header(rows, numbers, split(comment, chosen), schema, header)
        if not headings and schema.needs_headings:
            headings, first = _find_header(rows, numbers, [], schema, header=True)
        numeric = [rows[0][i] for i in _numeric_columns(rows) if i < len(rows[0])]
        is_like_others = _numeric_columns(rows) and all(map(is_number, numeric))
        may_have_header = not (headings or first or is_like_others)
    if chosen == SPACES and not (delimiter or headings):
        for line, row in zip(numbers[first:], rows[first:], strict=False):
            if len(row) > len(roles) and not is_number(row[0]) and _is_word(row[len(roles)]):
                raise ValueError(
                    f"line {line}: {len(row)} words, so a name may have spaces. "
                    f"Quote such names, or give delimiter=: what separates the fields, such as "
                    f"',' or '::', or ' ' if only the first {len(roles)} of the words are names"
                )
    width = max(len(roles), len(headings), *map(len, rows[first:]))
    return Layout(chosen, headings, numbers[first], width, may_have_header)


def _find_header(
    rows: list[list[str]],
    lines: list[int],
    comment: list[str],
    schema: TableSchema,
    header: bool | None,
) -> tuple[list[str], int]:
    """The headings, and the index of the first row of data. `comment` is the line above `rows`."""
    roles = schema.roles

    def is_data(i: int) -> bool:
        """Whether row i starts with numbers, or with a name that comes back."""
        names, later = rows[i][: len(roles)], set(itertools.chain(*rows[i + 1 :]))
        comes_back = any(name and not is_number(name) and name in later for name in names)
        return len(names) == len(roles) and (comes_back or all(map(is_number, names)))

    for i, row in enumerate(rows[:MAX_TITLE_LINES]):
        if has_all_roles(row, roles) and not any(map(is_data, range(i))):
            return row, i + 1
    suggested = _find_suggested_header(rows, schema)
    if suggested is not None and not any(map(is_data, range(suggested))):
        below = rows[suggested + 1 :]
        return rows[suggested], suggested + 1 + _starts_with_units(below, len(roles))
    # Prose may name the columns too, so a header in a comment must start with one of them.
    starts_with_role = any(find_heading(comment[:1], x) == 0 for x in roles.values())
    has_roles = starts_with_role and has_all_roles(comment, roles)
    if len(comment) == len(rows[0]) and (
        has_roles or schema.suggests_header(comment[: len(roles)])
    ):
        return comment, 0

    # Text above a column of numbers is a header, and what stands above the header is a title.
    numeric = _numeric_columns(rows)
    limit = min(len(rows) // 2, MAX_TITLE_LINES) if numeric else 0
    first = next((i for i in range(limit) if not _is_text(rows[i], numeric) or is_data(i)), limit)
    least = max(len(roles), min(len(rows[-1]), 2))
    full = [i for i, row in enumerate(rows) if sum(map(bool, row)) >= least]
    headers = [i for i in full if i < first and len(rows[i]) == len(rows[first])]
    if len(headers) > 1:
        raise ValueError(
            f"line {lines[headers[0]]}: this may be a title or a row. "
            "Give skip_lines= for a title, or header=False"
        )
    if header and not first:
        return rows[min(full, default=0)], min(full, default=0) + 1
    return rows[first - 1] if first - 1 in headers else [], first


def _find_suggested_header(rows: list[list[str]], schema: TableSchema) -> int | None:
    """The first full row, if it has a header's words and they never come back."""
    lengths = [max(i for i, field in enumerate(row, 1) if field) for row in rows]
    width = statistics.mode(reversed(lengths))
    full = next(i for i, length in enumerate(lengths) if length >= width)
    # R's header lacks a field above the row names. As a title, it would hide a node's label.
    may_lack_field = len(schema.roles) == 1 and full and lengths[full - 1] == width - 1 > 1
    for i in [full, full - 1] if may_lack_field else [full]:
        later = {field for row in rows[i + 1 :] if row != rows[i] for field in row}
        comes_back = any(_is_word(field) and field in later for field in rows[i])
        if schema.suggests_header(rows[i]) and not comes_back:
            return i
    return None


def _starts_with_units(rows: list[list[str]], num_names: int) -> bool:
    """Whether the first row has no names and no numbers, and has text above numbers."""
    if len(rows) < 2 or any(rows[0][:num_names]) or any(map(is_number, rows[0])):
        return False
    return any(rows[0][i] for i in _numeric_columns(rows[1:]) if i < len(rows[0]))


def _numeric_columns(rows: list[list[str]]) -> list[int]:
    columns = zip(*rows[len(rows) // 2 :], strict=False)
    return [i for i, column in enumerate(columns) if all(map(is_number, column))]


def _is_text(row: list[str], numeric: list[int]) -> bool:
    """Whether a row has words in the numeric columns, and not just missing or odd numbers."""
    if sum(map(bool, row)) == 1:
        return not is_number(max(row))
    cells = [row[i] for i in numeric if i < len(row)]
    has_number = any(re.match(r"[-+\u2212#]?[.,]?\d|#", cell) for cell in cells)
    return not has_number and not all(map(_stands_for_number, cells))


def _is_word(field: str) -> bool:
    is_value = is_number(field) or _stands_for_number(field) or field.startswith("{'")
    return not is_value and bool(re.search(r"[^\W\d]", field))


def _stands_for_number(field: str) -> bool:
    return is_missing(field) or field.casefold() == "inf"
