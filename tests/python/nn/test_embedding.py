"""How a NodeEmbedding is saved. test_optim.py covers its training."""

import copy
import pickle
import warnings

import mxnet as mx
import numpy as np
import pytest
from mxdgl.nn import NodeEmbedding
from mxdgl.nn.embedding import _warn_when_gluon_saves


def test_a_table_saves_and_loads(tmp_path):
    saved, loaded = NodeEmbedding(6, 19), NodeEmbedding(6, 19)
    saved.weight = np.random.default_rng(0).normal(size=(6, 19)).astype("f").astype(float)[::-1]
    saved.save(tmp_path / "table")
    loaded.load(tmp_path / "table")
    assert np.array_equal(loaded.weight, saved.weight) and loaded.weight.any()
    assert np.array_equal(copy.deepcopy(loaded).weight, saved.weight)
    with pytest.raises(ValueError, match=r"weight must be float32 of shape \(5, 19\)"):
        NodeEmbedding(5, 19).load(tmp_path / "table")
    saved.weight = saved.weight[:3]
    with pytest.raises(ValueError, match=r"weight must have shape \(6, 19\)"):
        saved.save(tmp_path / "table")


def test_gluon_warns_that_it_leaves_a_table_out(tmp_path):
    model, path = mx.gluon.nn.HybridSequential(), str(tmp_path / "model")
    model.add(mx.gluon.nn.Dense(1))
    model.initialize()
    model.hybridize()
    model(mx.nd.ones((1, 1)))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.save_parameters(path)
    users = NodeEmbedding(2, 1, "users")
    for held in users, [users], {"user": users}:
        model[0].tables = held
        for save in model.save_parameters, model.export:
            with pytest.warns(UserWarning, match="leaves out the table users.*its own save"):
                save(path)


def test_gluon_warns_of_a_table_that_was_only_unpickled(tmp_path):
    pickled = pickle.dumps(NodeEmbedding(2, 1, "users"))
    # Gluon is put back as a new process finds it. Unpickling must wrap these methods again.
    for owner, name in (mx.gluon.Block, "save_parameters"), (mx.gluon.HybridBlock, "export"):
        setattr(owner, name, getattr(owner, name).__wrapped__)
    _warn_when_gluon_saves.cache_clear()
    model = mx.gluon.Block()
    model.table = pickle.loads(pickled)
    with pytest.warns(UserWarning, match="save_parameters leaves out the table users"):
        model.save_parameters(str(tmp_path / "model"))
