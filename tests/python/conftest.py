import mxdgl  # noqa: F401  (on Python 3.12, MXNet imports only after it)
import mxnet as mx
import numpy as np
import pytest

SLOWEST = (
    "test_limits.py",
    "test_examples.py",
    "test_dataloader.py",
    "test_jobs.py",
    "test_loading.py",
)


def pytest_collection_modifyitems(items):
    """The slowest files start first, so that no process is left running one alone at the end."""
    items.sort(key=lambda item: item.path.name not in SLOWEST)


@pytest.fixture(autouse=True)
def seeded():
    """A test draws the same whichever tests ran before it."""
    mx.random.seed(0)
    np.random.seed(0)
