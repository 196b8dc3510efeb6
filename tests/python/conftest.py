import mxdgl  # noqa: F401  (on Python 3.12, MXNet imports only after it)
import mxnet as mx
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def seeded():
    """A test draws the same whichever tests ran before it."""
    mx.random.seed(0)
    np.random.seed(0)
