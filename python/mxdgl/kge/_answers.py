import numpy as np
from mxdgl._mxnet.arrays import NumpyArray


class Answers:
    """An index from the first two columns of known triples to the distinct values of the third."""

    def __init__(self, facts: NumpyArray, second_limit: int) -> None:
        self._second_limit = second_limit
        keys = facts[:, 0] * second_limit + facts[:, 1]
        order = np.lexsort([facts[:, 2], keys])
        keys, values = keys[order], facts[order, 2]
        is_new = (np.diff(keys, prepend=-1) != 0) | (np.diff(values, prepend=-1) != 0)
        self._keys, self.values = keys[is_new], values[is_new]

    def spans(self, first: NumpyArray, second: NumpyArray) -> NumpyArray:
        """Where each query's answers begin and end in `values`. They ascend."""
        keys = first * self._second_limit + second
        return self._keys.searchsorted([keys, keys + 1])

    def of(self, first: NumpyArray, second: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
        """Pairs of a query's index and an answer."""
        starts, ends = self.spans(first, second)
        queries = np.repeat(np.arange(len(starts)), ends - starts)
        places = np.arange(len(queries)) + (ends - np.cumsum(ends - starts))[queries]
        return queries, self.values[places]
