"""Finds the delimiter, the header and the first row of a table, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

SPACES = " "
_DELIMITERS = ("\t", ";", "|", ",", SPACES)
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_MOST_TITLE_LINES = 30

Roles = Mapping[str, re.Pattern[str]]
"""For each column that is needed, its possible headings, in lower-case letters and digits."""


@dataclass(frozen=True)
class Layout:
    delimiter: str
    headings: list[str] | None
    first_line: int
    """The number of the first line of data."""
    width: int
    """The most fields in a row."""
    is_sure: bool
    """False if the first row might be a header after all."""


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def split(line: str, delimiter: str) -> list[str]:
    line = line.replace("\t", " ").strip() if delimiter == SPACES else line
    return [
        field.strip()
        for field in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    ]


def find_heading(headings: Sequence[str], role: re.Pattern[str]) -> int | None:
    plain = (re.sub(r"\(.*\)|[\W_]", "", heading.casefold()) for heading in headings)
    return next((i for i, heading in enumerate(plain) if role.fullmatch(heading)), None)


def find_layout(
    lines: Mapping[int, str], comment: str, roles: Roles, delimiter: str | None, header: bool | None
) -> Layout:
    """`lines` are by their numbers, and neither blank nor comments. `comment` came just before."""
    delimiter = delimiter or _find_delimiter(list(lines.values()), len(roles))
    rows = {
        number: fields for number, line in lines.items() if any(fields := split(line, delimiter))
    }
    numbers, table = [*rows, max(lines, default=0) + 1], list(rows.values())

    def layout(headings: list[str] | None, first: int, is_sure: bool = True) -> Layout:
        width = max(len(roles), len(headings or []), *map(len, table[first:]))
        return Layout(delimiter, headings, numbers[first], width, is_sure)

    def names_all(fields: list[str]) -> bool:
        return all(find_heading(fields, role) is not None for role in roles.values())

    if header is False or not table:
        return layout(None, 0)
    for i, fields in enumerate(table[:_MOST_TITLE_LINES]):
        if names_all(fields) and not any(_could_be_data(row, fields) for row in table[:i]):
            return layout(fields, i + 1)
    commented = split(comment, delimiter)
    if not header and names_all(commented) and len(commented) == len(table[0]):
        return layout(commented, 0)

    # Text above a column of numbers is a header, and what stands above that is a title.
    body = table[len(table) // 2 :]
    numeric = [i for i in range(min(map(len, body))) if all(is_number(row[i]) for row in body)]
    first = 0
    while (
        numeric
        and first < min(len(table) // 2, _MOST_TITLE_LINES)
        and _is_text_above(table[first], numeric)
    ):
        first += 1
    if first:
        last = table[first - 1]
        return layout(
            last if _count(last) >= len(roles) and len(last) == len(table[first]) else None, first
        )
    return layout(table[0], 1) if header else layout(None, 0, is_sure=bool(numeric))


def _count(fields: list[str]) -> int:
    return sum(map(bool, fields))


def _could_be_data(row: list[str], headings: list[str]) -> bool:
    """A title is narrower than the header, or a label and its value."""
    is_label = row[0].endswith(":") or any(" " in field for field in row)
    return _count(row) == _count(headings) and not is_label


def _is_text_above(row: list[str], numeric: list[int]) -> bool:
    """A row that only lacks its numbers is data."""
    cells = [row[i] for i in numeric if i < len(row)]
    is_gap = all(cell.casefold() in ("", "na", "nan", "n/a", "null", "-") for cell in cells)
    if _count(row) == 1:
        return not is_number(max(row))
    return not is_gap and not any(map(is_number, cells))


def _find_delimiter(lines: list[str], needed: int) -> str:
    """The one that cuts the most lines into the same number of fields."""
    body = lines[len(lines) // 3 :]
    fits = {}
    for delimiter in _DELIMITERS:
        rows = [split(line, delimiter) for line in body]
        widths, quotes = Counter(map(len, rows)), sum('"' in field for row in rows for field in row)
        enough = {width: count for width, count in widths.items() if width >= needed}
        # Names may have spaces, so any other delimiter that does as well goes before those.
        fits[delimiter] = (
            sum(enough.values()),
            quotes == 0,
            delimiter != SPACES,
            max(enough.values(), default=0),
        )
    best = max(_DELIMITERS, key=fits.__getitem__)
    # But numbers have no spaces, as in "1 2<tab>0.5" and "1 2 0,5".
    by_spaces = [split(line, SPACES) for line in body]
    has_more = all(
        len(row) > len(split(line, best)) for row, line in zip(by_spaces, body, strict=True)
    )
    ends_in_numbers = all(
        len(row) >= 3 and is_number(row[-1]) and not re.search("[,;|]", "".join(row[:-1]))
        for row in by_spaces
    )
    all_numbers = all(is_number(field) for row in by_spaces for field in row)
    return SPACES if has_more and ends_in_numbers and (best == "," or all_numbers) else best
