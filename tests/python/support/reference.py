"""Message passing in plain NumPy and float64, with every message written out."""

import numpy as np

OPS = {
    "add": (np.add, lambda x, y: (1, 1)),
    "sub": (np.subtract, lambda x, y: (1, -1)),
    "mul": (np.multiply, lambda x, y: (y, x)),
    "div": (np.divide, lambda x, y: (1 / y, -x / y**2)),
    "copy_lhs": (lambda x, y: x, lambda x, y: (1, 0)),
    "copy_rhs": (lambda x, y: y, lambda x, y: (0, 1)),
}
REDUCERS = ("sum", "mean", "max", "min")


def align(*arrays):
    """Gives the arrays one rank, by adding axes after the first."""
    rank = max(x.ndim for x in arrays)
    return [x.astype(float).reshape(len(x), *[1] * (rank - x.ndim), *x.shape[1:]) for x in arrays]


def reduce_rows(reducer, messages, groups, num_groups):
    """The reduced rows, and the derivative of its row with respect to each message."""
    result = np.zeros((num_groups, *messages.shape[1:]))
    shares = np.zeros(messages.shape)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        result[group] = getattr(np, reducer)(messages[members], axis=0)
        if reducer in ("sum", "mean"):
            shares[members] = 1 if reducer == "sum" else 1 / len(members)
        else:
            winner = getattr(np, f"arg{reducer}")(messages[members], axis=0)
            shares[members] = np.equal.outer(np.arange(len(members)), winner)
    return result, shares


def scatter(gradients, rows, like):
    """Sums per-edge gradients into the rows of `like`, and over the axes that it broadcast."""
    shape = align(like, gradients)[0].shape
    axes = tuple(axis for axis in range(1, len(shape)) if shape[axis] == 1)
    total = np.zeros(shape)
    np.add.at(total, rows, gradients.sum(axis=axes, keepdims=True))
    return total.reshape(like.shape)


def spmm(src, dst, num_dst, op, reducer, lhs, rhs, upstream=None, edge_ids=None):
    """The result, and with `upstream` also the gradients of the operands that `op` uses."""
    edge_ids = np.arange(len(src)) if edge_ids is None else edge_ids
    used = [op != "copy_rhs", op != "copy_lhs"]
    x, y = align(
        lhs[src] if used[0] else np.ones(len(src)), rhs[edge_ids] if used[1] else np.ones(len(src))
    )
    function, derivatives = OPS[op]
    result, shares = reduce_rows(reducer, function(x, y), dst, num_dst)
    if upstream is None:
        return result
    flow = shares * upstream.astype(float)[dst]
    operands = zip(used, derivatives(x, y), (src, edge_ids), (lhs, rhs), strict=True)
    return result, [scatter(flow * d, rows, like) for use, d, rows, like in operands if use]
