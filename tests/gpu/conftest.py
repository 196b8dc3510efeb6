"""Each test runs on the CPU's functions, which checks the host, and on the GPU's.

The GPU is the stand-in, unless MXDGL_CUDA_PLUGIN names a CUDA build for a real one.
"""

import os
from pathlib import Path

import pytest

from gpu.host import Cpu, Gpu, Plugin
from gpu.support import ROOT, Runner

STAND_IN = Path(os.getenv("MXDGL_BUILD_DIR", ROOT / "build/plugin"), "tests/cpp")


@pytest.fixture(scope="session")
def gpu():
    if path := os.getenv("MXDGL_CUDA_PLUGIN"):
        return Runner(Plugin(path), Gpu())
    if not (STAND_IN / "libmxdgl_stand_in.so").exists():
        pytest.fail(f"the stand-in is not in {STAND_IN}: `make test` builds it", pytrace=False)
    plugin = Plugin(STAND_IN / "libmxdgl_stand_in.so")
    return Runner(plugin, Gpu(str(STAND_IN / "libstand_in_gpu.so")))


@pytest.fixture(scope="session")
def cpu(gpu):
    return Runner(gpu.plugin, Cpu())


@pytest.fixture(params=["cpu", "gpu"])
def run(request):
    return request.getfixturevalue(request.param)
