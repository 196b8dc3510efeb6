"""DGL's names for each `gsddmm`, written out so that editors and type checkers can see them."""

from mxdgl.ops._sddmm import gsddmm
from mxdgl.ops._typed import Data


def u_add_v(g: Data, x: Data, y: Data) -> Data:
    """`x[source] + y[destination]` for each edge."""
    return gsddmm(g, "add", x, y, "u", "v")


def u_sub_v(g: Data, x: Data, y: Data) -> Data:
    """`x[source] - y[destination]` for each edge."""
    return gsddmm(g, "sub", x, y, "u", "v")


def u_mul_v(g: Data, x: Data, y: Data) -> Data:
    """`x[source] * y[destination]` for each edge."""
    return gsddmm(g, "mul", x, y, "u", "v")


def u_div_v(g: Data, x: Data, y: Data) -> Data:
    """`x[source] / y[destination]` for each edge."""
    return gsddmm(g, "div", x, y, "u", "v")


def u_dot_v(g: Data, x: Data, y: Data) -> Data:
    """`dot(x[source], y[destination])` for each edge."""
    return gsddmm(g, "dot", x, y, "u", "v")


def u_add_e(g: Data, x: Data, y: Data) -> Data:
    """`x[source] + y[edge]` for each edge."""
    return gsddmm(g, "add", x, y, "u", "e")


def u_sub_e(g: Data, x: Data, y: Data) -> Data:
    """`x[source] - y[edge]` for each edge."""
    return gsddmm(g, "sub", x, y, "u", "e")


def u_mul_e(g: Data, x: Data, y: Data) -> Data:
    """`x[source] * y[edge]` for each edge."""
    return gsddmm(g, "mul", x, y, "u", "e")


def u_div_e(g: Data, x: Data, y: Data) -> Data:
    """`x[source] / y[edge]` for each edge."""
    return gsddmm(g, "div", x, y, "u", "e")


def u_dot_e(g: Data, x: Data, y: Data) -> Data:
    """`dot(x[source], y[edge])` for each edge."""
    return gsddmm(g, "dot", x, y, "u", "e")


def v_add_u(g: Data, x: Data, y: Data) -> Data:
    """`x[destination] + y[source]` for each edge."""
    return gsddmm(g, "add", x, y, "v", "u")


def v_sub_u(g: Data, x: Data, y: Data) -> Data:
    """`x[destination] - y[source]` for each edge."""
    return gsddmm(g, "sub", x, y, "v", "u")


def v_mul_u(g: Data, x: Data, y: Data) -> Data:
    """`x[destination] * y[source]` for each edge."""
    return gsddmm(g, "mul", x, y, "v", "u")


def v_div_u(g: Data, x: Data, y: Data) -> Data:
    """`x[destination] / y[source]` for each edge."""
    return gsddmm(g, "div", x, y, "v", "u")


def v_dot_u(g: Data, x: Data, y: Data) -> Data:
    """`dot(x[destination], y[source])` for each edge."""
    return gsddmm(g, "dot", x, y, "v", "u")


def v_add_e(g: Data, x: Data, y: Data) -> Data:
    """`x[destination] + y[edge]` for each edge."""
    return gsddmm(g, "add", x, y, "v", "e")


def v_sub_e(g: Data, x: Data, y: Data) -> Data:
    """`x[destination] - y[edge]` for each edge."""
    return gsddmm(g, "sub", x, y, "v", "e")


def v_mul_e(g: Data, x: Data, y: Data) -> Data:
    """`x[destination] * y[edge]` for each edge."""
    return gsddmm(g, "mul", x, y, "v", "e")


def v_div_e(g: Data, x: Data, y: Data) -> Data:
    """`x[destination] / y[edge]` for each edge."""
    return gsddmm(g, "div", x, y, "v", "e")


def v_dot_e(g: Data, x: Data, y: Data) -> Data:
    """`dot(x[destination], y[edge])` for each edge."""
    return gsddmm(g, "dot", x, y, "v", "e")


def e_add_u(g: Data, x: Data, y: Data) -> Data:
    """`x[edge] + y[source]` for each edge."""
    return gsddmm(g, "add", x, y, "e", "u")


def e_sub_u(g: Data, x: Data, y: Data) -> Data:
    """`x[edge] - y[source]` for each edge."""
    return gsddmm(g, "sub", x, y, "e", "u")


def e_mul_u(g: Data, x: Data, y: Data) -> Data:
    """`x[edge] * y[source]` for each edge."""
    return gsddmm(g, "mul", x, y, "e", "u")


def e_div_u(g: Data, x: Data, y: Data) -> Data:
    """`x[edge] / y[source]` for each edge."""
    return gsddmm(g, "div", x, y, "e", "u")


def e_dot_u(g: Data, x: Data, y: Data) -> Data:
    """`dot(x[edge], y[source])` for each edge."""
    return gsddmm(g, "dot", x, y, "e", "u")


def e_add_v(g: Data, x: Data, y: Data) -> Data:
    """`x[edge] + y[destination]` for each edge."""
    return gsddmm(g, "add", x, y, "e", "v")


def e_sub_v(g: Data, x: Data, y: Data) -> Data:
    """`x[edge] - y[destination]` for each edge."""
    return gsddmm(g, "sub", x, y, "e", "v")


def e_mul_v(g: Data, x: Data, y: Data) -> Data:
    """`x[edge] * y[destination]` for each edge."""
    return gsddmm(g, "mul", x, y, "e", "v")


def e_div_v(g: Data, x: Data, y: Data) -> Data:
    """`x[edge] / y[destination]` for each edge."""
    return gsddmm(g, "div", x, y, "e", "v")


def e_dot_v(g: Data, x: Data, y: Data) -> Data:
    """`dot(x[edge], y[destination])` for each edge."""
    return gsddmm(g, "dot", x, y, "e", "v")


def copy_u(g: Data, x: Data) -> Data:
    """`x[source]` for each edge."""
    return gsddmm(g, "copy_lhs", x, None, "u")


def copy_v(g: Data, x: Data) -> Data:
    """`x[destination]` for each edge."""
    return gsddmm(g, "copy_lhs", x, None, "v")


def copy_e(g: Data, x: Data) -> Data:
    """`x[edge]` for each edge."""
    return gsddmm(g, "copy_lhs", x, None, "e")
