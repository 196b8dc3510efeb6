"""Programs whose `import dgl` gets mxdgl.dgl."""

import json
import re

import pytest
from mxdgl import dgl

from support.checks import ROOT, raises, run_python

PROGRAM = """
import json, multiprocessing, sys
import dgl, dgl.function as fn, mxnet as mx
from dgl.heterograph import DGLGraph
from dgl.nn.mxnet.conv import GraphConv
from dgl.nn.mxnet.conv.gatconv import GATConv
from helper import EDGES

def count(g):
    return g.num_edges()

if __name__ == "__main__":
    g = dgl.graph(EDGES)
    g.ndata["x"] = mx.nd.ones(3)
    g.update_all(fn.copy_u("x", "m"), fn.sum("m", "y"))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        edges = pool.apply_async(count, [g]).get(60)
    print(json.dumps([sys.argv[1:], g.ndata["y"].asnumpy().tolist(), edges, mx.is_np_shape()]))
    sys.exit(3)
"""


def test_a_program_runs_as_python_would_run_it(tmp_path):
    (tmp_path / "helper.py").write_text("EDGES = [0, 1], [2, 2]")
    (tmp_path / "my train.py").write_text(PROGRAM)
    arguments = ["--help", "-m", "--", "a b"]
    done = run_python("-m", "mxdgl.dgl", tmp_path / "my train.py", *arguments, succeeds=False)
    assert done.returncode == 3 and json.loads(done.stdout) == [arguments, [0, 0, 2], 2, True]


def test_only_install_changes_the_process():
    code = """
        import sys, types, mxdgl, mxnet as mx
        assert "mxdgl.dgl" not in sys.modules
        import mxdgl.dgl
        assert "dgl" not in sys.modules and not mx.is_np_shape()
        sys.modules["dgl"] = types.ModuleType("dgl")
        try:
            mxdgl.dgl.install()
        except ImportError as error:
            print(error)
        del sys.modules["dgl"]
        mxdgl.dgl.install()
        mxdgl.dgl.install()
        import dgl.data.gindt
        assert dgl is mxdgl.dgl and mx.is_np_shape()
        import dgl.dataloading
    """
    done = run_python(code=code, succeeds=False)
    assert "DGL itself is imported already" in done.stdout
    assert "dgl.dataloading is not offered by mxdgl.dgl: use mxdgl.sampling" in done.stderr


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("dgl.distributed.initialize()", "dgl.distributed is not offered.*mxdgl.distributed"),
        ("dgl.DGLGraph().add_edge(0, 1)", "DGLGraph.add_edge is not offered.*add an s"),
        ("from mxdgl.dgl.function import copy_src", "copy_src is not offered.*copy_u"),
        ("from mxdgl.dgl.nn.mxnet import GATv2Conv", "GATv2Conv is not offered.*mxdgl.nn"),
        ("import mxdgl.dgl.nn.pytorch", "use dgl.nn.mxnet"),
        ("from mxdgl.dgl.data import RedditDataset", "mxdgl.io"),
    ],
)
def test_a_name_that_is_not_offered_says_what_to_use(code, advice):
    with raises(advice, (AttributeError, ImportError)):
        exec(code, {"dgl": dgl})
    assert not hasattr(dgl, "dataloading")


def test_nothing_else_in_mxdgl_imports_it():
    package = ROOT / "python/mxdgl"
    for path in package.rglob("*.py"):
        imports = re.search(r"^\s*(from|import) mxdgl(\.| import .*)dgl\b", path.read_text(), re.M)
        assert not imports or package / "dgl" in path.parents, path
