"""Whole jobs under `npx.set_np()`."""

import contextlib
import json

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import kge, nn, ops, sampling
from mxnet import gluon, npx

from support import layer_cases
from support.arrays import array
from support.checks import assert_close
from support.layers import Sample, leaves, randomize

SRC, DST = [0, 1, 2, 3, 3, 4], [1, 2, 0, 0, 4, 3]


@contextlib.contextmanager
def set_np():
    npx.set_np()
    try:
        yield
    finally:
        npx.reset_np()


def is_numpy(*values):
    return all(isinstance(x, mx.np.ndarray) for x in values)


def perceptron(width):
    mlp = gluon.nn.HybridSequential()
    mlp.add(gluon.nn.Dense(4), gluon.nn.BatchNorm(), gluon.nn.Activation("tanh"))
    mlp.add(gluon.nn.Dense(width))
    return mlp


def squash(x):
    """A user's function, which only the arrays of the current mode can pass."""
    return x.clip(min=-1, max=1) if mx.is_np_array() else x.clip(a_min=-1, a_max=1)


def with_hook(layer, child):
    getattr(layer, child).register_forward_hook(lambda *_: None)
    return layer


def sequence(*layers):
    model = nn.Sequential()
    model.add(*layers)
    return model


# A letter stands for each argument: see `arguments`.
LAYERS = {
    "APPNPConv": (lambda: nn.APPNPConv(2, 0.2), "gxw"),
    "CrossEntropyLoss": (nn.CrossEntropyLoss, "xl"),
    "Dropout": (lambda: nn.Dropout(0), "x"),
    "GATConv": (lambda: nn.GATConv(0, 3, 2, residual=True, activation="tanh"), "bxa"),
    "GINConv": (lambda: nn.GINConv(perceptron(3), learn_eps=True, activation=squash), "bx"),
    "GraphConv": (lambda: nn.GraphConv(0, 3, activation=gluon.nn.PReLU()), "gxw"),
    "HeteroGraphConv": (lambda: nn.HeteroGraphConv({"r": nn.SAGEConv(0, 3, "gcn")}), "GX"),
    "Linear": (lambda: nn.Linear(0, 3, activation=squash), "x"),
    "MaxPooling": (nn.MaxPooling, "gx"),
    "RelGraphConv": (lambda: nn.RelGraphConv(0, 3, 3, "basis", 2, layer_norm=True), "gxt"),
    "SAGEConv": (lambda: with_hook(nn.SAGEConv(0, 3, "pool", norm=squash), "fc_self"), "bx"),
    "NNConv": (lambda: nn.NNConv(5, 2, perceptron(10), "mean"), "gxe"),
    "Sequential": (lambda: sequence(nn.GraphConv(0, 3), nn.SumPooling()), "gx"),
}


def arguments(letters):
    s = Sample()

    def make(values):
        return mx.np.array(values, values.dtype) if mx.is_np_array() else array(values)

    x = make(s.x)
    x.attach_grad()
    given = {
        "g": s.graph,
        "b": Sample(num_dst=4).graph,
        "x": x,
        "w": make(s.weights),
        "e": make(np.stack([s.weights, s.weights**2], 1)),
        "t": make(np.arange(30) % 3),
        "l": make(np.arange(9) % 5),
        "a": True,
        "G": {("n", "r", "n"): s.graph},
        "X": {"n": x},
    }
    return x, [given[letter] for letter in letters]


def run(name, hybridized):
    make, letters = LAYERS[name]
    layer, (x, inputs), rng = make(), arguments(letters), np.random.default_rng(0)
    layer.initialize()
    layer.hybridize(hybridized)
    layer(*inputs)
    parameters = [p for p in layer.collect_params().values() if p.grad_req != "null"]
    for parameter in parameters:
        parameter.data()[:] = rng.normal(size=parameter.shape).astype("float32") / 2
    with mx.autograd.record():
        result = layer(*inputs)
        outputs = leaves(list(result.values()) if isinstance(result, dict) else result)
        losses = [y * y for y in outputs]
    mx.autograd.backward(losses)
    return [*outputs, x.grad, *(parameter.grad() for parameter in parameters)]


@pytest.mark.filterwarnings("ignore:.*forward hook")
@pytest.mark.parametrize("name", LAYERS)
def test_children_functions_and_gradients(name):
    expected = run(name, False)
    with set_np():
        for hybridized in False, True:
            results = run(name, hybridized)
            assert is_numpy(*results)
            for actual, wanted in zip(results, expected, strict=True):
                assert_close(actual, wanted.asnumpy(), scale=10)


@pytest.mark.parametrize("name", layer_cases.LAYERS)
def test_every_layer_computes_what_it_does_in_legacy_mode(name):
    make_layer, make_inputs = layer_cases.LAYERS[name]
    inputs = make_inputs(20)
    legacy = randomize(make_layer(), *inputs)
    expected = [y.asnumpy() for y in leaves(legacy(*inputs))]
    values = [x.data().asnumpy() for x in legacy.collect_params().values()]
    with set_np():
        inputs = [x.as_np_ndarray() if x.stype == "default" else x for x in inputs]
        layer = make_layer()
        layer.initialize()
        layer(*inputs)
        for parameter, value in zip(layer.collect_params().values(), values, strict=True):
            parameter.set_data(mx.np.array(value))
        for hybridized in False, True:
            layer.hybridize(hybridized)
            results = leaves(layer(*inputs))
            assert is_numpy(*results)
            for pair in zip(results, expected, strict=True):
                assert_close(*pair, scale=1)


def test_a_sequential_knows_which_layers_take_the_graph():
    sample = Sample()
    with set_np():
        mlp, x = perceptron(2), mx.np.array(sample.x)
        spread = gluon.nn.HybridLambda(lambda F, g, x: ops.copy_u_sum(g, x))
        double = gluon.nn.HybridLambda(lambda F, x: 2 * x)
        model = layer_cases.sequential(mlp, spread, double, gluon.nn.Activation("relu"))
        model.initialize()
        expected = np.maximum(2 * sample.counts @ mlp(x).asnumpy(), 0)
        for hybridized in False, True:
            model.hybridize(hybridized)
            assert_close(model(sample.graph, x), expected)


def test_operators_return_the_kind_of_array_that_they_are_given():
    with set_np():
        graph = mxdgl.from_edges(mx.np.array(SRC, "int64"), mx.np.array(DST))
        x, out = mx.np.arange(5).reshape(5, 1), mx.np.zeros((5, 1))
        assert ops.spmm(graph, x, out=out) is out and out.tolist() == [[5], [0], [1], [4], [3]]
        assert is_numpy(ops.u_add_v(graph, x, x), ops.dropout(x), *ops.linear(x, x, splits=[2, 3]))
        assert not is_numpy(ops.spmm(graph, x.as_nd_ndarray()))
        symbol = mx.sym.var("x").as_np_ndarray()
        assert isinstance(ops.linear(symbol, symbol), mx.sym.np._Symbol)
    assert not is_numpy(ops.spmm(graph, x))


def test_graphs_and_samplers_return_numpy_arrays():
    with set_np():
        graph, nodes = mxdgl.from_edges(SRC, DST), mx.np.array([0, 3], "int64")
        prob = mx.np.ones((6, 1))
        inputs, seeds, (block,) = sampling.NeighborSampler([-1], prob).sample_blocks(graph, nodes)
        assert inputs.tolist() == [0, 3, 2, 4] and block.parent_eids.tolist() == [2, 3, 5]
        assert graph.in_degrees(nodes[0]).tolist() == [2]
        assert is_numpy(
            *(inputs, seeds, block.src_nodes, block.dst_nodes, block.copy().parent_eids),
            *(*graph.edges(), graph.out_degrees(), graph.edge_ids(nodes, nodes)),
            *(graph.batch_num_nodes(), graph.batch_num_edges(), *graph.find_edges(nodes)),
            *mxdgl.node_subgraph(graph, nodes, return_mapping=True)[1:],
            *mxdgl.khop_in_subgraph(graph, nodes, 1, return_mapping=True)[1:],
            mxdgl.add_self_loops(graph, return_mapping=True)[1],
            mxdgl.radius_graph(prob, 1, get_distances=True)[1],
            sampling.random_walk(graph, nodes, 2, prob=prob),
            *sampling.global_uniform_negative_sampling(graph, 2),
            *sampling.SkipGramSampler(sampling.NeighborSampler([1])).sample(graph, nodes)[1],
        )


class Gated(nn.GraphLayer):
    def __init__(self, width):
        super().__init__()
        self.gate, self.fc = gluon.nn.Dense(1, flatten=False), gluon.nn.Dense(width)

    def hybrid_forward(self, F, graph, feat):
        src, dst = self.expand_as_pair(feat, graph)
        pairs = F.np.concatenate([ops.copy_u(graph, src), ops.copy_v(graph, dst)], axis=1)
        weights = ops.edge_softmax(graph, F.npx.relu(self.gate(pairs)))
        return self.fc(F.np.concatenate([dst, ops.u_mul_e_sum(graph, src, weights)], axis=1))


class Model(gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.GraphConv(0, 8, activation="relu"), Gated(2)
        self.dropout = nn.Dropout(0.1)

    def hybrid_forward(self, F, blocks, feat):
        return self.second(blocks[1], self.dropout(self.first(blocks[0], feat)))


@pytest.mark.parametrize(("hybridized", "num_workers"), [(False, 0), (True, 1)])
def test_sampled_training_saving_and_export(hybridized, num_workers, tmp_path):
    with set_np():
        graph, labels = mxdgl.from_edges(SRC, DST), mx.np.array([0, 0, 0, 1, 1], "int64")
        sampler, data = (
            sampling.NeighborSampler([2, 2]),
            {"features": mx.np.eye(5), "labels": labels},
        )
        loader = sampling.DataLoader(
            graph, mx.np.arange(5), sampler, 5, True, False, num_workers, **data
        )
        model, cross_entropy, losses = Model(), nn.CrossEntropyLoss(), []
        model.initialize()
        model.hybridize(hybridized)
        trainer = gluon.Trainer(model.collect_params(), "adam", {"learning_rate": 0.1})
        inputs, seeds, blocks, x, y = next(iter(loader))
        assert is_numpy(inputs, seeds, x, y)
        for _ in range(15):
            with mx.autograd.record():
                loss = cross_entropy(model(blocks, x), y)
            loss.backward()
            trainer.step(1)
            losses.append(loss.item())
        assert losses[-1] < losses[0] / 4

        model.save_parameters(path := str(tmp_path / "model.params"))
        copy = Model()
        copy.load_parameters(path)
        copy.hybridize()
        assert_close(copy(blocks, x), model(blocks, x).asnumpy())
        symbol, params = mxdgl.export(copy, tmp_path / "model", names := ["a", "b", "x"])
        loaded = gluon.SymbolBlock.imports(symbol, names, params)
        for other in graph, mxdgl.from_edges([], [], 5):
            result = loaded(other, other, x)
            assert is_numpy(result)
            assert_close(result, model([other, other], x).asnumpy())
        # Dropout still joins the operator before it.
        with open(symbol) as file:
            assert "_contrib_mxdgl_dropout" not in [x["op"] for x in json.load(file)["nodes"]]


def test_batches_of_graphs_and_of_edges():
    with set_np():
        graph = mxdgl.from_edges(SRC, DST)
        data = {"node_features": [mx.np.ones((5, 2))] * 3, "labels": mx.np.arange(3)}
        ((batch, x, sizes, y),) = sampling.GraphDataLoader(
            [graph] * 3, 3, batch_num_nodes=True, **data
        )
        assert is_numpy(x, sizes, y) and nn.SumPooling()(batch, x).tolist() == [[5, 5]] * 3

        sampler = sampling.as_edge_prediction_sampler(
            sampling.NeighborSampler([2]),
            lambda ids: mx.np.unique(ids),
            None,
            None,
            sampling.ByDegree(2),
        )
        loader = sampling.DataLoader(graph, [0, 1], sampler, 2, features=np.ones((5, 2), "float32"))
        ((_, _, negatives, (block,), x),) = loader
        hidden = nn.GINConv()(block, x)
        assert is_numpy(scores := ops.u_dot_v(negatives, hidden, hidden)) and len(scores) == 4
        rows = sampling.infer_layerwise(graph, [nn.GINConv()], mx.np.ones((5, 1)))
        assert rows.tolist() == [[3], [2], [2], [2], [2]]


def test_an_embedding_learns():
    with set_np():
        table = nn.NodeEmbedding(4, 2)
        optimizer = mxdgl.optim.SparseSGD([table], lr=1)
        with mx.autograd.record():
            rows = table(mx.np.array([1, 1, 3], "int64"))
            loss = mx.np.sum(rows)
        for _ in range(2):
            loss.backward(retain_graph=True)
            optimizer.step()
        assert is_numpy(rows, table([0])) and table.weight[:, 0].tolist() == [0, -4, 0, -2]


@pytest.mark.parametrize("name", ["RotatE", "RESCAL", "TransR"])
def test_knowledge_graphs_train_and_serve_as_in_the_legacy_mode(name):
    triples = [[0, 1, 2], [2, 2, 1], [3, 0, 4]]
    settings = kge.Settings(chunk_size=2, neg_sample_size=2, neg_deg_sample=True)

    def run():
        mx.random.seed(0)
        model = kge.KEModel(name, 5, 3, 4)
        kge.KETrainer(model, triples, settings, seed=0).step()
        negatives = kge.Negatives([[0, 1], [1, 2]])
        scores = model.predict_score(triples), model.predict_neg_score(triples, negatives, True)
        return model.top_k(0, 1, None), scores

    expected_best, expected = run()
    with set_np():
        best, scores = run()
        assert best == expected_best and is_numpy(*scores)
    for actual, wanted in zip(scores, expected, strict=True):
        assert_close(actual, wanted.asnumpy())
