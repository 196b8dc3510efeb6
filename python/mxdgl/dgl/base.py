"""DGL's constants and exceptions."""

from collections.abc import Iterator
from contextlib import contextmanager

ALL = "__ALL__"
"""Stands for all nodes or all edges."""
NID = EID = "_ID"
"""The feature that holds the ids which nodes or edges have in a parent graph."""
NTYPE = ETYPE = "_TYPE"
"""The feature that holds the number of each node's or edge's type."""


class DGLError(Exception):
    """A call that DGL's interface refuses."""


class DGLWarning(UserWarning):
    """DGL's class of warnings. mxdgl issues none, but programs name it in their filters."""


def is_all(value: object) -> bool:
    """Whether `value` is `ALL`. An array would compare element by element."""
    return isinstance(value, str) and value == ALL


@contextmanager
def _as_dgl_errors() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise DGLError(str(error)) from None
