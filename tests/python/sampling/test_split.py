import mxdgl
import mxnet as mx
import numpy as np
import pandas as pd
import pytest
import scipy.stats
from mxdgl import HeteroGraph, from_edges, split_edges

from support.checks import raises
from support.typed import edge_list

RATES, RATED_BY = ("user", "rates", "item"), ("item", "rev_rates", "user")
VIEWS, KNOWS = ("user", "views", "item"), ("user", "knows", "user")


def ids_of(split, key=None):
    sets = split.train_ids, split.val_ids, split.test_ids
    return [(ids[key] if key else ids).asnumpy().tolist() for ids in sets]


def test_links_stay_whole_and_every_edge_is_in_one_set():
    graph = from_edges(*np.random.default_rng(0).integers(20, size=(2, 400)), 21)
    split, edges = split_edges(graph, 0.2, 30), edge_list(graph)
    assert sorted(x for ids in ids_of(split) for x in ids) == list(range(400))
    links = [{frozenset(edges[i]) for i in ids} for ids in ids_of(split)]
    total = len(set(map(frozenset, edges)))
    assert list(map(len, links)) == [total - round(total / 5) - 30, round(total / 5), 30]
    for part, ids in zip((split.train, split.val, split.test), ids_of(split), strict=True):
        assert part.shape == graph.shape and edge_list(part) == [edges[i] for i in ids]


def test_draws_are_uniform_and_follow_the_seed():
    graph = from_edges(range(10), [0] * 10, (10, 1))
    held_out = [i for seed in range(100) for i in ids_of(split_edges(graph, 0, 3, seed=seed))[2]]
    assert scipy.stats.chisquare(np.bincount(held_out)).pvalue > 1e-3
    splits = []
    for seed in 1, 1, 2:
        mx.random.seed(seed)
        splits.append(ids_of(split_edges(graph, 3, 3)))
    assert splits[0] == splits[1] != splits[2]


def test_the_sides_of_a_rectangular_graph_are_different_nodes():
    assert list(map(len, ids_of(split_edges(from_edges([0, 1], [1, 0], (2, 3)), 0, 1)))) == [
        1,
        0,
        1,
    ]
    assert list(map(len, ids_of(split_edges(from_edges([0, 1], [1, 0]), 0, 1)))) == [0, 0, 2]


@pytest.mark.parametrize("dtype", ["int64", "float64", "datetime64[s]"])
def test_by_time(dtype):
    #                 Edge 5 reverses edge 0 later on, and edges 3 and 4 share a time.
    graph = from_edges([0, 1, 2, 3, 4, 1, 5, 6], [1, 2, 3, 4, 5, 0, 6, 0])
    times = np.array([10, 30, 20, 50, 50, 60, 70, 40]).astype(dtype)
    assert ids_of(split_edges(graph, 2, 1, times=times)) == [[0, 1, 2, 7], [3, 4], [6]]
    assert ids_of(split_edges(graph, 2, 2, times=times)) == [[0, 1, 2], [7], [3, 4, 6]]
    assert ids_of(split_edges(graph, 0, 0, times=times)) == [list(range(8)), [], []]


def test_times_are_compared_exactly():
    graph = from_edges([0, 1, 2], [0, 1, 2])
    assert ids_of(split_edges(graph, 1, 1, times=2**60 + np.array([2, 0, 1]))) == [[1], [2], [0]]


def typed_graph():
    rng = np.random.default_rng(0)
    pairs = {key: rng.integers(8, size=(2, 40)) for key in (RATES, VIEWS, KNOWS)}
    return HeteroGraph(pairs | {RATED_BY: pairs[RATES][::-1]})


def test_nothing_leaks_through_another_relation():
    graph = typed_graph()
    split = split_edges(graph, 4, 5, relations="rates")
    held_out = {*edge_list(split.val[RATES]), *edge_list(split.test[RATES])}
    assert len(held_out) == 9 and held_out & set(edge_list(graph[VIEWS]))
    assert edge_list(split.train[VIEWS]) == [
        x for x in edge_list(graph[VIEWS]) if x not in held_out
    ]
    assert ids_of(split, RATES) == ids_of(split, RATED_BY) and split.train.num_edges(KNOWS) == 40

    split = split_edges(dict(graph), relations=[RATES], reverse_etypes={"rates": "rev_rates"})
    assert ids_of(split, RATES) == ids_of(split, RATED_BY) and split.train.num_edges(VIEWS) == 40
    assert split_edges(graph, 0, 0.5).train.num_edges(KNOWS) < 40


def test_typed_by_time():
    graph, rng = typed_graph(), np.random.default_rng(1)
    times = {"rates": rng.permutation(40), "knows": rng.permutation(40)}
    split = split_edges(graph, 0.2, 0.2, times=times, relations=["rates"])
    train, val, test = (times["rates"][ids] for ids in ids_of(split, RATES))
    assert train.max() < val.min() <= val.max() < test.min()
    assert times["knows"][ids_of(split, KNOWS)[0]].max() < val.min()
    assert ids_of(split, RATES) == ids_of(split, RATED_BY)
    assert not {*edge_list(split.train[VIEWS])} & {*edge_list(split.test[RATES])}
    with raises("times must have an entry for each relation that is split"):
        split_edges(graph, times=times)


def test_weights_stay_with_their_edges():
    matrix = scipy.sparse.random(9, 12, 0.5, random_state=0)
    split = split_edges(mxdgl.from_scipy(matrix), 0.3, 0.3)
    assert (split.train.asscipy() + split.val.asscipy() + split.test.asscipy() != matrix).nnz == 0


def test_mistakes():
    graph = from_edges([0, 1, 2], [1, 2, 3])
    for pattern, options in [
        ("ask for 4 links, but there are 3", {"num_val": 2, "num_test": 2}),
        ("must not be negative", {"num_val": -0.1}),
        (r"times must have shape \(3,\)", {"times": [1, 2]}),
        ("numbers or dates", {"times": ["a", "b", "c"]}),
        ("no time for edge 1", {"times": [0, np.nan, 1]}),
        ("too many links share a time", {"times": [5, 5, 5], "num_test": 1}),
        ("need a typed graph", {"relations": ["rates"]}),
    ]:
        with raises(pattern):
            split_edges(graph, **options)
    with raises("cannot hold the reverses"):
        split_edges(typed_graph(), reverse_etypes={"rates": "views"})


def test_a_later_repeat_leaves_the_reverse_of_a_weighted_relation_too():
    # In storage order, user 0 rates item 0 twice. The second time is after the training set's.
    columns = np.array([[1, 0, 0, 0], [0, 0, 0, 1], [1, 2, 4, 8]])
    ratings = mxdgl.io.EdgeList(*columns, names=(["a", "b"], ["x", "y"]))
    graph = mxdgl.add_reverse_edges({RATES: ratings.graph(weighted=True)})
    train = split_edges(graph, 0, 1, times={"rates": [1, 2, 9, 5]}).train
    assert train[RATES].asnumpy().tolist() == [[2, 1], [0, 0]]
    assert train[RATED_BY].asnumpy().tolist() == [[2, 0], [1, 0]]


def test_dates_may_have_a_time_zone_or_be_pythons():
    graph = from_edges([0, 1, 2], [1, 2, 3])
    dates = pd.Series(pd.to_datetime(["2024-03-01", "2024-01-01", "2024-02-01"], utc=True))
    for times in dates, dates.dt.date:
        assert ids_of(split_edges(graph, 1, 1, times=times)) == [[1], [2], [0]]
    with raises("all numbers or all dates"):
        split_edges({RATES: graph, VIEWS: graph}, times={"rates": dates, "views": [1, 2, 3]})


def test_shares_that_add_up_to_one_fit():
    split = split_edges(from_edges([0, 1, 2], [1, 2, 3]), 0.5, 0.5)
    assert list(map(len, ids_of(split))) == [0, 1, 2]
