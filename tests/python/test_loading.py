"""Importing the package, loading the plugin, and the settings of both."""

import inspect
import os
import shutil
from pathlib import Path

import mxdgl
import mxnet as mx
import pytest
from mxdgl import runtime

from support.arrays import example, ids
from support.checks import raises, run_python

CONTRIB = (
    "additive_attention",
    "batch_norm",
    "dot_attention",
    "relational_spmm",
    "segment_broadcast",
    "segment_topk",
    "dgl_adjacency",
    "dgl_csr_neighbor_non_uniform_sample",
    "dgl_csr_neighbor_uniform_sample",
    "dgl_graph_compact",
    "dgl_subgraph",
    "edge_id",
    "graph_compact",
    "neighbor_sample",
    "pairwise",
    "ranking_loss",
    "spmm",
    "sddmm",
    "edge_softmax",
    "graph_attention",
    "segment_reduce",
    "segment_softmax",
    "segment_mm",
    "gather_mm",
    "gather_rows",
    "bias_activation",
    "linear",
    "softmax_cross_entropy",
)
IMPORT_MXNET_ALONE = "import numpy; vars(numpy).setdefault('bool', bool); import mxnet as mx"


@pytest.mark.parametrize("name", CONTRIB)
def test_operators_have_signatures_and_docstrings(name):
    for namespace in (mx.nd.contrib, mx.sym.contrib, mx.contrib.ndarray, mx.contrib.symbol):
        function = getattr(namespace, name)
        assert function.__module__.startswith("mxdgl") and function.__doc__
        assert "out" in inspect.signature(function).parameters


def test_importing_changes_nothing_else():
    run_python(
        code=f"""
        {IMPORT_MXNET_ALONE}
        import os
        def state():
            modules = (mx.nd, mx.nd.contrib, mx.nd.random, mx.nd.sparse, mx.sym, mx.sym.contrib)
            ours = {CONTRIB}
            names = {{(m, k): id(v) for m in modules for k, v in vars(m).items() if k not in ours}}
            return names, mx.is_np_shape(), mx.util.is_np_array(), dict(os.environ)
        defaults = dict(MXNET_MKLDNN_CACHE_NUM="64", MXNET_EXEC_INPLACE_GRAD_SUM_CAP="2147483647")
        for name in defaults:
            del os.environ[name]
        before = state()
        import mxdgl
        assert defaults == {{name: os.environ.pop(name) for name in defaults}} and state() == before
        """
    )


def test_a_default_yields_to_the_users_setting():
    code = "import os, mxdgl; print(os.environ['MXNET_MKLDNN_CACHE_NUM'])"
    assert run_python(code=code, MXNET_MKLDNN_CACHE_NUM="-1").stdout == "-1\n"


def test_loading_an_extension_keeps_our_functions(tmp_path):
    other = shutil.copy(runtime.library_path(), tmp_path / "libother.so")
    run_python(
        other,
        code=f"""
        {IMPORT_MXNET_ALONE}
        from mxnet.library import load
        import mxdgl, sys
        load(sys.argv[1], verbose=False)
        assert mx.nd.contrib.spmm is mx.sym.contrib.spmm is mxdgl.ops.spmm
        assert mx.nd.contrib.edge_id is mxdgl.ops.edge_id
        """,
    )


def test_the_plugin_works_without_the_package_and_before_it():
    run_python(
        runtime.library_path(),
        code=f"""
        {IMPORT_MXNET_ALONE}
        import sys
        mx.library.load(sys.argv[1], verbose=False)
        graph, x = mx.nd.array([[0, 2], [3, 0]]).tostype("csr"), mx.nd.array([1, 10])
        assert mx.nd.contrib.spmm(graph, x).asnumpy().tolist() == [20, 3]
        assert mx.nd.contrib.mxdgl_edge_id(graph, x[:1], x[:1]).asscalar() == -1
        mistakes = {{"out must not be lhs": dict(out=x), "no attribute 'a'": dict(a=1)}}
        for text, options in mistakes.items():
            try:
                mx.nd.contrib.spmm(graph, x, **options).wait_to_read()
                sys.exit("no error")
            except mx.MXNetError as error:
                assert text in str(error), error
        assert "mxdgl" not in sys.modules
        import mxdgl
        assert mx.nd.contrib.spmm(graph, lhs=x).asnumpy().tolist() == [20, 3]
        """,
    )


def import_error(code="", **environment):
    stderr = run_python(code=f"{code}\nimport mxdgl", succeeds=False, **environment).stderr
    return stderr[stderr.rindex("ImportError") :]


def test_a_missing_or_mismatched_plugin_says_what_to_do(tmp_path):
    junk, old = tmp_path / "junk.so", tmp_path / "old.so"
    junk.write_text("not a library")
    version = mxdgl.__version__.encode() + b"\0"
    binary = Path(runtime.library_path()).read_bytes()
    old.write_bytes(binary.replace(version, b"9" + version[1:]))
    for path, cause in (
        (tmp_path / "absent.so", "is not at"),
        (junk, "not a usable"),
        (old, "is version 9"),
    ):
        message = import_error(MXDGL_LIBRARY=str(path))
        assert cause in message and "pip install" in message


def test_a_missing_or_mismatched_mxnet_says_what_to_do():
    for code, cause in (
        ("import sys; sys.modules['mxnet'] = None", "cannot import MXNet"),
        (f"{IMPORT_MXNET_ALONE}; mx.__version__ = '2.0.0'", "found 2.0.0"),
    ):
        message = import_error(code)
        assert cause in message and "pip install mxnet==1.9.1" in message


def report(**environment):
    lines = run_python("-m", "mxdgl", **environment).stdout.splitlines()
    return {key: value.strip() for key, value in (line.split(":", 1) for line in lines)}


def test_the_report_follows_the_environment():
    chosen = report(MXDGL_ISA="baseline", OMP_NUM_THREADS="3", MXDGL_NUM_THREADS="")
    assert chosen["instruction set"].startswith("baseline") and chosen["threads"] == "3"
    assert (chosen["mxdgl"], chosen["MXNet"]) == (mxdgl.__version__, mx.__version__)
    assert chosen["CUDA in mxdgl"] == "no"
    assert report(OMP_NUM_THREADS="3", MXDGL_NUM_THREADS="5")["threads"] == "5"
    assert 1 <= int(report(MXDGL_NUM_THREADS="")["threads"]) <= os.cpu_count()
    assert "instruction set must be one that this processor has" in import_error(MXDGL_ISA="mmx")


def test_bad_settings_raise():
    with raises("thread count must be from 1 to 1024, got 0"):
        runtime.set_num_threads(0)
    with raises("instruction set must be .*baseline.* got 'mmx'"):
        runtime.set_isa("mmx")


def test_an_error_does_not_repeat_earlier_ones():
    for vertex in (77, 88):
        with pytest.raises(mx.MXNetError) as caught:
            mxdgl.ops.dgl_subgraph(example(), ids([vertex]))
    assert "got 88" in str(caught.value) and "got 77" not in str(caught.value)


@pytest.mark.parametrize("engine", ["ThreadedEnginePerDevice", "NaiveEngine"])
def test_a_forked_worker_runs_after_the_parent_used_threads(engine):
    run_python(
        code="""
        import multiprocessing, mxdgl, mxnet as mx, numpy as np
        graph = mxdgl.from_edges(*np.random.default_rng(0).integers(9000, size=(2, 200_000)))
        def work():
            return mxdgl.ops.copy_u_sum(graph, mx.nd.ones((9000, 8))).asnumpy().sum()
        assert work() == 1_600_000
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(work).get(60) == 1_600_000
        """,
        MXDGL_NUM_THREADS="2",
        MXNET_ENGINE_TYPE=engine,
    )
