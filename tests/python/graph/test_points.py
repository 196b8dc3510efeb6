import mxdgl
import mxnet as mx
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from support.arrays import floats, parts
from support.checks import assert_close, raises

POINTS = np.random.default_rng(0).normal(size=(60, 3)).astype("float32")


@pytest.mark.parametrize("dist", ["euclidean", "cosine"])
@pytest.mark.parametrize("exclude_self", [False, True])
@pytest.mark.parametrize("k", [1, 5, 99])
def test_knn_graph(k, exclude_self, dist):
    src, dst = mxdgl.knn_graph(POINTS, k, dist=dist, exclude_self=exclude_self).edges()
    nearest = cdist(POINTS, POINTS, dist).argsort(axis=1)[:, exclude_self:][:, :k]
    assert np.array_equal(src.asnumpy(), nearest.ravel())
    assert np.array_equal(dst.asnumpy(), np.arange(60).repeat(nearest.shape[1]))


def test_equal_points_are_not_mistaken_for_each_other():
    for exclude_self in False, True:
        matrix = mxdgl.knn_graph(np.zeros((30, 2)), 3, exclude_self=exclude_self).asscipy()
        matrix.data[:] = 1
        assert matrix.toarray().max() == 1 and matrix.nnz == 90
        assert (matrix.diagonal() == (not exclude_self)).all()


def test_clouds_make_a_batch_on_their_context():
    clouds = POINTS.reshape(3, 20, 3)
    graph = mxdgl.knn_graph(floats(clouds).as_in_context(mx.cpu(1)), 4)
    assert (graph.ctx, graph.batch_size) == (mx.cpu(1), 3)
    assert parts(mxdgl.unbatch(graph)[2]) == parts(mxdgl.knn_graph(clouds[2], 4))
    assert mxdgl.knn_graph(POINTS[:0], 2).shape == mxdgl.radius_graph(POINTS[:0], 1).shape == (0, 0)
    assert mxdgl.knn_graph(POINTS[:1], 2, exclude_self=True).num_edges == 0


@pytest.mark.parametrize("p", [1, 2, np.inf])
@pytest.mark.parametrize("self_loop", [False, True])
def test_radius_graph(p, self_loop):
    graph, lengths = mxdgl.radius_graph(POINTS, 0.9, p, self_loop, get_distances=True)
    src, dst = (x.asnumpy() for x in graph.edges())
    distances = np.linalg.norm(POINTS[:, None] - POINTS, p, axis=2)
    expected = np.flatnonzero((distances <= 0.9) & (self_loop | (distances > 0)))
    assert np.array_equal(np.sort(60 * dst + src), expected)
    assert_close(lengths, distances[dst, src][:, None])


def test_bad_input():
    for pattern, function, arguments, options in [
        ("k must be positive", mxdgl.knn_graph, [POINTS, 0], {}),
        ("dist must be", mxdgl.knn_graph, [POINTS, 1], {"dist": "l1"}),
        (r"x must be finite .* got nan at \[0, 1\]", mxdgl.knn_graph, [[[0, np.nan]], 1], {}),
        (r"x must be finite .* got 1e\+200", mxdgl.knn_graph, [[[0], [1e200]], 2], {}),
        ("a batch must not be empty", mxdgl.knn_graph, [np.zeros((0, 3, 2)), 1], {}),
        (r"x must be \(N, D\), got shape \(3,\)", mxdgl.radius_graph, [POINTS[0], 1], {}),
        ("r must be at least 0", mxdgl.radius_graph, [POINTS, np.nan], {}),
    ]:
        with raises(f"{function.__name__}: {pattern}"):
            function(*arguments, **options)
