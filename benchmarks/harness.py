"""Runs each library in a process of its own, checks their results, and times them alternately."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import graphs

HERE = Path(__file__).parent
REPETITION_SECONDS = 0.15
SETTLE_SECONDS = 0.03  # Idle OpenMP threads spin for a while before they sleep.
SLOW_PEER_RATIO = 2.5  # A peer this much slower than the best in the warm-up is not timed.


@dataclass(frozen=True)
class Setting:
    """A graph's name or file, and what differs from its defaults."""

    graph: str
    width: int | None = None
    dropout: float = 0.0

    def __str__(self) -> str:
        width = f", width {self.width}" if self.width else ""
        return Path(self.graph).stem + width + (f", dropout {self.dropout}" if self.dropout else "")


@dataclass(frozen=True)
class Measurement:
    library: str
    seconds: list[float]
    megabytes: float

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


class Library:
    """A worker process."""

    def __init__(self, name: str, process: "subprocess.Popen[str]") -> None:
        self.name, self._process = name, process

    def ask(self, *request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(request), file=self._process.stdin, flush=True)
        reply = self._process.stdout.readline()
        if not reply:
            sys.exit(f"error: the worker for {self.name} ended during {request}")
        time.sleep(SETTLE_SECONDS)
        return json.loads(reply)


class Harness(contextlib.ExitStack):
    """Starts the worker processes, and ends them on exit."""

    def __init__(self, cache: Path, threads: int, rounds: int) -> None:
        super().__init__()
        self.cache, self.threads, self.rounds = cache, threads, rounds
        cache.mkdir(parents=True, exist_ok=True)

    def start(self, name: str, python: str = sys.executable, /, **environment: str) -> Library:
        settings = {"OMP_NUM_THREADS": str(self.threads), "MXDGL_NUM_THREADS": ""} | environment
        process = subprocess.Popen(
            [python, str(HERE / "worker.py"), name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | settings,
        )
        return Library(name, self.enter_context(process))

    def build_probe(self, name: str) -> str:
        library = str((self.cache / f"{name}.so").resolve())
        flags = ["-std=c++17", "-O2", "-fopenmp", "-shared", "-fPIC", "-o", library]
        compiler = os.environ.get("CXX", "c++")
        subprocess.run([compiler, str(HERE / "probes" / f"{name}.cc"), *flags], check=True)
        return library

    def prepare(self, libraries: list[Library], job: str, setting: Setting) -> list[Library]:
        """Returns the libraries that can do the job, after checking that their results agree."""
        case = [str(graphs.prepare(setting.graph, self.cache)), setting.width, setting.dropout]
        samples = {
            lib: self.cache / f"{lib.name}-{i}.sample.npz" for i, lib in enumerate(libraries)
        }
        able = [lib for lib in libraries if lib.ask("prepare", job, case, str(samples[lib]))]
        for other in able[1:]:
            _check(samples[able[0]], samples[other])
        return able

    def time(self, libraries: list[Library]) -> list[Measurement]:
        """Alternates the libraries, so that drift in the machine's speed affects all alike."""
        request = "time", REPETITION_SECONDS
        repetitions = [[lib.ask(*request) for lib in libraries] for _ in range(self.rounds)]
        return [
            Measurement(library.name, [times[i] for times in repetitions], library.ask("memory"))
            for i, library in enumerate(libraries)
        ]

    def measure(self, libraries: list[Library], job: str, setting: Setting) -> list[Measurement]:
        able = self.prepare(libraries, job, setting)
        for library in able:
            library.ask("time", 0)
        return self.time(able)

    def compare(
        self, ours: Library, peers: list[Library], job: str, setting: Setting
    ) -> tuple[Measurement, Measurement]:
        """The measurements of mxdgl and of its fastest peer."""
        _, *able = self.prepare([ours, *peers], job, setting)
        _, *warm_up = (library.ask("time", REPETITION_SECONDS) for library in [ours, *able])
        limit = SLOW_PEER_RATIO * min(warm_up)
        fast_peers = [peer for peer, seconds in zip(able, warm_up, strict=True) if seconds < limit]
        own, *others = self.time([ours, *fast_peers])
        return own, min(others, key=lambda other: other.median)


def _check(ours: Path, theirs: Path) -> None:
    with np.load(ours) as actual, np.load(theirs) as expected:
        for key in expected:
            tolerance = 1e-3 * np.abs(expected[key]).max() if expected[key].dtype.kind == "f" else 0
            np.testing.assert_allclose(
                actual[key], expected[key], rtol=0, atol=tolerance, err_msg=f"against {theirs.stem}"
            )
