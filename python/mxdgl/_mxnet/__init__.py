"""Every work-around for MXNet on the Python side. Importing it imports MXNet."""

import contextlib
import importlib
import os
from collections.abc import Iterator

import numpy as np

_ADVICE = (
    "Install it with `pip install mxnet==1.9.1`, or a CUDA build of that version such as "
    "mxnet-cu117, with NumPy below 2. On Python 3.12 it also needs setuptools."
)


@contextlib.contextmanager
def _brief_spinning() -> Iterator[None]:
    """An idle thread of OpenMP would spin for milliseconds, on the core that Python needs.

    OpenMP reads its variables as MXNet loads it, so no other process has to inherit this one.
    """
    is_chosen = "GOMP_SPINCOUNT" in os.environ or "OMP_WAIT_POLICY" in os.environ
    os.environ.update(default := {} if is_chosen else {"GOMP_SPINCOUNT": "2000"})
    try:
        yield
    finally:
        for name in default:
            del os.environ[name]


def _import_mxnet() -> None:
    # MXNet uses np.bool, at import and later. NumPy 1.24 removed that alias.
    vars(np).setdefault("bool", bool)
    try:
        with _brief_spinning():
            version = importlib.import_module("mxnet").__version__
    except (ImportError, OSError, AttributeError) as error:
        raise ImportError(f"mxdgl cannot import MXNet ({error}). {_ADVICE}") from error
    if not version.startswith("1.9."):
        raise ImportError(f"mxdgl needs MXNet 1.9, but found {version}. {_ADVICE}")


# oneDNN would keep a primitive for every shape, and each sampled batch has shapes of its own. MXNet
# reads this at its first dense layer, so the default is in time even if MXNet was imported first.
os.environ.setdefault("MXNET_MKLDNN_CACHE_NUM", "64")
_import_mxnet()
