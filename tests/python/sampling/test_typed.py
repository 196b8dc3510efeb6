"""Edge features in batches, the parents of positive pairs, and inference on typed graphs."""

import pickle

import mxdgl
import numpy as np
import pytest
import scipy.sparse
from mxdgl import nn, ops, sampling
from mxdgl.sampling import DataLoader, NeighborSampler

from support.arrays import array
from support.checks import assert_close, raises
from support.layers import randomize
from support.typed import FOLLOWS, PLAYED_BY, PLAYS, TypedSample, arrays, edge_list


def parent_ends(block):
    src, dst = (x.asnumpy() for x in block.edges())
    return np.c_[block.src_nodes.asnumpy()[src], block.dst_nodes.asnumpy()[dst]]


@pytest.mark.parametrize("num_workers", [0, 1])
@pytest.mark.parametrize("convert", [np.asarray, array, scipy.sparse.csr_matrix])
def test_edge_features_follow_each_blocks_edges(convert, num_workers):
    sample = TypedSample()
    ends = np.stack(sample.edges[FOLLOWS], axis=1).astype("float32")
    data = {"features": convert(ends[:9]), "edge_features": convert(ends), "labels": np.arange(9)}
    sampler = NeighborSampler([2, 2])
    loader = DataLoader(
        sample.graph[FOLLOWS], range(9), sampler, 4, num_workers=num_workers, **data
    )
    for inputs, seeds, blocks, x, e, labels in loader:  # The last batch has no edges.
        assert (x.asnumpy() == ends[inputs.asnumpy()]).all() and (labels == seeds).asnumpy().all()
        for block, rows in zip(blocks, e, strict=True):
            assert rows.asnumpy().tolist() == parent_ends(block).tolist()


@pytest.mark.parametrize("edge_dir", ["in", "out"])
def test_edge_features_of_some_relations(edge_dir):
    sample = TypedSample()
    ends = {key[1]: np.stack(sample.edges[key], axis=1) for key in (PLAYS, FOLLOWS)}
    sampler, step = NeighborSampler([2, 2], edge_dir=edge_dir), 1 if edge_dir == "in" else -1
    seeds = {"user": range(9), "game": range(6)}
    for _, _, blocks, e in DataLoader(sample.graph, seeds, sampler, 4, edge_features=ends):
        for layer, rows in zip(blocks, e, strict=True):
            assert rows.keys() == {key for key in layer if key[1] in ends}
            for key in rows:
                assert rows[key].asnumpy().tolist() == parent_ends(layer[key])[:, ::step].tolist()
    with raises("edge_features has the unknown relation 'play'"):
        DataLoader(sample.graph, seeds, sampler, edge_features={"play": ends["plays"]})


@pytest.mark.parametrize("rows", [19, 21])
def test_the_edge_features_of_another_graph_are_refused(rows):
    with raises(f"edge_features must have a row for each of the 20 edge ids, got {rows}"):
        DataLoader(
            TypedSample().graph[FOLLOWS], [0], NeighborSampler([1]), edge_features=np.ones(rows)
        )


def test_positive_pairs_know_their_parent_edges():
    sample = TypedSample()
    negatives = sampling.PerSourceUniform(1)
    sampler = sampling.as_edge_prediction_sampler(NeighborSampler([2]), negative_sampler=negatives)
    plain = sampler.sample(sample.graph[FOLLOWS], [7, 3, 7])[1]
    typed = sampler.sample(sample.graph, {"plays": [7, 3, 7]})[1][PLAYS]
    for key, pairs in (FOLLOWS, plain), (PLAYS, typed), (PLAYS, pickle.loads(pickle.dumps(typed))):
        assert pairs.parent_eids.asnumpy().tolist() == [7, 3, 7]
        assert (parent_ends(pairs) == np.stack(sample.edges[key], axis=1)[[7, 3, 7]]).all()


def test_all_relations_leaves_the_seeds_own_edges_alone():
    graph = mxdgl.HeteroGraph(TypedSample().graph, {"city": 0})
    inputs, outputs, (outer, inner) = NeighborSampler([-1, -1], all_relations=True).sample_blocks(
        graph, {"user": [1]}
    )
    usual = NeighborSampler([-1]).sample_blocks(graph, {"user": [1]})[2][0]
    assert list(outputs) == ["user"] and sorted(inputs) == graph.ntypes
    assert list(outer) == list(inner) == list(graph) and inner[PLAYS].num_edges == 0
    for key, block in usual.items():
        assert (parent_ends(inner[key]) == parent_ends(block)).all()
    assert (outer[PLAYS].dst_nodes == inner[PLAYED_BY].src_nodes).asnumpy().all()


def test_sample_neighbors_gives_a_hetero_graph_back():
    graph = TypedSample().graph
    sampled = sampling.sample_neighbors(graph, {"game": [1]}, -1)
    assert sampled.num_nodes() == graph.num_nodes()
    assert edge_list(sampled["plays"]) == [x for x in edge_list(graph[PLAYS]) if x[1] == 1]


@pytest.mark.parametrize("batch_size", [2, 100])
def test_infer_layerwise(batch_size):
    sample = TypedSample()
    graph, x = sample.graph, sample.node_data(3)
    first = nn.HeteroGraphConv({key: nn.GraphConv(3, 4) for key in graph}, "mean")
    hidden = randomize(first, graph, arrays(x))(graph, arrays(x))
    second = randomize(nn.HGTConv(4, 2, 2, graph.ntypes, graph), graph, hidden)

    def third(blocks, h):
        return ops.copy_u_max({PLAYS: blocks[PLAYS]}, h)

    found = sampling.infer_layerwise(graph, [first, second, third], x, batch_size)
    assert list(found) == ["game"]
    assert_close(found["game"], third(graph, second(graph, hidden))["game"].asnumpy())

    def centered(blocks, h):
        return {name: rows - rows.mean(axis=0) for name, rows in first(blocks, h).items()}

    with raises("depends on the rest of its block"):
        sampling.infer_layerwise(dict(graph), [centered], x, 2)
