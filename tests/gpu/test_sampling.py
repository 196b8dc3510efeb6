"""The CPU's draws are tested for their distributions, so the GPU's must be the same draws."""

import itertools

import numpy as np
import pytest
import scipy.stats

from gpu.host import Operator
from gpu.support import Edges, assert_close, assert_same, features, hub_graph, ids, random_graph

GRAPHS = pytest.mark.parametrize("g", [random_graph(200, 200, 1500), hub_graph()])
SEEDS = ids([11, 1, 2, 11, 0, 6, 9])
KEY = ids([123456789])


def filters_of(g):
    rng = np.random.default_rng(0)
    return {
        "prob": (rng.random(len(g)) ** 4 * (rng.random(len(g)) < 0.7)).astype(np.float32),
        "allowed": (rng.random(len(g)) < 0.8).astype(np.uint8),
        "exclude_edges": rng.integers(len(g), size=len(g) // 5),
    }


@GRAPHS
@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize(
    "names", [(), ("prob",), ("allowed",), ("exclude_edges",), ("prob", "allowed", "exclude_edges")]
)
def test_blocks(cpu, gpu, g, names, replace):
    inputs = [g.csr, SEEDS, KEY, *(filters_of(g)[name] for name in names)]
    attributes = dict.fromkeys(names, True) | {"replace": replace}
    scattered = [{"fanout": 3, "scatter": True, "transpose": turn} for turn in (False, True)]
    for options in [{"fanout": fanout} for fanout in (0, 3, 200, -1)] + scattered:
        found, expected = (
            run("sample_edges", *inputs, **options, **attributes) for run in (gpu, cpu)
        )
        assert_same(found, expected)
    found, expected = (
        run("sample_layers", *inputs, fanouts=[4, 3, 2], **attributes) for run in (gpu, cpu)
    )
    for results in found, expected:
        results[-2] = results[-2][: results[-1][-1]]  # The rest of the nodes is undefined.
    assert_same(found, expected)


@GRAPHS
@pytest.mark.parametrize("is_weighted", [False, True])
def test_neighbor_sample(cpu, gpu, g, is_weighted):
    weights = [np.arange(g.num_dst, dtype=np.float32) % 4] * is_weighted
    name = f"csr_neighbor_{'non_' * is_weighted}uniform_sample"
    inputs = [g.csr, *weights, SEEDS, SEEDS[:2].astype(np.float32), ids([])]
    for hops, fanout, most in itertools.product((0, 3), (2, -1), (6, 9, 150)):
        attributes = {"num_hops": hops, "num_neighbor": fanout, "max_num_vertices": most}
        found, expected = (
            run(name, *inputs, num_args=len(inputs), **attributes) for run in (gpu, cpu)
        )
        assert_same(found, expected)


@GRAPHS
@pytest.mark.parametrize("is_weighted", [False, True])
def test_walks(cpu, gpu, g, is_weighted):
    (graph,) = cpu("reverse", g.csr)  # Its rows are sorted, as node2vec needs.
    weights = [filters_of(g)["prob"]] * is_weighted
    inputs = [np.arange(300) % g.num_dst, KEY, graph, *weights]
    one = {"weighted": [int(is_weighted)], "path": [0]}
    for more, options in [
        ([], one | {"restart_prob": 0.1}),
        ([], one | {"p": 0.1, "q": 3}),
        ([], one | {"p": 1000, "q": 500}),
        ([], one | {"p": 2, "q": 0.25}),
        ([g.csr], {"weighted": [int(is_weighted), 0], "path": [0, 1, 1]}),
    ]:
        found, expected = (
            run("random_walk", *inputs, *more, length=7, **options) for run in (gpu, cpu)
        )
        assert_same(found, expected)
        assert (found[0][:, -1] >= 0).any()


def test_frequencies(run):
    g, weights = Edges(range(4), [0] * 4, (1, 4)), np.array([1, 2, 3, 4], np.float32)
    for replace in False, True:
        (drawn,) = run(
            "sample_edges",
            g.csr,
            ids([0] * 2000),
            KEY,
            weights,
            prob=True,
            fanout=1,
            replace=replace,
        )
        assert scipy.stats.chisquare(np.bincount(drawn.indices), weights * 200).pvalue > 1e-4


def test_dropout_masks(cpu, gpu):
    g, seed = hub_graph(), np.resize(np.array([0, 2, 2], np.float32), 64)
    x, score = features(14, 5, 4, dtype="float64"), features(14, 5, 1, dtype="float64")
    for name, inputs in (
        ("dropout", [x]),
        ("spmm", [g.csr, x]),
        ("graph_attention", [g.csr, x, score, score]),
        ("dot_attention", [g.csr, x, -x, x]),
    ):
        found, expected = (run(name, *inputs, seed, upstream=x, dropout=0.4) for run in (gpu, cpu))
        assert_same(found, expected, assert_close)
        plain = gpu(name, *inputs, upstream=x)
        assert not np.allclose(found[0][0], plain[0][0])
        predicted = gpu(name, *inputs, np.ones(64, np.float32), upstream=x, dropout=0.4)
        assert_same([predicted[0], predicted[1][:-1]], plain, assert_close)


def test_keys_follow_the_seed_and_move_on(run):
    def keys(seed):
        run.device.seed(seed)
        call = Operator(run.plugin, run.device, "draw_key").forward([KEY])
        return [call().results()[0].item() for _ in range(3)]

    assert keys(1) == keys(1)
    assert len({*keys(1), *keys(2)}) == 6
