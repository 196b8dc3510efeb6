"""Puts functions in mx.nd.contrib and mx.sym.contrib, and keeps them there."""

import functools
from collections.abc import Callable
from typing import Any

import mxnet as mx


def publish(*operators: Callable[..., Any]) -> None:
    functions = {operator.__name__: operator for operator in operators}

    def assign() -> None:
        for module in (mx.nd.contrib, mx.sym.contrib, mx.contrib.ndarray, mx.contrib.symbol):
            vars(module).update(functions)
            module.__all__.extend(name for name in functions if name not in module.__all__)

    # Loading any extension generates every operator's function again, over ours.
    generate = mx.library._init_op_module

    @functools.wraps(generate)
    def generate_and_assign(*args: Any) -> None:
        generate(*args)
        assign()

    mx.library._init_op_module = generate_and_assign
    assign()
