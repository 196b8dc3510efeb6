"""Operators on typed graphs, whose reductions and softmaxes reach across relations."""

import mxnet as mx
import numpy as np
from mxdgl import ops

from support.arrays import array
from support.checks import assert_close, finite_differences, raises
from support.modes import MODES, backward
from support.typed import FOLLOWS, PLAYS, SELLS, TypedSample, arrays


def check(sample, function, reference, data, modes=MODES):
    """`function(graphs, *data)` gives a dict, whose values and gradients match the reference's."""
    keys, relations = [(i, key) for i, x in enumerate(data) for key in x], list(sample.graph)

    def as_dicts(values):
        pairs = list(zip(keys, values, strict=True))
        return [{key: x for (j, key), x in pairs if j == i} for i in range(len(data))]

    def flat_reference(*values):
        results = reference(*as_dicts(values))
        return np.concatenate([results[key] for key in sorted(results)])

    def flat(F, *inputs):
        graphs = dict(zip(relations, inputs, strict=False))
        results = function(graphs, *as_dicts(inputs[len(relations) :]))
        return F.concat(*(results[key] for key in sorted(results)), dim=0)

    values = [data[i][key] for i, key in keys]
    expected = flat_reference(*values)
    upstream = sample.rng.normal(size=expected.shape)
    slopes = finite_differences(flat_reference, values, upstream)
    for mode in modes:
        result, gradients = backward(flat, [*sample.graph.values(), *values], upstream, mode)
        assert_close(result, expected, context=mode)
        for actual, wanted in zip(gradients, slopes, strict=True):
            np.testing.assert_allclose(actual, wanted, 1e-5, 1e-6, err_msg=mode)


def ends_of(sample, data, end):
    """Each edge's row of node data, in which a relation may have an entry of its own."""
    return {key: data.get(key, data.get(key[end]))[x[end // 2]] for key, x in sample.edges.items()}


def test_sddmm_and_spmm():
    sample = TypedSample()
    x, y, e = sample.node_data(3), sample.node_data(3), sample.edge_data(1)
    x[PLAYS] = 2 * x["user"]
    sources, destinations = ends_of(sample, x, 0), ends_of(sample, y, 2)
    by_name = {key[1]: array(value) for key, value in e.items()}
    products = ops.u_dot_v(sample.graph, arrays(x), arrays(y))
    quotients = ops.sddmm(sample.graph, by_name, arrays(y), "div", "e", "v")
    for key in sample.graph:
        assert_close(products[key], (sources[key] * destinations[key]).sum(1, keepdims=True))
        assert_close(quotients[key], e[key] / destinations[key])
    sums = ops.spmm(sample.graph, arrays(x), by_name)
    for name, expected in sample.sum({key: sources[key] * e[key] for key in e}).items():
        assert_close(sums.pop(name), expected)
    assert not sums


def test_edge_softmax():
    for norm_by, end in ("dst", 2), ("src", 0):
        sample = TypedSample(dtype="float64")
        # Far below 0, so that a relation without edges at a node must not count as a maximum of 0.
        logits = {key: x - 1000 for key, x in sample.edge_data(2).items()}
        check(
            sample,
            lambda graphs, x, norm_by=norm_by: ops.edge_softmax(graphs, x, norm_by),
            lambda x, sample=sample, end=end: sample.softmax(x, end),
            [logits],
        )


def test_edge_softmax_without_edges_and_with_masks():
    sample = TypedSample(num_edges=(11, 0, 20, 14))
    logits = sample.edge_data()
    expected = sample.softmax(logits | {FOLLOWS: logits[FOLLOWS] - 1e4})
    has_others = np.isin(sample.edges[FOLLOWS][1], sample.edges["game", "played by", "user"][1])
    assert not has_others.all()
    logits[FOLLOWS][:], expected[FOLLOWS][:] = -np.inf, 0
    for key, weights in ops.edge_softmax(sample.graph, arrays(logits)).items():
        assert_close(weights, expected[key])


def attention(sample, scores, messages):
    weights = sample.softmax(scores)
    return sample.sum({key: weights[key] * messages[key] for key in weights})


def leaky_relu(x):
    return np.where(x > 0, x, 0.2 * x)


def of_destinations(data):
    return {name: x for name, x in data.items() if name != "shop"}


def test_dot_attention():
    sample = TypedSample(dtype="float64")

    def reference(query, key, value, edge_feat, edge_weight):
        q, k, v = ends_of(sample, query, 2), ends_of(sample, key, 0), ends_of(sample, value, 0)
        p = {x: (edge_feat[x] @ edge_weight[x].T).reshape(-1, 2, 2) for x in q}
        scores = {x: (q[x] * (k[x] + p[x])).sum(2, keepdims=True) / 2**0.5 for x in q}
        return attention(sample, scores, {x: v[x] + p[x] for x in q})

    def function(graphs, query, key, value, edge_feat, edge_weight):
        return ops.dot_attention(
            graphs, query, key, value, edge_feat=edge_feat, edge_weight=edge_weight
        )

    query, key, value = (sample.node_data(2, 2) for _ in range(3))
    key[PLAYS] = -key["user"]
    weights = {x: sample.rng.normal(size=(4, 1)) for x in sample.edges}
    check(
        sample,
        function,
        reference,
        [of_destinations(query), key, value, sample.edge_data(1), weights],
    )


def test_additive_attention():
    sample = TypedSample(dtype="float64")

    def reference(query, key, attn):
        q, k = ends_of(sample, query, 2), ends_of(sample, key, 0)
        scores = {x: (attn[0] * leaky_relu(q[x] + k[x])).sum(2, keepdims=True) for x in q}
        return attention(sample, scores, k)

    def function(graphs, query, key, attn):
        return ops.additive_attention(graphs, query, key, attn[0])

    data = [of_destinations(sample.node_data(2, 2)), sample.node_data(2, 2)]
    check(sample, function, reference, [*data, {0: sample.rng.normal(size=(1, 2, 2))}], MODES[:2])


def test_graph_attention():
    sample = TypedSample(dtype="float64")

    def reference(feat, src_score, dst_score):
        u, v = ends_of(sample, src_score, 0), ends_of(sample, dst_score, 2)
        return attention(sample, {x: leaky_relu(u[x] + v[x]) for x in u}, ends_of(sample, feat, 0))

    data = [sample.node_data(2, 3), sample.node_data(2, 1), of_destinations(sample.node_data(2, 1))]
    check(sample, ops.graph_attention, reference, data, MODES[:2])


def test_attention_with_distant_scores_an_empty_relation_and_dropout():
    sample = TypedSample(num_edges=(2000, 0, 3000, 14))
    scores, feat = sample.node_data(4, 1), sample.node_data(4, 3)
    scores["game"] -= 5000
    zeros, ones = ({x: np.full_like(y, c) for x, y in scores.items()} for c in (0, 1))
    logits = {key: leaky_relu(x) for key, x in ends_of(sample, scores, 0).items()}
    found = ops.graph_attention(sample.graph, *map(arrays, (feat, scores, zeros)))
    for name, expected in attention(sample, logits, ends_of(sample, feat, 0)).items():
        assert_close(found[name], expected)
    with mx.autograd.train_mode():
        kept = ops.graph_attention(sample.graph, *map(arrays, (ones, zeros, zeros)), dropout=0.5)
    kept = kept["user"].asnumpy()[:-1]
    assert abs(kept.mean() - 1) < 0.03 and 0.02 < kept.std() < 0.08


def test_mistakes():
    sample = TypedSample()
    graph, x, e = sample.graph, arrays(sample.node_data(2, 2)), arrays(sample.edge_data())
    with raises("sddmm: rhs must be a dict with an entry for 'game'"):
        ops.u_add_v(graph, x, {"user": x["user"]})
    with raises("edge_softmax: logits must be a dict with an entry for .*sells"):
        ops.edge_softmax(graph, {key: e[key] for key in e if key != SELLS})
    with raises("spmm: out needs a single graph"):
        ops.spmm(graph, x, out=x["user"])
    with raises("dot_attention: get_attention needs a single graph"):
        ops.dot_attention(graph, x, x, x, get_attention=True)
    with raises("key must have one row for each"):
        ops.dot_attention(graph, x, x | {"shop": x["game"]}, x)["game"].wait_to_read()
