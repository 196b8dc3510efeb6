"""Arguments that are valid as arrays, but cannot be what the user meant."""

import warnings
from unittest import mock

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn, ops, sampling
from mxdgl.sampling import DataLoader, NeighborSampler

from support.arrays import array, floats
from support.checks import assert_close, raises
from support.sampling import contents, random_graph

PARENT = random_graph(50, 200)[0]
RING = mxdgl.from_edges([0, 1, 2, 3], [1, 2, 3, 0])
RELATION = ("a", "r", "a")


def hybridized(layer):
    layer.initialize()
    layer.hybridize()
    return layer


@pytest.mark.parametrize("dtype", ["int64", "float32"])
@pytest.mark.parametrize(
    "call",
    [
        lambda g, x, w: ops.u_mul_e_sum(g, x, w),
        lambda g, x, w: ops.copy_e_max({RELATION: g}, {RELATION: w})["a"],
        lambda g, x, w: ops.u_add_e(g, x, w),
        lambda g, x, w: ops.edge_softmax(g, w),
        lambda g, x, w: nn.GINConv()(g, x, w),
        lambda g, x, w: hybridized(nn.GraphConv(2, 2))(g, x, w),
        lambda g, x, w: hybridized(nn.SAGEConv(2, 2))(g, x, edge_weight=w),
        lambda g, x, w: hybridized(nn.APPNPConv(2, 0.1))(g, x, w),
        lambda g, x, w: hybridized(nn.RelGraphConv(2, 2, 1))(g, x, 0 * w),
        lambda g, x, w: hybridized(nn.HeteroGraphConv({"r": nn.GINConv()}))(
            {RELATION: g}, {"a": x}, {"r": [w]}
        )["a"],
        lambda g, x, w: sampling.sample_neighbors(g, [0], 1, prob=w).in_degrees(),
    ],
)
def test_a_block_refuses_its_parents_edge_data(call, dtype):
    inputs, _, (block,) = NeighborSampler([2]).sample_blocks(PARENT.astype(dtype), [0, 1])
    x, weights = mx.nd.ones((len(inputs), 2)), mx.nd.arange(200)
    with raises("block's 4 edges, got shape .200,.*parent_eids"):
        call(block, x, weights)
    assert len(call(block, x, weights[block.parent_eids]).asnumpy()) in (2, 4)


def test_a_graph_with_its_parents_ids_takes_its_parents_edge_data():
    sample = sampling.sample_neighbors(RING, [1], -1)
    assert_close(ops.copy_e_sum(sample, floats([5, 6, 7, 8])), [0, 5, 0, 0])


def edge_sampler(**options):
    return sampling.as_edge_prediction_sampler(NeighborSampler([1]), **options)


@pytest.mark.parametrize(
    "call",
    [
        lambda ids: DataLoader(RING, ids, NeighborSampler([1])),
        lambda ids: DataLoader({RELATION: RING}, {"a": ids}, NeighborSampler([1])),
        lambda ids: NeighborSampler([1]).sample_blocks(RING, ids),
        lambda ids: NeighborSampler([1]).sample_blocks(RING, [0], ids),
        lambda ids: sampling.sample_neighbors(RING, ids, 1),
        lambda ids: sampling.to_block(RING, ids),
        lambda ids: sampling.random_walk(RING, ids, 1),
        lambda ids: sampling.node2vec_random_walk(RING, ids, 1, 1, 1),
        lambda ids: sampling.SkipGramSampler(NeighborSampler([1])).sample(RING, ids),
        lambda ids: edge_sampler().sample(RING, ids),
        lambda ids: edge_sampler(always_exclude=ids).sample(RING, [0]),
        lambda ids: nn.NodeEmbedding(4, 1)(ids),
        lambda ids: mxdgl.distributed.DistTensor(4, "int32")[ids],
    ],
)
def test_a_mask_given_as_ids_warns(call):
    for mask in floats([0, 0, 1, 1]), np.array([0, 0, 1, 1], "uint8"):
        with pytest.warns(UserWarning, match="looks like a mask.*flatnonzero"):
            call(mask)
    with raises("must hold integers, got bool.*flatnonzero"):
        call(np.array([False, False, True, True]))
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        call(floats([0, 1, 1])), call(floats([0, 1, 2, 3]))


def test_a_loader_suspects_integers_too():
    with pytest.warns(UserWarning, match="DataLoader: indices looks like a mask"):
        DataLoader(RING, array([0, 0, 1, 1]), NeighborSampler([1]))


def test_edge_ids_with_gaps_do_not_make_each_batch_read_the_graph():
    matrix = PARENT.asscipy()
    matrix.data *= 3
    graph, sampler = mxdgl.from_scipy(matrix, edge_ids=True), edge_sampler(exclude="self")
    loader = DataLoader(graph, range(300, 600, 3), sampler, 10)
    list(loader)
    with mock.patch("mxdgl.sampling._typed.count_ids", side_effect=AssertionError):
        for i, (_, _, (block,)) in enumerate(loader):
            assert not {*contents(block.parent_eids)} & {*range(300 + 30 * i, 330 + 30 * i)}
    with raises(r"exclude_edges must hold ids in \[0, 598\), got 598"):
        sampling.sample_neighbors(graph, [0], 1, exclude_edges=[598])
