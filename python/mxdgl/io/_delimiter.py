"""Finds a table's delimiter from its first lines."""

import re
from collections import Counter
from collections.abc import Mapping

from mxdgl.io._fields import SPACES, LayoutError, Roles, is_number, names_all, split

MOST_TITLE_LINES = 30
_DELIMITERS = ("\t", ";", "|", ",", SPACES)
# What a wrong delimiter leaves in a field.
_LEFTOVER = re.compile(r'"|[,;|]$')


def find_delimiter(lines: Mapping[int, str], roles: Roles) -> str:
    """One under which a header names the columns, or else the one that cuts most lines evenly."""
    texts = list(lines.values())
    body = texts[len(texts) // 3 :]
    if body and re.fullmatch(r"\S+ \S+ \{'.*\}", body[-1]):
        raise LayoutError(
            max(lines),
            "NetworkX's attributes are not read. "
            "Give delimiter=' ' and weight=False to pass over them",
        )

    def fit(delimiter: str) -> tuple[bool, int, bool, bool, int]:
        rows = [split(line, delimiter) for line in body]
        widths = Counter(len(row) for row in rows if len(row) >= len(roles))
        has_header = any(names_all(split(x, delimiter), roles) for x in texts[:MOST_TITLE_LINES])
        is_clean = not any(_LEFTOVER.search(field) for row in rows for field in row)
        # Names may have spaces, so any other delimiter that does as well goes before those.
        return (
            has_header and 2 * widths.total() > len(rows),
            widths.total(),
            is_clean,
            delimiter != SPACES,
            max(widths.values(), default=0),
        )

    fits = {delimiter: fit(delimiter) for delimiter in _DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    if fits[best][0] or not fits[best][1]:
        return best
    if _are_numbers_between_spaces(body, best):
        return SPACES
    rivals = [
        x
        for x in _DELIMITERS
        if x != best and (fits[x][:3], fits[x][4]) == (fits[best][:3], fits[best][4])
    ]
    # A comma in a decimal, or before a space, is a common thing to find in a field.
    has_bare_commas = any(re.search(r"(?<!\d),\S|,[^\s\d]", line) for line in body)
    if (best == "|" and rivals) or (best == ";" and "," in rivals and has_bare_commas):
        raise LayoutError(
            min(lines), f"both {best!r} and {rivals[0]!r} could be the delimiter. Give delimiter="
        )
    return best


def _are_numbers_between_spaces(lines: list[str], other: str) -> bool:
    """As in "1 2<tab>0.5" and "a b 0,5", where another delimiter fits too."""
    for line in lines:
        *names, last = row = split(line, SPACES)
        has_more = len(row) > max(len(split(line, other)), 2)
        if not (has_more and is_number(last)) or re.search("[,;|]", "".join(names)):
            return False
        if other != "," and not all(map(is_number, names)):
            return False
    return True
