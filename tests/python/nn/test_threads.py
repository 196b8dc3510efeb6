"""A layer keeps nothing of a call, so calls may differ and may come from any thread."""

import sys
from concurrent.futures import ThreadPoolExecutor

import mxdgl
import mxnet as mx
import pytest
from mxdgl import nn

from support.arrays import array
from support.checks import assert_close
from support.layers import Sample, leaves, run_with_gradients
from support.modes import import_exported

SAMPLE = Sample()
G, X, W = SAMPLE.graph, array(SAMPLE.x), array(SAMPLE.weights)
TYPES = array([i % 2 for i in range(30)])
WEIGHTED = [(G, X), (G, X, W), (G, (X, -X)), (G, (X, -X), W)]
RELATIONS = [("node", name, name) for name in "abcd"]

CASES = {
    "graph_conv": (lambda: nn.GraphConv(0, 3), WEIGHTED),
    "sage": (lambda: nn.SAGEConv(0, 3), WEIGHTED),
    "gin": (nn.GINConv, WEIGHTED),
    "appnp": (lambda: nn.APPNPConv(2, 0.1), WEIGHTED[:2]),
    "gat": (lambda: nn.GATConv(0, 3, 2), [(G, X), (G, X, True), (G, (X, -X))]),
    "rel": (lambda: nn.RelGraphConv(0, 3, 2), [(G, X, TYPES), (G, X, TYPES, W)]),
    "pooling": (nn.SumPooling, [(G, X), (G, X, array([4, 5]))]),
    "hetero": (
        lambda: nn.HeteroGraphConv({name: nn.GraphConv(5, 3) for name in "abcd"}),
        [({key: G}, {"node": X, key[2]: X}) for key in RELATIONS]
        + [({RELATIONS[0]: G}, {"node": X, "a": X}, {"a": [W]})],
    ),
}
MODES = {"plain": {"active": False}, "hybrid": {}, "static": {"static_alloc": True}}

pytestmark = pytest.mark.filterwarnings("ignore:.* is not used by any")


def results(layer, arguments):
    outputs = layer(*arguments)
    named = outputs if isinstance(outputs, dict) else dict(enumerate(leaves(outputs)))
    return {key: x.asnumpy() for key, x in named.items()}


@pytest.fixture
def eager_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", CASES)
def test_threads_with_different_calls_get_their_own_results(name, mode, eager_switching):
    make_layer, calls = CASES[name]
    layer = make_layer()
    layer.initialize()
    expected = [results(layer, arguments) for arguments in calls]
    layer.hybridize(**MODES[mode])

    def check(repetition):
        found, wanted = (
            results(layer, calls[repetition % len(calls)]),
            expected[repetition % len(calls)],
        )
        assert found.keys() == wanted.keys()
        for key in found:
            assert_close(found[key], wanted[key])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(check, range(120)))


def test_an_optional_argument_comes_and_goes_with_gradients_and_exports(tmp_path):
    plain = nn.GraphConv(5, 3)
    plain.initialize()
    hybrid = nn.GraphConv(5, 3, params=plain.params)
    hybrid.hybridize(static_alloc=True)
    for arguments in [(G, X, W), (G, X), (G, X, W), (G, X)]:
        inputs = [G, *(x.copy() for x in arguments[1:])]
        expected = run_with_gradients(plain, inputs)
        for found, wanted in zip(run_with_gradients(hybrid, inputs), expected, strict=True):
            assert_close(found, wanted)
        hybrid.export(str(tmp_path / "latest"))
        assert_close(import_exported(tmp_path / "latest", len(inputs))(*inputs), expected[0])


def test_each_kind_of_call_is_traced_once_until_the_layer_changes():
    traces = []

    def activation(x):
        traces.append(isinstance(x, mx.sym.Symbol))
        return x

    layer = nn.GraphConv(5, 3, activation=activation)
    layer.initialize()
    layer.hybridize()
    for _ in range(3):
        layer(G, X), layer(G, X, W)
    assert traces == [True] * 2
    layer.cast("float64")
    for arguments in (X,), (X, W):
        assert layer(G, *(x.astype("float64") for x in arguments)).dtype.__name__ == "float64"
    assert len(traces) == 4


def test_threads_share_a_knowledge_graph_model(eager_switching):
    model, twin = (mxdgl.kge.KEModel("RotatE", 30, 2, 4) for _ in range(2))
    twin.entity_emb, twin.relation_emb = model.entity_emb, model.relation_emb
    queries = [(i, i % 2, None) if i % 3 else (None, 0, i) for i in range(30)]
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda query: model.top_k(*query), queries))
    assert found == [twin.top_k(*query) for query in queries]
