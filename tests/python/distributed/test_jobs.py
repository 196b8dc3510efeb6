import json
import textwrap
from pathlib import Path

import pytest

from distributed.on_every_rank import CHECKS
from support.checks import ROOT, data_folder, run_python
from support.mpi import isolation, run_job

HERE = Path(__file__).parent


@pytest.fixture(
    scope="module", params=[(0, "shared memory"), (4, "shared memory"), (3, "tcp")], ids=str
)
def outcomes(request):
    """For each check None, or the output of the job that it ended. Jobs are slow to start."""
    (ranks, transport), remaining, outcomes = request.param, list(CHECKS), {}
    while remaining:
        program = HERE / "on_every_rank.py"
        output = run_job(ranks, program, *remaining, transport=transport, succeeds=None)
        while remaining:
            name = remaining.pop(0)
            has_passed = output.count(f"{name} passed on rank") == (ranks or 1)
            has_passed &= bool(remaining) or output.endswith("status 0")
            outcomes[name] = None if has_passed else output[-4000:]
            if not has_passed:
                break
    return outcomes


@pytest.mark.parametrize("check", CHECKS)
def test_on_every_rank(outcomes, check):
    assert outcomes[check] is None, outcomes[check]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("threading.Thread(target=lambda: 1 / 0).start()", "rank 1 ends the job"),
        ("os.kill(os.getpid(), 9)", "Killed"),
        ("sys.exit('no data')", "rank 1 ends the job: sys.exit('no data')"),
        ("sys.exit()", "rank 0 is at client_barrier, and rank 1 at the end of the program"),
        ("os._exit(0)", "rank 0 is at client_barrier, and rank 1 at the end of the program"),
        ("os._exit(3)", "rank 1 ends the job: os._exit(3)"),
    ],
)
def test_one_ranks_fault_ends_the_job(fault, message):
    program = f"""
        import os, sys, threading, time
        from mxdgl import distributed as dist
        table = dist.DistTensor(4, "int32")
        if dist.get_rank() == 1:
            {fault}
            time.sleep(600)
        dist.client_barrier()
    """
    assert message in run_job(2, "-c", textwrap.dedent(program), succeeds=False, timeout=90)


def test_a_fault_before_the_first_use_ends_the_job():
    rank = "int(os.getenv('PMI_RANK') or os.getenv('PMIX_RANK'))"
    program = f"import os, mxdgl; 1 / {rank}; mxdgl.distributed.client_barrier()"
    assert "ZeroDivisionError" in run_job(2, "-c", program, succeeds=False, timeout=90)


def test_a_cut_link_ends_the_job(tmp_path):
    if not isolation():
        pytest.skip("this machine allows no network namespaces")
    program = f"""
        import pathlib
        from mxdgl import distributed as dist
        table = dist.DistTensor(4, "int32")
        while not table[:].asnumpy().any():
            pathlib.Path({str(tmp_path / "started")!r}).touch()
    """
    options = "--fault", "cut", "--after", tmp_path / "started", "--timeout", "60"
    hosts = ROOT / "tests/python/support/hosts.py"
    done = run_python(hosts, *options, "2", "-c", textwrap.dedent(program), MXDGL_TIMEOUT="2")
    assert "rank 1 has been silent for 2 seconds" in done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["status"] != 0


def test_programs_may_end_in_their_own_ways():
    program = """
        import atexit, contextlib, subprocess, sys
        from mxdgl import distributed as dist
        atexit.register(lambda: dist.get_rank() and print("read", table[0].asscalar()))
        table = dist.DistTensor(4, "int32")
        with contextlib.suppress(SystemExit):
            sys.exit(3)
        if dist.get_rank() == 0:
            child = "import mxdgl; assert mxdgl.distributed.get_world_size() == 1"
            subprocess.run([sys.executable, "-c", child], check=True)
            sys.modules["mpi4py.MPI"].Finalize()
    """
    assert "read 0" in run_job(2, "-c", textwrap.dedent(program), timeout=90)


def test_a_rank_that_ends_through_os_exit_serves_its_rows_until_all_have_ended():
    program = """
        import os, time
        from mxdgl import distributed as dist
        table = dist.DistTensor(4, "int32")
        if dist.get_rank() == 1:
            time.sleep(0.5)
            print("read", table[0].asscalar(), flush=True)
        os._exit(0)
    """
    assert "read 0" in run_job(2, "-c", textwrap.dedent(program), timeout=90)


def test_a_launched_rank_without_mpi_says_so():
    code = "import sys, mxdgl; sys.modules['mpi4py'] = None; mxdgl.distributed.get_rank()"
    assert "extra 'dist'" in run_job(2, "-c", code, succeeds=False, timeout=90)


def test_checkpoints_survive_a_kill_and_load_on_other_ranks(tmp_path):
    def state(ranks, action):
        return json.loads(
            run_job(ranks, HERE / "resumable.py", action, tmp_path).split("state ")[1]
        )

    unbroken = state(2, "save")
    assert unbroken[0][10] == [2**60 + 1] * 2
    run_job(2, HERE / "resumable.py", "die while saving", tmp_path, succeeds=False)
    assert state(4, "load") == state(0, "load") == unbroken
    assert len([*tmp_path.glob(".*.partial")]) == 1
    run_python(HERE / "resumable.py", "save", tmp_path)
    assert not [*tmp_path.glob(".*.partial")]


@pytest.mark.parametrize(
    ("example", "data", "options", "metric", "least"),
    [
        ("kge.py", "kg/umls", ["--steps", 600, "--no-synchronous"], "mrr", 0.80),
        ("minibatch_sage.py", "planetoid", ["--runs", 1, "--epochs", 30], "test_accuracy", 0.79),
        ("link_prediction.py", "edgelists/chameleon_edges.csv", ["--epochs", 2], "auc", 0.85),
    ],
)
def test_examples_on_two_ranks(example, data, options, metric, least):
    output = run_job(2, ROOT / "examples" / example, "--data", data_folder(data), *options)
    assert json.loads(output[output.rindex("{") : output.rindex("}") + 1])[metric] >= least
