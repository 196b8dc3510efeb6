"""Times the CUDA kernels through the test host, beside cuSPARSE and PyTorch Geometric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Implementation:
    run: Callable[[], object]
    """Does the job once, and waits for the device."""
    results: Callable[[], list[NDArray[Any]]]
    """The output and then the gradients, from the last run."""
