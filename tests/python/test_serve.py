"""Builds examples/serve, and runs an exported model with it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import mxdgl
import mxnet as mx
import numpy as np

from support.arrays import array, random_edges
from support.checks import ROOT, assert_close


def build(folder):
    cmake = shutil.which(
        "cmake", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    )
    options = [f"-DMXNET_DIR={Path(mx.__file__).parent}", "-DCMAKE_CXX_FLAGS=-Werror"]
    subprocess.run([cmake, "-S", ROOT / "examples/serve", "-B", folder, *options], check=True)
    subprocess.run([cmake, "--build", folder], check=True)
    return folder / "serve"


def test_predicts_on_a_large_graph_without_python(tmp_path):
    model = mxdgl.nn.GATConv(4, 3, 2, attn_drop=0.5, activation="tanh")
    model.initialize()
    model.hybridize()
    model(mxdgl.from_edges([0], [1]), mx.nd.ones((2, 4)))
    model.export(str(tmp_path / "gat"))
    rng = np.random.default_rng(0)
    graph = mxdgl.from_edges(*random_edges(rng, 60_000, 60_000, 200_000), 60_000)
    features = array(rng.normal(size=(60_000, 4)), "float32")
    files = [mxdgl.runtime.library_path(), "gat-symbol.json", "gat-0000.params", "inputs"]
    command = [build(tmp_path / "build"), *files]

    def serve(**inputs):
        mx.nd.save(str(tmp_path / "inputs"), inputs)
        return subprocess.run(
            command, cwd=tmp_path, env={}, capture_output=True, text=True, timeout=120
        )

    done = serve(data0=graph, data1=features)
    assert done.returncode == 0, done.stderr
    expected = model(graph, features).asnumpy().reshape(60_000, 6)
    assert_close(np.loadtxt(done.stdout.splitlines()), expected, "float32")
    for inputs, message in (
        ({}, "no file has the model's input data1"),
        ({"data1": mx.nd.ones((60_001, 4))}, "one row for each"),
    ):
        done = serve(data0=graph, **inputs)
        assert done.returncode == 1 and message in done.stderr
