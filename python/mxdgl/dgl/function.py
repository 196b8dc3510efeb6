"""The built-in message and reduce functions. Each names features, and runs as an operator.

In a name, u stands for the source, v for the destination and e for the edge.
"""

from collections.abc import Callable
from dataclasses import dataclass


class BuiltinFunction:
    """The base class of what this module's functions return."""


@dataclass(frozen=True)
class MessageFunction(BuiltinFunction):
    """`op` of one or two operands, each a target and a feature's name, gives `out_field`."""

    op: str
    operands: tuple[tuple[str, str], ...]
    out_field: str

    @property
    def name(self) -> str:
        targets = [target for target, _ in self.operands]
        return "_".join([*targets[:-1], self.op, targets[-1]])


@dataclass(frozen=True)
class ReduceFunction(BuiltinFunction):
    """The reduction `name` of the messages `msg_field` gives `out_field`."""

    name: str
    msg_field: str
    out_field: str


def copy_u(u: str, out: str) -> MessageFunction:
    """The message is the source's feature `u`."""
    return MessageFunction("copy", (("u", u),), out)


def copy_e(e: str, out: str) -> MessageFunction:
    """The message is the edge's feature `e`."""
    return MessageFunction("copy", (("e", e),), out)


def _binary(lhs: str, op: str, rhs: str) -> Callable[[str, str, str], MessageFunction]:
    def message(lhs_field: str, rhs_field: str, out: str) -> MessageFunction:
        """The message combines two features, whose rows broadcast as in NumPy."""
        return MessageFunction(op, ((lhs, lhs_field), (rhs, rhs_field)), out)

    message.__name__ = message.__qualname__ = f"{lhs}_{op}_{rhs}"
    return message


def _reduction(name: str) -> Callable[[str, str], ReduceFunction]:
    def reduce(msg: str, out: str) -> ReduceFunction:
        """Each node reduces its messages. A node without any gets 0."""
        return ReduceFunction(name, msg, out)

    reduce.__name__ = reduce.__qualname__ = name
    return reduce


u_add_v = _binary("u", "add", "v")
u_sub_v = _binary("u", "sub", "v")
u_mul_v = _binary("u", "mul", "v")
u_div_v = _binary("u", "div", "v")
u_dot_v = _binary("u", "dot", "v")
u_add_e = _binary("u", "add", "e")
u_sub_e = _binary("u", "sub", "e")
u_mul_e = _binary("u", "mul", "e")
u_div_e = _binary("u", "div", "e")
u_dot_e = _binary("u", "dot", "e")
v_add_u = _binary("v", "add", "u")
v_sub_u = _binary("v", "sub", "u")
v_mul_u = _binary("v", "mul", "u")
v_div_u = _binary("v", "div", "u")
v_dot_u = _binary("v", "dot", "u")
v_add_e = _binary("v", "add", "e")
v_sub_e = _binary("v", "sub", "e")
v_mul_e = _binary("v", "mul", "e")
v_div_e = _binary("v", "div", "e")
v_dot_e = _binary("v", "dot", "e")
e_add_u = _binary("e", "add", "u")
e_sub_u = _binary("e", "sub", "u")
e_mul_u = _binary("e", "mul", "u")
e_div_u = _binary("e", "div", "u")
e_dot_u = _binary("e", "dot", "u")
e_add_v = _binary("e", "add", "v")
e_sub_v = _binary("e", "sub", "v")
e_mul_v = _binary("e", "mul", "v")
e_div_v = _binary("e", "div", "v")
e_dot_v = _binary("e", "dot", "v")

sum = _reduction("sum")
mean = _reduction("mean")
max = _reduction("max")
min = _reduction("min")
