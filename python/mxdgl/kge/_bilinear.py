"""DistMult's and ComplEx's loss and gradients, straight from the tables. See bilinear_loss.h."""

import ctypes
from collections.abc import Sequence
from ctypes import c_double, c_int64, c_void_p

import numpy as np
from mxdgl._mxnet import plugin
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.graph import as_ids
from mxdgl.kge.model import KEModel
from mxdgl.kge.negatives import Chunks
from mxdgl.kge.scores import ComplEx, DistMult
from mxdgl.nn import NodeEmbedding


class _Batch(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("entities", "relations")),
        *((name, c_int64) for name in ("width", "num_relations", "is_complex", "conjugates")),
        *((name, c_int64) for name in ("num_triples", "chunk_size", "num_candidates")),
        *((name, c_void_p) for name in ("entity_ids", "relation_ids")),
        ("upstream", c_double),
        *((name, c_void_p) for name in ("losses", "entity_grads", "relation_grads")),
    )


def is_supported(model: KEModel) -> bool:
    """Subclasses may score or look rows up in another way, so they are left to autograd."""
    table = model.entity_emb
    return (
        type(model) is KEModel
        and type(model.score) in (DistMult, ComplEx)
        and model.ctx.device_type == "cpu"
        and type(table) is type(model.relation_emb) is NodeEmbedding
        and isinstance(table.weight, np.ndarray)
        and table.weight.dtype == np.float32
        and table.weight.flags.c_contiguous
        and table.embedding_dim == model.relation_emb.embedding_dim == model.score.entity_width
    )


def backward(
    model: KEModel, chunks: Chunks, loss_options: Sequence[object], upstream: float
) -> NumpyArray:
    """Returns each triple's loss, and leaves the gradients with the tables."""
    count, size = chunks.count, chunks.known.shape[1]
    sampled = chunks.sampled[: -(-count // size)]
    ends = [ids.ravel()[:count] for ids in (chunks.known, chunks.true)]
    entity_ids = np.concatenate([*ends, sampled.ravel()])
    entity_ids = as_ids(entity_ids, "entities: ids", model.entity_emb.num_embeddings)
    distinct, relation_ids = np.unique(chunks.relations.ravel()[:count], return_inverse=True)
    entities = np.asarray(model.entity_emb.stored_rows())
    relations = np.ascontiguousarray(model.relation_emb.stored_rows()[distinct])

    losses, relation_grads = np.empty(count, np.float32), np.empty_like(relations)
    entity_grads = np.empty((len(entity_ids), entities.shape[1]), np.float32)
    batch = _Batch(
        *(table.ctypes.data for table in (entities, relations)),
        *(entities.shape[1], len(distinct), model.score.has_complex_entities),
        chunks.for_heads,
        *(count, size, sampled.shape[1]),
        *(ids.ctypes.data for ids in (entity_ids, relation_ids)),
        upstream,
        *(result.ctypes.data for result in (losses, entity_grads, relation_grads)),
    )
    texts = (str(option).encode() for option in loss_options)
    plugin.check(plugin.LIBRARY.mxdgl_bilinear_loss(ctypes.byref(batch), *texts))
    model.entity_emb.add_gradients(entity_ids, entity_grads)
    model.relation_emb.add_gradients(distinct, relation_grads)
    return losses
