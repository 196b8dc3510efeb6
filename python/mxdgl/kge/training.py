import dataclasses
import hashlib
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl import optim
from mxdgl._mxnet.arrays import NumpyArray, filled
from mxdgl._mxnet.gradients import single_pass
from mxdgl._storage import Archive, FilePath
from mxdgl.graph import MAX_LENGTH, Ids
from mxdgl.kge import _bilinear
from mxdgl.kge.model import CHECKPOINT_FORMAT, CHECKPOINT_VERSION, KEModel
from mxdgl.kge.negatives import Negatives
from mxdgl.nn import NodeEmbedding
from mxdgl.ops import ranking_loss
from mxdgl.sampling import generator

_OPTIMIZERS: dict[str, Callable[..., optim.SparseOptimizer]] = {
    "row_adagrad": partial(optim.SparseAdagrad, row_wise=True),
    "adagrad": optim.SparseAdagrad,
    "adam": optim.SparseAdam,
    "sgd": optim.SparseSGD,
}


@dataclasses.dataclass(frozen=True)
class Settings:
    """How a `KETrainer` trains."""

    batch_size: int = 1024
    chunk_size: int = 256
    """How many positives share their negatives."""
    neg_sample_size: int = 256
    """How many entities are drawn, uniformly, for each chunk."""
    neg_deg_sample: bool = False
    """Whether a chunk's own heads or tails are negatives too."""
    loss: str = "logistic"
    """`loss`, `margin` and `adversarial_temperature` are passed to `mxdgl.ops.ranking_loss`."""
    margin: float = 1.0
    adversarial_temperature: float = 0.0
    optimizer: str = "row_adagrad"
    """One of 'row_adagrad', 'adagrad', 'adam' and 'sgd'."""
    lr: float = 0.1
    regularization_coef: float = 0.0
    """Multiplies the sum of `abs(x) ** regularization_norm` over the rows that a step reads."""
    regularization_norm: int = 3
    synchronous: bool = False
    """Whether ranks divide the chunks of each batch, instead of taking batches in turn."""

    def __post_init__(self) -> None:
        least = {"batch_size": 1, "chunk_size": 1, "neg_sample_size": int(not self.neg_deg_sample)}
        for name, bound in least.items():
            if not bound <= operator.index(getattr(self, name)) <= MAX_LENGTH:
                raise ValueError(
                    f"Settings: {name} must be at least {bound} and at most {MAX_LENGTH}, "
                    f"got {getattr(self, name)}"
                )
        if self.optimizer not in _OPTIMIZERS:
            raise ValueError(
                f"Settings: optimizer must be one of {', '.join(_OPTIMIZERS)}, "
                f"got {self.optimizer!r}"
            )


class KETrainer:
    """Goes through the triples in a new order each epoch, corrupting tails and heads in turn.

    Each batch follows from `seed` and the number of its step, so a run that is resumed from a
    checkpoint continues as the unbroken one would. The default seed follows `mx.random.seed`.

    Ranks that share a model must each take as many steps as the others. They take its batches in
    turn, so a gradient may be a few steps old when it is applied. With `Settings.synchronous` they
    wait for each other instead, and train as one process would.
    """

    def __init__(
        self,
        model: KEModel,
        triples: Ids,
        settings: Settings | None = None,
        seed: int | None = None,
    ) -> None:
        self.model, self._settings = model, settings or Settings()
        self._triples = model.check_triples(triples, "triples").copy()
        self.seed = int(generator().integers(2**63)) if seed is None else operator.index(seed)
        self.seed = model._ranks.on_first_rank("the creation of a KETrainer", lambda: self.seed)
        if not len(self._triples) or self.seed < 0:
            raise ValueError(
                f"KETrainer: needs triples and a seed from 0, "
                f"got {len(self._triples)} and {self.seed}"
            )
        self.num_steps = 0
        """How many batches have been trained on, by all ranks together."""
        self._epoch, self._order = -1, np.empty(0, np.int64)

        optimizer, coef = _OPTIMIZERS[self.settings.optimizer], self.settings.regularization_coef
        make = partial(optimizer, lr=self.lr, regularization_norm=self.settings.regularization_norm)
        # RotatE's relations are angles: they need a rate of their own, and no pull towards 0.
        self._relation_scale = model.score.relation_bound / model.score.entity_bound
        relation_coef = coef * (model.model_name != "RotatE")
        self._optimizers = {
            "entity_states": make(model.entity_emb, regularization_coef=coef),
            "relation_states": make(model.relation_emb, regularization_coef=relation_coef),
        }
        self.lr = self.settings.lr  # The setter scales the relations' rate.

    @property
    def settings(self) -> Settings:
        """The settings in force, with the current learning rate."""
        return self._settings

    @property
    def lr(self) -> float:
        """The learning rate, which may be changed between steps."""
        return self.settings.lr

    @lr.setter
    def lr(self, value: float) -> None:
        self._optimizers["entity_states"].lr = value
        self._optimizers["relation_states"].lr = value * self._relation_scale
        self._settings = dataclasses.replace(self.settings, lr=value)

    @property
    def steps_per_epoch(self) -> int:
        """The number of batches that cover the triples once."""
        return -(-len(self._triples) // self.settings.batch_size)

    def batch(self, step: int) -> tuple[NumpyArray, Negatives]:
        """The positives and the negatives of a step."""
        epoch, index = divmod(step, self.steps_per_epoch)
        if epoch != self._epoch:
            rng = np.random.default_rng([self.seed, 0, epoch])
            self._epoch, self._order = epoch, rng.permutation(len(self._triples))
        size = self.settings.batch_size
        positives = self._triples[self._order[index * size :][:size]]
        chunk_size = self._chunk_size(positives)
        shape = -(-len(positives) // chunk_size), self.settings.neg_sample_size
        rng = np.random.default_rng([self.seed, 1, step])
        entities = rng.integers(self.model.num_entities, size=shape)
        # Each rank alternates heads and tails, or a rank that lags would finish on one of them.
        corrupts_heads = sum(divmod(step, self._stride)) % 2
        return positives, Negatives(entities, "head" if corrupts_heads else "tail", chunk_size)

    def step(self) -> float:
        """Trains on one batch, and returns its mean loss without the regularisation."""
        for table in (self.model.entity_emb, self.model.relation_emb):
            table.end_step()
        if self.settings.synchronous:
            loss = self._backward_together(*self.batch(self.num_steps))
        else:
            positives, negatives = self.batch(self.num_steps + self.model._ranks.rank)
            loss = self._backward(positives, negatives, len(positives))
        if not np.isfinite(loss):
            raise FloatingPointError(
                f"the loss of step {self.num_steps} is {loss}: lower lr. The step was not applied"
            )
        for optimizer in self._optimizers.values():
            optimizer.step(synchronous=self.settings.synchronous)
        self.num_steps += self._stride
        return loss

    @property
    def _stride(self) -> int:
        """How many batches are under way at once."""
        return 1 if self.settings.synchronous else self.model._ranks.size

    def _backward(self, positives: NumpyArray, negatives: Negatives, batch_size: int) -> float:
        """Gives these triples' share of the mean loss of a batch, and leaves its gradients."""
        settings = self.settings
        options = settings.loss, settings.margin, settings.adversarial_temperature
        if _bilinear.is_supported(self.model) and not settings.neg_deg_sample:
            chunks = self.model._chunk(positives, negatives, with_own_ends=False)
            total = _bilinear.backward(self.model, chunks, options, 1 / batch_size).sum()
            return float(total) / batch_size
        with mx.autograd.record(), single_pass():
            positive, negative, mask = self.model(positives, negatives, settings.neg_deg_sample)
            losses = ranking_loss(positive, negative, *options, mask)
        losses.backward(filled(losses.shape, lambda out: out.fill(1 / batch_size), losses.ctx))
        return float(losses.asnumpy().sum()) / batch_size

    def _backward_together(self, positives: NumpyArray, negatives: Negatives) -> float:
        ranks, loss = self.model._ranks, np.zeros(1)
        entities, size = np.asarray(negatives.entities), self._chunk_size(positives)
        first, end = (len(entities) * i // ranks.size for i in (ranks.rank, ranks.rank + 1))
        if first < end:
            own = dataclasses.replace(negatives, entities=entities[first:end])
            loss += self._backward(positives[first * size : end * size], own, len(positives))
        ranks.barrier(f"step {self.num_steps} of a synchronous KETrainer")
        ranks.allreduce(loss)
        return loss.item()

    def _chunk_size(self, positives: NumpyArray) -> int:
        return min(self.settings.chunk_size, len(positives))

    def save(self, path: FilePath) -> None:
        """Writes the model and all that `load` needs to go on, as one file, atomically."""
        progress = {"seed": self.seed, "num_steps": self.num_steps, "triples": self._digest()}
        progress["settings"] = dataclasses.asdict(self.settings)
        self.model._save(path, {"trainer": progress}, self._states)

    @classmethod
    def load(
        cls,
        path: FilePath,
        triples: Ids,
        *,
        ctx: mx.Context | None = None,
        embedding: type[NodeEmbedding] = NodeEmbedding,
    ) -> "KETrainer":
        """Resumes a run. `triples` must be the ones that it trained on, in their order."""
        with Archive(path, CHECKPOINT_FORMAT, CHECKPOINT_VERSION, embedding.ranks()) as archive:
            if "trainer" not in archive.header:
                raise ValueError(f"{path} holds only a model: read it with KEModel.load")
            saved = archive.header["trainer"]
            model = KEModel._load(archive, ctx, embedding)
            trainer = cls(model, triples, Settings(**saved["settings"]), saved["seed"])
            if trainer._digest() != saved["triples"]:
                raise ValueError(
                    f"{path} was trained on other triples, or on these in another order"
                )
            archive.read_into(trainer._states)
            trainer.num_steps = saved["num_steps"]
        return trainer

    @property
    def _states(self) -> dict[str, Any]:
        return {name: optimizer.states[0] for name, optimizer in self._optimizers.items()}

    def _digest(self) -> str:
        return hashlib.sha256(self._triples.data).hexdigest()
