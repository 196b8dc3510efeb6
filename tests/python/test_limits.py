"""Each runs in a process of its own, whose memory it limits or measures."""

import resource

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
        ids([0, 9]),
    )
    x.attach_grad()

    def ten_calls():
        with mx.autograd.record():
            ops.copy_u_max(g, x).backward()
        (
            ops.copy_u_sum(g, x),
            ops.dgl_subgraph(g, good),
            ops.edge_id(g, good, good),
            ops.gather_rows(x, good),
        )
        ops.neighbor_sample(g, good), ops.u_dot_v(g, x, x)
        with raises("got 9"):
            ops.dgl_subgraph(g, bad)
        with raises("got 9"):
            ops.gather_rows(x, bad)

    def resident_after(rounds):
        for i in range(rounds):
            ten_calls()
            if i % 10 == 0:
                with raises("one row for each"):
                    ops.copy_u_sum(g, good.astype("float32"))
        with open("/proc/self/statm") as file:
            return int(file.read().split()[1]) * resource.getpagesize()

    before = resident_after(500)
    growth = resident_after(10_000) - before
    assert growth < 3 << 20, growth


def test_memory_stays_flat_over_100_000_calls():
    run_python(code="import test_limits; test_limits.check_memory()")
