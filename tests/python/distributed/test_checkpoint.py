"""Checkpoints on one rank. test_jobs.py has those of several."""

import warnings

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import distributed as dist
from mxdgl.sampling import DataLoader, NeighborSampler
from mxnet import gluon, lr_scheduler

from support.arrays import array, parts, plain_graph
from support.sampling import contents, random_graph

X = np.random.default_rng(0).normal(size=(5, 3))


class Run:
    """Six layers whose generated names count from `first`, which decides how they sort."""

    def __init__(self, first, optimizer="adam", options=dict, contexts=1, order=range(6), **kwargs):
        layers = {
            i: gluon.nn.Dense(3, in_units=3, prefix=f"dense{first + n}_")
            for n, i in enumerate(order)
        }
        self.net, self.contexts = gluon.nn.Sequential(), [mx.cpu(i) for i in range(contexts)]
        self.net.add(*(layers[i] for i in range(6)))
        self.net.initialize(mx.init.Xavier(), self.contexts)
        self.trainer = gluon.Trainer(self.net.collect_params(), optimizer, options(), **kwargs)
        self.parts = {"net": self.net, "trainer": self.trainer}

    def train(self, steps=3):
        for _ in range(steps):
            with mx.autograd.record():
                losses = [(self.net(mx.nd.array(X, ctx)) - 1).square() for ctx in self.contexts]
            mx.autograd.backward(losses)
            self.trainer.step(5)
        return [x.list_data()[-1].asnumpy().tolist() for x in self.net.collect_params().values()]


def check_resumes(unbroken, resumed, path):
    dist.save_checkpoint(path, unbroken.parts)
    dist.load_checkpoint(path, resumed.parts)
    expected = unbroken.train()
    assert resumed.train() == expected and np.isfinite(expected[0]).all()


OPTIMIZERS = sorted(mx.optimizer.Optimizer.opt_registry.keys() - {"sgld", "test", "groupadagrad"})


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_every_optimiser_resumes_under_other_names(optimizer, tmp_path):
    has_momentum = optimizer in ("sgd", "nag", "lars", "lbsgd")
    options = {"momentum": 0.9} if has_momentum else {}
    options |= {"batch_scale": 2, "warmup_strategy": "lars"} if optimizer == "lbsgd" else {}
    unbroken, resumed = (Run(first, optimizer, options.copy) for first in (0, 6))
    unbroken.train(2)
    check_resumes(unbroken, resumed, tmp_path / "run")


def test_parameters_are_matched_by_path_or_else_by_creation(tmp_path):
    unbroken, path = Run(0), tmp_path / "run"
    unbroken.train()
    check_resumes(unbroken, Run(0, order=range(5, -1, -1)), path)

    resumed = Run(97)
    dist.save_checkpoint(path, {"net": unbroken.net})
    dist.load_checkpoint(path, {"net": resumed.net})
    del unbroken.parts["net"], resumed.parts["net"]
    check_resumes(unbroken, resumed, path)


def test_settings_that_changed_during_the_run(tmp_path):
    unbroken, resumed = Run(0), Run(6)
    unbroken.train()
    unbroken.trainer.set_learning_rate(0.001)
    optimizer = unbroken.trainer.optimizer
    optimizer.wd, optimizer.beta1, optimizer.clip_gradient = 0.1, 0.5, np.float32(0.25)
    unbroken.net[1].weight.lr_mult, unbroken.net[2].weight.wd_mult = 3, 0
    unbroken.net[3].collect_params().setattr("grad_req", "null")
    check_resumes(unbroken, resumed, tmp_path / "run")
    assert resumed.trainer.learning_rate == 0.001

    # A parameter that was frozen keeps its state for when it is trained again.
    for run in unbroken, resumed:
        run.net[3].collect_params().setattr("grad_req", "write")
    assert resumed.train() == unbroken.train()


def test_a_scheduler_resumes_and_another_one_is_kept(tmp_path):
    def options():
        return {"lr_scheduler": lr_scheduler.FactorScheduler(2, 0.5, base_lr=0.1)}

    unbroken, path = Run(0, "sgd", options), tmp_path / "run"
    unbroken.train()
    unbroken.trainer.optimizer.lr_scheduler.base_lr /= 10
    check_resumes(unbroken, Run(6, "sgd", options), path)

    other = Run(6, "sgd", lambda: {"learning_rate": 0.3})
    with pytest.warns(UserWarning, match="another lr_scheduler"):
        dist.load_checkpoint(path, other.parts)
    assert other.trainer.learning_rate == 0.3


@pytest.mark.parametrize("on_kvstore", [False, True])
def test_a_trainer_on_two_contexts(on_kvstore, tmp_path):
    unbroken, resumed = (Run(i, contexts=2, update_on_kvstore=on_kvstore) for i in (0, 6))
    unbroken.train(), resumed.train(1)
    check_resumes(unbroken, resumed, tmp_path / "run")


def test_saving_changes_nothing_and_loading_rolls_back(tmp_path):
    runs = []
    for _ in range(2):
        mx.random.seed(0)
        runs.append(Run(0))
    dist.save_checkpoint(tmp_path / "start", runs[0].parts)
    expected = runs[1].train()
    assert runs[0].train() == expected
    dist.load_checkpoint(tmp_path / "start", runs[0].parts)
    assert runs[0].train() == expected


@pytest.mark.parametrize("kind", [mxdgl.nn.NodeEmbedding, dist.DistEmbedding])
def test_sampled_training_with_dropout_resumes_from_an_epochs_seed(kind, tmp_path):
    def build():
        table, layer = kind(300, 4, init_func=np.ones), mxdgl.nn.SAGEConv(4, 2, feat_drop=0.5)
        layer.initialize()
        dense = gluon.Trainer(layer.collect_params(), "adam")
        return {
            "table": table,
            "sparse": dist.SparseAdam(table, 0.1),
            "layer": layer,
            "dense": dense,
        }

    def epoch(number, table, sparse, layer, dense):
        mx.random.seed(number)
        for inputs, _, (block,) in DataLoader(
            random_graph()[0], range(60), NeighborSampler([3]), 20, True
        ):
            with mx.autograd.record():
                layer(block, table(inputs)).square().backward()
            dense.step(20), sparse.step()
        sparse.lr /= 2
        return contents([table(range(300)), layer.fc_self.weight.data()])

    unbroken, resumed = build(), build()
    epoch(0, **unbroken)
    dist.save_checkpoint(tmp_path / "run", unbroken)
    dist.load_checkpoint(tmp_path / "run", resumed)
    assert epoch(1, **resumed) == epoch(1, **unbroken)


def test_graphs_come_back_in_place(tmp_path):
    graph = mxdgl.from_edges([1, 0, 0], [0, 1, 1], 100_000)
    block = NeighborSampler([-1], parent_degrees=True).sample_blocks(graph, [1])[2][0]
    saved = {"batch": mxdgl.batch([graph] * 2), "plain": graph.astype("float64"), "block": block}
    dist.save_checkpoint(tmp_path / "run", saved)

    filled = {
        "batch": mxdgl.from_edges([], [], 200_000),
        "plain": plain_graph([], [], graph.shape, np.empty(0)),
        "block": mxdgl.sampling.to_block(mxdgl.from_edges([5], [7])),
    }
    alias = mxdgl.Graph(filled["batch"])
    dist.load_checkpoint(tmp_path / "run", filled)
    assert parts(filled["batch"]) == parts(alias) == parts(saved["batch"])
    assert filled["batch"].batch_size == 2 and parts(filled["plain"]) == parts(graph)
    assert contents(filled["block"]) == contents(block)
    assert contents(filled["block"].parent_degrees) == [[1, 2], [2]]
    with pytest.raises(
        ValueError, match=r"batch must be a graph of int64 values and shape \(2, 2\)"
    ):
        dist.load_checkpoint(tmp_path / "run", {"batch": mxdgl.from_edges([0], [1])})


def test_every_kind_of_array_and_info_comes_back(tmp_path):
    def arrays(x):
        with mx.np_shape(True):
            return {
                "ids": array([2**60 + x]),
                "flags": mx.nd.array([x], dtype=bool),
                "rows": array(np.array([[0], [x / 3]])).tostype("row_sparse"),
                "scalar": mx.nd.full((), x),
                "nested": {"empty": [mx.nd.zeros((0, 3))], "numpy": mx.np.array([x], "float16")},
            }

    info = {1: (2, [3.5, None]), "best": float("inf"), (0, "é"): np.int64(7), "dict": {"tuple": []}}
    saved, filled = arrays(1), arrays(0)
    with mx.np_shape(True):
        dist.save_checkpoint(tmp_path / "run", saved, info)
        assert dist.load_checkpoint(tmp_path / "run", filled) == info
        assert contents(filled) == contents(saved)


def test_what_could_not_be_restored_is_not_saved(tmp_path):
    x = mx.nd.ones(1)
    for pattern, bad, info in [
        ("two parts named 7", {7: x, "7": x}, None),
        ("two parts named a/0", {"a": [x], "a/0": x}, None),
        ("two parts named g/values", {"g": mxdgl.from_edges([0], [0]), "g/values": x}, None),
        ("cannot hold the name", {"a\0b": x}, None),
        ("cannot hold a, which is a str", {"a": "text"}, None),
        ("cannot hold a set", {}, {1}),
    ]:
        with pytest.raises((TypeError, ValueError), match=pattern):
            dist.save_checkpoint(tmp_path / "run", bad, info)
    assert not list(tmp_path.iterdir())


def test_a_part_that_does_not_fit_changes_no_other(tmp_path):
    saved, path = Run(0), tmp_path / "run"
    saved.train()
    dist.save_checkpoint(path, saved.parts | {"x": mx.nd.ones(2)})
    for pattern, run, more in [
        ("trainer must be SGD for 12 parameters, got Adam", Run(0, "sgd"), {}),
        ("x must be float32 of shape .3,.", Run(0), {"x": mx.nd.ones(3)}),
        ("holds no graph x", Run(0), {"x": mxdgl.from_edges([0], [0])}),
        ("holds no Trainer other", Run(0), {"other": Run(0).trainer}),
    ]:
        before = run.train(0)
        with pytest.raises(ValueError, match=pattern):
            dist.load_checkpoint(path, run.parts | more)
        assert run.train(0) == before and run.trainer.optimizer.num_update == 0


def test_a_table_that_a_block_holds_must_be_a_part_too(tmp_path):
    block = gluon.nn.Sequential()
    block.table = mxdgl.nn.NodeEmbedding(2, 2, "users")
    with pytest.warns(UserWarning, match="leaves out the table users that model holds"):
        dist.save_checkpoint(tmp_path / "run", {"model": block})
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        dist.save_checkpoint(tmp_path / "run", {"model": block, "table": block.table})


@pytest.mark.parametrize("is_plain", [False, True])
def test_samplers_notice_that_a_graph_was_loaded(is_plain, tmp_path):
    saved, graph = mxdgl.from_edges([0, 1], [1, 2], 4), mxdgl.from_edges([3, 3], [0, 0], 4)
    graph = mx.nd.identity(graph) if is_plain else graph
    edges = mxdgl.sampling.as_edge_prediction_sampler(NeighborSampler([-1]))
    loaders = [DataLoader(graph, [0], x) for x in (NeighborSampler([-1], edge_dir="out"), edges)]

    def input_nodes():
        return [contents(batch[0]) for loader in loaders for batch in loader]

    assert input_nodes() == [[0], [0, 3]]
    dist.save_checkpoint(tmp_path / "run", {"graph": saved})
    dist.load_checkpoint(tmp_path / "run", {"graph": graph})
    assert input_nodes() == [[0, 1], [0, 1]]


def test_a_scheduler_inside_another_rolls_back(tmp_path):
    class Wrapping(lr_scheduler.LRScheduler):
        def __init__(self):
            super().__init__()
            self.stages = [lr_scheduler.FactorScheduler(2, 0.5)]

        def __call__(self, step):
            return self.stages[0](step)

    unbroken, ahead = (Run(0, "sgd", lambda: {"lr_scheduler": Wrapping()}) for _ in range(2))
    unbroken.train()
    ahead.train(9)
    check_resumes(unbroken, ahead, tmp_path / "run")


def test_a_table_that_was_given_float64_rows_loads_its_own_files(tmp_path):
    table, path = mxdgl.nn.NodeEmbedding(1, 2), tmp_path / "table"
    for save, load, held in (
        (table.save, table.load, []),
        (dist.save_checkpoint, dist.load_checkpoint, [{"table": table}]),
    ):
        table.weight = np.ones((1, 2))
        save(path, *held)
        table.weight[:] = 0
        load(path, *held)
        assert table.weight.tolist() == [[1, 1]] and table.weight.dtype == np.float32
