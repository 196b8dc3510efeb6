import numpy as np
import pytest

from gpu.support import (
    FEATURE_TYPES,
    Edges,
    assert_close,
    assert_matches,
    features,
    hub_graph,
    ids,
    random_graph,
    reference,
)


@pytest.mark.parametrize("dtype", FEATURE_TYPES)
@pytest.mark.parametrize("norm_by", ["dst", "src"])
def test_edge_softmax(run, norm_by, dtype):
    for g, width in [(random_graph(), 1), (random_graph(), 37), (hub_graph(), 3)]:
        logits = features(len(g), width, dtype=dtype) * 3
        groups = list(g.by_id())[norm_by == "dst"]

        def expected(upstream, logits=logits, groups=groups):
            return reference.softmax(logits, groups, upstream)

        assert_matches(run, "edge_softmax", [g.csr, logits], [1], expected, norm_by=norm_by)


def test_segment_softmax(run):
    lengths = ids([2, 0, 700, 1, 0])
    x, segments = features(lengths.sum(), 4), np.repeat(range(5), lengths)
    assert_matches(
        run, "segment_softmax", [lengths, x], [1], lambda g: reference.softmax(x, segments, g)
    )


def test_extreme_logits(run):
    logits = np.array([500, 500, -np.inf, -np.inf, -np.inf, 3, np.nan, 1], np.float32)
    (weights,) = run("segment_softmax", ids([2, 2, 2, 2]), logits)
    np.testing.assert_array_equal(weights, [0.5, 0.5, 0, 0, 0, 1, np.nan, np.nan])


def check_attention(run, g, heads, width, dtype):
    feat = features(g.num_src, heads, width, dtype=dtype)
    scores = [
        features(n, heads, 1, dtype=dtype, seed=i) for i, n in enumerate([g.num_src, g.num_dst])
    ]

    def expected(upstream):
        result, weights = reference.attention(g.src, g.dst, g.num_dst, feat, *scores)
        if upstream is None:
            return result
        out_grad = upstream.astype(float)[g.dst]
        sums = scores[0].astype(float)[g.src] + scores[1][g.dst]
        slopes = np.where(sums > 0, 1, 0.2)
        by_weight = (out_grad * feat[g.src]).sum(axis=-1, keepdims=True)
        by_score = slopes * reference.softmax(slopes * sums, g.dst, by_weight)[1][0]
        parts = (
            (weights * out_grad, g.src, feat),
            (by_score, g.src, scores[0]),
            (by_score, g.dst, scores[1]),
        )
        return result, [reference.scatter(*part) for part in parts]

    assert_matches(run, "graph_attention", [g.csr, feat, *scores], [1, 2, 3], expected)


@pytest.mark.parametrize("dtype", FEATURE_TYPES)
@pytest.mark.parametrize(("heads", "width"), [(1, 1), (3, 5), (8, 16), (3, 56)])
def test_attention(run, heads, width, dtype):
    check_attention(run, random_graph(), heads, width, dtype)


def test_attention_on_hubs(run):
    check_attention(run, hub_graph(), 2, 12, "float64")


def test_attention_without_edges(run):
    feat, score = features(6, 2, 4), features(6, 2, 1)
    outputs, gradients = run(
        "graph_attention", Edges([], [], (6, 6)).csr, feat, score, score, upstream=feat
    )
    assert not any(array.any() for array in [outputs[0], *gradients[1:]])


def test_attention_with_huge_scores(run):
    g, feat = Edges([0, 1], [0, 0], (1, 2)), features(2, 1, 4)
    scores = np.full((2, 1, 1), -3e30, np.float32)
    assert_close(
        run("graph_attention", g.csr, feat, scores, scores[:1])[0], feat.mean(0, keepdims=True)
    )
