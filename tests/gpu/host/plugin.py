"""MXNet's side of the extension interface, whose other side is lib_api.cc."""

import ctypes
import os
from collections.abc import Iterable, Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_uint, c_void_p
from dataclasses import dataclass
from typing import Any

from gpu.host.devices import Device
from gpu.host.tensors import DTYPES, Part, Tensor

MXNET_VERSION = 10901
_SparseMalloc = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_int, c_int, *[POINTER(c_void_p)] * 3)


class OperatorError(Exception):
    """The plugin's own message."""


def _array(kind: Any, values: Iterable[Any]) -> Any:
    listed = list(values)
    return (kind * len(listed))(*listed)


def _shapes(kind: Any, tensors: Sequence[Tensor]) -> tuple[Any, Any]:
    lengths = _array(POINTER(kind), (_array(kind, tensor.shape) for tensor in tensors))
    return lengths, _array(c_int, (len(tensor.shape) for tensor in tensors))


def _address(part: Part | None) -> int | None:
    return part.memory.address if part else None


@dataclass
class _Functions:
    forward: dict[str, c_void_p]
    backward: dict[str, c_void_p]
    parse: c_void_p
    infer_type: c_void_p
    infer_storage: c_void_p
    infer_shape: c_void_p


class Plugin:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.abspath(path)
        self.library = ctypes.CDLL(self.path)
        self.call("initialize", MXNET_VERSION)
        self.functions = dict(map(self._read_entry, range(self.library._opRegSize())))

    def call(self, function: str, *arguments: object) -> None:
        if not getattr(self.library, function)(*arguments):
            message = c_char_p()
            self.library._msgGet(0, byref(message))
            raise OperatorError((message.value or b"").decode())

    def _read_entry(self, index: int) -> tuple[str, _Functions]:
        name = c_char_p()
        # Forward, backward and stateful functions, each as devices, pointers and a count.
        lists = [(POINTER(c_char_p)(), POINTER(c_void_p)(), c_int()) for _ in range(3)]
        rules = [c_void_p() for _ in range(5)]
        results = [name, c_int(), *(item for triple in lists for item in triple), *rules]
        self.library._opRegGet(index, *map(byref, results))
        forward, backward, _ = (
            {devices[i].decode(): c_void_p(pointers[i]) for i in range(count.value)}
            for devices, pointers, count in lists
        )
        short_name = (name.value or b"").decode().removeprefix("_contrib_").removeprefix("mxdgl_")
        return short_name, _Functions(forward, backward, *rules[:4])


class Operator:
    """`name` is the registry's, without `_contrib_` and `mxdgl_`."""

    def __init__(self, plugin: Plugin, device: Device, name: str, **attributes: object) -> None:
        self.plugin, self.device, self._functions = plugin, device, plugin.functions[name]
        keys = _array(c_char_p, (key.encode() for key in attributes))
        values = _array(c_char_p, (str(value).encode() for value in attributes.values()))
        self.attributes = keys, values, len(attributes)
        counts = c_int(), c_int()
        self._ask("ParseAttrs", self._functions.parse, *map(byref, counts))
        self._num_inputs, self._num_outputs = (count.value for count in counts)

    def forward(self, arrays: Sequence[Any]) -> "Call":
        inputs = [Tensor.of(self.device, array) for array in arrays]
        if len(inputs) != self._num_inputs:
            raise OperatorError(f"host: needs {self._num_inputs} inputs, got {len(inputs)}")
        codes = [DTYPES.index(tensor.dtype.name) for tensor in inputs]
        types = self._infer("InferType", self._functions.infer_type, codes, self._num_outputs)
        kinds = zip(
            self._storage(inputs, self._num_outputs), self._infer_shapes(inputs), types, strict=True
        )
        outputs = [
            Tensor.output(self.device, storage, shape, DTYPES[code])
            for storage, shape, code in kinds
        ]
        return Call(self, self._functions.forward[self.device.kind], inputs, outputs)

    def backward(self, forward: "Call", upstream: Any) -> "Call":
        """`upstream` is the gradient of the first output, or a list of those of all."""
        given = [
            Tensor.of(self.device, x)
            for x in (upstream if isinstance(upstream, list) else [upstream])
        ]
        inputs = [*given, *forward.outputs[len(given) :], *forward.inputs, *forward.outputs]
        kinds = zip(self._storage(inputs, self._num_inputs), forward.inputs, strict=True)
        outputs = [Tensor.output(self.device, storage, x.shape, x.dtype) for storage, x in kinds]
        return Call(self, self._functions.backward[self.device.kind], inputs, outputs)

    def _ask(self, step: str, function: c_void_p, *arguments: object) -> None:
        self.plugin.call(f"_opCall{step}", function, *self.attributes, *arguments)

    def _infer(self, step: str, function: c_void_p, codes: list[int], count: int) -> list[int]:
        results = _array(c_int, [-1] * count)
        self._ask(step, function, _array(c_int, codes), len(codes), results, count)
        return list(results)

    def _storage(self, inputs: Sequence[Tensor], count: int) -> list[int]:
        codes = [tensor.storage for tensor in inputs]
        return self._infer("InferSType", self._functions.infer_storage, codes, count)

    def _infer_shapes(self, inputs: Sequence[Tensor]) -> list[tuple[int, ...]]:
        sides = [(POINTER(POINTER(c_uint))(), POINTER(c_int)()) for _ in range(2)]
        results = [byref(pointer) for side in sides for pointer in side]
        arguments = *_shapes(c_uint, inputs), len(inputs), *results, self._num_outputs
        self._ask("InferShape", self._functions.infer_shape, *arguments)
        shapes = [tuple(sides[1][0][i][: sides[1][1][i]]) for i in range(self._num_outputs)]
        for (lengths, ranks), count in zip(sides, (len(inputs), self._num_outputs), strict=True):
            for block in (*lengths[:count], lengths, ranks):
                self.plugin.library._opCallFree(block)
        return shapes


class Call:
    """One direction of an operator with its arrays. It may be run again and again."""

    def __init__(
        self, operator: Operator, function: c_void_p, inputs: list[Tensor], outputs: list[Tensor]
    ) -> None:
        self.inputs, self.outputs = inputs, outputs
        self._plugin, self._device = operator.plugin, operator.device

        def make_room(_: int, index: int, entries: int, indptr_length: int, *results: Any) -> None:
            tensor = outputs[index]
            tensor.make_room(entries, indptr_length)
            parts = tensor.values, tensor.indices, tensor.indptr
            for result, part in zip(results, parts, strict=True):
                result[0] = _address(part)

        self._arguments = [function, *operator.attributes]
        self._arguments += [*self._describe(inputs), *self._describe(outputs)]
        self._arguments += [None, None, None, None, c_void_p(self._device.stream)]
        self._arguments += [_SparseMalloc(make_room), None]
        for kind, read in (
            (c_int, lambda x: x.storage),
            (c_void_p, lambda x: _address(x.indices)),
            (c_void_p, lambda x: _address(x.indptr)),
            (c_int64, lambda x: x.indices.shape[0] if x.indices else 0),
            (c_int64, lambda x: x.indptr.shape[0] if x.indptr else 0),
        ):
            self._arguments += [_array(kind, map(read, side)) for side in (inputs, outputs)]

    def __call__(self) -> "Call":
        # MXNet too passes the device's own generator twice.
        generator = c_void_p(self._device.generator.address)
        self._plugin.call("_opCallFCompute", *self._arguments, generator, generator)
        return self

    def results(self) -> list[Any]:
        return [tensor.get() for tensor in self.outputs]

    def _describe(self, tensors: list[Tensor]) -> list[Any]:
        count = len(tensors)
        return [
            *_shapes(c_int64, tensors),
            _array(c_void_p, (_address(tensor.values) for tensor in tensors)),
            _array(c_int, (DTYPES.index(tensor.dtype.name) for tensor in tensors)),
            _array(c_size_t, [0] * count),
            _array(c_char_p, [self._device.kind.encode()] * count),
            _array(c_int, [0] * count),
            count,
        ]
