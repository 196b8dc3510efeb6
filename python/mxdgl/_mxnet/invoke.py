"""Calls the plugin's operators, on NDArrays and Symbols alike.

An imperative call goes through a kept CachedOp, because MXNet's usual path refuses any array of
2^31 elements and counts a graph as rows x columns.
"""

import functools
import threading
from collections.abc import Mapping
from typing import Any

import mxnet as mx
from mxdgl._mxnet import declarations, gradients, symbols
from mxdgl._mxnet.arrays import Tensor, shape_of
from mxdgl._mxnet.declarations import Kind
from mxnet.base import MXNetError

Attributes = Mapping[str, object]

NEW_VARIABLE = object()


class Operator:
    """An operator of the plugin, by the name that saved symbols have for it."""

    def __init__(self, registry_name: str, name: str | None = None) -> None:
        self.registry_name = registry_name
        self.name = name or declarations.name_of(registry_name)

    def __call__(
        self,
        inputs: Mapping[str, Tensor],
        attributes: Attributes,
        name: str | None = None,
        attr: Mapping[str, str] | None = None,
        out: Any = None,
        *,
        first_only: bool = False,
    ) -> Any:
        """Returns one output bare, and several as a list unless `first_only`.

        Attributes that are None are left out. Among symbols, an input may be `NEW_VARIABLE`.
        """
        is_symbolic = not any(isinstance(value, mx.nd.NDArray) for value in inputs.values())
        if is_symbolic:
            name = symbols.scoped_name(name, self.name)
            inputs = {
                key: mx.sym.var(f"{name}_{key}") if value is NEW_VARIABLE else value
                for key, value in inputs.items()
            }
        self._check_kinds(inputs, mx.sym.Symbol if is_symbolic else mx.nd.NDArray)
        texts = {key: str(value) for key, value in attributes.items() if value is not None}
        if is_symbolic or mx.autograd.is_recording():
            inputs = self._prepare_gradients(inputs, texts)
        if is_symbolic:
            texts |= symbols.scoped_attributes(attr)
            result = symbols.create(self.registry_name, list(inputs.values()), texts, name)
        else:
            result = _run(self.registry_name, list(inputs.values()), texts)
        result = result[0] if first_only else result
        return result if is_symbolic or out is None else self._copy_to(out, result)

    def _check_kinds(self, inputs: Mapping[str, Tensor], kind: type) -> None:
        for key, value in inputs.items():
            if not isinstance(value, kind):
                raise TypeError(
                    f"{self.name}: inputs must be all NDArrays or all Symbols, "
                    f"got {type(value).__name__} for {key}"
                )

    def _prepare_gradients(
        self, inputs: Mapping[str, Tensor], texts: dict[str, str]
    ) -> Mapping[str, Tensor]:
        declared = declarations.inputs_of(self.registry_name, *texts.items())
        if len(declared) != len(inputs):
            return inputs  # The call is about to fail, with MXNet's usual error.
        prepared = dict(zip(declared, inputs.values(), strict=True))
        features = [x for x in declared if x.kind == Kind.FEATURES]
        # With a single feature input, MXNet drops an unwanted backward pass by itself.
        constants = [x for x in features if features[1:] and gradients.is_constant(prepared[x])]
        if constants:
            texts["no_grad"] = ",".join(x.name for x in constants)
        for x, value in prepared.items():
            if x.kind != Kind.FEATURES and gradients.needs_blocking(value, x.kind == Kind.GRAPH):
                prepared[x] = _block_gradient(value)
            elif x.kind == Kind.FEATURES and x not in constants:
                prepared[x] = gradients.identity_guard(value)
        return dict(zip(inputs, prepared.values(), strict=True))

    def _copy_to(self, out: Any, result: Any) -> Any:
        """Copying afterwards lets `out` be an input, and leaves it whole if the call fails."""
        targets = [out] if isinstance(out, mx.nd.NDArray) else list(out)
        results = result if isinstance(result, list) else [result]
        wanted, given = ([_describe(array) for array in arrays] for arrays in (results, targets))
        if wanted != given:
            raise ValueError(
                f"{self.name}: out must be {', '.join(wanted)}, got {', '.join(given)}"
            )
        results[0].wait_to_read()
        for source, target in zip(results, targets, strict=True):
            copy_into(target, source)
        return out


def copy_into(target: mx.nd.NDArray, source: mx.nd.NDArray) -> None:
    """`source.copyto(target)`, for arrays of any size."""
    if all(shape_of(source)):  # Outside np_shape mode, MXNet cannot copy an empty array.
        _run("_copy", [source], {}, out=target)


def _block_gradient(data: Tensor) -> Tensor:
    if isinstance(data, mx.sym.Symbol):
        return mx.sym.BlockGrad(data)
    if data.stype != "default" and data.ctx.device_type == "gpu":
        return data.detach()  # There, BlockGrad would make it dense, and so lose edge 0.
    return _run("BlockGrad", [data], {})


def _describe(array: object) -> str:
    if not isinstance(array, mx.nd.NDArray):
        return type(array).__name__
    return f"{array.stype} {array.dtype.__name__} {shape_of(array)}"


@functools.lru_cache(maxsize=256)
def _cached_op(
    thread: int, registry_name: str, num_inputs: int, *texts: tuple[str, str]
) -> mx.nd.CachedOp:
    """Each thread has its own, since a CachedOp is not safe to share."""
    inputs = [mx.sym.var(f"input{i}") for i in range(num_inputs)]
    name = registry_name.removeprefix("_contrib_")
    return mx.nd.CachedOp(symbols.create(registry_name, inputs, dict(texts), name))


def _run(
    registry_name: str, arrays: list[mx.nd.NDArray], texts: Mapping[str, str], out: Any = None
) -> Any:
    try:
        op = _cached_op(threading.get_ident(), registry_name, len(arrays), *texts.items())
        return op(*arrays, out=out)
    except MXNetError:
        # A CachedOp whose inference failed would answer the same arrays with another error.
        _cached_op.cache_clear()
        # Unlike a built-in, it also refuses to mix kinds of host memory, such as a DataLoader's.
        contexts = {array.ctx for array in arrays}
        if len(contexts) == 1 or any(ctx.device_type == "gpu" for ctx in contexts):
            raise
    return _run(registry_name, [array.as_in_context(arrays[0].ctx) for array in arrays], texts, out)
