"""Each runs in a process of its own, whose memory it limits or measures."""

import ctypes
import gc
import resource
from pathlib import Path

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import ops, sampling

from support.arrays import ids
from support.checks import raises, run_python

HUGE = 10**12


def check_refusals():
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    g, seeds, many = (
        mxdgl.from_edges([0, 1], [1, 0]),
        ids([0, 1]),
        np.broadcast_to(np.int64(0), 2**31),
    )
    for pattern, call in [
        ("fanout must be .* to 2147483646", lambda: sampling.sample_neighbors(g, seeds, HUGE)),
        (
            "fanouts must be .* to 2147483646",
            lambda: sampling.NeighborSampler([HUGE]).sample_blocks(g, seeds),
        ),
        (
            "at most 2147483646 edges",
            lambda: sampling.sample_neighbors(g, seeds, 2**30, replace=True),
        ),
        ("num_neighbor must be", lambda: ops.neighbor_sample(g, seeds, num_neighbor=HUGE)),
        ("max_num_vertices must be", lambda: ops.neighbor_sample(g, seeds, max_num_vertices=HUGE)),
        ("length must be", lambda: sampling.random_walk(g, seeds, HUGE)),
        ("length must be", lambda: sampling.node2vec_random_walk(g, seeds, 1, 2, HUGE)),
        ("at most 2147483646 elements", lambda: sampling.random_walk(g, seeds, 2**30)),
        ("num_nodes must be .*2147483646", lambda: mxdgl.from_edges([0], [0], HUGE)),
        ("src must hold ids in .*2147483646", lambda: mxdgl.from_edges([HUGE], [0])),
        ("at most 2147483646", lambda: mxdgl.from_edges(many, many)),
        ("graph_sizes must be", lambda: ops.graph_compact(g, seeds, graph_sizes=HUGE)),
        ("num_edges must be", lambda: ops.sddmm(g, *[mx.nd.ones(2)] * 2, num_edges=HUGE)),
        (
            "num_samples must be",
            lambda: sampling.global_uniform_negative_sampling(g, HUGE, replace=True),
        ),
        ("at most 2147483646", lambda: sampling.PerSourceUniform(HUGE)(g, seeds)),
        ("at most 2147483646", lambda: mxdgl.kge.Settings(neg_sample_size=HUGE)),
    ]:
        with raises(pattern):
            call()

    # These are within the limits, but not within this process's memory.
    for call in [
        lambda: mxdgl.from_edges([0], [0], 2 * 10**9),
        lambda: ops.neighbor_sample(g, seeds, max_num_vertices=10**9),
        lambda: sampling.random_walk(g, seeds, 10**9),
        lambda: sampling.sample_neighbors(g, seeds, 10**9, replace=True),
        lambda: mxdgl.kge.KEModel("TransE", HUGE, 1, 8),
    ]:
        with raises("(?i)allocate", (MemoryError, mx.MXNetError)):
            call()
    assert ops.copy_u_sum(g, mx.nd.ones(2)).asnumpy().tolist() == [1, 1]


def test_input_past_the_limits_is_refused_within_4_gb():
    # Each thread reserves address space, so a machine with many cores would start over the cap.
    few = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_ARENA_MAX"), "2")
    run_python(code="import test_limits; test_limits.check_refusals()", timeout=120, **few)


def check_memory():
    g, x, good, bad = (
        mxdgl.from_edges([0, 1, 3], [2, 2, 0]),
        mx.nd.ones((4, 8)),
        ids([0, 2]),
        ids([0, 9], "float32"),
    )
    x.attach_grad()

    def ten_good_calls():
        with mx.autograd.record():
            ops.copy_u_max(g, x).backward()
        ops.copy_u_sum(g, x), ops.u_dot_v(g, x, x), ops.gather_rows(x, good), ops.dgl_adjacency(g)
        (
            ops.dgl_subgraph(g, good),
            ops.edge_id(g, good, good),
            ops.neighbor_sample(g, good),
            g.in_degrees(),
        )

    def three_bad_calls():
        for call in ops.dgl_subgraph, ops.copy_u_sum, lambda _, rows: ops.gather_rows(x, rows):
            with raises("must"):
                call(g, bad)

    def growth(calls, rounds):
        sizes = []
        for count in (300, rounds):
            for _ in range(count):
                calls()
            mx.nd.waitall()
            gc.collect()
            sizes.append(int(Path("/proc/self/statm").read_text().split()[1]))
        return (sizes[1] - sizes[0]) * resource.getpagesize()

    assert growth(ten_good_calls, 9400) < 1 << 20
    # MXNet keeps about 250 bytes for each error, those of its own operators too.
    assert growth(three_bad_calls, 2000) < 6000 * 400


def test_memory_stays_flat_over_100_000_calls():
    run_python(code="import test_limits; test_limits.check_memory()")


class SampledModel(mx.gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.first = mx.gluon.nn.Dense(8, activation="relu")
        self.conv, self.last = mxdgl.nn.GATConv(8, 4, 2), mx.gluon.nn.Dense(3)

    def hybrid_forward(self, F, block, x):
        return self.last(self.conv(block, self.first(x)))


class MallInfo(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_int * 10),)


def allocated_kilobytes():
    """What malloc has handed out: the fields hblkhd and uordblks of glibc's mallinfo."""
    mallinfo = ctypes.CDLL(None).mallinfo
    mallinfo.restype = MallInfo
    mx.nd.waitall()
    gc.collect()
    counts = mallinfo().counts
    return (counts[4] + counts[7]) >> 10


def check_training():
    """Batches of many sizes, since oneDNN would keep something for each."""
    rng, model = np.random.default_rng(0), SampledModel()
    graph = mxdgl.from_edges(*rng.integers(20_000, size=(2, 100_000)), 20_000)
    model.initialize()
    model.hybridize()
    trainer = mx.gluon.Trainer(model.collect_params(), "sgd")
    features, sampler = (
        rng.normal(size=(20_000, 4)).astype("float32"),
        sampling.NeighborSampler([5]),
    )
    sizes = []
    for epoch in range(100):
        size = 20 + 37 * epoch % 100 * 2
        seeds = rng.integers(20_000, size=100 * size)
        for _, _, (block,), x in sampling.DataLoader(
            graph, seeds, sampler, size, features=features
        ):
            with mx.autograd.record():
                loss = model(block, x).square()
            loss.backward()
            trainer.step(size)
        if epoch in (20, 99):
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            sizes.append((allocated_kilobytes(), peak))
    assert trainer.optimizer.num_update == 10_000
    # The peak also counts free memory that malloc keeps, which steps up by some 12 MB at any time.
    assert (np.diff(sizes, axis=0) < [4000, 64_000]).all(), sizes


def test_memory_stays_flat_over_10_000_steps_of_sampled_training():
    run_python(code="import test_limits; test_limits.check_training()")
