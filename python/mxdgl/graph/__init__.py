"""`Graph` and the functions that build one. What `mxdgl` does not export is internal."""

# Importing typed_transform registers the typed forms of the transforms.
from mxdgl.graph import host, traversal, typed_transform
from mxdgl.graph.batching import as_batch, batch, join, unbatch
from mxdgl.graph.convert import build, from_edges, from_networkx, from_scipy
from mxdgl.graph.core import (
    Graph,
    _unpickle,
    check_edge_data,
    overwrite,
    to_arrays,
    with_parts_of,
    with_storage,
)
from mxdgl.graph.edges import count_ids, edges_into, has_weights, list_edges
from mxdgl.graph.hetero import (
    HeteroGraph,
    as_hetero_graph,
    assemble,
    batch_sizes_of,
    with_relations,
)
from mxdgl.graph.ids import MAX_LENGTH, Ids, as_edge_ends, as_ids, first_places, warn_if_mask
from mxdgl.graph.metadata import get_metadata, set_metadata
from mxdgl.graph.packed import PackedGraphs, PackedTypedGraphs
from mxdgl.graph.points import knn_graph, radius_graph
from mxdgl.graph.prepared import derive, keep_weights
from mxdgl.graph.relations import DESTINATION, SOURCE, Graphs, Relation, Schema, lookup
from mxdgl.graph.subgraphs import edge_subgraph, khop_in_subgraph, node_subgraph, reorder_graph
from mxdgl.graph.transform import (
    add_reverse_edges,
    add_self_loops,
    remove_edges,
    remove_self_loops,
    to_bidirected,
)
from mxdgl.graph.typed_subgraphs import to_homogeneous
