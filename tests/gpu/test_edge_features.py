"""Messages that read a vector or a type for each edge."""

import numpy as np
import pytest

from gpu.support import (
    FEATURE_TYPES,
    assert_close,
    assert_matches,
    assert_same,
    features,
    hub_graph,
    random_graph,
    reference,
)


@pytest.mark.parametrize("dtype", FEATURE_TYPES)
def test_add_relu(run, dtype):
    for g, width in [(random_graph(), 1), (random_graph(), 37), (hub_graph(), 8)]:
        x, e = (features(n, width, dtype=dtype) for n in (g.num_src, len(g)))

        def expected(upstream, g=g, x=x, e=e):
            return reference.spmm(*g.by_id(), g.num_dst, "add_relu", "mean", x, e, upstream)

        assert_matches(run, "spmm", [g.csr, x, e], [1, 2], expected, op="add_relu", reduce="mean")


def attention_inputs(g, kind, edge_width, dtype):
    rows = [g.num_dst, g.num_src, g.num_src if kind == "dot" else 1]
    shapes = [(n, 2, 5) for n in rows] + [(len(g), edge_width), (10, edge_width)] * bool(edge_width)
    return [features(*shape, dtype=dtype, seed=i) / 2 for i, shape in enumerate(shapes)]


@pytest.mark.parametrize("dtype", FEATURE_TYPES)
@pytest.mark.parametrize("edge_width", [0, 3])
@pytest.mark.parametrize("kind", ["dot", "additive"])
def test_vector_attention(run, kind, edge_width, dtype):
    g = hub_graph() if dtype == "float64" else random_graph()
    arrays = attention_inputs(g, kind, edge_width, dtype)
    options = {"scale": 5**-0.5} if kind == "dot" else {"slope": 0.2}

    def expected(upstream):
        results = reference.vector_attention(
            *g.by_id(), *arrays[:3], arrays[3:], upstream=upstream, **options
        )
        return results[0] if upstream is None else results

    inputs, wanted = [g.csr, *arrays], range(1, 1 + len(arrays))
    assert_matches(run, f"{kind}_attention", inputs, wanted, expected, edge_feat=bool(edge_width))


@pytest.mark.parametrize("kind", ["dot", "additive"])
def test_devices_drop_the_same_weights_of_edges_that_share_ids(cpu, gpu, kind):
    g = random_graph()
    seed = np.float32(np.arange(64) % 3 > 0) * 2
    inputs = [g.holding(g.ids % 7), *attention_inputs(g, kind, 3, "float64"), seed]
    options = {"upstream": inputs[1], "edge_feat": True, "dropout": 0.4}
    assert_same(*(run(f"{kind}_attention", *inputs, **options) for run in (gpu, cpu)), assert_close)


@pytest.mark.parametrize("dtype", FEATURE_TYPES)
@pytest.mark.parametrize("has_ids", [False, True])
def test_relational_spmm(run, has_ids, dtype):
    g, blocks = random_graph(), 1 if has_ids else 2
    nodes, etypes = np.arange(g.num_src) % 3, np.arange(len(g)) % 4
    x = np.eye(3)[nodes] if has_ids else features(g.num_src, 6, dtype=dtype)
    weight, norm = features(5, blocks, 3, 8, dtype=dtype), features(len(g), dtype=dtype)

    def expected(upstream):
        results = reference.relational_spmm(
            *g.by_id(), g.num_dst, x, weight, etypes, norm, upstream
        )
        return results if upstream is None else (results[0], results[1][has_ids:])

    inputs = [g.csr, nodes if has_ids else x, weight, etypes, norm]
    assert_matches(run, "relational_spmm", inputs, [1, 2, 4][has_ids:], expected, norm=True)
