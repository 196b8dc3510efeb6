"""Finds the header and the first row of a table, from its first lines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from mxdgl.io._delimiter import MOST_TITLE_LINES, find_delimiter
from mxdgl.io._fields import SPACES, LayoutError, Roles, find_heading, is_number, names_all, split

SAMPLE_LINES = 200
_GAPS = ("", "na", "nan", "n/a", "null", "none", "inf", "-", "?")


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


def find_layout(
    lines: Mapping[int, str], comment: str, roles: Roles, delimiter: str | None, header: bool | None
) -> Layout:
    """`lines` are by their numbers, and neither blank nor comments. `comment` came just before."""
    end = max(lines, default=0) + 1
    if lines and (hint := re.fullmatch("sep=(.)", lines[min(lines)].strip(" "))):  # Excel's.
        delimiter, lines = delimiter or hint[1], dict(list(lines.items())[1:])
    chosen = delimiter or find_delimiter(lines, roles)
    rows = {number: fields for number, line in lines.items() if any(fields := split(line, chosen))}
    numbers, table = [*rows, end], list(rows.values())

    headings, first, is_sure = None, 0, True
    if table and header is not False:
        commented = [] if header else split(comment, chosen)
        headings, first, is_sure = _find_header(table, numbers, commented, roles, header)
    if chosen == SPACES and not (delimiter or headings):
        _check_spaces(table[first:], numbers[first:], len(roles))
    width = max(len(roles), len(headings or []), *map(len, table[first:]))
    return Layout(chosen, headings, numbers[first], width, is_sure)


def _find_header(
    table: list[list[str]],
    numbers: list[int],
    commented: list[str],
    roles: Roles,
    header: bool | None,
) -> tuple[list[str] | None, int, bool]:
    """The headings, the index of the first row of data, and whether that is sure."""

    def is_data(i: int) -> bool:
        """Whether it starts with numbers, or with a name that comes back."""
        names = table[i][: len(roles)]
        later = {field for row in table[i + 1 :] for field in row}
        comes_back = any(name and not is_number(name) and name in later for name in names)
        return len(names) == len(roles) and (comes_back or all(map(is_number, names)))

    for i, fields in enumerate(table[:MOST_TITLE_LINES]):
        if names_all(fields, roles) and not any(map(is_data, range(i))):
            return fields, i + 1, True
    # Prose may name the columns too, so a header in a comment must start with one of them.
    starts_with_role = any(find_heading(commented[:1], x) == 0 for x in roles.values())
    if starts_with_role and names_all(commented, roles) and len(commented) == len(table[0]):
        return commented, 0, True

    # Text above a column of numbers is a header, and what stands above that is a title.
    body = table[len(table) // 2 :]
    numeric = [i for i in range(min(map(len, body))) if all(is_number(row[i]) for row in body)]
    most, first = min(len(table) // 2, MOST_TITLE_LINES) if numeric else 0, 0
    while first < most and _is_text_above(table[first], numeric) and not is_data(first):
        first += 1
    full = [
        i
        for i in range(first)
        if _count(table[i]) >= len(roles) and len(table[i]) == len(table[first])
    ]
    if len(full) > 1:
        raise LayoutError(
            numbers[full[0]],
            "this may be a title or a row. Give skip_lines= for a title, or header=False",
        )
    if first:
        return table[first - 1] if first - 1 in full else None, first, True
    if header:
        first = next((i for i, row in enumerate(table) if _count(row) >= len(roles)), 0)
        return table[first], first + 1, True
    return (
        None,
        0,
        bool(numeric) and all(is_number(x) for i, x in enumerate(table[0]) if i in numeric),
    )


def _count(fields: list[str]) -> int:
    return sum(map(bool, fields))


def _is_text_above(row: list[str], numeric: list[int]) -> bool:
    """A row that only lacks its numbers, or spells them oddly, is data."""
    if _count(row) == 1:
        return not is_number(max(row))
    cells = [row[i] for i in numeric if i < len(row)]
    has_number = any(re.match(r"[-+\u2212#]?[.,]?\d|#", cell) for cell in cells)
    return not has_number and not all(cell.casefold() in _GAPS for cell in cells)


def _check_spaces(table: list[list[str]], numbers: list[int], needed: int) -> None:
    for row, number in zip(table, numbers, strict=False):
        has_more_words = (
            len(row) > needed and re.search(r"[^\W\d]", row[needed]) and not is_number(row[needed])
        )
        if has_more_words and row[needed].casefold() not in _GAPS and not is_number(row[0]):
            raise LayoutError(
                number,
                f"{len(row)} words, so a name may have spaces. "
                "Quote such names, or give delimiter=' ' to read the first words",
            )
