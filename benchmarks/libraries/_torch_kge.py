"""The same chunked training step as mxdgl's: rows gathered as leaves, and row-wise Adagrad."""

import itertools
from collections.abc import Callable
from typing import Any

import torch
from torch.nn.functional import softplus

import triples
from graphs import RELATIONS, Case
from libraries import Timed, Training

Query = Callable[[Any, Any, bool], Any]
Metric = Callable[[Any, Any], Any]


def _training(
    case: Case, relation_width: int, query: Query, paired: Metric, all_pairs: Metric
) -> Timed:
    shapes = (case.num_nodes, triples.WIDTH), (RELATIONS, relation_width)
    tables = [torch.tensor(triples.initial_rows(shape)) for shape in shapes]
    states = [torch.zeros(len(table)) for table in tables]
    batches = zip(triples.batches(case), itertools.cycle([False, True]))

    def score(positives: Any, entities: Any, for_heads: bool) -> tuple[Any, Any, list[Any]]:
        heads, relations, tails = torch.from_numpy(positives).T
        ids = [
            tails if for_heads else heads,
            heads if for_heads else tails,
            torch.from_numpy(entities).view(-1),
        ]
        reads = [(0, x) for x in ids] + [(1, relations)]
        leaves = [tables[i].index_select(0, x).requires_grad_() for i, x in reads]
        known, true, candidates, relation_rows = leaves
        queries = query(known, relation_rows, for_heads)
        chunked = (x.view(len(entities), -1, triples.WIDTH) for x in (queries, candidates))
        return (
            paired(queries, true),
            all_pairs(*chunked).flatten(0, 1),
            list(zip(reads, leaves, strict=True)),
        )

    def step() -> None:
        batch, for_heads = next(batches)
        positive, negative, reads = score(*batch, for_heads)
        weights = negative.detach().softmax(dim=1)
        ((softplus(-positive) + (weights * softplus(negative)).sum(dim=1)) / 2).mean().backward()
        for (i, ids), leaf in reads:
            states[i].index_add_(
                0, ids, torch.linalg.vector_norm(leaf.grad, dim=1).square() / leaf.shape[1]
            )
            rates = -triples.RATE / (states[i][ids].sqrt() + 1e-10)
            tables[i].index_add_(0, ids, leaf.grad.mul_(rates[:, None]))

    def check() -> list[Any]:
        batch = next(triples.batches(case))
        return [x.detach() for for_heads in (False, True) for x in score(*batch, for_heads)[:2]]

    return Training(step, check)


def _product(x: Any, real: Any, imaginary: Any, conjugates: bool) -> Any:
    a, b = x.chunk(2, dim=1)
    if conjugates:
        return torch.cat([a * real + b * imaginary, b * real - a * imaginary], dim=1)
    return torch.cat([a * real - b * imaginary, b * real + a * imaginary], dim=1)


def complex_step(case: Case) -> Timed:
    def query(known: Any, relations: Any, for_heads: bool) -> Any:
        real, imaginary = relations.chunk(2, dim=1)
        return _product(known, real, imaginary, for_heads)

    return _training(case, triples.WIDTH, query, torch.linalg.vecdot, lambda a, b: a @ b.mT)


def rotate_step(case: Case) -> Timed:
    def query(known: Any, angles: Any, for_heads: bool) -> Any:
        return _product(known, angles.cos(), angles.sin(), for_heads)

    def paired(a: Any, b: Any) -> Any:
        x, y = (u - v for u, v in zip(a.chunk(2, dim=-1), b.chunk(2, dim=-1), strict=True))
        return triples.GAMMA - torch.hypot(x, y).sum(dim=-1)

    # A few queries at a time keep the differences in the cache, which is faster than all at once.
    def all_pairs(a: Any, b: Any) -> Any:
        return torch.cat(
            [paired(part[:, :, None], b[:, None]) for part in a.split(4, dim=1)], dim=1
        )

    return _training(case, triples.WIDTH // 2, query, paired, all_pairs)


def transe_l1_step(case: Case) -> Timed:
    return _training(
        case,
        triples.WIDTH,
        lambda known, relations, for_heads: known - relations if for_heads else known + relations,
        lambda a, b: triples.GAMMA - (a - b).abs().sum(dim=1),
        lambda a, b: triples.GAMMA - torch.cdist(a, b, p=1),
    )
