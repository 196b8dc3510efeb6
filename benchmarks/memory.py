"""The memory that this process holds."""

import re
from pathlib import Path


def megabytes(field: str) -> float:
    """A field of /proc/self/status: VmRSS is the resident memory, and VmHWM its peak."""
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) / 1024
