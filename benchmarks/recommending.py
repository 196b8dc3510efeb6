"""The jobs of typed graphs and of recommenders: their sizes and inputs. Needs only NumPy."""

from typing import Any

import numpy as np

from graphs import Case, initial_value

NTYPES = ["a", "b"]
RELATIONS = [(src, src + dst, dst) for src in NTYPES for dst in NTYPES]
QUERIES, K, ROUNDS = 4096, 20, 3


def typed_edges(case: Case) -> dict[tuple[str, str, str], Any]:
    """Even nodes are of one type and odd ones of another, which gives four relations."""
    etypes = case.src % 2 * 2 + case.dst % 2
    ends = np.stack([case.src, case.dst]) // 2
    return {relation: ends[:, etypes == i] for i, relation in enumerate(RELATIONS)}


def typed_data(case: Case, seed: int) -> list[Any]:
    return [np.ascontiguousarray(case.node_data(seed=seed)[i::2]) for i in range(2)]


def first_value(name: str, shape: tuple[int, ...]) -> Any:
    """All square matrices of one size are equal and symmetric, so that layouts may differ."""
    if len(shape) < 2 or "pri" in name or "p_rel" in name:
        return np.full(shape, "bias" not in name, np.float32)
    matrix = initial_value("", (shape[-1],) * 2)
    return np.resize(matrix + matrix.T, shape)


def negatives(case: Case) -> Any:
    """A random destination for each edge."""
    return np.random.RandomState(5).randint(case.num_nodes, size=len(case.src))


def seen(case: Case) -> tuple[Any, Any]:
    """The edges out of the nodes that are queries."""
    is_query = case.src < QUERIES
    return case.src[is_query], case.dst[is_query]
