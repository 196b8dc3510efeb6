"""What a line's fields look like."""

import csv
import re
from collections.abc import Mapping, Sequence

SPACES = " "
_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")

Roles = Mapping[str, Sequence[str]]
"""For each column that is needed, patterns for its heading in lower-case words, the best first."""


class LayoutError(Exception):
    """The first lines can be read in more than one way."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def split(line: str, delimiter: str) -> list[str]:
    line = line.replace("\t", " ").strip() if delimiter == SPACES else line
    fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [field.strip() for field in fields]


def find_heading(headings: Sequence[str], patterns: Sequence[str]) -> int | None:
    """The first column that has the best pattern. Units in brackets do not count."""
    spaced = (re.sub(r"\(.*\)|\[.*\]|(?<=[a-z])(?=[A-Z])|[\W_]", " ", x) for x in headings)
    words = [" ".join(heading.casefold().split()) for heading in spaced]
    return next(
        (i for pattern in patterns for i, x in enumerate(words) if re.fullmatch(pattern, x)), None
    )


def names_all(fields: Sequence[str], roles: Roles) -> bool:
    columns = {find_heading(fields, patterns) for patterns in roles.values()}
    return None not in columns and len(columns) == len(roles)


def headings_for(best: str, preposition: str, others: str, ordinal: str) -> list[str]:
    """Patterns for one end of an edge, given the words for it."""
    words, node = (best, preposition, others), "(id|node|vertex|entity)"
    alone = [f"({node} ?)*({word})( ?{node})*" for word in words]
    return [*alone[:2], f"({best}|{preposition})( .*|name|label)", alone[2], f"{node} ?({ordinal})"]
