import numpy as np
from mxdgl._host_rows import InitFunction, Rule
from mxdgl._ids import Ids
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._world import World, world
from mxdgl.distributed._shard import Action, Request
from mxdgl.distributed.partition import PartitionPolicy
from mxdgl.distributed.tensor import DistTensor
from mxdgl.nn.embedding import NodeEmbedding


class DistEmbedding(NodeEmbedding):
    """A `NodeEmbedding` whose rows are a `DistTensor`, which takes the last three arguments.

    All ranks create it, and then its optimiser, together. The optimiser's state lies beside the
    rows. A `step` sends this rank's gradients to their owners, and waits for no other rank's step.
    """

    weight: DistTensor

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        name: str | None = None,
        init_func: InitFunction | None = None,
        part_policy: PartitionPolicy | Ids | None = None,
    ) -> None:
        self._describe(num_embeddings, embedding_dim, name)
        self.weight = DistTensor(
            (num_embeddings, embedding_dim), np.float32, name, init_func, part_policy
        )

    @staticmethod
    def _ranks() -> World:
        return world()

    def _allocate_states(self, width: int) -> DistTensor:
        return DistTensor(
            (self.num_embeddings, width), np.float32, part_policy=self.weight.part_policy
        )

    def _read(self, ids: NumpyArray, out: NumpyArray) -> None:
        self.weight._exchange(Request(Action.PULL, self.weight._layout.number), ids, out)

    def _update(
        self, rule: Rule, states: DistTensor, ids: NumpyArray, gradients: list[NumpyArray]
    ) -> None:
        rows = np.concatenate([part.reshape(-1, self.embedding_dim) for part in gradients])
        request = Request(Action.UPDATE, self.weight._layout.number, states._layout.number, rule)
        self.weight._exchange(request, ids, rows)
