"""Says what to use instead of a name of DGL's that is not offered."""

import importlib.abc
import re
import sys
from types import ModuleType
from typing import Any

_ADVICE = {
    r"dataloading|\.sampling\.|sample_": "use mxdgl.sampling on to_native(g)",
    r"distributed|partition|shared_memory": "use mxdgl.distributed",
    r"\.optim|NodeEmbedding": "use mxdgl.nn.NodeEmbedding and mxdgl.optim",
    r"pytorch|tensorflow": "use dgl.nn.mxnet",
    r"\.nn\.": "see mxdgl.nn, whose layers take to_native(g)",
    r"\.data\.": "read the files with mxdgl.io, and pass the graph to from_native",
    r"\.backend\.": "use mx.nd",
    r"\.sparse": "use mxdgl.ops on to_native(g)",
    r"dfs|_pe$|shortest|_by_tag": "use NetworkX on to_networkx(g), or SciPy on g.adj",
    r"^dgl(\.transforms)?\.[A-Z]": "use the transform's function, such as dgl.add_self_loop",
    r"pin_memory|is_pinned|record_stream": "move the graph with g.to(ctx)",
    r"reorder_graph|radius_graph": "use mxdgl's, with to_native and from_native",
    r"\.function\.(copy_src|src_mul_edge|copy_edge)": "use copy_u, copy_e or u_mul_e",
    r"\.(add_edge|in_degree|out_degree|has_node|edge_id)$": "since DGL 1.0, add an s to the name",
    "": "see mxdgl's own functions, which take to_native(g)",
}


def not_offered(name: str) -> str:
    name = name.removeprefix("mxdgl.")
    advice = next(text for pattern, text in _ADVICE.items() if re.search(pattern, name))
    return f"{name} is not offered by mxdgl.dgl: {advice}. docs/moving.md lists what is offered"


def explain_missing_names(module: ModuleType) -> None:
    """Gives the module's missing attributes an error with advice, however they are imported."""

    def missing(name: str) -> Any:
        raise AttributeError(not_offered(f"{module.__name__}.{name}"))

    vars(module)["__getattr__"] = missing
    # `from m import x` drops an AttributeError's text, but in a package it then asks the finders.
    vars(module).setdefault("__path__", [])


class _LastFinder(importlib.abc.MetaPathFinder):
    def find_spec(self, fullname: str, *_: Any) -> None:
        parent = sys.modules.get(fullname.rpartition(".")[0])
        if f"{getattr(parent, '__name__', '')}.".startswith("mxdgl.dgl."):
            raise ModuleNotFoundError(not_offered(fullname))


sys.meta_path.append(_LastFinder())
