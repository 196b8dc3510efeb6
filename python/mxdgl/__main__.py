"""`python -m mxdgl` prints what a bug report should start with."""

import platform

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import runtime


def main() -> None:
    mxnet_has_cuda = mx.runtime.Features().is_enabled("CUDA")
    report = {
        "mxdgl": mxdgl.__version__,
        "MXNet": mx.__version__,
        "NumPy": np.__version__,
        "Python": platform.python_version(),
        "plugin": runtime.library_path(),
        "instruction set": f"{runtime.get_isa()} (of {', '.join(runtime.supported_isas())})",
        "threads": runtime.get_num_threads(),
        "CUDA in mxdgl": "yes" if runtime.has_cuda() else "no",
        "CUDA in MXNet": "yes" if mxnet_has_cuda else "no",
    }
    for key, value in report.items():
        print(f"{key + ':':17}{value}")


if __name__ == "__main__":
    main()
