"""Queries by name, and the exported scorer."""

import itertools

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import kge
from mxdgl.kge import _completion

from support.arrays import ids
from support.checks import assert_close, raises
from support.kge import small_model

ENTITIES, RELATIONS = [f"00{i}" for i in range(9)], ["a", "b", "c"]
NAMES = ENTITIES, RELATIONS, ENTITIES


def all_scores(model):
    triples = list(itertools.product(range(9), range(3), range(9)))
    return model.predict_score(triples).asnumpy().reshape(9, 3, 9)


def test_scores_take_names():
    model = small_model("TransE", ENTITIES, RELATIONS)
    named = [("003", "b", "001"), (3, "c", "002")]
    assert_close(model.predict_score(named), all_scores(model)[3, [1, 2], [1, 2]])
    assert kge.evaluate(model, named) == kge.evaluate(model, [[3, 1, 1], [3, 2, 2]])
    with raises("pos: the model has no relation '1'"):
        model.predict_score([("003", "1", "001")])
    with raises("each entity must be a name or an id"):
        model.predict_score([("003", "a", None)])


@pytest.mark.parametrize("missing", range(3))
@pytest.mark.parametrize("name", ["RotatE", "TransR"])
def test_many_queries_with_candidates_and_exclusions(name, missing, monkeypatch):
    monkeypatch.setattr(_completion, "_BLOCK_QUERIES", 2)
    monkeypatch.setattr(_completion, "_BLOCK_NUMBERS", 1)
    monkeypatch.setattr(kge.model, "_BLOCK_ENTITIES", 2)
    model = small_model(name, ENTITIES, RELATIONS)
    scores, labels = all_scores(model), NAMES[missing]
    known = np.random.default_rng(0).integers([9, 3, 9], size=(80, 3))
    scores[tuple(known.T)] = -np.inf
    queries = [[0, 4, 4, 8, 2], [1, 0, 2, 2, 1], [5, 5, 1, 0, 7]]
    arguments = [[NAMES[i][x] for x in queries[i]] if i != missing else None for i in range(3)]
    for chosen in None, [2, 0, 2] if missing == 1 else [7, 0, 3, 7, 5]:
        candidates = chosen and [labels[i] for i in chosen]
        found = model.top_k(*arguments, k=3, exclude=known, candidates=candidates)
        for j, pairs in enumerate(found):
            row = scores[tuple(slice(None) if i == missing else queries[i][j] for i in range(3))]
            allowed = [i for i in set(chosen or range(len(row))) if row[i] > -np.inf]
            best = sorted(allowed, key=lambda i, row=row: -row[i])[:3]
            assert [label for label, _ in pairs] == [labels[i] for i in best]
            np.testing.assert_allclose([score for _, score in pairs], row[best], atol=1e-5)
        assert len(found) == 5


def test_an_accent_may_be_spelt_either_way():
    model = small_model("DistMult", ["Zo\u00eb", *ENTITIES[1:]], RELATIONS)
    assert model.top_k("Zoe\u0308", "a", None) == model.top_k(0, "a", None)


def test_one_value_serves_all_queries():
    model = small_model("DistMult", ENTITIES, RELATIONS)
    both = model.top_k(["001", 2], "b", None, 1, candidates={"004"})
    assert [pairs[0][0] for pairs in both] == ["004"] * 2
    assert model.top_k([], "b", None) == [] and model.top_k("001", "b", None, candidates=[]) == []
    with raises("one length"):
        model.top_k([1, 2], [0, 1, 2], None)
    with raises("no entity 'x'"):
        model.top_k(1, 0, None, candidates=["x"])


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", kge.MODEL_NAMES[1:])
def test_an_exported_scorer_gives_the_models_scores(name, tmp_path):
    model = small_model(name, ENTITIES, RELATIONS)
    scores, h, r, t = all_scores(model), [3, 0, 8, 3], [2, 0, 1, 1], [1, 1, 4, 6]
    for predict, inputs, expected in [
        (None, {"head": h, "relation": r, "tail": t}, scores[h, r, t]),
        ("tail", {"head": h, "relation": r}, scores[h, r]),
        ("head", {"relation": r, "tail": t}, scores[:, r, t].T),
    ]:
        scorer = model.scorer(predict)
        scorer(*(ids(x[:1]) for x in inputs.values()))
        symbol_file, params_file = mxdgl.export(scorer, tmp_path / "scorer", list(inputs))
        served = mx.gluon.SymbolBlock.imports(symbol_file, list(inputs), params_file)
        assert_close(served(*map(ids, inputs.values())), expected)
    with raises(r"ids in \[0, 9\)"):
        served(ids([0]), ids([9])).wait_to_read()


def test_triples_and_candidates_may_be_sets_or_iterators():
    model = small_model("TransE", ENTITIES, RELATIONS)
    best = model.top_k("001", "b", None, exclude={("001", "b", "002")}, candidates=iter([2, "003"]))
    assert [name for name, _ in best] == ["003"]


def test_a_scorer_refuses_names_and_unequal_lengths():
    scorer = small_model("TransE", ENTITIES, RELATIONS).scorer()
    with raises("3 arrays of ids.*methods take names", TypeError):
        scorer(["001"], ["a"], ["002"])
    with raises("vectors of one length"):
        scorer(ids([0, 1, 2, 3]), ids([0, 0, 0, 0]), ids([4, 5]))
