"""Ranks test triples against all entities, one block of entities at a time."""

import operator

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.graph import Ids
from mxdgl.kge._answers import Answers
from mxdgl.kge.model import KEModel
from mxdgl.kge.negatives import Negatives, check_end


def evaluate(
    model: KEModel, triples: Ids, known: Ids | None = None, batch_size: int = 1024
) -> dict[str, float]:
    """`mrr`, `mr` and `hits@1`, `3` and `10` over both ends of `triples`, and each with `raw_`.

    The first five are filtered: other answers that are in `known` or in `triples` do not count
    against a triple. `known` is usually the training, validation and test triples together.
    """
    both = [ranks(model, triples, end, known, batch_size) for end in ("head", "tail")]
    if not len(both[0][0]):
        raise ValueError("evaluate: triples must not be empty")
    metrics: dict[str, float] = {}
    for prefix, found in zip(("", "raw_"), np.hstack(both), strict=True):
        values = {"mrr": 1 / found, "mr": found} | {f"hits@{k}": found <= k for k in (1, 3, 10)}
        metrics |= {prefix + name: float(value.mean()) for name, value in values.items()}
    return metrics


def ranks(
    model: KEModel, triples: Ids, corrupt: str, known: Ids | None = None, batch_size: int = 1024
) -> tuple[NumpyArray, NumpyArray]:
    """The filtered and the raw rank, from 1, of each triple's `corrupt` end among all entities.

    Ties take their mean rank, and NaN counts against the triple.
    """
    for_heads = check_end(corrupt, "ranks: corrupt")
    if operator.index(batch_size) < 1:
        raise ValueError(f"ranks: batch_size must be positive, got {batch_size}")
    triples = model.check_triples(triples, "triples")
    facts = np.vstack([triples, model.check_triples([] if known is None else known, "known")])
    answers = Answers(facts[:, ::-1] if for_heads else facts, model.num_relations)
    result = np.ones((2, len(triples)))
    for first in range(0, len(triples), batch_size):
        batch = slice(first, first + batch_size)
        result[:, batch] += _count_higher_scores(model, triples[batch], corrupt, answers)
    return result[0], result[1]


def _count_higher_scores(
    model: KEModel, triples: NumpyArray, corrupt: str, answers: Answers
) -> NumpyArray:
    """The filtered and raw counts of entities that outscore the true one. A tie counts a half."""
    given, relations, true = triples.T[::-1] if corrupt == "head" else triples.T
    # The true entity goes through the same kernel as the candidates, so that ties are exact.
    with mx.autograd.pause():
        twice = Negatives(np.c_[true, true], corrupt)
        own = model.predict_neg_score(triples, twice).asnumpy()[:, 0, :1]
    queries, entities = answers.of(given, relations)
    raw, filtered_out = np.zeros((2, len(triples)))
    for ids, scores in model.score_all(given, relations, corrupt == "head"):
        halves = 2 - (scores <= own).view(np.uint8) - (scores < own).view(np.uint8)
        inside = np.flatnonzero((true >= ids[0]) & (true <= ids[-1]))
        halves[inside, true[inside] - ids[0]] = 0
        raw += halves.sum(axis=1, dtype=np.uint32)
        inside = np.flatnonzero((entities >= ids[0]) & (entities <= ids[-1]))
        filtered_out += np.bincount(
            queries[inside], halves[queries[inside], entities[inside] - ids[0]], len(raw)
        )
    return np.stack([raw - filtered_out, raw]) / 2
