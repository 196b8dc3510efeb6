"""Names the inputs of an exported model, and lets Gluon import it without a warning."""

import functools
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import mxnet as mx
from mxdgl._mxnet.nested import sorted_keys
from mxdgl._mxnet.traces import uses_plugin
from mxnet.gluon import block as gluon_block


def export(
    model: mx.gluon.HybridBlock,
    path: str | os.PathLike[str],
    input_names: Sequence[str],
    epoch: int = 0,
    remove_amp_cast: bool = True,
) -> tuple[str, str]:
    """`model.export(path, epoch)`, with `input_names` in place of data0, data1 and so on.

    Returns the paths of the symbol's file and of the parameters' file.

    Args:
        model: Any hybridized block that has been called.
        path: The start of both paths.
        input_names: A name for each array of that call, in order. Nested lists and dicts are
            flattened as by `flatten_inputs`, and an argument that was None has no name.
        epoch: The number in the name of the parameters' file.
        remove_amp_cast: Whether to leave out the casts that AMP added.
    """
    if not isinstance(model, mx.gluon.HybridBlock):
        raise TypeError(f"export: model must be a HybridBlock, got {type(model).__name__}")
    if model._cached_op is None:
        raise ValueError("export: hybridize the model, and call it once, before exporting it")
    variables, symbol = model._cached_graph
    old_names = [variable.name for variable in variables]
    names = [input_names] if isinstance(input_names, str) else list(input_names)
    if not all(isinstance(name, str) and name for name in names):
        raise ValueError(f"export: input_names must be strings that are not empty, got {names}")
    if len(names) != len(old_names) or len(set(names)) != len(names):
        raise ValueError(
            f"export: input_names must have a different name for each of the model's "
            f"{len(old_names)} inputs, got {names}"
        )
    if taken := set(names).intersection(symbol.list_inputs()).difference(old_names):
        raise ValueError(f"export: input_names must not name a parameter, got {min(taken)!r}")

    model.export(prefix := os.fspath(path), epoch, remove_amp_cast)
    file, renamed = Path(f"{prefix}-symbol.json"), dict(zip(old_names, names, strict=True))
    saved = json.loads(file.read_text())
    for node in saved["nodes"]:
        if node["op"] == "null":
            node["name"] = renamed.get(node["name"], node["name"])
    file.write_text(json.dumps(saved, indent=2, ensure_ascii=False), "utf-8")
    return f"{prefix}-symbol.json", f"{prefix}-{epoch:04d}.params"


def flatten_inputs(**arguments: Any) -> dict[str, mx.nd.NDArray]:
    """The arrays in a model's arguments, in the order of its export, and each named by its path.

    So `blocks=[{('user', 'rates', 'item'): block}]` gives `blocks.0.user.rates.item`. The names
    suit `export` and `SymbolBlock.imports`. Pass the arguments in the model's order.
    """
    found = [pair for name, value in arguments.items() for pair in _named_arrays(name, value)]
    if len(arrays := dict(found)) != len(found):
        raise ValueError(f"flatten_inputs: two arrays have one name among {[x for x, _ in found]}")
    return arrays


def _named_arrays(name: str, value: Any) -> Iterator[tuple[str, mx.nd.NDArray]]:
    if isinstance(value, list | tuple | Mapping):
        for key in sorted_keys(value) if isinstance(value, Mapping) else range(len(value)):
            path = key if isinstance(key, tuple) else (key,)
            yield from _named_arrays(".".join([name, *map(str, path)]), value[key])
    elif value is not None:
        yield name, value


_infer_param_types = gluon_block._infer_param_types


@functools.wraps(_infer_param_types)
def _infer_without_warning(
    inputs: list[mx.sym.Symbol], outputs: mx.sym.Symbol, arguments: list[str], states: list[str]
) -> Any:
    """`imports` makes inputs of no type, and then warns of them, whatever the file says.

    A graph has no one type. This gives Gluon's own answer, which the saved parameters overrule.
    """
    if any(x.attr("__dtype__") is None for x in inputs) and uses_plugin(outputs):
        return [mx.base.mx_real_t] * len(arguments), [mx.base.mx_real_t] * len(states)
    return _infer_param_types(inputs, outputs, arguments, states)


gluon_block._infer_param_types = _infer_without_warning
