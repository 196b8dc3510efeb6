"""Files that a release wrote, which every later version must open. Add to them; never replace."""

import pickle
from pathlib import Path

import mxdgl
import mxdgl.dgl
import mxnet as mx
import numpy as np
import pytest

from support.arrays import parts
from support.checks import assert_close
from support.layers import leaves
from support.modes import as_lists, import_exported
from support.sampling import contents

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("arrays", sorted(STORED.glob("*/*.arrays")), ids=lambda path: path.stem)
def test_an_exported_model_gives_its_old_results(arrays):
    saved = mx.nd.load(str(arrays))
    inputs, expected = (
        [saved[key] for key in sorted(saved) if key.startswith(kind)]
        for kind in ("input", "output")
    )
    outputs = leaves(import_exported(arrays.with_suffix(""), len(inputs))(*inputs))
    for actual, wanted in zip(outputs, expected, strict=True):
        if wanted.stype == "default" and wanted.dtype.__name__ == "float32":
            assert_close(actual, wanted.asnumpy())
        else:
            assert as_lists(actual) == as_lists(wanted)


def test_a_pickled_graph():
    graph = pickle.loads((STORED / "0.1.0/graph.pickle").read_bytes())
    assert type(graph) is mxdgl.Graph and parts(graph) == [[0, 0, 2, 3], [1, 0, 2], [0, 1, 2]]
    assert graph.batch_num_nodes().asnumpy().tolist() == [2, 1]


def test_a_pickle_from_a_later_version_says_so():
    function, (_, *fields) = mxdgl.from_edges([0], [0]).__reduce__()
    with pytest.raises(ValueError, match="format 2; upgrade mxdgl"):
        function(2, *fields)


def test_a_pickled_block():
    block = pickle.loads((STORED / "0.1.0/block.pickle").read_bytes())
    assert contents(block) == [[0, 2], [1, 2], [0, 1], [3, 1, 2], [3], [15, 16]]


def test_a_graph_file():
    graph = mxdgl.io.load_graph(STORED / "0.1.0/graph.npz")
    assert parts(graph) == [[0, 0, 2, 3], [1, 0, 2], [0, 1, 2]] and graph.batch_size == 2


def test_a_knowledge_graph_checkpoint():
    trainer = mxdgl.kge.KETrainer.load(STORED / "0.1.0/kge.npz", [[0, 0, 1], [1, 0, 2]])
    assert (trainer.num_steps, trainer.settings.optimizer) == (3, "adam")
    with np.load(STORED / "0.1.0/kge.npz") as arrays:
        assert np.array_equal(trainer.model.entity_emb.weight, arrays["entities"])
    assert [name for name, _ in trainer.model.top_k("007", "r", None, 1)] == ["b"]


def test_a_distributed_checkpoint():
    table, layer = mxdgl.distributed.DistEmbedding(3, 2), mx.gluon.nn.Dense(1, in_units=2)
    layer.initialize()
    sparse = mxdgl.optim.SparseAdagrad(table, 1)
    dense = mxdgl.distributed.Trainer(layer.collect_params(), "adam")
    state = {"table": table, "sparse": sparse, "layer": layer, "dense": dense}
    assert mxdgl.distributed.load_checkpoint(STORED / "0.1.0/job.npz", state) == {"epoch": 1}
    assert table.weight[:].asnumpy().tolist() == [[0, 0], [-1, -1], [0, 0]]
    assert sparse.states[0][1].asnumpy().tolist() == [4, 4] and dense.optimizer.num_update == 1
    assert layer.weight.data().asnumpy().tolist() == [[2, 2]]


def test_a_blocks_file():
    block = mxdgl.io.load_graph(STORED / "0.1.0/block.npz")
    assert contents(block) == [[0, 2], [1, 1], [0, 1], [1, 0], [1], [1, 2]]


def test_a_checkpoint_of_format_1_with_a_plain_trainer_and_sparse_matrices():
    net, path = mx.gluon.nn.Sequential(), STORED / "0.1.0/gluon.npz"
    with net.name_scope():
        net.add(mx.gluon.nn.Dense(1, in_units=1), mx.gluon.nn.Dense(1, in_units=1))
    net.initialize()
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1, "momentum": 0.5})
    weights, dense = mx.nd.sparse.zeros("csr", (2, 2)), mx.nd.zeros((2, 2), dtype="int64")
    state = {"net": net, "trainer": trainer, "weights": weights, "graph": dense}
    assert mxdgl.distributed.load_checkpoint(path, state) == [1, {"a": None}]
    assert parts(weights) == [[0, 1, 2], [1, 0], [2, 3]] and dense.asnumpy().any()
    with mx.autograd.record():
        (0 * net(mx.nd.ones((1, 1)))).backward()
    trainer.step(1)  # With no gradient, each moves by half of its last step.
    assert [x.data().asscalar() for x in net.collect_params().values()] == [-3.5, -1.5] * 2
    with pytest.raises(ValueError, match="format 1, which kept graph as a dense matrix"):
        mxdgl.distributed.load_checkpoint(path, {"graph": mxdgl.from_edges([0], [1])})


def test_format_1_warns_where_names_may_have_sorted_otherwise():
    layer = mx.gluon.nn.Dense(1, in_units=2)
    layer.initialize()
    layer.bias.name, layer.weight.name = "dense9_bias", "dense10_weight"
    trainer = mx.gluon.Trainer([layer.weight, layer.bias], "adam")
    with pytest.warns(UserWarning, match="format 1, whose states reach the right parameters only"):
        mxdgl.distributed.load_checkpoint(STORED / "0.1.0/job.npz", {"dense": trainer})


def unpickled(name):
    return pickle.loads((STORED / f"{name}.pickle").read_bytes())


def test_a_pickled_optimiser_and_its_table():
    optimizer = unpickled("0.1.0/optimizer")
    (table,) = optimizer.params
    with mx.autograd.record():
        (3 * table([1])).backward()
    optimizer.step()
    assert_close(table.weight, [[0], [-1 - 3 / 5]])  # Its first step had a gradient of 4.


def test_a_pickled_knowledge_graph_model():
    model = unpickled("0.1.0/kge")
    assert model.predict_score([[0, 0, 1]]).asscalar() == 4
    assert np.isfinite(mxdgl.kge.KETrainer(model, [[0, 0, 1]]).step())


def test_a_pickled_sampler():
    graph = mxdgl.from_edges([0, 1], [1, 2])
    assert contents(unpickled("0.1.0/sampler").sample(graph, [2])[0]) == [2, 1]


def test_pickled_hybridized_layers():
    graph = mxdgl.from_edges([0, 1], [1, 0])
    for layer, expected in unpickled("0.1.0/layers"):
        assert_close(layer(graph, mx.nd.array([[1, 2], [3, 4]])), expected)


def test_a_tables_file():
    table = mxdgl.nn.NodeEmbedding(2, 1)
    table.load(STORED / "0.2.0/table.npz")
    assert table.weight.tolist() == [[0], [-0.5]]


def test_a_block_with_its_parents_degrees():
    for block in mxdgl.io.load_graph(STORED / "0.2.0/block.npz"), unpickled("0.2.0/block"):
        assert contents(block) == [[0, 1], [1], [0], [1, 0], [1], [0]]
        assert contents(block.parent_degrees) == [[1, 2], [1]]


def test_a_checkpoint_of_format_2():
    table, layer = mxdgl.nn.NodeEmbedding(2, 1), mx.gluon.nn.Dense(1, use_bias=False, in_units=1)
    layer.initialize()
    sparse, graph = mxdgl.optim.SparseAdagrad(table, 1), mxdgl.from_edges([], [], 3)
    options = {"lr_scheduler": mx.lr_scheduler.FactorScheduler(1)}
    dense = mx.gluon.Trainer(layer.collect_params(), "sgd", options)
    state = {"table": table, "sparse": sparse, "layer": layer, "dense": dense, "graph": graph}
    assert mxdgl.distributed.load_checkpoint(STORED / "0.2.0/job.npz", state) == {10: (1, 2)}
    assert (table.weight[1, 0], sparse.states[0][1, 0], sparse.lr) == (-0.5, 16, 0.5)
    assert parts(graph) == [[0, 0, 1, 3], [0, 0, 1], [0, 1, 2]] and dense.learning_rate == 0.25
    with mx.autograd.record():
        (0 * layer(mx.nd.ones((1, 1)))).backward()
    dense.step(1)  # With no gradient, the weight moves by half of its last step.
    assert layer.weight.data().asscalar() == -0.5


def test_graphs_of_the_dgl_interface():
    folder = STORED / "0.2.0"
    (saved,), labels = mxdgl.dgl.load_graphs(folder / "dgl-graphs.npz")
    for graph in saved, pickle.loads((folder / "dgl-graph.pickle").read_bytes()):
        assert (graph.canonical_etypes, graph.idtype) == ([("a", "e", "b")], np.int32)
        assert as_lists(list(graph.edges())) == [[0, 1, 2, 3], [0, 0, 1, 1]]
        assert as_lists(graph.srcdata["x"]) == [[5, 6, 5, 6]] and graph.batch_size == 2
    assert as_lists(labels["y"]) == [[7]]


def test_a_partitioned_graph():
    graph = mxdgl.distributed.DistGraph(STORED / "0.2.0/parts")
    assert as_lists(list(graph.find_edges([0, 1, 2]))) == [[0, 2, 1], [2, 1, 0]]
    assert as_lists([graph.ndata["x"][:], graph.edata["w"][:]]) == [[5, 6, 7], [8, 9, 10]]


def test_a_typed_graph_in_a_file_and_in_a_pickle():
    folder = STORED / "0.2.0"
    for graph in (
        mxdgl.io.load_graph(folder / "typed.npz"),
        pickle.loads((folder / "typed.pickle").read_bytes()),
    ):
        assert (graph.num_nodes("b"), graph.num_nodes("c")) == (2, 4)
        assert as_lists(list(graph["a", "e", "b"].edges())) == [[2, 0], [0, 1]]
