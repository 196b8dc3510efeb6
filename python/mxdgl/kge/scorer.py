"""A model's scores as a Gluon block that holds its tables, and so can be exported."""

from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor
from mxdgl.kge.scores import Relations, Score
from mxdgl.nn import GraphLayer
from mxdgl.ops import gather_rows


class Scorer(GraphLayer):
    """See `KEModel.scorer`."""

    def __init__(
        self, score: Score, entities: mx.nd.NDArray, relations: mx.nd.NDArray, predict: str | None
    ) -> None:
        super().__init__()
        self._score, self._predict = score, predict
        self.entity_rows = self._constant("entity_rows", entities)
        self.relation_rows = self._constant("relation_rows", relations)

    def __call__(self, *ids: Tensor) -> Tensor:
        count = 2 if self._predict else 3
        if len(ids) != count or not all(isinstance(x, mx.nd.NDArray | mx.sym.Symbol) for x in ids):
            raise TypeError(
                f"this scorer takes {count} arrays of ids, got {[type(x).__name__ for x in ids]}. "
                "Make them with mx.nd.array(ids, dtype='int64'). The model's own methods take names"
            )
        # Fewer tails than heads would pass for chunks of candidates, and pair up wrongly.
        shapes = [x.shape for x in ids if isinstance(x, mx.nd.NDArray)]
        if len(set(shapes)) > 1:
            raise ValueError(f"this scorer takes vectors of one length, got shapes {shapes}")
        return super().__call__(*ids)

    def hybrid_forward(
        self, F: Any, *ids: Tensor, entity_rows: Tensor, relation_rows: Tensor
    ) -> Tensor:
        for_heads = self._predict == "head"
        known, relations = ids[1::-1] if for_heads else ids[:2]
        batch = Relations(relation_rows, relations)
        queries = self._score.query(F, gather_rows(entity_rows, known), batch, for_heads)
        if self._predict:
            return self._score.compare(F, queries, F.expand_dims(entity_rows, axis=0), batch)
        tails = F.expand_dims(gather_rows(entity_rows, ids[2]), axis=1)
        return self._score.compare(F, queries, tails, batch).reshape(-1)

    def _constant(self, name: str, rows: mx.nd.NDArray) -> mx.gluon.Parameter:
        parameter = self.params.get(name, shape=rows.shape, grad_req="null")
        parameter.initialize(mx.init.Zero(), rows.ctx)
        parameter.set_data(rows)
        return parameter
