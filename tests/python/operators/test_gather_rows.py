import itertools

import mxnet as mx
import numpy as np

from support.arrays import FEATURE_TYPES, ID_TYPES, ids
from support.checks import raises
from support.contract import check_against, check_gradient_requests, check_thread_independence


def gather(F, data, rows):
    return F.contrib.gather_rows(data, rows)


def test_matches_numpy():
    rng = np.random.default_rng(0)
    rows = np.minimum(rng.integers(30, size=3000), 9)  # One row is a hub, and the last is unused.
    for dtype, shape, id_type in itertools.product(FEATURE_TYPES, [(), (3, 70)], ID_TYPES):
        data = rng.normal(size=(11, *shape)).astype(dtype)

        def reference(upstream, data=data):
            if upstream is None:
                return data[rows]
            gradient = np.zeros(data.shape)
            np.add.at(gradient, rows, upstream)
            return data[rows], [gradient]

        check_against(reference, gather, [data, ids(rows, id_type)])


def test_contract():
    rng = np.random.default_rng(0)
    check_gradient_requests(gather, [rng.normal(size=(4, 3)), ids([2, 0, 2])])
    rows = ids(rng.integers(5, size=50_000))
    check_thread_independence(gather, [np.float32(rng.normal(size=(5, 9))), rows])


def test_no_ids():
    assert gather(mx.nd, mx.nd.ones((4, 3)), ids([])).shape == (0, 3)


def test_an_id_outside_is_refused():
    for row in (-1, 4):
        with raises(rf"gather_rows: ids must hold ids in \[0, 4\), got {row} at index 1"):
            gather(mx.nd, mx.nd.ones((4, 3)), ids([0, row]))
