"""Blocks that carry their parent's degrees, and the layer-wise inference that rests on them."""

import copy
import pickle

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import nn, ops
from mxdgl.sampling import DataLoader, NeighborSampler, infer_layerwise

from support.arrays import array, parts
from support.checks import assert_close, raises
from support.layer_cases import sequential
from support.layers import randomize, run_with_gradients
from support.modes import import_exported
from support.sampling import LIKES, contents, random_graph, shop

GRAPH, SRC, DST = random_graph()
WEIGHTED = mxdgl.from_scipy(abs(GRAPH.asscipy().astype("float32").sin()))
FEATURES = array(np.random.default_rng(0).normal(size=(300, 3)), "float32")
NORMS = ("both", "left", "right", "none")


class Wrapper(mx.gluon.HybridBlock):
    """A user's own block. Hybridized, it sees nothing of a graph but its storage."""

    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def hybrid_forward(self, F, graph, x):
        return F.tanh(self.layer(graph, x))


LAYERS = {f"gcn_{norm}": lambda norm=norm: nn.GraphConv(3, 4, norm) for norm in NORMS}
LAYERS |= {f"sage_{x}": lambda x=x: nn.SAGEConv(3, 4, x, 0.5) for x in ("mean", "gcn", "pool")}
LAYERS |= {"gat": lambda: nn.GATConv(3, 2, 2, residual=True), "gin": nn.GINConv}
LAYERS |= {"agnn": nn.AGNNConv, "edge": lambda: nn.EdgeConv(3, 4)}


def test_a_ring_gives_the_whole_graphs_result():
    ring = mxdgl.to_bidirected(mxdgl.from_edges(range(6), np.roll(range(6), 1)))
    layer = nn.GraphConv(1, 1, weight=False, bias=False)
    assert_close(infer_layerwise(ring, [layer], np.ones((6, 1), "float32"), 2), np.ones((6, 1)))


@pytest.mark.parametrize("is_hybrid", [False, True])
@pytest.mark.parametrize("name", LAYERS)
def test_every_layer_gives_the_whole_graphs_result(name, is_hybrid):
    layer = randomize(Wrapper(LAYERS[name]()), GRAPH, FEATURES * 0.1)
    layer.hybridize(is_hybrid)
    for graph in GRAPH, WEIGHTED:
        expected = layer(graph, FEATURES * 0.1).asnumpy()
        assert_close(infer_layerwise(graph, [layer], FEATURES * 0.1, 64), expected)


def test_several_layers_edge_data_and_results_on_disk(tmp_path):
    types = array(np.arange(4000) % 3)
    first = randomize(nn.RelGraphConv(3, 3, 3), GRAPH, FEATURES, types)
    second = randomize(nn.GATConv(3, 2, 2), GRAPH, FEATURES)
    layers = [lambda block, x: first(block, x, types[block.parent_eids]) / 50, second]

    def on_disk(shape, dtype):
        return np.lib.format.open_memmap(tmp_path / f"{len(shape)}.npy", "w+", dtype, shape)

    expected = second(GRAPH, first(GRAPH, FEATURES, types) / 50).asnumpy()
    for allocate in (np.empty, on_disk):
        assert_close(infer_layerwise(GRAPH, layers, FEATURES, 64, allocate=allocate), expected)


def test_edge_features_and_the_layers_of_a_sequential():
    data = array(np.random.default_rng(0).normal(size=(4000, 2)), "float32")
    for layer in nn.GMMConv(3, 2, 2, 2, residual=True), nn.NNConv(3, 2, nn.Linear(2, 6), "mean"):
        expected = randomize(layer, GRAPH, FEATURES, data)(GRAPH, FEATURES, data).asnumpy()
        step = [lambda block, x, layer=layer: layer(block, x, data[block.parent_eids])]
        assert_close(infer_layerwise(GRAPH, step, FEATURES, 64), expected)
    stack = nn.Sequential()
    stack.add(nn.GINConv(), nn.GINConv())
    assert_close(infer_layerwise(GRAPH, stack, FEATURES, 64), stack(GRAPH, FEATURES).asnumpy())


def test_layers_that_take_only_features_add_no_hop():
    dense = sequential(nn.BatchNorm(4), nn.Dropout(0.5))
    hop = sequential(nn.GraphConv(4, 4), dense, mx.gluon.nn.ELU())
    model = sequential(nn.Linear(3, 4), hop, nn.SAGEConv(4, 2, "mean"), mx.gluon.nn.SELU())
    model.initialize()
    assert_close(infer_layerwise(GRAPH, model, FEATURES, 64), model(GRAPH, FEATURES).asnumpy())


def test_a_layer_that_reads_beyond_the_neighbours_is_refused():
    appnp, stack = nn.APPNPConv(3, 0.1), nn.Sequential()
    stack.add(nn.GINConv(), nn.GINConv())
    tag = randomize(nn.TAGConv(3, 2), GRAPH, FEATURES)
    for pattern, layer in [
        ("APPNPConv reads beyond", appnp),
        ("APPNPConv reads beyond", Wrapper(appnp)),
        ("SumPooling reads beyond", nn.SumPooling()),
        ("TAGConv reads beyond", tag),
        ("TAGConv: the graph must be square", lambda g, x: tag(g, x)),
        ("SGConv reads beyond", nn.SGConv(3, 2)),
        ("ChebConv reads beyond", nn.ChebConv(3, 2, 2)),
        ("GatedGraphConv reads beyond", nn.GatedGraphConv(3, 3, 2, 1)),
        ("DenseGraphConv reads beyond", nn.DenseGraphConv(3, 2)),
        ("EdgeWeightNorm reads beyond", Wrapper(nn.EdgeWeightNorm())),
        ("Set2Set reads beyond", nn.Set2Set(3, 1, 1)),
        ("a Sequential of several layers", stack),
        ("layer 1 must give a row for each", lambda g, x: x),
        ("layer 1 for a node depends on the rest", lambda g, x: appnp(g, x)),
        ("depends on the rest", lambda g, x: ops.copy_u_sum(g, x - x.mean(axis=0))),
        ("depends on the rest", lambda g, x: ops.copy_u_sum(g, g.out_degrees().astype("float32"))),
    ]:
        with raises(pattern):
            infer_layerwise(GRAPH, [ops.copy_u_mean, layer], FEATURES, 64)


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_features_that_are_mostly_zero_hide_no_deep_layer(is_hybrid):
    ring = mxdgl.to_bidirected(mxdgl.from_edges(range(2000), np.roll(range(2000), 1)))
    model, labels = Wrapper(nn.APPNPConv(3, 0.1)), mx.nd.zeros((2000, 1))
    labels[80] = 1
    model.hybridize(is_hybrid)
    model(ring, labels)
    with raises("depends on the rest"):
        infer_layerwise(ring, [lambda g, x: model(g, x)], labels, 80)


@pytest.mark.parametrize(
    "layer",
    [
        lambda g, x: ops.spmm(mx.nd.broadcast_div(g, 1 + g.sum(axis=1).reshape(-1, 1)), x),
        lambda g, x: mx.nd.array(mx.nd.square(g).asscipy() @ x.asnumpy()),
    ],
)
def test_a_layer_may_use_mxnets_sparse_operators(layer):
    graph = array(WEIGHTED.asscipy().toarray(), "float32").tostype("csr")
    assert_close(infer_layerwise(graph, [layer], FEATURES, 64), layer(graph, FEATURES).asnumpy())
    mx.nd.waitall()


def test_more_sources_than_destinations():
    graph = mx.nd.ones((3, 6)).tostype("csr")
    assert infer_layerwise(graph, [ops.spmm], np.ones((6, 1), "float32"), 2).tolist() == [[6]] * 3


@pytest.mark.parametrize("norm", NORMS)
def test_training_on_all_neighbours_is_training_on_the_whole_graph(norm):
    seeds, layer = [5, 0, 299, 17], randomize(nn.GraphConv(3, 2, norm), GRAPH, FEATURES)
    inputs, _, (block,) = NeighborSampler([-1], parent_degrees=True).sample_blocks(GRAPH, seeds)

    class Model(mx.gluon.Block):
        def __init__(self, function):
            super().__init__()
            self.layer, self.forward = layer, function

    whole, sampled = (
        Model(lambda x: layer(GRAPH, x)[seeds]),
        Model(lambda x: layer(block, x[inputs])),
    )
    expected = run_with_gradients(whole, [FEATURES.copy()])
    for found, wanted in zip(run_with_gradients(sampled, [FEATURES.copy()]), expected, strict=True):
        assert_close(found, wanted)


@pytest.mark.parametrize("norm", NORMS)
def test_a_sample_estimates_the_whole_graph_without_bias(norm):
    layer, x = nn.GraphConv(3, 3, norm, weight=False, bias=False), FEATURES + 3
    node = np.bincount(DST).argmax()
    sampler = NeighborSampler([4], parent_degrees=True)
    inputs, _, (block,) = sampler.sample_blocks(GRAPH, [node] * 4000)
    draws, expected = layer(block, x[inputs]).asnumpy(), layer(GRAPH, x).asnumpy()[node]
    assert (np.abs(draws.mean(axis=0) - expected) < 4 * draws.std(axis=0) / 4000**0.5).all()


@pytest.mark.parametrize("edge_dir", ["in", "out"])
@pytest.mark.parametrize("fanouts", [[3, 2], [-1]])
def test_blocks_are_the_same_but_for_their_degrees(fanouts, edge_dir):
    batches = []
    for carries in False, True:
        mx.random.seed(0)
        sampler = NeighborSampler(fanouts, edge_dir=edge_dir, parent_degrees=carries)
        (batch,) = DataLoader(GRAPH, [4, 9], sampler, 2, num_workers=int(carries))
        batches.append(batch)
    assert contents(batches[0]) == contents(batches[1])
    sends, receives = (SRC, DST) if edge_dir == "in" else (DST, SRC)
    for plain, block in zip(batches[0][2], batches[1][2], strict=True):
        assert plain.parent_degrees is None and contents(plain.indptr) == contents(block.indptr)
        assert contents(block.parent_degrees) == [
            np.bincount(sends, minlength=300)[block.src_nodes.asnumpy()].tolist(),
            np.bincount(receives, minlength=300)[block.dst_nodes.asnumpy()].tolist(),
        ]


def test_each_relation_has_its_own_degrees():
    graphs = shop()
    block = NeighborSampler([2], parent_degrees=True).sample_blocks(graphs, {"item": [3]})[2][0][
        LIKES
    ]
    expected = graphs[LIKES].out_degrees()[block.src_nodes], graphs[LIKES].in_degrees()[3]
    assert contents(block.parent_degrees) == contents(expected)


def test_degrees_follow_a_block_everywhere(tmp_path):
    sampler = NeighborSampler([3], parent_degrees=True)
    inputs, _, (block,) = sampler.sample_blocks(WEIGHTED, [4, 9])
    mxdgl.io.save_graph(tmp_path / "block", block)
    copies = [
        *(block.copy(), block.detach(), block.tostype("csr"), block.astype("float64"), block * 1),
        *(copy.deepcopy(block), pickle.loads(pickle.dumps(block)), block / 1, block.abs()),
        *(mxdgl.io.load_graph(tmp_path / "block"), block.as_in_context(mx.cpu(1))),
    ]
    for same in copies:
        assert contents([same, same.parent_degrees]) == contents([block, block.parent_degrees])
    assert contents(ops.dgl_adjacency(block).parent_degrees) == contents(block.parent_degrees)
    assert_close(block.asnumpy(), block.asscipy().toarray())
    assert parts(mxdgl.batch([block])) == parts(block)

    layer = randomize(nn.GraphConv(3, 2), block, FEATURES[inputs])
    expected = layer(block, FEATURES[inputs]).asnumpy()
    layer.hybridize()
    layer(GRAPH, FEATURES)
    layer.export(str(tmp_path / "model"))
    mx.nd.save(str(tmp_path / "inputs"), [block, FEATURES[inputs]])
    served = import_exported(tmp_path / "model", 2)(*mx.nd.load(str(tmp_path / "inputs")))
    assert_close(served, expected)
