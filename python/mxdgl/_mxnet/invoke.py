"""Calls the plugin's operators, on NDArrays and Symbols alike.

An imperative call goes through a kept CachedOp, because MXNet's usual path refuses any array of
2^31 elements and counts a graph as rows x columns.
"""

import functools
import threading
from collections.abc import Collection, Mapping
from typing import Any

import mxnet as mx
from mxdgl._mxnet import amp, declarations, gradients, symbols
from mxdgl._mxnet.arrays import Tensor, shape_of
from mxdgl._mxnet.declarations import Input, Kind
from mxdgl._mxnet.host_memory import in_plain_memory, is_shared_or_pinned
from mxdgl._mxnet.numpy_mode import NUMPY_TYPES, as_legacy, in_current_mode
from mxnet.base import MXNetError

Attributes = Mapping[str, object]

NEW_VARIABLE = object()
MAX_INPUTS = 4096


class Operator:
    """An operator of the plugin, by the name that saved symbols have for it."""

    def __init__(
        self, registry_name: str, name: str | None = None, *, is_product: bool = False
    ) -> None:
        self.registry_name, self._is_product = registry_name, is_product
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
        no_grad: Collection[str] = (),
    ) -> Any:
        """Returns one output bare, and several as a list unless `first_only`.

        Attributes that are None are left out. Among symbols, an input may be `NEW_VARIABLE`, and
        those that `no_grad` names get no gradient from this operator. Under `set_np`, the results
        are `mx.np` arrays if any input is one.
        """
        is_symbolic = not any(isinstance(value, mx.nd.NDArray) for value in inputs.values())
        if is_symbolic:
            name = symbols.scoped_name(name, self.name)
            inputs = {
                key: mx.sym.var(f"{name}_{key}") if value is NEW_VARIABLE else value
                for key, value in inputs.items()
            }
        has_numpy = self._check_kinds(inputs, mx.sym.Symbol if is_symbolic else mx.nd.NDArray)
        texts = {key: str(value) for key, value in attributes.items() if value is not None}
        arrays = list((as_legacy(inputs) if has_numpy else inputs).values())
        if amp.is_on():
            self._cast_for_amp(arrays, texts)
        if is_symbolic or mx.autograd.is_recording():
            self._prepare_gradients(arrays, texts, no_grad)
        if is_symbolic:
            texts |= symbols.scoped_attributes(attr)
            result = symbols.create(self.registry_name, arrays, texts, name)
        else:
            result = _run(self.registry_name, arrays, texts)
        result = result[0] if first_only else result
        if not (is_symbolic or out is None):
            return self._copy_to(out, result)
        return in_current_mode(result) if has_numpy else result

    def _check_kinds(self, inputs: Mapping[str, Tensor], kind: type) -> bool:
        """Returns whether any input belongs to `mx.np`."""
        has_numpy = False
        for key, value in inputs.items():
            if not isinstance(value, kind):
                raise TypeError(
                    f"{self.name}: inputs must be all NDArrays or all Symbols, "
                    f"got {type(value).__name__} for {key}"
                )
            has_numpy = has_numpy or isinstance(value, NUMPY_TYPES)
        return has_numpy

    def _declared(self, arrays: list[Tensor], texts: Mapping[str, str]) -> list[Input]:
        """The declared inputs, or [] if the call is invalid, so that MXNet reports the error."""
        declared = declarations.inputs_of(self.registry_name, *texts.items())
        return declared if len(declared) == len(arrays) else []

    def _cast_for_amp(self, arrays: list[Tensor], texts: Mapping[str, str]) -> None:
        places = [x.position for x in self._declared(arrays, texts) if x.kind == Kind.FEATURES]
        cast = amp.cast([arrays[i] for i in places], self._is_product) if places else []
        for i, array in zip(places, cast, strict=True):
            arrays[i] = array

    def _prepare_gradients(
        self, arrays: list[Tensor], texts: dict[str, str], no_grad: Collection[str]
    ) -> None:
        declared = self._declared(arrays, texts)
        # With a single feature input, MXNet drops an unwanted backward pass by itself.
        may_skip = sum(x.kind == Kind.FEATURES for x in declared) > 1
        names: dict[str, list[str]] = {"no_grad": [], "guards": []}
        for i, name, kind in declared:
            array = arrays[i]
            if kind != Kind.FEATURES:
                if kind != Kind.STATE and gradients.needs_blocking(array, kind == Kind.GRAPH):
                    arrays[i] = _block_gradient(array)
                continue
            is_constant = may_skip and gradients.is_constant(array)
            if is_constant or name in no_grad:
                names["no_grad"].append(name)
            if (guard := gradients.variable_guard(array)) is not None:
                names["guards"].append(name)
                arrays.append(guard)
            elif not is_constant:
                arrays[i] = (_block_gradient if name in no_grad else gradients.identity_guard)(
                    array
                )
        texts |= {key: ",".join(value) for key, value in names.items() if value}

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
        return symbols.builtin("BlockGrad", data)
    if data.stype != "default" and data.ctx.device_type == "gpu":
        return data.detach()  # There, BlockGrad would make it dense, and so lose edge 0.
    return _run("BlockGrad", [data], {})


def _describe(array: object) -> str:
    if not isinstance(array, mx.nd.NDArray):
        return type(array).__name__
    return f"{array.stype} {array.as_nd_ndarray().dtype.__name__} {shape_of(array)}"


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
        # Unlike a built-in, a CachedOp refuses to mix kinds of host memory, such as a loader's.
        if len({array.ctx for array in arrays}) == 1 or not any(map(is_shared_or_pinned, arrays)):
            _cached_op.cache_clear()  # One whose inference failed would next give another error.
            raise
    return _run(registry_name, in_plain_memory(arrays), texts, out)
