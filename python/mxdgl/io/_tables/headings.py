"""Recognizes a column's role, such as source or weight, by its heading."""

import re
from collections.abc import Mapping, Sequence

Roles = Mapping[str, Sequence[str]]
"""For each column of names, patterns for its heading in lower-case words, the best first."""

WEIGHT_HEADINGS = ("(edge ?)?weights?",)
ROW_NUMBER_HEADINGS = ("|index|unnamed 0|edge ?id",)


def endpoint_headings(best: str, preposition: str, others: str, ordinal: str) -> list[str]:
    """Patterns for one end of an edge, which match such as "source id", "from" and "node 1"."""
    words, node = (best, preposition, others), "(id|node|vertex|entity)"
    alone = [f"({node} ?)*({word})( ?{node})*" for word in words]
    return [*alone[:2], f"({best}|{preposition})( .*|name|label)", alone[2], f"{node} ?({ordinal})"]


def find_heading(headings: Sequence[str], patterns: Sequence[str]) -> int | None:
    """The first column that matches the best pattern. Units in brackets are ignored."""
    spaced = (re.sub(r"\(.*\)|\[.*\]|(?<=[a-z])(?=[A-Z])|[\W_]", " ", x) for x in headings)
    words = [" ".join(heading.casefold().split()) for heading in spaced]
    matches = (i for pattern in patterns for i, x in enumerate(words) if re.fullmatch(pattern, x))
    return next(matches, None)


def has_all_roles(headings: Sequence[str], roles: Roles) -> bool:
    return len({find_heading(headings, x) for x in roles.values()} - {None}) == len(roles)
