import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl.sampling import BatchProcessor, GraphDataLoader
from mxnet.gluon.contrib.estimator import Estimator

from support.arrays import array, example, parts, random_edges
from support.checks import raises

RNG = np.random.default_rng(0)
SIZES = RNG.integers(6, size=23).tolist()
GRAPHS = [mxdgl.from_edges(*random_edges(RNG, n, n, n * (n - 1)), n) for n in SIZES]
NODE_DATA = [RNG.normal(size=(n, 2, 3)).astype("float32") for n in SIZES]
EDGE_DATA = [RNG.integers(9, size=graph.num_edges) for graph in GRAPHS]


@pytest.mark.parametrize("form", [list, np.concatenate, lambda arrays: [*map(array, arrays)]])
@pytest.mark.parametrize("batch_size", [1, 5])
def test_a_batch_is_its_members_joined(form, batch_size):
    features = {"node_features": form(NODE_DATA), "edge_features": form(EDGE_DATA)}
    loader = GraphDataLoader(
        GRAPHS, batch_size, True, **features, labels=range(23), batch_num_nodes=True
    )
    seen = []
    for graph, x, edge_data, sizes, labels in loader:
        members = labels.asnumpy().tolist()
        expected = mxdgl.batch(GRAPHS[i] for i in members)
        assert (graph.shape, parts(graph)) == (expected.shape, parts(expected))
        for found in sizes, graph.batch_num_nodes():
            assert found.asnumpy().tolist() == [SIZES[i] for i in members]
        for found, data in (x, NODE_DATA), (edge_data, EDGE_DATA):
            assert found.dtype == data[0].dtype
            assert np.array_equal(found.asnumpy(), np.concatenate([data[i] for i in members]))
        seen += members
    assert seen != sorted(seen) == [*range(23)] and len(loader) == -(-23 // batch_size)


def test_the_seed_fixes_each_epoch():
    loader = GraphDataLoader(GRAPHS, 5, True, True, labels=np.arange(23))

    def epochs():
        mx.random.seed(0)
        return [[labels.asnumpy().tolist() for _, labels in loader] for _ in range(2)]

    first, second = epochs()
    assert epochs() == [first, second] and first != second and np.shape(first) == (4, 5)


def test_weights_gaps_and_other_contexts():
    weighted = mxdgl.Graph(example("float16")).as_in_context(mx.cpu(1))
    ((graph, labels),) = GraphDataLoader([weighted] * 2, 9, labels=[True, False])
    assert parts(graph) == parts(mxdgl.batch([weighted] * 2))
    assert graph.ctx == labels.ctx == mx.cpu(1)
    graph, rows = list(GraphDataLoader([example()] * 3, 2, edge_features=np.arange(51)))[1]
    assert rows.asnumpy()[parts(graph)[2]].tolist() == [*range(44, 51)]


class Classifier(mx.gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.layer, self.pool = mxdgl.nn.GINConv(mxdgl.nn.Linear(1, 2)), mxdgl.nn.AvgPooling()

    def hybrid_forward(self, F, graph, x, sizes):
        return self.pool(graph, self.layer(graph, x), sizes)


@pytest.mark.filterwarnings("ignore::UserWarning")  # Estimator warns of each default that it takes.
@pytest.mark.parametrize("loss", [mxdgl.nn.CrossEntropyLoss, mx.gluon.loss.SoftmaxCELoss])
def test_under_estimator(loss):
    ring = np.arange(6)
    graphs = [mxdgl.from_edges([], [], 6), mxdgl.from_edges(ring, np.roll(ring, 1))] * 10
    data = {"node_features": np.ones((120, 1), "float32"), "labels": [0, 1] * 10}
    loader = GraphDataLoader(graphs, 8, True, **data, batch_num_nodes=True)
    model = Classifier()
    model.initialize()
    model.hybridize()
    trainer = mx.gluon.Trainer(model.collect_params(), "adam", {"learning_rate": 0.2})
    estimator = Estimator(
        model, loss(), mx.metric.Accuracy(), trainer=trainer, batch_processor=BatchProcessor()
    )
    estimator.fit(loader, loader, epochs=20)
    assert estimator.val_metrics[0].get() == ("validation accuracy", 1)


@pytest.mark.parametrize(
    "pattern, options",
    [
        ("batch_size must be positive, got 0", {"batch_size": 0}),
        ("graphs must not be empty", {"graphs": []}),
        ("the graph must be a CSRNDArray, got tuple", {"graphs": [(GRAPHS[0], 1)]}),
        ("node_features must have an array for each of the 23", {"node_features": NODE_DATA[1:]}),
        ("node_features of graph 0 must have the shape", {"node_features": EDGE_DATA}),
        ("as one array, edge_features must have", {"edge_features": np.ones(23)}),
        ("labels must have a row for each of the 23", {"labels": [1]}),
        ("labels must hold real numbers", {"labels": ["a"] * 23}),
        ("labels must fit int64", {"labels": np.full(23, 2**63, "uint64")}),
    ],
)
def test_bad_input(pattern, options):
    with raises(f"GraphDataLoader: {pattern}"):
        GraphDataLoader(**{"graphs": GRAPHS} | options)


@pytest.mark.parametrize(
    "options, expected",
    [
        ({"labels": [0.5, 1.5]}, np.float32([0.5, 1.5])),
        ({"labels": [[0.5], [1.5]]}, np.float32([[0.5], [1.5]])),
        ({"labels": np.float64([0.1, 1.5])}, np.float64([0.1, 1.5])),
        ({"labels": np.uint64([2**60 + 1, 1])}, np.int64([2**60 + 1, 1])),
        ({"edge_features": [np.float32([3]), []]}, np.float32([3])),
    ],
)
def test_types(options, expected):
    graphs = [mxdgl.from_edges([0], [1]), mxdgl.from_edges([], [], 2)]
    [(_, result)] = GraphDataLoader(graphs, 2, **options)
    assert result.dtype == expected.dtype and np.array_equal(result.asnumpy(), expected)
