"""Sharded graphs and tensors, and training on several processes, which MPI starts and connects.

The first use connects. In a process that no launcher started, everything works on a single rank.
"""

from mxdgl.distributed.checkpoint import load_checkpoint, save_checkpoint
from mxdgl.distributed.embedding import DistEmbedding
from mxdgl.distributed.graph import DistGraph
from mxdgl.distributed.partition import PartitionPolicy
from mxdgl.distributed.partitioning import PartitionReport, partition_graph
from mxdgl.distributed.ranks import all_reduce, client_barrier, get_rank, get_world_size
from mxdgl.distributed.tensor import DistTensor, register_pull_handler, register_push_handler
from mxdgl.distributed.trainer import Trainer
from mxdgl.optim import SparseAdagrad, SparseAdam, SparseSGD

__all__ = [
    "DistEmbedding",
    "DistGraph",
    "DistTensor",
    "PartitionPolicy",
    "PartitionReport",
    "SparseAdagrad",
    "SparseAdam",
    "SparseSGD",
    "Trainer",
    "all_reduce",
    "client_barrier",
    "get_rank",
    "get_world_size",
    "load_checkpoint",
    "partition_graph",
    "register_pull_handler",
    "register_push_handler",
    "save_checkpoint",
]
