import numpy as np
from mxdgl._comm import World, world
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import InitFunction, UpdateRule
from mxdgl.distributed._shard import Action, Request, perform
from mxdgl.distributed.partition import PartitionPolicy, send_to_owners
from mxdgl.distributed.tensor import DistTensor
from mxdgl.graph import Ids
from mxdgl.nn import NodeEmbedding


class DistEmbedding(NodeEmbedding):
    """A `NodeEmbedding` whose rows are a `DistTensor`, which takes the last three arguments.

    All ranks create it, and then its optimiser, together. The optimiser's state lies beside the
    rows. A `step` sends this rank's gradients to their owners, and unless it is `synchronous` waits
    for no other rank's step.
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
        self.weight = DistTensor(self._shape, np.float32, name, init_func, part_policy)

    @staticmethod
    def ranks() -> World:
        return world()

    def allocate_states(self, width: int) -> DistTensor:
        policy = self.weight.part_policy
        return DistTensor((self.num_embeddings, width), np.float32, part_policy=policy)

    def _read(self, ids: NumpyArray, out: NumpyArray) -> None:
        self.weight._pull(ids, out)

    def update(
        self, rule: UpdateRule, states: DistTensor, ids: NumpyArray, gradients: list[NumpyArray]
    ) -> None:
        self.weight._exchange(self._request(rule, states), ids, self._joined(gradients))

    def update_together(
        self, rule: UpdateRule, states: DistTensor, ids: NumpyArray, gradients: list[NumpyArray]
    ) -> None:
        ranks, request = world(), self._request(rule, states)
        self.weight._check_alive()
        owners, local_ids = self.weight.part_policy.locate(ids)
        # The barriers keep every rank's reads apart from every rank's updates.
        ranks.barrier(f"a synchronous step of table {request.shard}, {self.name}")
        perform(request, *send_to_owners(owners, local_ids, self._joined(gradients)))
        ranks.barrier("the end of a synchronous step")

    def _request(self, rule: UpdateRule, states: DistTensor) -> Request:
        return Request(Action.UPDATE, self.weight._layout.number, states._layout.number, rule)

    def _joined(self, gradients: list[NumpyArray]) -> NumpyArray:
        nothing = np.empty((0, self.embedding_dim), np.float32)
        return np.concatenate([nothing, *(x.reshape(-1, self.embedding_dim) for x in gradients)])
