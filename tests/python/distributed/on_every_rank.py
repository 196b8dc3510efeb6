"""Checks that all ranks of a job run together. Starting a job is slow, so one runs them all."""

import contextlib
import sys
import tempfile
import time
import unittest.mock
from concurrent.futures import ThreadPoolExecutor

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import distributed as dist
from mxdgl import kge
from mxdgl.sampling import DataLoader, NeighborSampler

from distributed import graph_checks

RANK, SIZE = dist.get_rank(), dist.get_world_size()
raises = unittest.TestCase().assertRaisesRegex


def filled(rows, dtype="float32", name=None, policy=None):
    """Row i is [i, -i]."""
    table = dist.DistTensor((rows, 2), dtype, name, part_policy=policy)
    table.local_shard[:] = table.part_policy.owned_ids()[:, None] * [1, -1]
    dist.client_barrier()
    return table


def check_every_rank_reads_every_other():
    table = dist.DistTensor((3 * SIZE, 2), "int32")
    table[3 * RANK : 3 * RANK + 3] = RANK + 1
    dist.client_barrier()
    assert table[:].dtype == np.int32 and table[:].asnumpy()[:, 1].tolist() == [
        i // 3 + 1 for i in range(3 * SIZE)
    ]


def check_indices_types_and_policies():
    owners = np.random.default_rng(0).integers(max(SIZE - 1, 1), size=50)
    expected, ids = (
        np.arange(50)[:, None] * [1, -1],
        np.random.default_rng(RANK).integers(50, size=200),
    )
    for dtype, policy in (
        ("float16", None),
        ("int64", owners),
        ("int8", dist.PartitionPolicy(owners)),
        ("float64", None),
    ):
        table = filled(50, dtype, policy=policy)
        for index in (
            ids,
            ids.reshape(8, 25),
            7,
            slice(None, None, -3),
            slice(-5, 99),
            slice(3, 3),
            [],
        ):
            assert np.array_equal(table[index].asnumpy(), expected[index]), (dtype, index)
        assert np.array_equal(table[mx.nd.array(ids)].asnumpy(), expected[ids])
        assert len(table.local_shard) == table.part_policy.shard_size(RANK)
    assert dist.all_reduce(len(filled(1).local_shard)) == 1


def check_integers_are_exact():
    table = dist.DistTensor(
        SIZE, "int64", init_func=lambda shape, dtype: mx.nd.ones(shape, dtype=dtype)
    )
    assert table[RANK].asscalar() == 1
    dist.client_barrier()
    table[[(RANK + 1) % SIZE] * 2] = mx.nd.array([5, 2**62 + 1], dtype="int64")
    dist.client_barrier()
    assert table[:].asnumpy().tolist() == [2**62 + 1] * SIZE


def check_a_table_past_2_to_the_31_elements():
    table = dist.DistTensor((2**21 + 1, 1024), "uint8")
    assert table.local_shard.size <= 2**31 // SIZE + 1024
    table[len(table) - 1 - RANK] = RANK + 1
    dist.client_barrier()
    assert table[-SIZE:].asnumpy()[::-1, -1].tolist() == list(range(1, SIZE + 1))
    with raises(ValueError, "a read must have at most"):
        table[:]


def check_requests_in_several_messages():
    table = filled(100)
    with unittest.mock.patch("mxdgl.distributed.tensor.MAX_MESSAGE_BYTES", 56):
        assert table[::-1].asnumpy()[:, 0].tolist() == list(range(99, -1, -1))


def check_replies_in_several_pieces():
    table, ids = (
        filled(100, "float64", "long"),
        np.random.default_rng(RANK).integers(100, size=600_001),
    )
    assert np.array_equal(table[ids].asnumpy()[:, 0], ids)
    dist.register_pull_handler("long", lambda shard, local_ids: -shard[local_ids])
    assert np.array_equal(table[ids].asnumpy()[:, 1], ids)
    dist.register_pull_handler("long", lambda *_: 1 / 0)
    with raises(ZeroDivisionError, "division"):
        table[ids]


def check_names():
    first = filled(9, name="named")
    if RANK == SIZE - 1:
        assert dist.DistTensor((9, 2), np.float32, "named")[8].asnumpy().tolist() == [8, -8]
    for shape, dtype in ((9, 3), "float32"), ((9, 2), "int32"):
        with raises(ValueError, r"'named' exists as float32 of shape \(9, 2\)"):
            dist.DistTensor(shape, dtype, "named")
    first.delete()
    with raises(ValueError, "has been deleted"):
        first[0]
    assert dist.DistTensor(4, "int32", "named").shape == (4,)


def check_a_tensor_lives_while_any_rank_holds_it():
    from mxdgl.distributed._shard import shards

    table = filled(8)
    number = table._layout.number
    table = table if RANK == 0 else None
    filled(1)
    assert table is None or table[7].asnumpy()[0] == 7
    del table
    filled(1)
    assert number not in shards


def check_handlers_and_concurrent_additions():
    table = dist.DistTensor((10, 2), "int64", "sums", part_policy=np.arange(10) % SIZE)

    def add_slowly(shard, local_ids, values):
        total = shard.copy()
        np.add.at(total, local_ids, values)
        time.sleep(0.0005)
        shard[:] = total

    dist.register_push_handler("sums", add_slowly)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: table.__setitem__([*range(10), 0], 1), range(30)))
    dist.client_barrier()
    assert table[:].asnumpy()[:, 0].tolist() == [60 * SIZE] + [30 * SIZE] * 9
    dist.register_pull_handler("sums", lambda shard, ids: np.c_[ids, 0 * ids + RANK])
    assert table[:].asnumpy().tolist() == [[i // SIZE, i % SIZE] for i in range(10)]


def check_a_handlers_exception_reaches_the_caller():
    table = filled(2 * SIZE, name="faulty")

    class Odd(KeyError):
        pass

    def fail(*_):
        raise Odd("no such row")

    dist.register_push_handler("faulty", fail)
    with raises(KeyError, "no such row"):
        table[:] = 1
    for handler, kind, pattern in [
        (lambda *_: 1 / 0, ZeroDivisionError, "division"),
        (lambda shard, _: shard[0], ValueError, "must give shape"),
        (lambda *_: table[0], RuntimeError, "a handler must not use"),
    ]:
        dist.register_pull_handler("faulty", handler)
        with raises(kind, pattern):
            table[[2 * ((RANK + 1) % SIZE)]]
    dist.register_pull_handler("faulty", None)
    assert table[:].asnumpy()[:, 0].tolist() == list(range(2 * SIZE))


def check_bad_input_changes_nothing():
    table = filled(6, "int32")
    for pattern, index, values in [
        (r"\[0, 6\), got 6", [0, 6], 1),
        ("got -1", [-1], 1),
        ("whole numbers", [0.5], 1),
        ("must broadcast", [0], [1, 2, 3]),
        ("exact as int32, got 0.5", [0], 0.5),
        ("exact as int32", [0], 2**40),
        ("must be numbers", [0], None),
        ("rows only", (0, 1), 1),
    ]:
        with raises((ValueError, TypeError, IndexError), pattern):
            table[index] = values
    with raises(ValueError, "no DistTensor is named"):
        dist.register_pull_handler("nobody", print)
    with raises(ValueError, "exact as int32"):
        dist.DistTensor(4, "int32", init_func=lambda shape, _: np.full(shape, 2**32))
    with raises(ZeroDivisionError, "division"):
        dist.DistTensor(4, "int32", init_func=lambda shape, _: np.zeros(shape) + 1 // RANK)
    with (
        raises(RuntimeError, "must take this step together")
        if SIZE > 1
        else contextlib.nullcontext()
    ):
        dist.DistTensor(4 + RANK, "int32")
    assert table[:].asnumpy()[:, 0].tolist() == list(range(6))


def check_optimisers_beside_the_shards():
    ids, gradient = [4, 0, 4, 7], mx.nd.array(np.random.default_rng(0).normal(size=(4, 3)))
    for make in dist.SparseSGD, dist.SparseAdagrad, dist.SparseAdam:
        tables = [
            kind(8, 3, init_func=np.ones) for kind in (dist.DistEmbedding, mxdgl.nn.NodeEmbedding)
        ]
        # All ranks send the same gradient, so the order of their steps does not matter.
        for table, steps in zip(tables, (2, 2 * SIZE), strict=True):
            optimizer = make([table], 0.1)
            for _ in range(steps):
                with mx.autograd.record():
                    table(ids).backward(gradient)
                optimizer.step()
        dist.client_barrier()
        assert np.array_equal(tables[0].weight[:].asnumpy(), tables[1].weight)


def check_a_synchronous_step_is_that_of_one_process():
    random = np.random.default_rng(0)
    for make in dist.SparseSGD, dist.SparseAdagrad, dist.SparseAdam:
        shared = dist.DistEmbedding(
            9, 3, init_func=np.ones, part_policy=random.integers(SIZE, size=9)
        )
        alone = mxdgl.nn.NodeEmbedding(9, 3, init_func=np.ones)
        optimizers = [make(table, 0.1, regularization_coef=0.1) for table in (shared, alone)]
        for step in range(2 * SIZE + 1):
            # Each rank in turn has nothing to send.
            ids = [random.integers(9, size=5 * (rank != step)) for rank in range(SIZE)]
            for table, calls in (shared, [ids[RANK]]), (alone, ids):
                for call in filter(len, calls):
                    with mx.autograd.record():
                        table(call).sin().backward()
            optimizers[0].step(synchronous=True)
            optimizers[1].step()
            assert np.array_equal(shared.weight[:].asnumpy(), alone.weight)


def check_a_synchronous_step_keeps_to_the_message_limit():
    table = dist.DistEmbedding(50, 3)
    optimizer, world = dist.SparseSGD(table, 1), mxdgl._comm.world()
    with mx.autograd.record():
        table(np.arange(100 * (RANK + 1)) % 50).backward()
    spy = unittest.mock.Mock(wraps=getattr(world, "_all", None))
    with (
        unittest.mock.patch("mxdgl._comm.mpi.MAX_MESSAGE_BYTES", 56),
        unittest.mock.patch.object(world, "_all", spy, create=True),
    ):
        optimizer.step(synchronous=True)
    assert (table.weight[:].asnumpy() == -SIZE * (SIZE + 1)).all()
    sizes = [call.args[0].nbytes for call in spy.Isend.call_args_list]
    assert SIZE == 1 or (max(sizes) == 56 and sum(sizes) == 100 * (RANK + 1) * (8 + 12))


def check_what_all_ranks_have_alike_is_restored_on_all():
    def make(value):
        table, layer = mxdgl.nn.NodeEmbedding(2, 2), mx.gluon.nn.Dense(1, in_units=2)
        layer.initialize(mx.init.Constant(value))
        table.weight += value
        return {
            "graph": mxdgl.from_edges([0] * value, [1] * value, 2),
            "table": table,
            "sharded": dist.DistEmbedding(5, 2, init_func=lambda shape, _: np.full(shape, value)),
            "layer": layer,
            "dense": dist.Trainer(layer.collect_params(), "adam", {"learning_rate": value}),
        }

    saved, loaded = make(3), make(1)
    with mx.autograd.record():
        saved["layer"](mx.nd.ones((1, 2))).backward()
    saved["dense"].step(1)
    with tempfile.TemporaryDirectory() as folder:  # Only that of rank 0 is used.
        saved.pop("sharded").save(f"{folder}/table")
        loaded["sharded"].load(f"{folder}/table")
        assert (loaded.pop("sharded").weight[:].asnumpy() == 3).all()
        dist.save_checkpoint(f"{folder}/job", saved)
        dist.load_checkpoint(f"{folder}/job", loaded)
    assert loaded["graph"].num_edges == loaded["dense"].learning_rate == 3
    assert (loaded["table"].weight == 3).all()
    for parts in saved, loaded:
        with mx.autograd.record():
            parts["layer"](mx.nd.array([[5, -7]])).backward()
        parts["dense"].step(1)
    assert np.array_equal(*(parts["layer"].weight.data().asnumpy() for parts in (saved, loaded)))


def check_a_synchronous_knowledge_graph_run_is_that_of_one_process():
    mx.random.seed(0)
    # The last batch of an epoch has one short chunk, which leaves most ranks idle.
    triples = np.random.default_rng(0).integers(0, [12, 2, 12], (23, 3))
    options = {"batch_size": 10, "chunk_size": 4, "neg_sample_size": 3, "neg_deg_sample": True}
    alone = kge.KETrainer(kge.KEModel("ComplEx", 12, 2, 4, 1), triples, kge.Settings(**options), 5)
    model = kge.KEModel("ComplEx", 12, 2, 4, 1, embedding=dist.DistEmbedding)
    shared = kge.KETrainer(model, triples, kge.Settings(**options, synchronous=True), 5)
    pairs = [(getattr(model, x), getattr(alone.model, x)) for x in ("entity_emb", "relation_emb")]
    for table, copy in pairs:
        copy.weight[:] = table.weight[:].asnumpy()
    for _ in range(7):
        np.testing.assert_allclose(shared.step(), alone.step(), rtol=1e-4)
    assert shared.num_steps == 7
    for table, copy in pairs:
        np.testing.assert_allclose(table.weight[:].asnumpy(), copy.weight, atol=1e-5)

    dist.client_barrier()
    model.entity_emb.weight[:] = np.nan
    dist.client_barrier()
    with raises(FloatingPointError, "was not applied"):
        shared.step()


def check_dense_gradients_are_averaged():
    mx.random.seed(RANK)
    early, late, rare = (
        mx.gluon.nn.Dense(2, in_units=3),
        mx.gluon.nn.Dense(2),
        mx.gluon.nn.Dense(2, in_units=3),
    )
    layers = mx.gluon.nn.Sequential()
    layers.add(early, late, rare)
    layers.initialize()
    trainer = dist.Trainer(layers.collect_params(), "sgd", {"learning_rate": 1})
    before, x = (
        [layer.weight.data().asnumpy() for layer in (early, rare)],
        mx.nd.full((1, 3), RANK + 1),
    )
    with mx.autograd.record():
        (early(x) + late(x) + (rare(x) if RANK == 0 else 0)).backward()
    trainer.step(1)
    np.testing.assert_allclose(early.weight.data().asnumpy(), before[0] - (SIZE + 1) / 2, rtol=1e-6)
    np.testing.assert_allclose(rare.weight.data().asnumpy(), before[1] - 1 / SIZE, rtol=1e-6)
    for layer in layers:
        weight = layer.weight.data().asnumpy()
        np.testing.assert_allclose(dist.all_reduce(weight) / SIZE, weight, rtol=1e-12)


def check_the_loader_splits_seeds():
    mx.random.seed(RANK)
    graph, features = mxdgl.from_edges(range(40), np.roll(range(40), 1)), filled(40)
    for count, drop_last, workers in (
        (37, False, 1),
        (37, True, 0),
        (4 * SIZE + 1, False, 0),
        (0, False, 0),
    ):
        loader = DataLoader(
            graph,
            range(count),
            NeighborSampler([1]),
            4,
            True,
            drop_last,
            workers,
            features=features,
            labels=features,
            use_ddp=True,
        )
        seen, steps = np.zeros(40, int), 0
        for inputs, seeds, _, rows, labels in loader:
            assert np.array_equal(rows.asnumpy()[:, 0], inputs.asnumpy()) and np.array_equal(
                labels.asnumpy()[:, 0], seeds.asnumpy()
            )
            np.add.at(seen, seeds.asnumpy(), 1)
            steps += 1
        seen, rest = dist.all_reduce(seen), count % (4 * SIZE)
        assert steps == len(loader) == dist.all_reduce(steps) / SIZE
        assert (seen > 0).sum() == count - drop_last * rest
        assert seen.sum() - (seen > 0).sum() == (
            SIZE - rest if 0 < rest < SIZE and not drop_last else 0
        )


def check_ranks_share_out_small_graphs():
    graphs = [mxdgl.from_edges([0], [i]) for i in range(6 * SIZE)]
    loader = mxdgl.sampling.GraphDataLoader(graphs, 4, True, labels=range(6 * SIZE), use_ddp=True)
    seen = np.zeros(len(graphs), int)
    for graph, labels in loader:
        assert np.array_equal(graph.batch_num_nodes().asnumpy(), labels.asnumpy() + 1)
        seen[labels.asnumpy()] += 1
    assert len(loader) == 2 and seen.sum() == 6 and (dist.all_reduce(seen) == 1).all()


def check_the_loader_refuses_indices_that_differ():
    loader = DataLoader(mxdgl.from_edges([0], [9]), [RANK], NeighborSampler([1]), use_ddp=True)
    with raises(RuntimeError, "an epoch of indices") if SIZE > 1 else contextlib.nullcontext():
        list(loader)


def check_idle_ranks_sleep():
    filled(SIZE)
    start = time.process_time()
    time.sleep(1.5 if RANK == 0 else 0)
    dist.client_barrier()
    assert time.process_time() - start < 0.4  # Spinning would take a whole core's share.


CHECKS = {
    name: check
    for name, check in (globals() | vars(graph_checks)).items()
    if name.startswith("check_")
}

if __name__ == "__main__":
    # After a failure, ranks may be at different steps, so the job ends. The caller starts another.
    for name in sys.argv[1:]:
        CHECKS[name]()
        assert ("mpi4py" in sys.modules) == (SIZE > 1)
        dist.client_barrier()
        print(f"{name} passed on rank {RANK} of {SIZE}.", flush=True)
        dist.client_barrier()
