"""Access to Gluon's private APIs."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import mxnet as mx

T = TypeVar("T")


def has_fresh_gradient(array: mx.nd.NDArray) -> bool:
    """Whether a backward pass has reached `array` since the last step."""
    return bool(array._fresh_grad)


def set_fresh_gradient(array: mx.nd.NDArray, is_fresh: bool) -> None:
    array._fresh_grad = is_fresh


def is_dense(parameter: mx.gluon.Parameter) -> bool:
    return {parameter._stype, parameter._grad_stype} == {"default"}


def is_initialized(parameter: mx.gluon.Parameter) -> bool:
    return parameter._data is not None


def is_deferred(parameter: mx.gluon.Parameter) -> bool:
    return bool(parameter._deferred_init)


def is_hybridized(block: mx.gluon.HybridBlock) -> bool:
    return block._active or isinstance(block, mx.gluon.SymbolBlock)


def parameter_contexts(block: mx.gluon.Block) -> set[mx.Context]:
    ready = (x for x in parameters_by_path(block).values() if is_initialized(x) or is_deferred(x))
    return {ctx for parameter in ready for ctx in parameter.list_ctx()}


def parameters_by_path(block: mx.gluon.Block) -> dict[str, mx.gluon.Parameter]:
    """Parameters by their attribute paths, since generated names differ from run to run."""
    return block._collect_params_with_prefix()


def members(block: mx.gluon.Block) -> dict[str, mx.gluon.Parameter | mx.gluon.Block]:
    """A block's own parameters and its children, by their attributes."""
    return block._reg_params | block._children


def rename_parameters(block: mx.gluon.Block, rename: Callable[[str], str]) -> None:
    """Renames the parameters of a block and of its children, before their first use."""

    def rename_own(owner: mx.gluon.Block) -> None:
        entries = owner.params._params
        for parameter in [entries.pop(name) for name in list(entries)]:
            parameter.name = rename(parameter.name)
            entries[parameter.name] = parameter

    block.apply(rename_own)


def attributes_of_type(block: mx.gluon.Block, kind: type[T]) -> list[T]:
    """The objects of `kind` that a block or its children hold, directly or in lists and dicts."""
    found: list[T] = []

    def search(owner: mx.gluon.Block) -> None:
        for value in vars(owner).values():
            items = value.values() if isinstance(value, dict) else value
            items = items if isinstance(value, dict | list | tuple) else [value]
            found.extend(item for item in items if isinstance(item, kind))

    block.apply(search)
    return found


def before_saving(hook: Callable[[mx.gluon.Block, str], None]) -> None:
    """From now on, calls `hook(block, method's name)` whenever Gluon saves a block's parameters."""

    def wrap(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def wrapped(block: mx.gluon.Block, *args: Any, **kwargs: Any) -> Any:
            hook(block, method.__name__)
            return method(block, *args, **kwargs)

        return wrapped

    mx.gluon.Block.save_parameters = wrap(mx.gluon.Block.save_parameters)
    mx.gluon.HybridBlock.export = wrap(mx.gluon.HybridBlock.export)


def has_hooks(block: mx.gluon.Block) -> bool:
    return bool(block._forward_pre_hooks or block._forward_hooks)


def count_lambda_inputs(block: mx.gluon.nn.HybridLambda) -> int:
    """The function's parameters after `F` that have no default. `*args` counts as one."""
    parameters = inspect.signature(block._func).parameters.values()
    return sum(x.default is x.empty and x.kind != x.VAR_KEYWORD for x in parameters) - 1
