import mxnet as mx
import pytest


@pytest.fixture(autouse=True, params=[False, True], ids=["legacy", "np_shape"])
def in_each_mode(request):
    """`install` turns np_shape on, and a plain import does not."""
    with mx.np_shape(request.param):
        yield
        mx.nd.waitall()
