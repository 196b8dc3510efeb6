"""The scores of single triples, as their papers state them, in NumPy."""

import mxnet as mx
import numpy as np
from mxdgl import kge


def small_model(name, entities=9, relations=3, dim=4, **options):
    mx.random.seed(0)
    return kge.KEModel(name, entities, relations, dim, 2.0, **options)


def random_triples(count, entities=9, relations=3, seed=0):
    return np.random.default_rng(seed).integers([entities, relations, entities], size=(count, 3))


def plain_score(model, head, relation, tail):
    h, t = model.entity_emb.weight[[head, tail]].astype(float)
    r, dim = model.relation_emb.weight[relation].astype(float), model.hidden_dim

    def z(row):
        return row[:dim] + 1j * row[dim:]

    return {
        "TransE": lambda: model.gamma - np.linalg.norm(h + r - t),
        "TransE_l2": lambda: model.gamma - np.linalg.norm(h + r - t),
        "TransE_l1": lambda: model.gamma - np.abs(h + r - t).sum(),
        "DistMult": lambda: (h * r * t).sum(),
        "ComplEx": lambda: (z(h) * z(r) * z(t).conj()).sum().real,
        "RotatE": lambda: model.gamma - np.abs(z(h) * np.exp(1j * r) - z(t)).sum(),
        "RESCAL": lambda: h @ r.reshape(dim, dim) @ t,
        "TransR": lambda: model.gamma - np.abs((h - t) @ r[dim:].reshape(dim, dim) + r[:dim]).sum(),
    }[model.model_name]()


def corrupted_score(model, triple, end, entity):
    head, relation, tail = triple
    return plain_score(
        model, *((entity, relation, tail) if end == "head" else (head, relation, entity))
    )
