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
# Each library numbers these jobs' nodes differently, so results are sorted before comparing.
OWN_NUMBERING = ("edge_subgraph", "khop_in_subgraph", "reorder_graph", "read_edges")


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
        """A variable whose value is empty is left unset."""
        settings = {"OMP_NUM_THREADS": str(self.threads)} | environment
        if name == "mxdgl" and self.threads == len(os.sched_getaffinity(0)):
            settings = environment  # As users run it: MXNet's own operators get half the cores.
        inherited = {key: value for key, value in os.environ.items() if "_NUM_THREADS" not in key}
        process = subprocess.Popen(
            [python, str(HERE / "worker.py"), name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=inherited | {key: value for key, value in settings.items() if value},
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
        # In a model, rounding flips the odd ReLU, which changes a term of the gradient.
        precision = 1e-2 if job.endswith("_epoch") else 1e-3
        for other in able[1:]:
            _check(samples[able[0]], samples[other], precision, job in OWN_NUMBERING)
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
        self, ours: list[Library], peers: list[Library], job: str, setting: Setting
    ) -> list[Measurement]:
        """The measurements of each of `ours`, and last that of the fastest peer."""
        able = self.prepare([*ours, *peers], job, setting)
        warm_up = [library.ask("time", REPETITION_SECONDS) for library in able][len(ours) :]
        limit = SLOW_PEER_RATIO * min(warm_up)
        fast = [peer for peer, time in zip(able[len(ours) :], warm_up, strict=True) if time < limit]
        measured = self.time([*ours, *fast])
        return [*measured[: len(ours)], min(measured[len(ours) :], key=lambda peer: peer.median)]


def _check(ours: Path, theirs: Path, precision: float, is_unordered: bool) -> None:
    with np.load(ours) as actual, np.load(theirs) as expected:
        for key in expected:
            is_float = expected[key].dtype.kind == "f"
            tolerance = precision * np.abs(expected[key]).max() if is_float else 0
            own, other = (np.sort(x[key]) if is_unordered else x[key] for x in (actual, expected))
            np.testing.assert_allclose(
                own, other, rtol=0, atol=tolerance, err_msg=f"against {theirs.stem}"
            )
