"""What a reader wants of a table: its columns of names, and how to find them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from mxdgl.io._tables.headings import (
    ROW_NUMBER_HEADINGS,
    WEIGHT_HEADINGS,
    Roles,
    find_heading,
)

Column = str | int
"""A heading, or a number from 0."""
Columns = Column | Iterable[Column]


def as_columns(columns: Columns | None) -> list[Column]:
    if isinstance(columns, str) or not isinstance(columns, Iterable):
        return [] if columns is None else [columns]
    return list(columns)


@dataclass(frozen=True)
class TableSchema:
    roles: Roles
    chosen: Sequence[Column | None]
    """The user's column for each role."""
    values: Mapping[str, Sequence[Column]] = field(default_factory=dict)
    """By option, the columns that the user gave for other things than names."""

    @property
    def is_guessed(self) -> bool:
        return all(column is None for column in self.chosen)

    @property
    def guesses_ends(self) -> bool:
        """Whether the rows are edges, and the user has not said which columns are their ends."""
        return len(self.roles) > 1 and self.is_guessed

    @property
    def needs_headings(self) -> bool:
        return any(isinstance(x, str) for xs in (self.chosen, *self.values.values()) for x in xs)

    def suggests_header(self, row: Sequence[str]) -> bool:
        """Whether a row has words that are usual in a header, though they could also be names."""
        return False

    def assign(
        self, headings: list[str], width: int, chosen: list[int | None], values: set[int]
    ) -> list[int | None]:
        """Each role's column: the chosen one, the one with its heading, or the first free one."""
        found = [
            find_heading(headings, patterns) if column is None else column
            for patterns, column in zip(self.roles.values(), chosen, strict=True)
        ]
        # One known heading among several unknown ones may match by chance.
        found = chosen if found.count(None) > 1 else found
        taken = {*found, *values, find_heading(headings, WEIGHT_HEADINGS)}
        if len(headings) > len(self.roles):
            taken.add(find_heading(headings[:1], ROW_NUMBER_HEADINGS))
        free = [i for i in range(width) if i not in taken]
        num_spare = len(free) - found.count(None)
        # A first column of ids may number the rows, or be one end of the edges.
        starts_with_ids = 0 in free and find_heading(headings[:1], ["id|no|nr"]) == 0
        if num_spare < 0 or (num_spare and starts_with_ids):
            return found
        return [free.pop(0) if column is None else column for column in found]
