import gc
import multiprocessing
import os
import threading
import time
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import sampling
from mxdgl._mxnet.threads import _idle_threads
from mxdgl.sampling import DataLoader, NeighborSampler

from support.arrays import array
from support.checks import each_thread_count, raises, run_python
from support.sampling import contents, random_graph, shop

GRAPH = random_graph()[0]


def busy_threads():
    return threading.active_count() - len(_idle_threads)


@pytest.fixture(autouse=True)
def nothing_is_left_running():
    threads = busy_threads()
    yield
    gc.collect()
    deadline = time.monotonic() + 60  # An abandoned iterator is cleaned up in the background.
    while multiprocessing.active_children() or busy_threads() > threads:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("kind", ["numpy", "ndarray", "memmap"])
def test_batches_cover_the_indices_with_their_data(kind, tmp_path):
    features, labels = np.arange(600, dtype="float16").reshape(300, 2), 2**40 + np.arange(300)
    np.save(tmp_path / "x", features)
    np.save(tmp_path / "y", labels)
    tables = {
        "numpy": (features, labels),
        "ndarray": (array(features), array(labels)),
        "memmap": (np.load(tmp_path / "x.npy", "r"), np.load(tmp_path / "y.npy", "r")),
    }[kind]
    loader = DataLoader(
        GRAPH, range(50, 150), NeighborSampler([3]), 32, True, features=tables[0], labels=tables[1]
    )
    seen = []
    for inputs, outputs, _, x, y in loader:
        assert (x.dtype, y.dtype) == (np.float16, np.int64)
        assert np.array_equal(x.asnumpy(), features[inputs.asnumpy()])
        assert np.array_equal(y.asnumpy(), labels[outputs.asnumpy()])
        seen.append(outputs.asnumpy().tolist())
    assert (len(loader), list(map(len, seen))) == (4, [32, 32, 32, 4])
    assert sorted(np.concatenate(seen)) == list(range(50, 150)) != np.concatenate(seen).tolist()


def test_lengths_and_order():
    for indices, drop_last, expected in (
        (range(5), True, [[0, 1], [2, 3]]),
        ([3], False, [[3]]),
        ([], False, []),
    ):
        loader = DataLoader(GRAPH, indices, NeighborSampler([1]), 2, drop_last=drop_last)
        assert [contents(batch[1]) for batch in loader] == expected and len(loader) == len(expected)


def edge_sampler():
    return sampling.as_edge_prediction_sampler(
        NeighborSampler([2]), "self", negative_sampler=sampling.GlobalUniform(2)
    )


@pytest.mark.parametrize(
    "graph, indices, make_sampler",
    [
        (GRAPH, [299, *range(60)], lambda: NeighborSampler([2, 2])),
        (GRAPH, range(60), edge_sampler),
        (GRAPH, range(60), lambda: sampling.SkipGramSampler(NeighborSampler([2]))),
        (shop(), {"user": range(30), "item": range(20)}, lambda: NeighborSampler([2, 2])),
        (shop(), {"likes": range(30), "follows": range(20)}, edge_sampler),
    ],
)
def test_one_seed_gives_the_same_epochs_for_any_threads_and_workers(graph, indices, make_sampler):
    runs = []
    for _, workers in zip(each_thread_count(), (0, 1, 3), strict=True):
        mx.random.seed(0)
        loader = DataLoader(graph, indices, make_sampler(), 20, True, num_workers=workers)
        runs.append([contents(list(loader)) for _ in range(2)] + contents([mx.nd.random.normal()]))
    assert runs[0] == runs[1] == runs[2] and runs[0][0] != runs[0][1]


def test_batches_and_epochs_draw_anew_without_shuffling():
    loader = DataLoader(GRAPH, [1] * 6, NeighborSampler([9]), num_workers=2)
    assert len({str(contents(batch)) for _ in range(2) for batch in loader}) == 12


def test_data_by_type():
    features = {"user": np.arange(30.0), "item": -np.arange(20.0)}
    loader = DataLoader(
        shop(), {"item": [4, 5]}, NeighborSampler([2]), 2, features=features, labels=features
    )
    ((inputs, _, _, x, y),) = contents(list(loader))
    assert x == {"user": inputs["user"], "item": [-4, -5]} and y == {"item": [-4, -5]}


def test_a_misspelt_type_of_features_or_labels():
    with raises("features has the unknown node type 'users'"):
        DataLoader(shop(), {"item": [4]}, NeighborSampler([2]), features={"users": np.ones(30)})
    with raises(r"labels must have some of the keys of indices, \['item'\], got \['items'\]"):
        DataLoader(shop(), {"item": [4]}, NeighborSampler([2]), labels={"items": np.ones(20)})


def test_the_next_batch_is_made_while_the_caller_works():
    made = threading.Event()

    class Sampler:
        def sample(self, graph, ids):
            if ids[0] == 1:
                made.set()
            return (ids,)

    batches = iter(DataLoader(GRAPH, range(3), Sampler()))
    next(batches)
    assert made.wait(60)


@pytest.mark.parametrize("workers", [0, 2])
def test_errors_reach_the_caller_and_early_exits_clean_up(workers):
    loader = DataLoader(GRAPH, [0, 1, 300, 2], NeighborSampler([2]), num_workers=workers)
    with raises(r"ids in \[0, 300\), got 300"):
        list(loader)
    assert contents(next(iter(loader))[1]) == [0]
    with raises(r"as rows of features, a batch must hold ids in \[0, 5\)"):
        list(DataLoader(GRAPH, [9], NeighborSampler([2]), num_workers=workers, features=np.ones(5)))


def test_a_worker_that_dies_is_an_error():
    class Sampler:
        def sample(self, graph, ids):
            return os._exit(1) if ids[0] == 2 else (ids,)

    with pytest.raises(BrokenProcessPool):
        list(DataLoader(GRAPH, range(9), Sampler(), num_workers=2))


def test_forks_during_an_epoch_work_and_draw_on_their_own():
    run_python(
        code="""
        import multiprocessing
        from support.arrays import ids
        from support.sampling import contents, mxdgl, random_graph
        from mxdgl.sampling import DataLoader, NeighborSampler
        graph = random_graph(9000, 200_000)[0]
        loader = DataLoader(graph, range(6000), NeighborSampler([5, 5]), 1000)

        def draw():
            vertices, _ = mxdgl.ops.neighbor_sample(graph, ids([1]), num_neighbor=9)
            return str(contents(next(iter(loader))[2][1])), str(contents(vertices))

        draws = []
        for batch in loader:
            with multiprocessing.get_context("fork").Pool(1) as pool:
                draws.append(pool.apply_async(draw).get(60))
        assert [len(set(kind)) for kind in zip(*draws, draw())] == [7, 7]
        """,
        MXDGL_NUM_THREADS="2",
        timeout=120,
    )


def test_workers_end_when_their_parent_is_killed():
    # The call returns only once every process has closed the pipe of its output.
    done = run_python(
        code="""
        import multiprocessing, os
        from support.sampling import mxdgl, random_graph
        sampler = mxdgl.sampling.NeighborSampler([2])
        loader = mxdgl.sampling.DataLoader(random_graph()[0], range(99), sampler, num_workers=2)
        batches = iter(loader)
        next(batches)
        print(len(multiprocessing.active_children()), flush=True)
        os._exit(0)
        """,
        timeout=60,
    )
    assert done.stdout == "2\n"


@pytest.mark.parametrize(
    "fault",
    [
        "iterators_die_in_cycles",
        "workers_are_killed",
        "a_worker_dies_while_its_child_holds_its_socket",
        "signals_interrupt",
        "an_interrupt_at_every_line",
        "errors_that_nobody_read",
        "samplers_that_hang_or_use_loaders",
        "abandoned_workers_hold_a_lock",
        "the_program_ends_during_epochs",
    ],
)
def test_the_loader_neither_hangs_nor_aborts_when(fault):
    done = run_python(Path(__file__).with_name("loader_faults.py"), fault)
    assert "Traceback" not in done.stderr


def test_an_exception_that_cannot_be_pickled_reaches_the_caller():
    class Odd(Exception):
        pass

    class Sampler:
        def sample(self, graph, ids):
            if ids[0]:
                raise Odd("no luck")
            return (ids,)

    with pytest.raises(RuntimeError, match="Odd: no luck") as caught:
        list(DataLoader(GRAPH, range(2), Sampler(), num_workers=1))
    assert "in sample" in str(caught.value.__cause__)


def test_a_loop_that_reads_no_result_stays_near_the_engine():
    steps_run = []

    class Slow(mx.operator.CustomOp):
        def forward(self, is_train, req, in_data, out_data, aux):
            time.sleep(0.01)
            steps_run.append(1)
            self.assign(out_data[0], req[0], in_data[0])

    @mx.operator.register("slow")
    class SlowProperties(mx.operator.CustomOpProp):
        def create_operator(self, *_):
            return Slow()

    weight, steps = mx.nd.ones((1, 1)), 0
    loader = DataLoader(GRAPH, range(3), NeighborSampler([2]), features=np.ones((300, 1), "f"))
    for _ in range(10):
        for _, _, (block,), x in loader:
            weight = mxdgl.ops.copy_u_mean(block, x * mx.nd.Custom(weight, op_type="slow"))
            steps += 1
            assert steps - len(steps_run) <= 5
    mx.nd.waitall()
    assert len(steps_run) == 30


def test_epochs_share_a_thread_because_mxnet_never_frees_one():
    threads = set()

    class Noting:
        def sample(self, g, ids):
            threads.add(threading.current_thread())
            return (ids,)

    for _ in range(5):
        list(DataLoader(mxdgl.from_edges([0], [1]), [0, 1], Noting()))
    assert len(threads) == 1


def test_a_sampler_never_runs_on_two_threads_at_once():
    class Scratch:
        def sample(self, g, ids):
            self.ids = ids
            time.sleep(0.001)
            return self.ids, ids

    sampler = Scratch()
    a, b = (DataLoader(GRAPH, range(first, first + 8), sampler) for first in (0, 8))
    batches = [next(iter(a)) for _ in range(4)] + [x for xs in zip(a, b, strict=True) for x in xs]
    assert all(found is given for found, given in batches)
