from mxdgl.ops._spmm import spmm
from mxdgl.ops._typed import Data


def gspmm(g: Data, op: str, reduce_op: str, lhs_data: Data | None, rhs_data: Data | None) -> Data:
    """`spmm` with DGL's argument order. `lhs_data` belongs to sources, and `rhs_data` to edges."""
    return spmm(g, lhs_data, rhs_data, op, reduce_op)
