"""Makes a graph's parts of the shares of its edges that the ranks give."""

import operator
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from mxdgl._comm import world
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.distributed._edge_policy import id_type
from mxdgl.distributed._part import Part, compress
from mxdgl.distributed.partition import PartitionPolicy, RangePolicy, send_to_owners
from mxdgl.graph import DESTINATION, SOURCE, Relation, Schema, as_edge_ends
from mxdgl.sampling import DEFAULT_RELATION

_CALLER = "DistGraph.from_edges"


def make_parts(
    src: Any, dst: Any, num_nodes: Any, part_policy: Any
) -> tuple[dict[Relation, Part], dict[str, PartitionPolicy]]:
    """All ranks call it together, with the arguments of `DistGraph.from_edges`."""
    ranks = world()
    with ranks.collective(_CALLER):
        if not isinstance(src, Mapping):
            src, dst, num_nodes = (
                {DEFAULT_RELATION: src},
                {DEFAULT_RELATION: dst},
                {DEFAULT_RELATION[SOURCE]: num_nodes},
            )
            part_policy = None if part_policy is None else {DEFAULT_RELATION[SOURCE]: part_policy}
        policies = _policies(num_nodes, {} if part_policy is None else part_policy)
        edges = _checked_edges(src, dst, policies)
    ranks.barrier(f"{_CALLER} for {_digest(edges, policies)}")
    return {key: _exchange(edges[key], policies[key[DESTINATION]]) for key in edges}, policies


def _policies(num_nodes: Any, given: Any) -> dict[str, PartitionPolicy]:
    are_dicts = isinstance(num_nodes, Mapping) and isinstance(given, Mapping)
    if not (are_dicts and {*given} <= {*num_nodes}):
        raise TypeError(
            f"{_CALLER}: with several relations, num_nodes and part_policy must be dicts by type"
        )
    policies = {}
    for name, count in num_nodes.items():
        if not 0 <= operator.index(count) < 2**63:
            raise ValueError(f"{_CALLER}: num_nodes must be from 0 to 2^63 - 1, got {count}")
        policy = given.get(name, RangePolicy(int(count)))
        if not isinstance(policy, PartitionPolicy):
            policy = PartitionPolicy(policy)
        if policy.num_rows != count:
            raise ValueError(
                f"{_CALLER}: part_policy must cover {count} nodes, got {policy.num_rows}"
            )
        policies[name] = policy
    return policies


def _checked_edges(
    src: Any, dst: Any, policies: Mapping[str, PartitionPolicy]
) -> dict[Relation, list[NumpyArray]]:
    relations = Schema(src, _CALLER)
    are_alike = isinstance(dst, Mapping) and dst.keys() == src.keys()
    if not (src and are_alike and {*relations.ntypes} <= {*policies}):
        raise ValueError(
            f"{_CALLER}: src and dst must have the same relations, and num_nodes all their types"
        )
    return {
        key: as_edge_ends(src[key], dst[key], [policies[x].num_rows for x in key[::2]], _CALLER)
        for key in relations.graphs
    }


def _digest(edges: Mapping[Relation, Any], policies: Mapping[str, PartitionPolicy]) -> str:
    """What all ranks must agree on. A barrier compares only the start of a long text."""
    nodes = sorted((name, x.num_rows, x.description) for name, x in policies.items())
    return f"{zlib.crc32(repr((nodes, [*edges])).encode()):08x}, which is {nodes}"


def _exchange(ends: list[NumpyArray], policy: PartitionPolicy) -> Part:
    """Sends each edge to the owner of its destination. Each row ends up sorted by edge id."""
    (src, dst), ranks = ends, world()
    counts = ranks.allgather(len(src))
    first, dtype = sum(counts[: ranks.rank]), id_type(sum(counts))
    eids: NumpyArray = np.arange(first, first + len(src), dtype=dtype)
    src, dst, eids = send_to_owners(policy.locate(dst)[0], src, dst, eids)
    with ranks.collective(_CALLER):
        order = np.argsort(dst, kind="stable")
        nodes, indptr = compress(dst[order])
        part = Part(nodes, indptr, src[order], eids[order], None)
    return part
