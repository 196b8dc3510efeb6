"""Makes `import dgl` give this package."""

import sys
from pathlib import Path
from types import ModuleType

import mxnet as mx

_PACKAGE = "mxdgl.dgl"
_ALIAS = str(Path(__file__).with_name("_alias"))
_LAYERS = (
    "agnnconv appnpconv chebconv densechebconv densegraphconv densesageconv edgeconv gatconv "
    "gatedgraphconv ginconv gmmconv graphconv nnconv relgraphconv sageconv sgconv tagconv"
)
_HOMES = {
    "dgl.heterograph": "dgl",
    "dgl.batch": "dgl",
    "dgl._ffi.base": "dgl.base",
    "dgl.data.graph_serialize": "dgl.data.utils",
    "dgl.ops.edge_softmax": "dgl.ops",
    "dgl.sampling.neighbor": "dgl.sampling",
    "dgl.transforms.functional": "dgl.transforms",
} | {f"dgl.nn.mxnet.conv.{name}": "dgl.nn.mxnet.conv" for name in _LAYERS.split()}
"""For the modules of DGL's that programs import from, the module that has their names here."""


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
    modules = own_modules()
    sys.modules.update(modules | {name: modules[home] for name, home in _HOMES.items()})
    if _ALIAS not in sys.path:
        sys.path.insert(1, _ALIAS)
    mx.set_np_shape(True)
