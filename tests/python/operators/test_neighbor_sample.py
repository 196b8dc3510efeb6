import collections
import itertools

import mxnet as mx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support.arrays import (
    ID_TYPES,
    VALUE_TYPES,
    csr,
    example,
    floats,
    ids,
    parts,
    plain_graph,
    random_edges,
)
from support.checks import assert_frequencies, each_thread_count, quick, raises
from support.modes import as_lists

uniform = mx.nd.contrib.dgl_csr_neighbor_uniform_sample
weighted = mx.nd.contrib.dgl_csr_neighbor_non_uniform_sample


def draw_rows(degree, fanout, num_rows, weights=None):
    """What each of `num_rows` seeds draws from the same neighbours, 0 to degree - 1."""
    size = degree + num_rows
    seeds = np.arange(degree, size)
    graph = plain_graph(np.tile(range(degree), num_rows), seeds.repeat(degree), (size, size))
    options = {"num_neighbor": fanout, "max_num_vertices": size}
    if weights is None:
        outputs = uniform(graph, ids(seeds), **options)
    else:
        outputs = weighted(graph, floats(np.r_[weights, np.ones(num_rows)]), ids(seeds), **options)
    return np.reshape(parts(outputs[1])[1], (num_rows, -1))


def subset_counts(rows, degree):
    counts = collections.Counter(map(tuple, rows))
    return [counts[subset] for subset in itertools.combinations(range(degree), rows.shape[1])]


@quick
@given(st.lists(st.integers(0, 19), max_size=5), st.integers(0, 4), st.integers(5, 22))
def test_whole_rows_match_a_plain_search(seeds, num_hops, limit):
    src, dst = random_edges(np.random.default_rng(limit), 20, 20, 45)
    layers = dict.fromkeys(seeds, 0)
    queue, kept = list(layers), collections.defaultdict(list)
    for vertex in queue:
        for edge in np.flatnonzero(dst == vertex) if layers[vertex] < num_hops else []:
            if src[edge] not in layers and len(layers) < limit:
                layers[src[edge]] = layers[vertex] + 1
                queue.append(src[edge])
            if src[edge] in layers:
                kept[vertex].append(edge)
    vertices, padding = sorted(layers), [-1] * (limit - len(layers))
    edges = [edge for vertex in vertices for edge in kept[vertex]]
    indptr = np.cumsum([0, *(len(kept[vertex]) for vertex in vertices + padding)]).tolist()

    options = {"num_hops": num_hops, "num_neighbor": -1, "max_num_vertices": limit}
    assert as_lists(uniform(plain_graph(src, dst, (20, 20)), ids(seeds), **options)) == [
        [*vertices, *padding, len(vertices)],
        [indptr, src[edges].tolist(), edges],
        [layers[vertex] for vertex in vertices] + padding,
    ]


def test_drawn_edges_are_distinct_and_in_the_parents_order():
    src, dst = random_edges(np.random.default_rng(0), 3000, 3000, 20_000)
    graph, degrees = plain_graph(src, dst, (3000, 3000)), np.bincount(dst, minlength=3000)
    options = {"num_hops": 3, "num_neighbor": 5, "max_num_vertices": 3000}
    for outputs in (
        uniform(graph, ids(range(40)), **options),
        weighted(graph, mx.nd.ones(3000), ids(range(40)), **options),
    ):
        vertices, (indptr, columns, edges), *_, layers = as_lists(outputs)
        assert columns == src[edges].tolist()
        for row in range(vertices[-1]):
            own = edges[indptr[row] : indptr[row + 1]]
            assert own == sorted(set(own)) and (dst[own] == vertices[row]).all()
            assert len(own) == (min(5, degrees[vertices[row]]) if layers[row] < 3 else 0)


def test_every_subset_is_equally_likely():
    mx.random.seed(0)
    for degree, fanout in ((5, 1), (6, 3), (70, 69)):
        assert_frequencies(subset_counts(draw_rows(degree, fanout, 6000), degree))


def test_rows_and_seed_arrays_draw_independently():
    mx.random.seed(1)
    first, second = draw_rows(4, 1, 8000).reshape(-1, 2).T
    assert_frequencies(np.bincount(4 * first + second, minlength=16))
    graph = plain_graph([1, 2, 3, 4], [0] * 4, (5, 5))
    outputs = uniform(graph, *[ids([0])] * 1000, num_neighbor=1, max_num_vertices=2)
    first, second = np.reshape([x.asnumpy()[1] - 1 for x in outputs[:1000]], (-1, 2)).T
    assert_frequencies(np.bincount(4 * first + second, minlength=16))


def test_every_neighbour_of_a_hub_is_equally_likely():
    mx.random.seed(2)
    for fanout in (1000, 5000):
        drawn = np.concatenate([draw_rows(40_000, fanout, 20).ravel() for _ in range(10)])
        assert_frequencies(np.bincount(drawn, minlength=40_000))


def test_weighted_draws_follow_one_another():
    mx.random.seed(3)
    for scale in (1e-9, 1, 7e37):
        share = np.array([1, 2, 3, 4]) / 10
        expected = [
            share[a] * share[b] * (1 / (1 - share[a]) + 1 / (1 - share[b]))
            for a, b in itertools.combinations(range(4), 2)
        ]
        assert_frequencies(subset_counts(draw_rows(4, 2, 8000, 10 * share * scale), 4), expected)


def test_tiny_weights_count_beside_huge_ones():
    mx.random.seed(4)
    rows = draw_rows(3, 2, 4000, [3e38, 1e-9, 3e-9])
    assert not rows[:, 0].any()
    assert_frequencies(np.bincount(rows[:, 1])[1:], [0.25, 0.75])


def test_weight_zero_is_never_drawn():
    for fanout in (3, 4, -1):
        assert draw_rows(4, fanout, 50, [1, 0, 0, 0]).tolist() == [[0]] * 50


def test_each_drawn_column_keeps_its_own_value():
    for dtype, id_type in itertools.product(VALUE_TYPES, ID_TYPES):
        graph = csr([0, 3, 3, 3, 3], [1, 2, 3], [30, 20, 10], (4, 4), dtype)
        vertices, edges, _, _ = weighted(graph, floats([1, 3, 2, 1]), ids([0], id_type))
        assert (vertices.dtype, edges.dtype) == (np.int64, np.dtype(dtype))
        assert [40 - 10 * column for column in parts(edges)[1]] == parts(edges)[2]


def test_the_seed_fixes_every_draw_for_any_thread_count():
    graph = plain_graph(*random_edges(np.random.default_rng(0), 9000, 9000, 90_000), (9000, 9000))

    def sample():
        options = {"num_hops": 3, "num_neighbor": 3, "max_num_vertices": 7000}
        inputs = (mx.nd.ones(9000), ids(range(900)))
        return as_lists(uniform(graph, inputs[1], **options) + weighted(graph, *inputs, **options))

    runs = []
    for _ in each_thread_count():
        mx.random.seed(5)
        runs.append([sample(), sample()])
    assert runs[0] == runs[1] == runs[2]
    assert runs[0][0] != runs[0][1]


def test_bad_input():
    graph, seeds = example(), ids([0])
    for pattern, arguments, options in [
        (
            "at most max_num_vertices = 1 distinct ids",
            [graph, ids([0, 1])],
            {"max_num_vertices": 1},
        ),
        (r"ids in \[0, 4\), got 100000000", [graph, ids([100_000_000])], {}),
        (r"ids in \[0, 4\), got -1", [graph, ids([-1])], {}),
        ("num_hops must be an integer from 0 .* got -1", [graph, seeds], {"num_hops": -1}),
        ("num_neighbor must be an integer from -1 .* got -2", [graph, seeds], {"num_neighbor": -2}),
        ("num_neighbor must be an integer .* got 1.5", [graph, seeds], {"num_neighbor": 1.5}),
        (
            "max_num_vertices must be .* got 1000000000000",
            [graph, seeds],
            {"max_num_vertices": 10**12},
        ),
        ("csr_matrix must be square", [plain_graph([0], [0], (2, 3)), seeds], {}),
        ("no attribute 'fanout'", [graph, seeds], {"fanout": 3}),
        ("is missing", [graph], {}),
    ]:
        for function in (uniform, mx.nd.contrib.neighbor_sample):
            with raises(f"{function.__name__}: .*{pattern}"):
                function(*arguments, **options)
    for weight in (-1, np.inf, np.nan):
        with raises("probability must be non-negative and finite .* for vertex 2"):
            weighted(graph, floats([1, 1, weight, 1]), seeds)
    with raises("probability must have one row for each of the graph's 4 vertices"):
        weighted(graph, mx.nd.ones(7), seeds)


def test_named_symbol_inputs():
    g, p, s = map(mx.sym.var, "gps")
    contrib = mx.sym.contrib
    for symbol, names in [
        (contrib.neighbor_sample(seed_array=s, csr_matrix=g), "gs"),
        (contrib.dgl_csr_neighbor_uniform_sample(seed_arrays=s, csr_matrix=g, num_args=2), "gs"),
        (
            contrib.dgl_csr_neighbor_non_uniform_sample(csr_matrix=g, probability=p, seed_arrays=s),
            "gps",
        ),
    ]:
        assert symbol.list_arguments() == list(names)
