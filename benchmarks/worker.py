"""Runs one library's jobs for harness.py, which sends a JSON request per line and reads a reply."""

import ctypes
import functools
import gc
import importlib
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from graphs import Case
from libraries import Floor, Timed, Training, Unsupported
from memory import megabytes

SAMPLE_SIZE = 200_000
_process = ctypes.CDLL(None)


class Worker:
    def __init__(self, library: str) -> None:
        self._library = importlib.import_module(f"libraries.with_{library}")
        self._call: Timed = list

    def prepare(self, job: str, case: list[Any], sample_path: str) -> bool:
        """Sets the job up, runs it and saves a sample of its results, if the library can do it."""
        self._call = list
        gc.collect()
        if not hasattr(self._library, job):
            return False
        try:
            self._set_up = functools.partial(getattr(self._library, job), Case.load(*case))
            self._call = self._set_up()
        except Unsupported:
            return False
        check = self._call.check if isinstance(self._call, Training) else self._call
        results = [self._library.to_numpy(result).ravel() for result in check()]
        np.savez(sample_path, *(result[:: len(result) // SAMPLE_SIZE | 1] for result in results))
        return True

    def time(self, seconds: float) -> float:
        """The mean time of a call, over at least one call and `seconds`."""
        calls, start = 0, time.perf_counter()
        while calls == 0 or time.perf_counter() - start < seconds:
            self._call()
            calls += 1
        return (time.perf_counter() - start) / calls

    def flops(self) -> float:
        assert isinstance(self._call, Floor)
        return self._call.flops

    def memory(self) -> float:
        """How far one call raises the resident size, in MiB."""
        if isinstance(self._call, Training):
            self._call = self._set_up()  # A trained model may have kept its working memory.
            gc.collect()
        time.sleep(0.05)  # MXNet frees arrays in another thread.
        _process.malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        before = megabytes("VmRSS")
        self._call()
        return megabytes("VmHWM") - before

    def serial_share(self, seconds: float) -> float:
        """How much of a call is spent outside parallel regions. Needs probes/regions.cc."""
        _process.parallel_seconds.restype = ctypes.c_double
        before, start = _process.parallel_seconds(), time.perf_counter()
        self.time(seconds)
        return 1 - (_process.parallel_seconds() - before) / (time.perf_counter() - start)


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # Libraries print as they load.
    worker = Worker(sys.argv[1])
    for line in sys.stdin:
        request: list[Any] = json.loads(line)
        print(json.dumps(getattr(worker, request[0])(*request[1:])), file=replies, flush=True)


if __name__ == "__main__":
    main()
