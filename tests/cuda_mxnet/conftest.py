import os

import mxdgl  # noqa: F401  (on Python 3.12, MXNet imports only after it)
import mxnet as mx
import numpy as np
import pytest

# The stand-in then sees when each array is freed, and checks its bounds.
os.environ["MXNET_GPU_MEM_POOL_TYPE"] = "Unpooled"


@pytest.fixture(autouse=True)
def seeded_and_never_dense(capfd):
    """MXNet reports it when it makes a sparse array dense for an operator."""
    mx.random.seed(0)
    np.random.seed(0)
    yield
    mx.nd.waitall()
    assert "fallback" not in capfd.readouterr().err
