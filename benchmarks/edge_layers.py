"""The layers that read edges: their sizes, inputs and first values. Needs only NumPy."""

from typing import Any

import numpy as np

from graphs import HEAD_WIDTH, HEADS, HIDDEN, RELATIONS, Case, initial_value

EDGE_FEATS = 16


def inputs(case: Case, job: str) -> list[Any]:
    """The upstream gradient, the nodes' features, and any features of the edges."""
    if job == "gine":
        return [case.node_data(seed=2), case.node_data(), case.edge_data(case.width)]
    upstream = case.node_data(*([HIDDEN] if job == "rgcn" else [HEADS, HEAD_WIDTH]), seed=2)
    return [upstream, case.node_data(), *[case.edge_data(EDGE_FEATS)] * job.endswith("_edges")]


def edge_types(case: Case) -> Any:
    """Some are far more common than others."""
    return (RELATIONS * np.random.RandomState(4).rand(len(case.src)) ** 2).astype(np.int64)


def first_value(shape: tuple[int, ...]) -> Any:
    """Parameters of one size are equal, so that their names and layouts may differ."""
    return initial_value("", (int(np.prod(shape)),)).reshape(shape)
