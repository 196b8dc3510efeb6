"""Runs one of DGL's examples for dgl_examples.py, and last prints the time of each training step.

Its arguments are the example's name, a generated graph or '', a seed, and the example's command.
"""

import functools
import importlib
import json
import os
import runpy
import sys
import time
from pathlib import Path
from typing import Any

import dgl
import dgl.data
import mxnet as mx
import numpy as np

import graphs


class Generated:
    """A benchmark graph in the place of Cora."""

    num_labels = graphs.CLASSES

    def __init__(self, path: str) -> None:
        case = graphs.Case.load(path)
        self.graph = dgl.graph((case.src, case.dst), num_nodes=case.num_nodes)
        self.graph.ndata["feat"] = mx.nd.array(case.node_data())
        self.graph.ndata["label"] = mx.nd.array(case.labels(), dtype="int64")
        for i, part in enumerate(("train", "val", "test")):
            self.graph.ndata[f"{part}_mask"] = mx.nd.array(np.arange(case.num_nodes) % 3 == i)

    def __getitem__(self, index: int) -> Any:
        return self.graph


def answer_degrees_once() -> None:
    """Before it trains, monet asks for a degree twice an edge, which takes DGL many minutes."""
    in_degrees = dgl.DGLGraph.in_degrees
    known = functools.cache(lambda graph: in_degrees(graph).asnumpy())
    dgl.DGLGraph.in_degrees = lambda g, *v: known(g)[v[0]] if v else in_degrees(g)


def record_steps(times: list[float]) -> None:
    step = mx.gluon.Trainer.step

    def timed(*args: Any, **kwargs: Any) -> None:
        step(*args, **kwargs)
        mx.nd.waitall()
        times.append(time.perf_counter())

    mx.gluon.Trainer.step = timed


def main() -> None:
    name, generated, seed, *sys.argv = sys.argv[1:]
    sys.path.insert(0, str(Path(sys.argv[0]).parent))
    if name == "gcn_mp":  # The example has its reader change an import for this model.
        sys.modules["gcn"] = importlib.import_module(name)
    if generated:
        dgl.data.CoraGraphDataset = functools.partial(Generated, generated)
        answer_degrees_once()
    elif not hasattr(dgl.data.CoraGraphDataset, "graph"):  # Without it, the examples fail on DGL.
        dgl.data.CoraGraphDataset.graph = property(lambda data: data[0])
    mx.random.seed(int(seed))
    np.random.seed(int(seed))
    if name == "gin":  # It seeds itself.
        sys.argv += ["--fold_idx", seed]
    times: list[float] = []
    record_steps(times)
    runpy.run_path(sys.argv[0], run_name="__main__")
    print(f"\n{json.dumps(times)}", flush=True)
    os._exit(0)  # After gat, DGL crashes as Python shuts down.


if __name__ == "__main__":
    main()
