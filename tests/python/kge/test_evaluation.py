import numpy as np
import pytest
import scipy.stats
from mxdgl import kge

from support.kge import corrupted_score, random_triples, small_model


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("mxdgl.kge.model._BLOCK_ENTITIES", 4)


def expected_ranks(model, triples, end, known):
    column, facts = 0 if end == "head" else 2, {*map(tuple, known), *map(tuple, triples)}
    for triple in triples:
        scores = np.array([corrupted_score(model, triple, end, e) for e in range(9)]).round(9)
        rivals = [e for e in range(9) if (*triple[:column], e, *triple[column + 1 :]) not in facts]
        filtered = scipy.stats.rankdata(-scores[[triple[column], *rivals]])[0]
        yield filtered, scipy.stats.rankdata(-scores)[triple[column]]


@pytest.mark.parametrize("name", kge.MODEL_NAMES)
def test_ranks_with_ties(name):
    model, triples, known = (
        small_model(name, dim=19),
        random_triples(12),
        random_triples(60, seed=1),
    )
    model.entity_emb.weight[[1, 4, 8]] = model.entity_emb.weight[0]
    expected = {
        end: np.array([*expected_ranks(model, triples, end, known)]).T for end in ("head", "tail")
    }
    for end, wanted in expected.items():
        assert np.array_equal(kge.ranks(model, triples, end, known, batch_size=11), wanted)
    filtered, raw = np.hstack([*expected.values()])
    metrics = kge.evaluate(model, triples, known)
    assert metrics["mrr"] == pytest.approx((1 / filtered).mean()) and metrics[
        "raw_mr"
    ] == pytest.approx(raw.mean())
    assert metrics["hits@3"] == (filtered <= 3).mean() and len(metrics) == 10


@pytest.mark.parametrize("name", kge.MODEL_NAMES)
def test_a_constant_model_scores_at_chance(name):
    model = small_model(name, dim=37)
    model.entity_emb.weight[:] = model.entity_emb.weight[0]
    assert kge.evaluate(model, random_triples(20))["raw_mr"] == 5


def test_nan_ranks_last():
    model = small_model("DistMult")
    model.entity_emb.weight[:] = np.nan
    assert kge.evaluate(model, random_triples(5))["raw_mr"] == 9


def test_top_k_by_name():
    names = [f"00{i}" for i in range(9)]
    model = small_model("RotatE", names, ["a", "b", "c"])
    for end, query in ("tail", ("003", "b", None)), ("head", (None, 1, 3)):
        scores = {name: corrupted_score(model, (3, 1, 3), end, i) for i, name in enumerate(names)}
        best = sorted(names, key=scores.get, reverse=True)
        found = model.top_k(*query, k=5)
        assert [name for name, _ in found] == best[:5] and found[0][1] == pytest.approx(
            scores[best[0]], abs=1e-5
        )
        known = [[3, 1, int(best[0])][:: 1 if end == "tail" else -1], [3, 0, 3]]
        assert [name for name, _ in model.top_k(*query, k=99, exclude=known)] == best[1:]
    with pytest.raises(ValueError, match="no entity '3'"):
        model.top_k("3", "a", None)
    with pytest.raises(ValueError, match="one of head, relation and tail must be None"):
        model.top_k("003", "a", "004")
