import contextlib
import inspect
import io
import multiprocessing
import re
import sys
import types

import mxdgl
import pytest

from support.checks import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CHANGES_THE_PROCESS = re.compile(r"amp\.init\(|install\(|set_np\(|profiler\.")


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)


def run(code, names):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(code, names)
    assert output.getvalue()


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_each_example_runs_and_prints_a_result(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # As in a script, an example's functions belong to a module, where a worker can find them.
    monkeypatch.setitem(sys.modules, "example", module := types.ModuleType("example"))
    for code in examples(page):
        if not CHANGES_THE_PROCESS.search(code):
            run(code, vars(module))
            continue
        child = multiprocessing.get_context("fork").Process(target=run, args=(code, vars(module)))
        child.start()
        child.join()
        assert child.exitcode == 0, code


def test_the_reference_lists_every_public_name():
    listed = {*re.findall(r"`(?:mxdgl\.)?(\w+)`", (ROOT / "docs/reference.md").read_text())}
    for module in (
        mxdgl,
        mxdgl.nn,
        mxdgl.optim,
        mxdgl.sampling,
        mxdgl.io,
        mxdgl.retrieval,
        mxdgl.kge,
        mxdgl.distributed,
    ):
        assert {*module.__all__} <= listed
    for module in mxdgl.ops, mxdgl.runtime:
        functions = {
            name
            for name, value in vars(module).items()
            if inspect.isfunction(value)
            and value.__module__.startswith(module.__name__)
            and not (name.startswith("_") or value.__module__.endswith("_names"))
        }
        assert functions and functions <= listed
