import importlib
import json
import runpy
import sys

import numpy as np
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


@pytest.mark.parametrize("model", ["sgc", "tagcn", "monet"])
def test_dgls_models_learn_cora(model, monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "examples")
    arguments = ("--data", data_folder("planetoid"), "--model", model, "--runs", 1, "--epochs", 40)
    monkeypatch.setattr("sys.argv", ["node_classification.py", *map(str, arguments)])
    importlib.import_module("node_classification").main()  # A new process would take longer.
    assert json.loads(capsys.readouterr().out)["test_accuracy"] > 0.7


@pytest.mark.parametrize("model", ["gin", "rgcn"])
def test_graph_classification(model):
    arguments = ("--data", data_folder("tu/MUTAG"), "--model", model, "--epochs", 20)
    result = metrics("graph_classification.py", *arguments)
    assert result["test_accuracy"] >= 0.80


def run_molecules(monkeypatch, capsys, *arguments):
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.setattr("sys.argv", ["molecules.py", *map(str, arguments)])
    importlib.import_module("molecules").main()
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("model", ["gine", "gatv2", "transformer"])
def test_molecules(model, monkeypatch, capsys):
    arguments = "--data", data_folder("ogb/ogbg_molbace"), "--model", model, "--epochs", 5
    assert run_molecules(monkeypatch, capsys, *arguments)["roc_auc"] > 0.6


@pytest.mark.parametrize("values, metric", [(["0", "1"], "roc_auc"), (["-0.5", "0.5"], "rmse")])
def test_molecules_with_two_tasks_and_missing_labels(values, metric, tmp_path, monkeypatch, capsys):
    kinds = np.arange(120) % 2  # Each molecule has two atoms of one kind.
    files = {
        "raw/num-node-list": ["2"] * 120,
        "raw/num-edge-list": ["1"] * 120,
        "raw/edge": ["0,1"] * 120,
        "raw/node-feat": [f"{5 + kind},0" for kind in kinds.repeat(2)],
        "raw/edge-feat": ["0"] * 120,
        "raw/graph-label": [
            f"{values[x]},{values[1 - x] * (i % 3 > 0)}" for i, x in enumerate(kinds)
        ],
        "split/scaffold/train": range(80),
        "split/scaffold/valid": range(80, 100),
        "split/scaffold/test": range(100, 120),
    }
    for name, lines in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{name}.csv").write_text("".join(f"{line}\n" for line in lines))
    result = run_molecules(monkeypatch, capsys, "--data", tmp_path, "--epochs", 60)[metric]
    assert result == 1 if metric == "roc_auc" else result < 0.25


def test_minibatch_sage():
    data = data_folder("planetoid")
    result = metrics("minibatch_sage.py", "--data", data, "--runs", 1, "--epochs", 30)
    assert result["test_accuracy"] > 0.79


def test_minibatch_sage_on_a_generated_graph():
    result = metrics("minibatch_sage.py", "--nodes", 100_000)
    assert result["nodes"] == 100_000 and result["test_accuracy"] > 0.5


def test_link_prediction():
    data = data_folder("edgelists/git_edges.csv")
    assert metrics("link_prediction.py", "--data", data, "--epochs", 1)["auc"] >= 0.85


def test_link_prediction_lets_no_target_edge_into_a_block(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    example = importlib.import_module("link_prediction")
    links = example.read_links(data_folder("edgelists/git_edges.csv"))
    split = example.split_links(links, np.random.default_rng(0))
    held_out = example.pair_keys(links[np.r_[split.val_ids, split.test_ids]].T)

    def parent_keys(graph, src_nodes, dst_nodes):
        src, dst = (ends.asnumpy() for ends in graph.edges())
        return example.pair_keys([src_nodes.asnumpy()[src], dst_nodes.asnumpy()[dst]])

    for ids in (split.train_ids[:20_000], split.test_ids):
        for _, positive, _, blocks in example.make_loader(split, ids, [10, 10], 4096):
            targets = parent_keys(positive, *[blocks[-1].dst_nodes] * 2)
            for block in blocks:
                keys = parent_keys(block, block.src_nodes, block.dst_nodes)
                assert (
                    len(keys) > len(targets) and not np.isin(keys, np.r_[targets, held_out]).any()
                )


@pytest.mark.parametrize("model", ["ComplEx", "RotatE"])
def test_knowledge_graph_embeddings(model):
    arguments = ("--data", data_folder("kg/umls"), "--model", model, "--steps", 600)
    assert metrics("kge.py", *arguments)["mrr"] >= 0.80


def test_embeddings_by_name(tmp_path):
    groups = [["007", "NA", "=1+1", "Zoë"], list("wxyz")]
    links = [f"{a};{b}\n" for group in groups for a in group for b in group if a < b]
    (tmp_path / "links.csv").write_text("Source;Target\n" + "".join(links) + "NA;w\n", "cp1252")
    assert (
        metrics("embed.py", "--data", tmp_path / "links.csv", "--out", tmp_path / "out")["nodes"]
        == 8
    )
    lines = map(json.loads, (tmp_path / "out").read_text("utf-8").splitlines())
    rows = {line["name"]: np.array(line["embedding"]) for line in lines}
    assert min(rows["007"] @ rows[x] for x in groups[0]) > max(
        rows["007"] @ rows[x] for x in groups[1]
    )


def recommend(monkeypatch, capsys, *arguments):
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.setattr("sys.argv", ["recommend.py", *map(str, arguments)])
    importlib.import_module("recommend").main()
    return json.loads(capsys.readouterr().out)


def test_lightgcn_on_lastfm(monkeypatch, capsys):
    arguments = "--data", data_folder("lastfm"), "--epochs", 120
    assert recommend(monkeypatch, capsys, *arguments)["recall_at_20"] >= 0.25


def test_recommending_by_name_from_a_ratings_file(tmp_path, monkeypatch, capsys):
    rng = np.random.default_rng(0)  # Even users like even films, and users and films share names.
    rows = [
        f"{user or '-x y'},{2 * film + user % 2},{rng.integers(1, 6)}\n"
        for user in range(60)
        for film in rng.choice(25, 10, replace=False)
    ]
    (tmp_path / "ratings.csv").write_text("userId,movieId,rating\n" + "".join(rows))
    arguments = "--data", tmp_path / "ratings.csv", "--model", "sage", "--export", tmp_path / "out"
    result = recommend(monkeypatch, capsys, *arguments, "--epochs", 3)
    assert result["export_matches"] and result["recall_at_20"] > 0.8

    serving = importlib.import_module("recommend_by_name")
    odd, new = serving.recommend(*serving.Bundle.load(tmp_path / "out"), ["7", "nobody"], 5)
    assert all(int(film) % 2 for film in odd) and len(new) == 5


def error_of(monkeypatch, example, *arguments):
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.setattr("sys.argv", [example, *map(str, arguments)])
    with pytest.raises(SystemExit) as caught:
        runpy.run_path(str(ROOT / f"examples/{example}.py"), run_name="__main__")
    return caught.value.code


@pytest.mark.parametrize("example", ["embed", "kge", "link_prediction", "recommend"])
def test_a_readers_error_is_one_line_with_a_way_on(example, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    path = tmp_path / "data"
    for content, options, expected in [
        (b"PAR1\0", [], 'pip install ".[parquet]"'),
        (b"1::2::3\n", [], "such as '::' (Options go after --read.)"),
        (b"1::2::3\n", ["--read", "delimiter=;;"], "no line has the delimiter ';;'"),
        (b"1::2::3\n", ["--read", "sep=::"], "unexpected keyword argument 'sep'"),
    ]:
        path.write_bytes(content)
        message = error_of(monkeypatch, example, "--data", path, *options)
        assert expected in message and "\n" not in message


def test_recommending_from_movielens(tmp_path, monkeypatch, capsys):
    rows = [f"{user}::{film}::5::978300760\n" for user in range(8) for film in range(user, 12)]
    (tmp_path / "ratings.dat").write_text("".join(rows))
    arguments = "--data", tmp_path / "ratings.dat", "--epochs", 1, "--read", "delimiter=::"
    assert recommend(monkeypatch, capsys, *arguments)["recall_at_20"] == 1
