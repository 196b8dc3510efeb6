import mxnet as mx
import numpy as np
import pytest
from mxdgl import optim
from mxdgl.nn import NodeEmbedding

from support.arrays import floats
from support.checks import each_thread_count


def table(rows=6, width=19):
    return NodeEmbedding(
        rows, width, init_func=lambda shape, _: np.random.default_rng(0).normal(size=shape)
    )


def train(embedding, optimizer, lookups):
    with mx.autograd.record():
        for ids, gradient in lookups:
            embedding(ids).backward(floats(gradient))
    optimizer.step()


def adam(g, state):
    state["t"] = t = state.get("t", 0) + 1
    state["m"], state["v"] = (
        0.9 * state.get("m", 0) + 0.1 * g,
        0.999 * state.get("v", 0) + 0.001 * g * g,
    )
    return state["m"] / (1 - 0.9**t) / (np.sqrt(state["v"] / (1 - 0.999**t)) + 1e-8)


def adagrad(g, state, squash=np.asarray):
    state["sum"] = state.get("sum", 0) + squash(g * g)
    return g / (np.sqrt(state["sum"]) + 1e-10)


@pytest.mark.parametrize("norm", [1, 2, 3])
@pytest.mark.parametrize(
    ("kind", "options", "direction"),
    [
        (optim.SparseSGD, {}, lambda g, _: g),
        (optim.SparseAdagrad, {}, adagrad),
        (optim.SparseAdagrad, {"row_wise": True}, lambda g, state: adagrad(g, state, np.mean)),
        (optim.SparseAdam, {}, adam),
    ],
)
def test_against_numpy(kind, options, direction, norm):
    embedding, rng = table(), np.random.default_rng(1)
    optimizer = kind([embedding], 0.1, regularization_coef=0.2, regularization_norm=norm, **options)
    expected, states = embedding.weight.astype(float), [{} for _ in range(6)]
    for _ in range(4):
        lookups = [
            (rng.integers(5, size=shape), rng.normal(size=(*shape, 19))) for shape in ((3,), (1, 2))
        ]
        train(embedding, optimizer, lookups)
        ids, gradients = (
            np.r_[lookups[0][0], lookups[1][0][0]],
            np.r_[lookups[0][1], lookups[1][1][0]],
        )
        for i in np.unique(ids):
            penalty = 0.2 * norm * np.sign(expected[i]) * np.abs(expected[i]) ** (norm - 1)
            expected[i] -= 0.1 * direction((gradients[ids == i] + penalty).sum(axis=0), states[i])
    np.testing.assert_allclose(embedding.weight, expected, atol=1e-5)


def test_threads_do_not_change_the_bits():
    rng, results = np.random.default_rng(0), set()
    lookup = rng.zipf(1.5, 5000) % 300, rng.normal(size=(5000, 128))
    for _ in each_thread_count():
        embedding = table(300, 128)
        train(embedding, optim.SparseAdam(embedding, 0.1), [lookup])
        results.add(embedding.weight.tobytes())
    assert len(results) == 1


def test_only_calls_that_backward_reached_count():
    embedding = table()
    before, optimizer = (
        embedding.weight.copy(),
        optim.SparseSGD(embedding, 1, regularization_coef=1),
    )
    assert np.array_equal(embedding([2, 2]).asnumpy(), before[[2, 2]])
    with mx.autograd.record():
        embedding([0]), embedding([])
        embedding([1]).backward()
    optimizer.step()
    optimizer.step()
    assert np.array_equal((embedding.weight != before).any(axis=1), [0, 1, 0, 0, 0, 0])
    np.testing.assert_allclose(embedding.weight[1], -before[1] - 1, atol=1e-6)


def test_bad_input():
    embedding = table()
    for pattern, call in [
        (r"ids in \[0, 6\), got 6", lambda: embedding([6])),
        ("whole numbers", lambda: embedding([0.5])),
        (
            r"init_func must give shape \(2, 3\)",
            lambda: NodeEmbedding(2, 3, init_func=lambda *_: [1]),
        ),
        ("lr must be", lambda: optim.SparseSGD(embedding, -1)),
        ("betas must be", lambda: optim.SparseAdam(embedding, 1, (1, 0))),
        (
            "regularization_norm must be",
            lambda: optim.SparseSGD(embedding, 1, regularization_norm=4),
        ),
    ]:
        with pytest.raises(ValueError, match=pattern):
            call()


def test_zero_grad_may_come_between_forward_and_backward():
    given = np.ones((3, 1), np.float32)
    embedding = NodeEmbedding(3, 1, init_func=lambda *_: given)
    optimizer = optim.SparseSGD(embedding, 1)
    with mx.autograd.record():
        embedding([0]).backward()
        rows = embedding([1])
    optimizer.zero_grad()
    rows.backward()
    optimizer.step()
    assert embedding.weight.ravel().tolist() == [1, 0, 1] and given.all()


def test_gradients_of_several_backward_passes_add_up():
    embedding = NodeEmbedding(2, 1)
    optimizer = optim.SparseSGD(embedding, 1)
    with mx.autograd.record():
        rows = embedding([0])
        first, second = rows.sum(), (2 * rows).sum()
    first.backward()
    second.backward()
    optimizer.step()
    assert embedding.weight.ravel().tolist() == [-3, 0]


def test_a_lookup_counts_for_as_long_as_it_is_held():
    embedding = NodeEmbedding(2, 1)
    optimizer = optim.SparseSGD([embedding, embedding], 1)
    with mx.autograd.record():
        rows = embedding([0])
        losses = [(scale * rows).sum() for scale in (1, 10, 100)]
    optimizer.step()
    for loss, then in zip(
        losses, (optimizer.step, optimizer.zero_grad, optimizer.step), strict=True
    ):
        loss.backward()
        then()
    assert embedding.weight.ravel().tolist() == [-101, 0]
    del rows
    assert not embedding._lookups._all()


@pytest.mark.parametrize(
    ("loss", "gradient"),
    [
        (lambda h: mx.nd.linalg.gemm2(h, mx.nd.ones((2, 3))), [3, 3, 3, 3]),
        (lambda h: mx.nd.contrib.boolean_mask(h, mx.nd.array([0, 1])), [0, 0, 1, 1]),
        (lambda h: h.mean(), [0.25] * 4),
        (lambda h: h.clip(-1, 1), [1] * 4),
        (lambda h: h.astype("float64"), [1] * 4),
    ],
)
@pytest.mark.parametrize("passes", [1, 3])
def test_built_ins_that_cannot_add_to_a_gradient(loss, gradient, passes):
    embedding = NodeEmbedding(2, 2)
    with mx.autograd.record():
        rows = embedding([0, 1])
    for _ in range(passes):
        with mx.autograd.record():
            loss(rows).sum().backward()
            (0 * embedding([0])).backward()  # This pass does not reach the rows.
    optim.SparseSGD(embedding, 1).step()
    expected = [passes * x for x in gradient]
    assert (-embedding.weight).ravel().tolist() == rows.grad.asnumpy().ravel().tolist() == expected


def test_a_lookup_is_a_variable_of_autograd():
    with mx.autograd.record():
        rows = NodeEmbedding(2, 1)([0])
        loss = 3 * rows
    assert mx.autograd.grad(loss, [rows])[0].asscalar() == 3
