"""Checks of DistGraph for on_every_rank.py. The reference is the whole graph in this process."""

import contextlib
import functools
import os
import shutil
import signal
import tempfile
import time
import types
import unittest.mock
from pathlib import Path

import mxdgl
import mxnet as mx
import numpy as np
import scipy.sparse
from mxdgl import distributed as dist
from mxdgl import sampling
from mxdgl._comm import world
from mxdgl.distributed._service import traffic
from mxdgl.sampling import DataLoader, NeighborSampler

from support.checks import assert_close
from support.sampling import FOLLOWS, LIKED_BY, LIKES, contents, random_graph, shop

RANK, SIZE = dist.get_rank(), dist.get_world_size()
raises = unittest.TestCase().assertRaisesRegex
WHOLE, SRC, DST = random_graph()
X, W = (np.random.default_rng(0).random(shape, np.float32) for shape in ((300, 4), 4000))
W[::3] = 0


@contextlib.contextmanager
def shared_folder():
    folder = Path(world().on_first_rank("a folder", tempfile.mkdtemp))
    yield folder
    dist.client_barrier()
    world().on_first_rank("its end", lambda: shutil.rmtree(folder))


def partitioned(graph, num_parts, **options):
    with shared_folder() as folder:
        world().on_first_rank(
            "cut", lambda: str(dist.partition_graph(graph, num_parts, folder, **options))
        )
        return dist.DistGraph(folder)


def own_share(array):
    """The first rank gives nothing, unless it is alone."""
    return np.array_split(array, max(SIZE - 1, 1))[RANK - 1] if RANK or SIZE == 1 else array[:0]


@functools.cache
def plain_graphs():
    data = {"node_data": {"x": X}, "edge_data": {"w": W}, "train_ids": np.arange(50)}
    return (
        partitioned(WHOLE, SIZE + 3, **data),
        partitioned(WHOLE, SIZE, part_method="range", **data),
        dist.DistGraph.from_edges(own_share(SRC), own_share(DST), 300),
    )


@functools.cache
def typed_graphs():
    whole = mxdgl.HeteroGraph(shop(), {"shop": 2})
    ends = [{key: own_share(x.edges()[i].asnumpy()) for key, x in whole.items()} for i in (0, 1)]
    counts = {name: whole.num_nodes(name) for name in whole.ntypes}
    rebuilt = mxdgl.HeteroGraph({key: x.edges() for key, x in whole.items()}, counts)
    data = {
        "node_data": {"x": {"user": X[:30], "item": X[:20]}},
        "edge_data": {"w": {"likes": W[:150]}},
    }
    return (
        (whole, partitioned(whole, SIZE + 1, part_method="random", **data)),
        (rebuilt, dist.DistGraph.from_edges(*ends, counts, part_policy={"item": [0] * 20})),
    )


def assert_same(whole, sharded, draw):
    """Each rank draws with a key of its own."""
    results = []
    for graph in whole, sharded:
        mx.random.seed(RANK)
        results.append(contents(draw(graph)))
    assert results[0] == results[1]


def check_a_sharded_graph_answers_as_the_whole():
    ids = np.random.default_rng(RANK).permutation(4000)
    for g in plain_graphs():
        assert (g.num_nodes(), g.num_edges()) == (300, 4000)
        assert contents(g.find_edges(ids)) == [SRC[ids].tolist(), DST[ids].tolist()]
        assert contents(g.in_degrees(range(300))) == np.bincount(DST, minlength=300).tolist()
        assert contents(g.out_degrees(range(300))) == np.bincount(SRC, minlength=300).tolist()
        own = g.edge_policy().owned_ids()
        assert sorted(own) == np.flatnonzero(np.isin(DST, g.owned_nodes())).tolist()
        assert dist.all_reduce(len(own)) == 4000 and (len(own) < 4000) == (SIZE > 1)
    for g in plain_graphs()[:2]:
        assert np.array_equal(g.ndata["x"][:].asnumpy(), X)
        assert np.array_equal(g.edata["w"][ids].asnumpy(), W[ids])
    g = typed_graphs()[0][1]
    assert (g.ntypes, g.num_nodes("shop"), g.num_edges("likes")) == (
        ["item", "shop", "user"],
        2,
        150,
    )
    assert np.array_equal(g.edata["w"][LIKES][:].asnumpy(), W[:150])


def check_blocks_are_those_of_one_process():
    seeds = np.random.default_rng(RANK).integers(300, size=40)  # Some repeat.
    for g in plain_graphs():
        for fanouts, options in (
            ([3, 5], {}),
            ([-1, 0], {"parent_degrees": True}),
            ([2, 20], {"replace": True}),
            ([4, 4], {"prob": W}),
            ([30], {"prob": W, "replace": True}),
        ):
            sampler = NeighborSampler(fanouts, **options)
            for args, kwargs in (
                ((seeds,), {}),
                (([],), {}),
                ((seeds, range(0, 4000, 2)), {"allowed": mx.nd.array(W < 0.8)}),
            ):
                assert_same(
                    WHOLE, g, lambda x, s=sampler, a=args, k=kwargs: s.sample_blocks(x, *a, **k)
                )
        carrying = NeighborSampler([2], parent_degrees=True)
        assert_same(WHOLE, g, lambda x, s=carrying: s.sample_blocks(x, seeds)[2][0].parent_degrees)
    g = plain_graphs()[0]
    assert_same(
        WHOLE,
        g,
        lambda x: NeighborSampler([3], g.edata["w"] if x is g else W).sample_blocks(x, seeds),
    )
    weighted = mxdgl.from_scipy(scipy.sparse.coo_matrix((W, (DST, SRC)), (300, 300)))
    assert_same(
        weighted,
        partitioned(weighted, SIZE + 1),
        lambda x: NeighborSampler([3, 3]).sample_blocks(x, seeds),
    )


def check_typed_blocks_are_those_of_one_process_from_one_request_a_layer():
    for whole, g in typed_graphs():
        for options in (
            {},
            {"all_relations": True, "parent_degrees": True},
            {"prob": {"likes": W[:150]}},
        ):
            sampler = NeighborSampler([2, {"likes": 3, "liked_by": -1, FOLLOWS: 0}], **options)
            for seeds in {"item": [3, RANK]}, {"user": range(30), "item": [], "shop": [1]}:
                assert_same(whole, g, lambda x, s=sampler, ids=seeds: s.sample_blocks(x, ids))
        before = traffic["calls"]
        NeighborSampler([5, 5]).sample_blocks(g, {"user": range(30), "item": range(20)})
        assert traffic["calls"] - before == 2 * (SIZE - 1)


def check_edge_batches_are_those_of_one_process():
    reverses, ids = np.arange(4000)[::-1], np.random.default_rng(RANK).integers(4000, size=30)
    g = plain_graphs()[0]
    table = dist.DistTensor(4000, "int64", part_policy=g.edge_policy())
    table.local_shard[:] = reverses[g.edge_policy().owned_ids()]
    dist.client_barrier()

    def draw(graph, negatives):
        given = table if graph is g else reverses
        options = "reverse_id", given, None, negatives, range(1000)
        return sampling.as_edge_prediction_sampler(NeighborSampler([4, 9]), *options).sample(
            graph, ids
        )

    for negatives in (
        sampling.PerSourceUniform(2),
        sampling.GlobalUniform(5),
        sampling.GlobalUniform(999),
    ):
        assert_same(WHOLE, g, functools.partial(draw, negatives=negatives))
    typed = sampling.as_edge_prediction_sampler(
        NeighborSampler([3]), "reverse_types", None, {LIKES: LIKED_BY}, sampling.PerSourceUniform(1)
    )
    for whole, sharded in typed_graphs():
        assert_same(whole, sharded, lambda x: typed.sample(x, {"likes": ids % 150}))
    with raises(TypeError, "ByDegree needs every node's degree"):
        draw(g, sampling.ByDegree(1))


def check_the_loader_gives_each_rank_mostly_its_own():
    g, sampler = plain_graphs()[0], NeighborSampler([2])
    data = {"features": g.ndata["x"], "edge_features": g.edata["w"], "use_ddp": True}
    for count in 50, 4 * SIZE + 1, 1:
        loader, seen = DataLoader(g, range(count), sampler, 4, True, **data), np.zeros(300, int)
        for inputs, seeds, (block,), x, (w,) in loader:
            assert np.array_equal(x.asnumpy(), X[inputs.asnumpy()])
            assert np.array_equal(w.asnumpy(), W[block.parent_eids.asnumpy()])
            seen[seeds.asnumpy()] += 1
        total = dist.all_reduce(seen)
        assert (
            total[:count].all()
            and total.sum() < count + SIZE
            and len(loader) == -(-count // (4 * SIZE))
        )
        is_own = np.isin(np.arange(count), g.owned_nodes())
        assert seen[:count][is_own].sum() >= min(is_own.sum(), count // SIZE)
    loader = DataLoader(
        g, range(4000), sampling.as_edge_prediction_sampler(sampler), 4000, use_ddp=True
    )
    ((_, pairs, _),), own = loader, g.edge_policy().owned_ids()
    assert np.isin(pairs.parent_eids.asnumpy(), own).sum() >= min(len(own), 4000 // SIZE)


def check_a_cache_saves_the_most_wanted_rows():
    g = plain_graphs()[0]
    sources = SRC[np.isin(DST, g.owned_nodes()) & ~np.isin(SRC, g.owned_nodes())]
    counts = np.sort(np.bincount(sources))[::-1]
    for size in 0, 20, 300:
        table, before = g.cached(g.ndata["x"], size), traffic["bytes"]
        assert np.array_equal(table[sources].asnumpy(), X[sources])
        assert traffic["bytes"] - before == counts[size:].sum() * (8 + X[0].nbytes)


def check_layerwise_inference_is_that_of_one_process():
    mx.random.seed(0), np.random.seed(0)
    layers = [mxdgl.nn.GraphConv(4, 5), mxdgl.nn.SAGEConv(5, 2)]
    typed = mxdgl.nn.HeteroGraphConv(
        {x: mxdgl.nn.SAGEConv(4, 3) for x in (LIKES, LIKED_BY, FOLLOWS)}
    )
    for layer in *layers, typed:
        layer.initialize()
    result = sampling.infer_layerwise(g := plain_graphs()[0], layers, g.ndata["x"], 32)
    assert result.part_policy is g.node_policy()
    assert_close(result[:], layers[1](WHOLE, layers[0](WHOLE, mx.nd.array(X))).asnumpy())
    x = {"user": X[:30], "item": X[:20]}
    for whole, g in typed_graphs():
        expected = typed(whole, {name: mx.nd.array(rows) for name, rows in x.items()})
        results = sampling.infer_layerwise(g, [typed], x)
        assert results.keys() == expected.keys()
        for name, table in results.items():
            assert_close(table[:], expected[name].asnumpy())


def check_node_ids_have_64_bits():
    names = np.sort(np.random.default_rng(0).choice(2**40, 300, replace=False))
    g = dist.DistGraph.from_edges(own_share(names[SRC]), own_share(names[DST]), 2**40)
    mx.random.seed(RANK)
    expected = NeighborSampler([3, 3]).sample_blocks(WHOLE, [5, 299])[2]
    mx.random.seed(RANK)
    for block, small in zip(
        NeighborSampler([3, 3]).sample_blocks(g, names[[5, 299]])[2], expected, strict=True
    ):
        assert contents(block.src_nodes) == names[small.src_nodes.asnumpy()].tolist()
        assert contents(block)[:3] == contents(small)[:3]
    assert contents(g.find_edges([7])) == [[names[SRC[7]]], [names[DST[7]]]]


def check_a_rank_may_have_one_run_of_edge_ids_or_none():
    for src, dst in ([0, 1, 5, 8], [1, 0, 0, 2]), ([0] * 30, [0] * 5 + [4] * 20 + [8] * 5):
        whole = mxdgl.from_edges(src, dst, 9)
        shares = own_share(np.array(src)), own_share(np.array(dst))
        for g in (
            partitioned(whole, SIZE, part_method="range"),
            dist.DistGraph.from_edges(*shares, 9),
        ):
            assert contents(g.find_edges(range(len(src)))) == [src, dst]


def check_a_typed_graph_may_use_the_names_of_a_plain_one():
    whole = {("node", "edge", "node"): WHOLE, ("node", "other", "node"): WHOLE}
    g = partitioned(whole, SIZE, part_method="range", edge_data={"w": {"edge": W, "other": W}})
    assert g.edata["w"].keys() == whole.keys()
    assert_same(whole, g, lambda x: NeighborSampler([2]).sample_blocks(x, {"node": [1, 299]}))


def check_owners_keep_only_the_weights_that_are_in_use():
    g, ids = dist.DistGraph.from_edges(own_share(SRC), own_share(DST), 300), range(0, 300, 9)
    sampler = NeighborSampler([2], (W * 9).astype(np.uint64))
    for share in 0.2, 0.4, 0.6, 0.8, 0.2:
        mask = mx.nd.array(share + RANK / 50 > W)
        assert_same(
            WHOLE, g, functools.partial(sampler.sample_blocks, seed_nodes=ids, allowed=mask)
        )
    dist.client_barrier()
    kept = g._relation(None).part.edge_values.values()
    assert len({id(x) for own in kept for x in own.values()}) <= 1 + 2 * SIZE
    weights = dist.DistTensor(4000, "float32", part_policy=g.edge_policy())
    (sampler := NeighborSampler([2], weights)).sample_blocks(g, ids)
    weights.delete()
    with raises(ValueError, "weights has been deleted"):
        sampler.sample_blocks(g, ids)


def check_a_users_sampler_may_take_edges():
    sampler = types.SimpleNamespace(sample=lambda g, ids: (g.find_edges(ids)[0],))
    ((src,),) = DataLoader(plain_graphs()[2], range(4000), sampler, 4000, use_ddp=True)
    assert dist.all_reduce(int(src.asnumpy().sum())) == SRC.sum()


def check_an_interrupted_request_leaves_the_owners_free():
    """The reply is too long to be sent before it is asked for."""
    table, g = dist.DistTensor((SIZE, 1 << 18), "float32", "slow"), plain_graphs()[2]
    first = world().allgather(os.getpid())[0]

    def interrupting(shard, ids):
        os.kill(first, signal.SIGUSR1)
        time.sleep(0.05)
        return shard[ids]

    dist.register_pull_handler("slow", interrupting)
    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    if RANK == 0:
        with raises(KeyboardInterrupt, "^$"):
            table[SIZE - 1]
    dist.register_pull_handler("slow", lambda *_: g.in_degrees([0]))
    signal.signal(signal.SIGUSR1, before)
    with raises(RuntimeError, "a handler must not use .* a DistGraph"):
        table[SIZE - 1]
    table.delete()


def check_an_interrupt_leaves_no_shard_locked():
    table = dist.DistTensor(SIZE, "float32")
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    for delay in np.linspace(1e-5, 5e-4, 400):
        with contextlib.suppress(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, delay)
            for _ in range(1000):  # A finalizer may swallow the interrupt.
                table.write_block(slice(RANK, RANK + 1), X[0, :1])
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)
    dist.client_barrier()
    assert contents(table[:]) == [X[0, 0]] * SIZE


def check_a_bad_part_is_an_error_on_all_ranks():
    def damage(path):
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 1
        path.write_bytes(data)

    for count, spoil, kind, message in (
        (SIZE, Path.unlink, FileNotFoundError, f"part {SIZE - 1} of the graph is missing"),
        (SIZE, damage, ValueError, f"part-{SIZE - 1}-.* damaged"),
        (
            SIZE,
            lambda path: (path.parent / "index.npz").unlink(),
            FileNotFoundError,
            "has no index",
        ),
        *[(SIZE - 1, str, ValueError, "at most as many ranks")] * (SIZE > 1),
    ):
        with shared_folder() as folder:
            if RANK == 0:
                dist.partition_graph(WHOLE, count, folder, part_method="range")
                spoil(max(folder.glob("part-*")))
            with raises(kind, message):
                dist.DistGraph(folder)


def check_mistakes_with_a_sharded_graph_are_named():
    g, sampler = plain_graphs()[2], NeighborSampler([2])
    one_bad = NeighborSampler([-1], np.where(np.arange(4000) == 1234, -1, W))
    by_floats = sampling.as_edge_prediction_sampler(
        sampler, "reverse_id", plain_graphs()[0].edata["w"]
    )
    for message, mistake in {
        r"dst must hold ids in \[0, 5\)": lambda: dist.DistGraph.from_edges(
            [0], [5 * (RANK == 0)], 5
        ),
        "must have the same length": lambda: dist.DistGraph.from_edges([0], [], 5),
        r"seed_nodes must hold ids in \[0, 300\)": lambda: sampler.sample_blocks(g, [300]),
        "edge_dir must be 'in'": lambda: NeighborSampler([2], edge_dir="out").sample_blocks(g, [0]),
        "a number for each of the 4000": lambda: NeighborSampler([2], W[1:]).sample_blocks(g, [0]),
        "sharded as the edges": lambda: NeighborSampler(
            [2], plain_graphs()[0].edata["w"]
        ).sample_blocks(g, [0]),
        "prob must .*negative": lambda: NeighborSampler([2], -1 - W).sample_blocks(g, range(300)),
        r"got -1 for edge 1234\b": lambda: one_bad.sample_blocks(g, range(300)),
        "reverse_eids must hold integers": lambda: by_floats.sample(g, [0]),
        "table must be a DistTensor": lambda: g.cached(X, 5),
        "num_workers must be 0": lambda: DataLoader(g, [0], sampler, num_workers=1),
        "whole graph in one process": lambda: sampling.random_walk(g, [0], 2),
    }.items():
        with raises((ValueError, TypeError), message):
            mistake()
    with raises(RuntimeError, "together") if SIZE > 1 else contextlib.nullcontext():
        dist.DistGraph.from_edges([0], [0], 5 + RANK)


def check_all_ranks_write_and_read_a_checkpoint():
    g = plain_graphs()[0]
    saved = {"x": g.ndata["x"], "w": g.edata["w"], "none": dist.DistTensor((0, 2), "int8")}
    loaded = {"x": dist.DistTensor(X.shape, "float32"), "w": dist.DistTensor(4000, "float32")}
    with shared_folder() as folder:
        dist.save_checkpoint(folder / "job", saved)
        with np.load(folder / "job") as arrays:
            assert np.array_equal(arrays["x"], X) and np.array_equal(arrays["w"], W)
        before = traffic["bytes"]
        dist.load_checkpoint(folder / "job", loaded)
        dist.save_checkpoint(folder / "again", loaded)
        assert traffic["bytes"] == before  # Each rank moved only its own rows.
        for step in dist.save_checkpoint, dist.load_checkpoint:
            with raises(RuntimeError, "with tables") if SIZE > 1 else contextlib.nullcontext():
                step(folder / "again", {"x": loaded["x"]} if RANK else loaded)
        # A rank that cannot see the file leaves its share to the others.
        hidden = unittest.mock.patch(
            "mxdgl._storage.shared_file.open", side_effect=OSError, create=True
        )
        with hidden if RANK == 1 else contextlib.nullcontext():
            dist.save_checkpoint(folder / "again", loaded)
            loaded["x"].local_shard[:] = 0
            dist.load_checkpoint(folder / "again", loaded)
    assert np.array_equal(loaded["x"][:].asnumpy(), X) and np.array_equal(
        loaded["w"][:].asnumpy(), W
    )
