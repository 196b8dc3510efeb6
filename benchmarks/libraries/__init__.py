"""One module for each library that is timed.

A module has a function for each job that its library can do. The function takes a `Case`, does all
the set-up, and returns the call to be timed. That call returns a list of finished results, and the
module's `to_numpy` converts one of them for checking.
"""

from collections.abc import Callable
from typing import Any

Timed = Callable[[], list[Any]]
