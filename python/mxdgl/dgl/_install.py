"""Makes `import dgl` give this package."""

import sys
from pathlib import Path
from types import ModuleType

import mxnet as mx

_PACKAGE = "mxdgl.dgl"
_ALIAS = str(Path(__file__).with_name("_alias"))


def own_modules() -> dict[str, ModuleType]:
    """This package's modules, by their names in DGL."""
    modules = list(sys.modules.items())
    return {
        name.removeprefix("mxdgl."): x
        for name, x in modules
        if f"{name}.".startswith(f"{_PACKAGE}.")
    }


def install() -> None:
    """From now on, `import dgl` gives `mxdgl.dgl`, whether or not DGL is installed.

    As importing DGL does, it turns on MXNet's `np_shape` mode in this thread. Programs rely on that
    for arrays of no rows, and MXNet loads parameter files only in the mode that they were saved in.
    """
    if sys.modules.get("dgl") not in (None, sys.modules[_PACKAGE]):
        raise ImportError("DGL itself is imported already. Call mxdgl.dgl.install() before that")
    sys.modules.update(own_modules())
    if _ALIAS not in sys.path:
        sys.path.insert(1, _ALIAS)
    mx.set_np_shape(True)
