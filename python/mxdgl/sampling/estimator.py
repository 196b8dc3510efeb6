from typing import Any

import mxnet as mx
from mxnet.gluon.contrib import estimator

Step = tuple[list[Any], list[Any], list[Any], list[Any]]


class BatchProcessor(estimator.BatchProcessor):
    """Lets Gluon's Estimator train on a `GraphDataLoader`, on one device.

    The model is called with all of a batch but its last element, which is the labels. Gluon's own
    processor passes a model only the first.
    """

    def evaluate_batch(self, estimator: Any, val_batch: Any, batch_axis: int = 0) -> Step:
        return _forward(estimator.val_net, estimator.val_loss, val_batch)

    def fit_batch(self, estimator: Any, train_batch: Any, batch_axis: int = 0) -> Step:
        with mx.autograd.record():
            step = _forward(estimator.net, estimator.loss, train_batch)
        step[-1][0].backward()
        return step


def _forward(net: Any, loss: Any, batch: Any) -> Step:
    *inputs, labels = batch
    predictions = net(*inputs)
    return [inputs], [labels], [predictions], [loss(predictions, labels)]
