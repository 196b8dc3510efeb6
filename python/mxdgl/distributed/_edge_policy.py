"""Which rank has each edge of a relation."""

import numpy as np
from mxdgl._comm import world
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.distributed.partition import PartitionPolicy, RangePolicy, send_to_owners
from mxdgl.distributed.tensor import DistTensor
from mxdgl.graph import MAX_LENGTH

_BLOCK_EDGES = 1 << 22


class EdgePolicy(PartitionPolicy):
    """Shards rows by edge id, as the edges are. An edge belongs to the owner of its destination.

    A map of all edges would not fit on a rank, so it is sharded too, and `locate` asks for it.
    """

    def __init__(self, eids: NumpyArray) -> None:
        ranks = world()
        self._eids, self._sizes = eids, np.array(ranks.allgather(len(eids)))
        self.num_rows, self._num_ranks = int(self._sizes.sum()), ranks.size
        # The directory gives each edge's index in the concatenation of all ranks' edges.
        starts = (self._sizes.cumsum() - self._sizes).tolist()
        self._places = RangePolicy(self.num_rows, starts)
        self.directory = DistTensor(self.num_rows, id_type(self.num_rows))
        self.number = self.directory._layout.number
        self.description = f"the edges of graph {self.number}"
        for first in range(0, self._sizes.max(), _BLOCK_EDGES):
            block = eids[first : first + _BLOCK_EDGES]
            owners, local_ids = self.directory.part_policy.locate(block)
            places = np.arange(len(owners)) + starts[ranks.rank] + first
            local_ids, places = send_to_owners(owners, local_ids, places)
            self.directory.local_shard[local_ids] = places

    def owned_ids(self, rank: int | None = None) -> NumpyArray:
        """The id of each row of this rank's shard. They are grouped by destination."""
        if rank not in (None, world().rank):
            raise ValueError(f"only rank {rank} itself can list its edges")
        return self._eids.astype(np.int64)

    def locate(self, ids: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
        return self._places.locate(self.directory._read(ids))


def id_type(count: int) -> type:
    return np.int32 if count <= MAX_LENGTH else np.int64
