"""Mini-batches of large graphs: blocks, link prediction, negative samples and walks.

Most functions also take a dict of graphs keyed by (source type, relation, destination type). Nodes
are then a dict by type, and anything about edges is a dict by relation or by its name.
"""

from mxdgl.sampling._random import generator
from mxdgl.sampling._sharded import Draw as Draw
from mxdgl.sampling._sharded import Drawn as Drawn
from mxdgl.sampling._sharded import ShardedGraph as ShardedGraph
from mxdgl.sampling._sharded import ShardedRelation as ShardedRelation
from mxdgl.sampling._typed import DEFAULT_RELATION as DEFAULT_RELATION
from mxdgl.sampling.block import Block, to_block
from mxdgl.sampling.dataloader import DataLoader
from mxdgl.sampling.edge_prediction import EdgePredictionSampler, as_edge_prediction_sampler
from mxdgl.sampling.estimator import BatchProcessor
from mxdgl.sampling.graph_loader import GraphDataLoader
from mxdgl.sampling.inference import infer_layerwise
from mxdgl.sampling.negative import (
    ByDegree,
    GlobalUniform,
    PerSourceUniform,
    global_uniform_negative_sampling,
)
from mxdgl.sampling.neighbor import NeighborSampler, sample_neighbors
from mxdgl.sampling.neighbor import draw_edges as draw_edges
from mxdgl.sampling.skip_gram import Pairs, SkipGramSampler
from mxdgl.sampling.walk import node2vec_random_walk, random_walk

__all__ = [
    "BatchProcessor",
    "Block",
    "ByDegree",
    "DataLoader",
    "EdgePredictionSampler",
    "GlobalUniform",
    "GraphDataLoader",
    "NeighborSampler",
    "Pairs",
    "PerSourceUniform",
    "SkipGramSampler",
    "as_edge_prediction_sampler",
    "generator",
    "global_uniform_negative_sampling",
    "infer_layerwise",
    "node2vec_random_walk",
    "random_walk",
    "sample_neighbors",
    "to_block",
]
