import os
import subprocess
import sys

from gpu.support import ROOT


def test_the_benchmark_runs_every_job(gpu):
    arguments = [gpu.plugin.path, "--device", "cpu", "--graphs", "tiny", "--turns", "1"]
    path = os.pathsep.join(str(ROOT / folder) for folder in ("tests", "benchmarks"))
    output = subprocess.check_output(
        [sys.executable, "-m", "on_gpu", *arguments],
        env=os.environ | {"PYTHONPATH": path},
        text=True,
        timeout=120,
    )
    assert output.count("| tiny | mxdgl ") == 4
