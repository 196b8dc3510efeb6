"""Optimisers for `NodeEmbedding` and `DistEmbedding`. A step touches only the rows read for it."""

import math
from collections.abc import Iterable

from mxdgl._storage import OptimizerKind, UpdateRule, state_width
from mxdgl.nn import NodeEmbedding

__all__ = ["SparseAdagrad", "SparseAdam", "SparseOptimizer", "SparseSGD"]

Embeddings = NodeEmbedding | Iterable[NodeEmbedding]


class SparseOptimizer:
    """The base class of the sparse optimisers.

    The gradients of a row that was read several times add up, and it takes one step. With
    `regularization_coef`, each of those reads adds the gradient of
    `coef * sum(abs(row) ** regularization_norm)`. The norm is 1, 2 or 3.
    """

    def __init__(self, params: Embeddings, rule: UpdateRule) -> None:
        self.params = [params] if isinstance(params, NodeEmbedding) else list(params)
        caller = type(self).__name__
        for table in self.params:
            if not isinstance(table, NodeEmbedding):
                raise TypeError(f"{caller}: params must be embeddings, got {type(table).__name__}")
        betas = rule.beta1, rule.beta2
        for name, value, is_valid, rule_text in (
            ("eps", rule.epsilon, 1e-37 < rule.epsilon < math.inf, "above 1e-37"),
            ("betas", betas, all(0 <= beta < 1 for beta in betas), "in [0, 1)"),
            ("regularization_coef", rule.penalty, 0 <= rule.penalty < math.inf, "from 0"),
            ("regularization_norm", rule.power, rule.power in (1, 2, 3), "1, 2 or 3"),
        ):
            if not is_valid:
                raise ValueError(f"{caller}: {name} must be {rule_text}, got {value}")
        self._rule = rule._replace(power=int(rule.power))
        self.lr = rule.rate
        self.states = [
            table.allocate_states(state_width(rule.kind, table.embedding_dim))
            for table in self.params
        ]
        """For each table, the optimiser's state, with a row for each of the table's rows."""

    @property
    def lr(self) -> float:
        """The learning rate, which may be changed between steps."""
        return self._rule.rate

    @lr.setter
    def lr(self, value: float) -> None:
        if not 0 <= value < math.inf:
            raise ValueError(
                f"{type(self).__name__}: lr must be finite and not negative, got {value}"
            )
        self._rule = self._rule._replace(rate=value)

    def step(self, *, synchronous: bool = False) -> None:
        """Applies the gradients that have come since the last step, and sets them to zero.

        All the ranks that share a table take a `synchronous` step together. It is the step of one
        process that had made all their calls.
        """
        try:
            # All gradients are read first, so that a failed backward pass changes no table.
            taken = {table: table.pending_gradients() for table in self.params}
            for table, (ids, gradients) in taken.items():
                update = table.update_together if synchronous else table.update
                update(self._rule, self.states[self.params.index(table)], ids, gradients)
        finally:
            for table in self.params:
                table.end_step()

    def zero_grad(self) -> None:
        """Forgets the gradients that the tables have gathered since the last step."""
        for table in self.params:
            table.zero_grad()


class SparseSGD(SparseOptimizer):
    """Plain gradient descent, with no state."""

    def __init__(
        self,
        params: Embeddings,
        lr: float,
        *,
        regularization_coef: float = 0.0,
        regularization_norm: int = 2,
    ) -> None:
        rule = UpdateRule(OptimizerKind.SGD, lr, 1, 0, 0, regularization_coef, regularization_norm)
        super().__init__(params, rule)


class SparseAdagrad(SparseOptimizer):
    """With `row_wise`, a row keeps only the mean of its squared gradients, as in DGL-KE."""

    def __init__(
        self,
        params: Embeddings,
        lr: float,
        eps: float = 1e-10,
        *,
        row_wise: bool = False,
        regularization_coef: float = 0.0,
        regularization_norm: int = 2,
    ) -> None:
        kind = OptimizerKind.ROW_ADAGRAD if row_wise else OptimizerKind.ADAGRAD
        rule = UpdateRule(kind, lr, eps, 0, 0, regularization_coef, regularization_norm)
        super().__init__(params, rule)


class SparseAdam(SparseOptimizer):
    """Each row counts its own steps, and its moments decay only in those."""

    def __init__(
        self,
        params: Embeddings,
        lr: float,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        *,
        regularization_coef: float = 0.0,
        regularization_norm: int = 2,
    ) -> None:
        super().__init__(
            params,
            UpdateRule(
                OptimizerKind.ADAM, lr, eps, *betas, regularization_coef, regularization_norm
            ),
        )
