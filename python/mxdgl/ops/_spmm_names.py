"""DGL's names for each `gspmm`, written out so that editors and type checkers can see them."""

from mxdgl.ops._spmm import gspmm
from mxdgl.ops._typed import Data


def u_add_e_sum(g: Data, x: Data, y: Data) -> Data:
    """The sum of `x[source] + y[edge]` over each destination's edges."""
    return gspmm(g, "add", "sum", x, y)


def u_add_e_mean(g: Data, x: Data, y: Data) -> Data:
    """The mean of `x[source] + y[edge]` over each destination's edges."""
    return gspmm(g, "add", "mean", x, y)


def u_add_e_max(g: Data, x: Data, y: Data) -> Data:
    """The maximum of `x[source] + y[edge]` over each destination's edges."""
    return gspmm(g, "add", "max", x, y)


def u_add_e_min(g: Data, x: Data, y: Data) -> Data:
    """The minimum of `x[source] + y[edge]` over each destination's edges."""
    return gspmm(g, "add", "min", x, y)


def u_sub_e_sum(g: Data, x: Data, y: Data) -> Data:
    """The sum of `x[source] - y[edge]` over each destination's edges."""
    return gspmm(g, "sub", "sum", x, y)


def u_sub_e_mean(g: Data, x: Data, y: Data) -> Data:
    """The mean of `x[source] - y[edge]` over each destination's edges."""
    return gspmm(g, "sub", "mean", x, y)


def u_sub_e_max(g: Data, x: Data, y: Data) -> Data:
    """The maximum of `x[source] - y[edge]` over each destination's edges."""
    return gspmm(g, "sub", "max", x, y)


def u_sub_e_min(g: Data, x: Data, y: Data) -> Data:
    """The minimum of `x[source] - y[edge]` over each destination's edges."""
    return gspmm(g, "sub", "min", x, y)


def u_mul_e_sum(g: Data, x: Data, y: Data) -> Data:
    """The sum of `x[source] * y[edge]` over each destination's edges."""
    return gspmm(g, "mul", "sum", x, y)


def u_mul_e_mean(g: Data, x: Data, y: Data) -> Data:
    """The mean of `x[source] * y[edge]` over each destination's edges."""
    return gspmm(g, "mul", "mean", x, y)


def u_mul_e_max(g: Data, x: Data, y: Data) -> Data:
    """The maximum of `x[source] * y[edge]` over each destination's edges."""
    return gspmm(g, "mul", "max", x, y)


def u_mul_e_min(g: Data, x: Data, y: Data) -> Data:
    """The minimum of `x[source] * y[edge]` over each destination's edges."""
    return gspmm(g, "mul", "min", x, y)


def u_div_e_sum(g: Data, x: Data, y: Data) -> Data:
    """The sum of `x[source] / y[edge]` over each destination's edges."""
    return gspmm(g, "div", "sum", x, y)


def u_div_e_mean(g: Data, x: Data, y: Data) -> Data:
    """The mean of `x[source] / y[edge]` over each destination's edges."""
    return gspmm(g, "div", "mean", x, y)


def u_div_e_max(g: Data, x: Data, y: Data) -> Data:
    """The maximum of `x[source] / y[edge]` over each destination's edges."""
    return gspmm(g, "div", "max", x, y)


def u_div_e_min(g: Data, x: Data, y: Data) -> Data:
    """The minimum of `x[source] / y[edge]` over each destination's edges."""
    return gspmm(g, "div", "min", x, y)


def copy_u_sum(g: Data, x: Data) -> Data:
    """The sum of `x[source]` over each destination's edges."""
    return gspmm(g, "copy_lhs", "sum", x, None)


def copy_u_mean(g: Data, x: Data) -> Data:
    """The mean of `x[source]` over each destination's edges."""
    return gspmm(g, "copy_lhs", "mean", x, None)


def copy_u_max(g: Data, x: Data) -> Data:
    """The maximum of `x[source]` over each destination's edges."""
    return gspmm(g, "copy_lhs", "max", x, None)


def copy_u_min(g: Data, x: Data) -> Data:
    """The minimum of `x[source]` over each destination's edges."""
    return gspmm(g, "copy_lhs", "min", x, None)


def copy_e_sum(g: Data, x: Data) -> Data:
    """The sum of `x[edge]` over each destination's edges."""
    return gspmm(g, "copy_rhs", "sum", None, x)


def copy_e_mean(g: Data, x: Data) -> Data:
    """The mean of `x[edge]` over each destination's edges."""
    return gspmm(g, "copy_rhs", "mean", None, x)


def copy_e_max(g: Data, x: Data) -> Data:
    """The maximum of `x[edge]` over each destination's edges."""
    return gspmm(g, "copy_rhs", "max", None, x)


def copy_e_min(g: Data, x: Data) -> Data:
    """The minimum of `x[edge]` over each destination's edges."""
    return gspmm(g, "copy_rhs", "min", None, x)
