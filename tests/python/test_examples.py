import json

import pytest

from support.checks import ROOT, data_folder, run_python


def metrics(example, *arguments):
    stdout = run_python(ROOT / "examples" / example, *map(str, arguments)).stdout
    return json.loads(stdout.splitlines()[-1])


def test_demo(tmp_path):
    result = metrics("demo.py", "--epochs", 25, "--export", tmp_path)
    assert result["nodes"] >= 200_000 and result["export_matches"]
    assert result["test_accuracy"] > 0.9
    assert (tmp_path / "gcn-symbol.json").exists()


def test_gcn_on_cora():
    result = metrics("node_classification.py", "--data", data_folder("planetoid"), "--runs", 2)
    assert result["test_accuracy"] >= 0.805


def test_a_failed_download_is_explained(tmp_path):
    environment = {"XDG_CACHE_HOME": str(tmp_path), "MXDGL_PLANETOID_URL": tmp_path.as_uri()}
    done = run_python(ROOT / "examples/node_classification.py", succeeds=False, **environment)
    assert "cannot download cora" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("model", ["gat", "sage", "appnp"])
def test_other_models_learn_cora(model):
    arguments = ("--data", data_folder("planetoid"), "--model", model, "--runs", 1, "--epochs", 100)
    assert metrics("node_classification.py", *arguments)["test_accuracy"] > 0.77


@pytest.mark.parametrize("model", ["gin", "rgcn"])
def test_graph_classification(model):
    result = metrics("graph_classification.py", "--data", data_folder("tu/MUTAG"), "--model", model)
    assert result["test_accuracy"] >= 0.80
