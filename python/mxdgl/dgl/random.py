"""The seed of the samplers."""

import mxnet as mx


def seed(val: int) -> None:
    """mxdgl draws from MXNet's generator, so this is `mx.random.seed`."""
    mx.random.seed(int(val))
