"""Generates a graph with planted communities, for the examples that need no data.

A node's own features say little about its community, and its neighbourhood says a lot.
"""

from typing import Any

import mxdgl
import mxnet as mx
import numpy as np

COMMUNITIES = 8
FEATURES = 16
LINKS_PER_NODE = 8
SHARE_INSIDE = 0.75


def generate(num_nodes: int, rng: np.random.Generator) -> tuple[mxdgl.Graph, Any, Any]:
    """Returns the graph, the features and each node's community."""
    labels = np.arange(num_nodes) % COMMUNITIES
    src, dst = rng.integers(num_nodes, size=(2, num_nodes * LINKS_PER_NODE))
    same_community = (
        rng.integers(num_nodes // COMMUNITIES, size=len(src)) * COMMUNITIES + labels[src]
    )
    dst = np.where(rng.random(len(src)) < SHARE_INSIDE, same_community, dst)
    graph = mxdgl.from_edges(np.concatenate([src, dst]), np.concatenate([dst, src]), num_nodes)
    centres = rng.normal(size=(COMMUNITIES, FEATURES))
    features = 0.15 * centres[labels] + rng.normal(size=(num_nodes, FEATURES))
    return mxdgl.add_self_loops(graph), mx.nd.array(features), labels
