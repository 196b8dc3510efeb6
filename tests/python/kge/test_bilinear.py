"""DistMult and ComplEx train without autograd. A subclass does not, so it is the reference."""

import mxnet as mx
import numpy as np
import pytest
from mxdgl import kge
from mxdgl.kge import _bilinear

from support.checks import assert_close, each_thread_count, raises


class ByAutograd(kge.KEModel):
    pass


def train(kind, name, dim, **settings):
    mx.random.seed(0)
    model = kind(name, 40, 5, dim, gamma=dim / 2)
    assert _bilinear.is_supported(model) == (kind is kge.KEModel)
    triples = np.random.default_rng(0).integers([40, 5, 40], size=(333, 3))
    trainer = kge.KETrainer(model, triples, kge.Settings(**settings), seed=1)
    losses = [trainer.step() for _ in range(4)]
    return np.float32(losses), model.entity_emb.weight, model.relation_emb.weight


@pytest.mark.parametrize("name", ["DistMult", "ComplEx"])
@pytest.mark.parametrize(
    "loss",
    [{"adversarial_temperature": 1}, {"loss": "margin", "margin": 2}, {"loss": "softmax"}],
    ids=str,
)
def test_steps_equal_those_of_autograd(name, loss):
    for dim, batch_size, chunk_size, negatives in (
        (1, 7, 3, 1),
        (19, 250, 110, 70),
        (32, 64, 64, 16),
    ):
        sizes = {"batch_size": batch_size, "chunk_size": chunk_size, "neg_sample_size": negatives}
        settings = sizes | loss | {"optimizer": "sgd", "lr": 2, "regularization_coef": 1e-3}
        results = (train(kind, name, dim, **settings) for kind in (kge.KEModel, ByAutograd))
        for actual, expected in zip(*results, strict=True):
            assert_close(actual, expected)


def test_any_number_of_threads_gives_the_same_bits():
    settings = {"batch_size": 300, "chunk_size": 100}
    results = [train(kge.KEModel, "ComplEx", 20, **settings) for _ in each_thread_count()]
    assert all(all(map(np.array_equal, results[0], other)) for other in results[1:])


def test_bad_settings():
    with raises("ranking_loss: loss must be one of"):
        train(kge.KEModel, "DistMult", 4, loss="hinge")
