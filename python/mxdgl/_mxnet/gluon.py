"""What Gluon keeps to itself."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import mxnet as mx
from mxdgl._mxnet.arrays import shape_of

T = TypeVar("T")


def has_fresh_gradient(array: mx.nd.NDArray) -> bool:
    """Whether a backward pass has reached it since the last step."""
    return bool(array._fresh_grad)


def set_fresh_gradient(array: mx.nd.NDArray, is_fresh: bool) -> None:
    array._fresh_grad = is_fresh


def infer_parameter_shapes(block: mx.gluon.HybridBlock, args: Sequence[Any]) -> None:
    """Gluon's own asks each argument for its shape, which a large plain CSRNDArray refuses. It also
    gives up if any shape stays unknown, as those of results for each edge do.
    """
    inputs, outputs = block._get_graph(*args)
    arrays, used = zip(inputs, _leaves(args), strict=True), outputs.list_inputs()
    shapes = {symbol.name: shape_of(x) for symbol, x in arrays if symbol.name in used}
    argument_shapes, _, auxiliary_shapes = outputs.infer_shape_partial(**shapes)
    shapes.update(zip(outputs.list_arguments(), argument_shapes, strict=True))
    shapes.update(zip(outputs.list_auxiliary_states(), auxiliary_shapes, strict=True))
    for name, parameter in block.collect_params().items():
        if shapes.get(name):
            parameter.shape = shapes[name]


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in _leaves(item)]
    return [] if value is None else [value]


def parameters_by_path(block: mx.gluon.Block) -> dict[str, mx.gluon.Parameter]:
    """By the attributes that lead to them, since generated names differ from run to run."""
    return block._collect_params_with_prefix()


def attributes_of_type(block: mx.gluon.Block, kind: type[T]) -> list[T]:
    """What a block and the blocks in it hold of that kind, directly or in lists and dicts."""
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
