"""`Graph` and the functions that build one. What `mxdgl` does not export is internal."""

from mxdgl.graph.convert import from_edges, from_networkx, from_scipy
from mxdgl.graph.core import (
    Graph,
    _unpickle,
    check_edge_data,
    graph_of,
    overwrite,
    to_arrays,
    with_storage,
)
from mxdgl.graph.edges import Edges
from mxdgl.graph.ids import MAX_LENGTH, Ids, as_ids, warn_if_mask
from mxdgl.graph.metadata import batch_shapes_of, cache_of, get_metadata, set_metadata
from mxdgl.graph.relations import Relation, check_relation, lookup
from mxdgl.graph.transform import add_self_loops, batch, to_bidirected
