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
ADD_RELU = (lambda x, y: np.maximum(x + y, 0), lambda x, y: (x + y > 0,) * 2)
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
    function, derivatives = ADD_RELU if op == "add_relu" else OPS[op]
    result, shares = reduce_rows(reducer, function(x, y), dst, num_dst)
    if upstream is None:
        return result
    grad = shares * upstream.astype(float)[dst]
    operands = zip(used, derivatives(x, y), (src, edge_ids), (lhs, rhs), strict=True)
    return result, [scatter(grad * d, rows, like) for use, d, rows, like in operands if use]


def sddmm(src, dst, op, lhs, rhs, targets, upstream=None):
    """The result, and with `upstream` also the gradients of the operands that `op` uses."""
    rows = [{"u": src, "v": dst, "e": np.arange(len(src))}[target] for target in targets]
    used = [op != "copy_rhs", op != "copy_lhs"]
    x, y = align(
        *(
            z[at] if use else np.ones(len(src))
            for z, at, use in zip((lhs, rhs), rows, used, strict=True)
        )
    )
    function, derivatives = OPS["mul" if op == "dot" else op]
    messages = function(x, y)
    result = messages.sum(axis=-1, keepdims=True) if op == "dot" and messages.ndim > 1 else messages
    if upstream is None:
        return result
    grad = np.broadcast_to(upstream.astype(float), messages.shape)
    operands = zip(used, derivatives(x, y), rows, (lhs, rhs), strict=True)
    return result, [scatter(grad * d, at, like) for use, d, at, like in operands if use]


def softmax(logits, groups, upstream=None):
    """The softmax of the rows in each group, and with `upstream` also the gradient."""
    logits, count = logits.astype(float), groups.max(initial=0) + 1
    powers = np.exp(logits - reduce_rows("max", logits, groups, count)[0][groups])
    result = powers / reduce_rows("sum", powers, groups, count)[0][groups]
    if upstream is None:
        return result
    mean = reduce_rows("sum", result * upstream, groups, count)[0][groups]
    return result, [result * (upstream - mean)]


def attention(src, dst, num_dst, feat, src_score, dst_score, slope=0.2, mask=1):
    """The result and the weights."""
    scores = src_score.astype(float)[src] + dst_score[dst]
    weights = softmax(np.where(scores > 0, scores, slope * scores), dst) * mask
    return reduce_rows("sum", weights * feat[src], dst, num_dst)[0], weights


def vector_attention(src, dst, query, key, third, edges=(), slope=None, scale=1, upstream=None):
    """The result and the weights, or with `upstream` the result and the gradients.

    With a `slope`, the attention is additive, and `third` is its vector. Otherwise that is the
    values. `edges` are the edges' features and their matrix.
    """
    q, k, is_dot = query.astype(float)[dst], key.astype(float)[src], slope is None
    feat, matrix = (x.astype(float) for x in edges or (k[:, 0, :0], np.zeros((key[0].size, 0))))
    p = (feat @ matrix.T).reshape(k.shape)
    slopes = 1 if is_dot else np.where(q + k + p > 0, 1, slope)
    terms = scale * q * (k + p) if is_dot else third * slopes * (q + k + p)
    scores, messages = terms.sum(axis=2, keepdims=True), third[src] + p if is_dot else k
    weights = softmax(scores, dst)
    result = reduce_rows("sum", weights * messages, dst, len(query))[0]
    if upstream is None:
        return result, weights
    grad = upstream.astype(float)[dst]
    by_score = softmax(scores, dst, (grad * messages).sum(axis=2, keepdims=True))[1][0]
    if is_dot:
        by_q, by_k = by_score * scale * (k + p), by_score * scale * q
        by_p, by_third = by_k + weights * grad, scatter(weights * grad, src, third)
    else:
        by_q = by_p = by_score * third * slopes
        by_k = by_q + weights * grad
        by_third = (by_score * slopes * (q + k + p)).sum(axis=0, keepdims=True)
    by_p = by_p.reshape(len(src), len(matrix))
    by_edges = [by_p @ matrix, by_p.T @ feat] if edges else []
    return result, [scatter(by_q, dst, query), scatter(by_k, src, key), by_third, *by_edges]


def relational_spmm(src, dst, num_dst, feat, weight, etypes, norm, upstream=None):
    """`weight` has blocks. The gradients are those of the features, the weight and the norm."""
    x = feat.astype(float)[src].reshape(len(src), *weight.shape[1:3])
    matrices, scale = weight.astype(float)[etypes], norm.astype(float)[:, None, None]
    messages = np.einsum("ebk,ebkm->ebm", x, matrices)
    result = reduce_rows("sum", messages * scale, dst, num_dst)[0].reshape(num_dst, -1)
    if upstream is None:
        return result
    grad = upstream.astype(float)[dst].reshape(messages.shape)
    by_x = np.einsum("ebm,ebkm->ebk", grad * scale, matrices).reshape(len(src), feat.shape[1])
    by_matrix = np.einsum("ebk,ebm->ebkm", x, grad * scale)
    by_norm = (grad * messages).sum(axis=(1, 2))
    return result, [scatter(by_x, src, feat), scatter(by_matrix, etypes, weight), by_norm]


def pairwise(a, b, metric, matrices=None, ids=None, upstream=None):
    """The result, and with `upstream` also the gradients of `a`, `b` and any `matrices`."""
    x, y = a.astype(float)[:, :, None], b.astype(float)[:, None]
    if matrices is not None:
        own = matrices.astype(float)[ids].reshape(*a.shape[:2], *matrices.shape[1:])
        y = y @ own
    difference = x - y
    lengths = {
        "dot": lambda: 1,
        "l1": lambda: np.abs(difference),
        "l2": lambda: np.linalg.norm(difference, axis=-1, keepdims=True),
        "modulus": lambda: np.tile(np.hypot(*np.split(difference, 2, axis=-1)), 2),
    }[metric]()
    slope = difference / np.where(lengths == 0, 1, lengths)
    result = (x * y if metric == "dot" else difference * slope).sum(axis=-1)
    if upstream is None:
        return result
    by_x, by_y = (upstream[..., None] * d for d in ((y, x) if metric == "dot" else (slope, -slope)))
    if matrices is None:
        return result, [by_x.sum(axis=2), by_y.sum(axis=1)]
    by_matrix = np.einsum("cnk,csnd->cskd", b, by_y).reshape(len(ids), *matrices.shape[1:])
    by_b = np.einsum("csnd,cskd->cnk", by_y, own)
    return result, [by_x.sum(axis=2), by_b, scatter(by_matrix, ids, matrices)]


def ranking_loss(pos, neg, loss, margin=1, temperature=0, upstream=None):
    """The result, and with `upstream` also the gradients. Each row needs a finite negative."""
    p, n = pos.astype(float)[:, None], neg.astype(float)
    weights = np.isfinite(n) * np.exp(temperature * np.where(np.isfinite(n), n, 0))
    weights /= weights.sum(axis=1, keepdims=True)
    if loss == "logistic":
        result = (np.logaddexp(0, -p[:, 0]) + (weights * np.logaddexp(0, n)).sum(axis=1)) / 2
        by_p, by_n = -0.5 / (1 + np.exp(p[:, 0])), weights / 2 / (1 + np.exp(-n))
    else:
        if loss == "margin":
            result, by_n = (
                (weights * (margin - p + n).clip(0)).sum(axis=1),
                weights * (margin - p + n > 0),
            )
        else:
            result = np.logaddexp.reduce(np.hstack([p, n]), axis=1) - p[:, 0]
            by_n = np.exp(n - p - result[:, None])
        by_p = -by_n.sum(axis=1)
    return result if upstream is None else (result, [upstream * by_p, upstream[:, None] * by_n])


def complex_product(a, b, conjugate, upstream=None):
    def as_complex(x):
        real, imaginary = np.split(x.astype(float), 2, axis=-1)
        return real + 1j * imaginary

    def as_real(z):
        return np.concatenate([z.real, z.imag], axis=-1)

    turn = np.conj if conjugate else np.positive
    x, y = as_complex(a), turn(as_complex(b))
    if upstream is None:
        return as_real(x * y)
    grad = as_complex(upstream)
    return as_real(x * y), [as_real(grad * y.conj()), as_real(turn(grad * x.conj()))]


def gather_mm(a, b, index, upstream=None):
    x, matrices = a.astype(float), b.astype(float)[index]
    result = np.einsum("ik,ikm->im", x, matrices)
    if upstream is None:
        return result
    b_grad = [x[index == i].T @ upstream[index == i] for i in range(len(b))]
    return result, [np.einsum("im,ikm->ik", upstream, matrices), np.array(b_grad)]


# Each activation's value and slope.
ACTIVATIONS = {
    None: (lambda x: x, np.ones_like),
    "relu": (lambda x: np.maximum(x, 0), lambda x: x > 0),
    "elu": (
        lambda x: np.where(x < 0, np.expm1(np.minimum(x, 0)), x),
        lambda x: np.exp(np.minimum(x, 0)),
    ),
}


def batch_norm(x, gamma, beta, activation=None, statistics=None, upstream=None):
    """By the data's own mean and variance, unless `statistics` has others."""
    x, (function, slope) = x.astype(float), ACTIVATIONS[activation]
    mean, variance = statistics or (x.mean(0), x.var(0))
    root = np.sqrt(variance + 1e-5)
    normal = (x - mean) / root
    if upstream is None:
        return function(gamma * normal + beta)
    grad = upstream.astype(float) * slope(gamma * normal + beta)
    shared = 0 if statistics else grad.mean(0) + normal * (grad * normal).mean(0)
    gradients = [gamma / root * (grad - shared), (grad * normal).sum(0), grad.sum(0)]
    return function(gamma * normal + beta), gradients


def softmax_cross_entropy(logits, labels, reduction, upstream):
    """The loss and the gradient."""
    shifted = np.float64(logits) - logits.max(1, keepdims=True)
    logs = shifted - np.log(np.exp(shifted).sum(1, keepdims=True))
    is_label = labels[:, None] == np.arange(logits.shape[1])
    share = (labels >= 0) / (max(1, np.sum(labels >= 0)) if reduction == "mean" else 1)
    losses = -(logs * is_label).sum(1) * share
    gradient = (np.exp(logs) - is_label) * (share * upstream)[:, None]
    return losses if reduction == "none" else losses.sum(keepdims=True), gradient
