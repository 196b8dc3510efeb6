"""Reads what `torch.save` wrote, without PyTorch. Tensors become NumPy arrays.

Both forms hold a pickle in which a tensor refers to its storage by a key. The zip form has a
member for each storage. The legacy form, from before PyTorch 1.6, appends them to the pickle.
"""

import collections
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.io._unpickler import ArrayUnpickler

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
_STORAGE_TYPES = {
    "Bool": "?",
    "Byte": "u1",
    "Char": "i1",
    "Short": "<i2",
    "Int": "<i4",
    "Long": "<i8",
    "Half": "<f2",
    "Float": "<f4",
    "Double": "<f8",
}


def read_torch_file(path: Path) -> Any:
    with path.open("rb") as file:
        try:
            is_zip = file.peek(2).startswith(b"PK")
            return _read_zip(file) if is_zip else _read_legacy(file)
        except Exception as error:  # A damaged pickle can raise nearly anything.
            raise ValueError(
                f"{path} is cut short, damaged or not a torch.save of arrays: {error}"
            ) from error


def _read_zip(file: IO[bytes]) -> Any:
    with zipfile.ZipFile(file) as archive:
        root = archive.namelist()[0].partition("/")[0]
        order = f"{root}/byteorder"
        _require_little_endian(order not in archive.namelist() or archive.read(order) == b"little")
        with archive.open(f"{root}/data.pkl") as member:
            unpickler = _TensorUnpickler(member)
            content = unpickler.load()
        for key, storage in unpickler.storages.items():
            _fill(storage, archive.read(f"{root}/data/{key}"))
    return content


def _read_legacy(file: IO[bytes]) -> Any:
    def load_plain() -> Any:
        return ArrayUnpickler(file, {}).load()

    if load_plain() != _LEGACY_MAGIC:
        raise ValueError("it does not start as PyTorch's files do")
    _version, system = load_plain(), load_plain()
    _require_little_endian(system["little_endian"])
    unpickler = _TensorUnpickler(file)
    content, keys = unpickler.load(), load_plain()
    if set(keys) != set(unpickler.storages):
        raise ValueError("its storages are not those of its tensors")
    for storage in map(unpickler.storages.__getitem__, keys):
        file.read(8)  # The length, which the pickle gave already.
        _fill(storage, file.read(storage.nbytes))
    return content


def _require_little_endian(is_little_endian: bool) -> None:
    if not is_little_endian:
        raise ValueError("it was written on a big-endian machine")


def _fill(storage: NumpyArray, data: bytes) -> None:
    if len(data) != storage.nbytes:
        raise ValueError(f"a tensor's storage must have {storage.nbytes} bytes, got {len(data)}")
    storage[:] = np.frombuffer(data, storage.dtype)


def _view(storage: NumpyArray, offset: int, shape: Any, strides: Any, *_: Any) -> NumpyArray:
    if 0 in shape:
        return np.empty(shape, storage.dtype)
    # NumPy refuses a view that leaves its buffer, unless the buffer is empty.
    if not storage.size or offset < 0:
        raise ValueError("a tensor must lie within its storage")
    size = storage.itemsize
    return np.ndarray(shape, storage.dtype, storage, offset * size, [x * size for x in strides])


class _TensorUnpickler(ArrayUnpickler):
    """Makes tensors as views of `storages`, which the caller fills afterwards."""

    def __init__(self, file: IO[bytes]) -> None:
        allowed: dict[tuple[str, str], Any] = {
            ("collections", "OrderedDict"): collections.OrderedDict,
            ("torch._utils", "_rebuild_tensor_v2"): _view,
            **{("torch", f"{name}Storage"): name for name in _STORAGE_TYPES},
        }
        super().__init__(file, allowed)
        self.storages: dict[str, NumpyArray] = {}

    def persistent_load(self, reference: Any) -> NumpyArray:
        _, kind, key, _device, length, *_ = reference
        if key not in self.storages:
            self.storages[key] = np.zeros(length, _STORAGE_TYPES[kind])
        return self.storages[key]
