"""The name by which pickles of release 0.1.0 refer to a single rank."""

from mxdgl._comm import World

__all__ = ["World"]
