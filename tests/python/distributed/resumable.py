"""Saves or loads a job's state, takes one more step, and prints what it then holds."""

import os
import signal
import sys

import mxdgl  # noqa: F401
import mxnet as mx
import numpy as np
import pytest
from mxdgl import distributed as dist
from mxdgl import kge

action, folder = sys.argv[1:]
path, size = f"{folder}/job", dist.get_world_size()
mx.random.seed(len(action))
counts = dist.DistTensor((11, 2), "int64", "counts", part_policy=np.arange(11) % size)
dist.register_pull_handler("counts", lambda shard, ids: shard[ids] + 1)
table, layer = dist.DistEmbedding(11, 3), mx.gluon.nn.Dense(1, in_units=3)
layer.initialize()
sparse, dense = dist.SparseAdam(table, 0.1), dist.Trainer(layer.collect_params(), "adam")
parts = {"counts": counts, "table": table, "sparse": sparse, "layer": layer, 7: [dense]}
TRIPLES = [[0, 0, 1], [1, 0, 2], [2, 0, 4]]


def step():
    with mx.autograd.record():
        mx.nd.square(layer(table([9, 1, 5])) - 1).backward()
    dense.step(1)
    if dist.get_rank() == 0:
        sparse.step()
    sparse.zero_grad()
    dist.client_barrier()


if action == "save":
    counts[10] = 2**60
    step(), step()
    dist.save_checkpoint(path, parts, {"epoch": 3})
    trainer = kge.KETrainer(kge.KEModel("RotatE", 5, 1, 2, embedding=dist.DistEmbedding), TRIPLES)
    trainer.step()
    trainer.save(f"{folder}/kge")
elif action == "die while saving":
    os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
    dist.save_checkpoint(path, parts, {"epoch": 4})
else:
    with pytest.raises(FileNotFoundError):
        dist.load_checkpoint(f"{path}-missing", parts)
    with pytest.raises(ValueError, match="counts must be float32"):
        dist.load_checkpoint(path, {"table": table, "counts": table})
    assert not table.weight[:].asnumpy().any()
    dist.client_barrier()
    assert dist.load_checkpoint(path, parts) == {"epoch": 3}
    trainer = kge.KETrainer.load(f"{folder}/kge", TRIPLES, embedding=dist.DistEmbedding)
    assert trainer.num_steps == 2

step()
state = counts[:], table.weight[:], layer.weight.data(), trainer.model.predict_score(TRIPLES)
if dist.get_rank() == size - 1:
    print("state", [x.asnumpy().tolist() for x in state])
