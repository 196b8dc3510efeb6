"""What the plugin says about its operators, which are declared only in C++."""

import ctypes
import enum
import functools
from typing import NamedTuple

from mxdgl._mxnet.plugin import LIBRARY, check

Kind = enum.Enum("Kind", ["GRAPH", "VECTOR", "FEATURES", "STATE"], start=0)
"""As in operator.h. Only features have gradients."""

_Visitor = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int)


class Input(NamedTuple):
    position: int
    name: str
    kind: Kind


def name_of(registry_name: str) -> str:
    name = ctypes.c_char_p()
    check(LIBRARY.mxdgl_operator_name(registry_name.encode(), ctypes.byref(name)))
    return (name.value or b"").decode()


@functools.cache
def is_declared(registry_name: str) -> bool:
    """Whether the operator is the plugin's."""
    try:
        return bool(name_of(registry_name))
    except ValueError:
        return False


@functools.lru_cache(maxsize=256)
def inputs_of(registry_name: str, *attributes: tuple[str, str]) -> list[Input]:
    """The inputs that go with these attributes. There are none if the attributes are invalid."""
    inputs: list[Input] = []
    texts = [text.encode() for attribute in attributes for text in attribute]
    LIBRARY.mxdgl_operator_inputs(
        registry_name.encode(),
        (ctypes.c_char_p * len(texts))(*texts),
        len(attributes),
        _Visitor(lambda name, kind: inputs.append(Input(len(inputs), name.decode(), Kind(kind)))),
    )
    return inputs
