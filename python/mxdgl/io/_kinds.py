"""Headings that name a kind of node, such as `userId` and `movie`."""

from collections.abc import Sequence

from mxdgl.io._tables import find_heading

_USERS = (
    "user|uid|customer|client|member|reviewer|visitor|buyer|listener|viewer|reader|player|person"
    "|student|patient|author|actor"
)
_ITEMS = (
    "item|iid|movie|film|product|asin|sku|book|isbn|song|track|album|game|video|anime|recipe|joke"
    "|article|paper|post|page|document|doc|course",
    "artist",
    "business|restaurant|hotel|venue|place|shop|store",
    "tag|genre|keyword|word|term",
)
_OTHERS = ("drug|compound", "gene|protein", "disease")


def _pattern(*kinds: str) -> list[str]:
    return [f"({'|'.join(kinds)})s?( ?(id|idx|index|name|no))?( token)?"]


def find_kind(headings: Sequence[str]) -> int | None:
    """The first column that is headed by any kind of node."""
    return find_heading(headings, _pattern(_USERS, *_ITEMS, *_OTHERS))


def find_user_and_item(headings: Sequence[str]) -> tuple[int, int] | None:
    user, item = (find_heading(headings, _pattern(*kinds)) for kinds in ([_USERS], _ITEMS))
    return None if user is None or item is None else (user, item)


def are_two_kinds(headings: Sequence[str]) -> bool:
    kinds = (_USERS, *_ITEMS, *_OTHERS)
    return sum(find_heading(headings, _pattern(kind)) is not None for kind in kinds) > 1
