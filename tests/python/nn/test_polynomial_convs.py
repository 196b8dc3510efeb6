"""TAGConv, SGConv and ChebConv: polynomials in the normalised adjacency matrix."""

from concurrent.futures import ThreadPoolExecutor

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn
from numpy.linalg import matrix_power

from support.arrays import array, plain_graph
from support.checks import assert_close, raises
from support.layers import Sample, cheb, check_gradients, check_layer, dense, randomize, value
from support.modes import Lambda, import_exported

SAMPLE = Sample()
G, X, W = SAMPLE.graph, array(SAMPLE.x), array(SAMPLE.weights)
WIDTHS = [(5, 3), (5, 6), (0, 3)]
LAYERS = [nn.TAGConv, nn.SGConv, nn.ChebConv]


def normalized(matrix, source_axis=1):
    sums = [np.where(x == 0, 1, x) for x in (matrix.sum(axis=1), matrix.sum(axis=source_axis))]
    return matrix / np.sqrt(np.outer(*sums))


PLAIN = normalized(SAMPLE.counts)
WEIGHTED = normalized(SAMPLE.matrix(SAMPLE.weights), source_axis=0)


def tag(layer, matrix, k):
    powers = np.hstack([matrix_power(matrix, i) @ SAMPLE.x for i in range(k + 1)])
    return powers @ value(layer.lin) + value(layer.h_bias)


@pytest.mark.parametrize("widths", WIDTHS)
def test_tag_conv(widths):
    for k, weights, matrix in (3, None, PLAIN), (1, W, WEIGHTED):
        check_layer(
            lambda k=k: nn.TAGConv(*widths, k, activation="relu"),
            [G, X, weights],
            lambda layer, k=k, matrix=matrix: tag(layer, matrix, k).clip(0),
        )


@pytest.mark.parametrize("widths", WIDTHS)
def test_sg_conv(widths):
    check_layer(
        lambda: nn.SGConv(*widths, 3),
        [G, X],
        lambda x: dense(x.fc, matrix_power(PLAIN, 3) @ SAMPLE.x),
    )
    check_layer(
        lambda: nn.SGConv(*widths, bias=False, norm=lambda x: x * x),
        [G, X, W],
        lambda layer: dense(layer.fc, (WEIGHTED @ SAMPLE.x) ** 2),
    )


@pytest.mark.parametrize("widths", WIDTHS)
def test_cheb_conv(widths):
    check_layer(lambda: nn.ChebConv(*widths, 2), [G, X], lambda x: cheb(x, PLAIN, 2, SAMPLE.x))
    check_layer(
        lambda: nn.ChebConv(*widths, 4),
        [G, X, array([1.5], "f")],
        lambda x: cheb(x, PLAIN, 1.5, SAMPLE.x),
    )


def test_lambda_max_may_be_a_number_or_one_for_each_graph():
    batch, x = mxdgl.batch([G, G]), np.vstack([SAMPLE.x, -SAMPLE.x])
    layer = check_layer(
        lambda: nn.ChebConv(5, 3, 3),
        [batch, array(x), array([1.5, 1.75], "f")],
        lambda layer: cheb(layer, np.kron(np.eye(2), PLAIN), np.repeat([1.5, 1.75], 9), x),
    )
    expected = np.vstack([cheb(layer, PLAIN, 1.25, SAMPLE.x), cheb(layer, PLAIN, 2, -SAMPLE.x)])
    assert_close(layer(batch, array(x), [1.25, 2]), expected)
    assert_close(layer(G, X, 1.25), expected[:9])
    model = Lambda(lambda F, g, x, sizes: layer(g, x, [1.25, 2], sizes))
    model.layer = layer
    model.hybridize()
    assert_close(model(batch, array(x), batch.batch_num_nodes()), expected)
    with raises("one for each of the 2 graphs, got 3"):
        layer(batch, array(x), [1, 2, 2])
    with raises("lambda_max must be positive, got 0"):
        layer(G, X, 0)


def test_no_hops():
    assert_close((layer := randomize(nn.TAGConv(0, 3, 0), G, X))(G, X), tag(layer, PLAIN, 0))
    assert_close((layer := randomize(nn.SGConv(0, 3, 0), G, X))(G, X), dense(layer.fc, SAMPLE.x))
    layer = randomize(nn.ChebConv(0, 3, 1), G, X)
    assert_close(layer(G, X), cheb(layer, PLAIN, 2, SAMPLE.x))


def test_stored_weights_count_in_the_degrees():
    graph = plain_graph(SAMPLE.src, SAMPLE.dst, SAMPLE.shape, SAMPLE.weights)
    layer = randomize(nn.TAGConv(5, 3), G, X)
    assert_close(layer(graph, X), tag(layer, normalized(SAMPLE.matrix(SAMPLE.weights)), 2))


def test_a_hubs_degree_may_exceed_float16():
    star = mxdgl.from_edges(np.arange(70_000), np.zeros(70_000, int))
    layer = nn.SGConv(1, 1, bias=False)
    layer.cast("float16")
    layer.initialize()
    layer.fc.weight.set_data(mx.nd.ones((1, 1)))
    result = layer(star, mx.nd.full((70_000, 1), 0.5, dtype="float16"))
    assert_close(result[0], [0.5 * 70_000**0.5])


@pytest.mark.parametrize("kind", LAYERS)
def test_gradients(kind):
    extra = array([1.5], "f") if kind is nn.ChebConv else W
    for out_feats in 3, 6:
        check_gradients(kind(5, out_feats, 3), [G, X, extra])


@pytest.mark.parametrize("widths", WIDTHS)
@pytest.mark.parametrize("kind", LAYERS)
def test_sparse_features(kind, widths, capfd):
    layer = kind(*widths, 2)
    layer.hybridize()
    result = randomize(layer, G, X.tostype("csr"))(G, X.tostype("csr"))
    assert_close(result, layer(G, X).asnumpy())
    assert "fallback" not in capfd.readouterr().err


@pytest.mark.parametrize("kind", LAYERS)
def test_bad_input(kind):
    layer = randomize(kind(5, 3, 2), G, X)
    with raises(rf"{kind.__name__}: the graph must be square, got shape \(4, 9\)"):
        layer(Sample(num_dst=4).graph, X)
    with raises("feat must be one array, got a pair"):
        layer(G, (X, X))
    with raises("k must be positive, got -1"):
        kind(5, 3, -1)


@pytest.mark.parametrize("is_hybrid", [False, True])
@pytest.mark.parametrize("stype", ["default", "csr"])
def test_the_cache_saves_work_and_is_never_stale(stype, is_hybrid, monkeypatch):
    plain = randomize(nn.SGConv(5, 3, 2), G, X)
    cached = randomize(nn.SGConv(5, 3, 2, cached=True), G, X)
    cached.hybridize(is_hybrid)
    propagate, calls = cached._propagate, []
    monkeypatch.setattr(cached, "_propagate", lambda F, *x: calls.append(F) or propagate(F, *x))
    graph, x, weights = mxdgl.Graph(G).copy(), X.copy().tostype(stype), W.copy()

    def check(*arguments):
        calls.clear()
        for _ in range(2):
            with mx.autograd.record():
                assert_close(cached(*arguments), plain(*arguments).asnumpy())
        assert calls.count(mx.nd) == 1

    check(graph, x)
    (X * X).tostype(stype).copyto(x)
    check(graph, x)
    Sample(seed=1).graph.copyto(graph)
    check(graph, x)
    check(Sample(seed=2).graph, x)
    check(graph, x, weights)
    weights[3] = 9
    check(graph, x, weights)


def test_a_cached_layer_passes_gradients_and_exports_its_propagation(tmp_path):
    check_gradients(nn.SGConv(5, 3, 2, cached=True), [G, X, W])
    layer, other = nn.SGConv(0, 3, 2, cached=True), Sample(seed=1)
    layer.hybridize()
    randomize(layer, G, X).export(str(tmp_path / "model"))
    expected = dense(layer.fc, matrix_power(normalized(other.counts), 2) @ other.x)
    assert_close(import_exported(tmp_path / "model", 2)(other.graph, array(other.x)), expected)


def test_threads_with_different_features_share_a_cache():
    layer = randomize(nn.SGConv(5, 3, cached=True), G, X)
    layer.hybridize()
    features = [X * factor for factor in range(3)]
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda i: layer(G, features[i % 3]).asnumpy(), range(60)))
    for i, result in enumerate(results):
        assert_close(result, dense(layer.fc, PLAIN @ SAMPLE.x * (i % 3)))
