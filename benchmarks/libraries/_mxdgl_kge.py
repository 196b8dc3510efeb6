from typing import Any

import mxnet as mx
from mxdgl import kge

import triples
from graphs import RELATIONS, Case
from libraries import Timed, Training


def _training(name: str, hidden_dim: int, case: Case) -> Timed:
    model = kge.KEModel(name, case.num_nodes, RELATIONS, hidden_dim, triples.GAMMA)
    for table in (model.entity_emb.weight, model.relation_emb.weight):
        table[:] = triples.initial_rows(table.shape)
    sizes = triples.BATCH_SIZE, triples.CHUNK_SIZE, triples.NEGATIVES
    settings = kge.Settings(*sizes, adversarial_temperature=1, lr=triples.RATE)
    trainer = kge.KETrainer(model, triples.of(case), settings, seed=0)

    def step() -> None:
        trainer.step()

    def check() -> list[Any]:
        positives, entities = next(triples.batches(case))
        return [
            mx.nd.array(x)
            for end in ("tail", "head")
            for x in model(positives, kge.Negatives(entities, end))[:2]
        ]

    return Training(step, check)


def complex_step(case: Case) -> Timed:
    return _training("ComplEx", triples.WIDTH // 2, case)


def rotate_step(case: Case) -> Timed:
    return _training("RotatE", triples.WIDTH // 2, case)


def transe_l1_step(case: Case) -> Timed:
    return _training("TransE_l1", triples.WIDTH, case)
