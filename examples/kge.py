"""Trains knowledge-graph embeddings, and reports the filtered ranks of the test triples.

The folder holds train.txt, valid.txt and test.txt. The model that is tested is the one that did
best on the validation triples. Under mpiexec, the ranks shard the tables and share the steps.
"""

import argparse
import dataclasses
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import mxdgl
import mxnet as mx
from mxdgl import distributed, kge
from mxdgl.io import KnowledgeGraph
from tqdm import trange

from reader_options import READ_ERRORS, add_read_flag, explain

CHECKS = 5
SMALL_GRAPH = 1000  # The number of entities that separates small graphs from large ones.

# Chosen on the validation splits of UMLS, and of WN18RR for graphs that are not small.
DISTANCE = {"loss": "logistic", "adversarial_temperature": 1.0, "gamma": 6.0, "lr": 0.05}
PRODUCT = {"loss": "softmax", "gamma": 2.0, "lr": 0.3, "regularization_coef": 1e-5}
SMALL = {"dim": 100, "steps": 2000, "batch_size": 512, "chunk_size": 128, "neg_sample_size": 64}
LARGE = {"dim": 200, "steps": 6000, "batch_size": 1024, "chunk_size": 256, "neg_sample_size": 256}


def defaults(model: str, data: KnowledgeGraph) -> dict[str, Any]:
    sizes = SMALL if len(data.entities) <= SMALL_GRAPH else LARGE
    family = PRODUCT if model in ("DistMult", "ComplEx", "RESCAL") else DISTANCE
    # On a small graph each batch changes most rows, so another rank's gradient is soon out of date.
    pace = {"synchronous": sizes is SMALL}
    return sizes | family | pace | ({"dim": 32} if model in ("RESCAL", "TransR") else {})


def evaluate(model: kge.KEModel, triples: Any, data: KnowledgeGraph) -> dict[str, float]:
    """The metrics over all the triples, of which each rank evaluates a share."""
    distributed.client_barrier()
    rank, size = distributed.get_rank(), distributed.get_world_size()
    own = triples[rank::size]
    metrics = kge.evaluate(model, own if len(own) else triples, data.triples)
    sums = distributed.all_reduce([value * len(own) for value in metrics.values()])
    return dict(zip(metrics, (sums / len(triples)).tolist(), strict=True))


def train(
    data: KnowledgeGraph, name: str, options: dict[str, Any], checkpoint: Path
) -> dict[str, float]:
    size = distributed.get_world_size()
    steps = -(-options.pop("steps") // (1 if options["synchronous"] else size))
    table = distributed.DistEmbedding if size > 1 else mxdgl.nn.NodeEmbedding
    model = kge.KEModel(
        name,
        data.entities,
        data.relations,
        options.pop("dim"),
        options.pop("gamma"),
        embedding=table,
    )
    settings = kge.Settings(**options)
    trainer, best = kge.KETrainer(model, data.train, settings), -1.0
    with trange(1, steps + 1, unit="step", disable=distributed.get_rank() > 0) as progress:
        for step in progress:
            trainer.lr = settings.lr * min(1, 2 * (1 - (step - 1) / steps))
            loss = trainer.step()
            progress.set_postfix(loss=f"{loss:.3f}", valid_mrr=f"{max(best, 0):.3f}", refresh=False)
            if step * CHECKS // steps > (step - 1) * CHECKS // steps:
                mrr = evaluate(model, data.valid, data)["mrr"]
                if mrr > best:
                    best = mrr
                    model.save(checkpoint)
    return {"valid_mrr": best} | evaluate(
        kge.KEModel.load(checkpoint, embedding=table), data.test, data
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    spellings = {name.lower(): name for name in kge.MODEL_NAMES}
    parser.add_argument("--data", required=True, help="the folder")
    parser.add_argument(
        "--model",
        type=lambda x: spellings.get(x.lower(), x),
        choices=kge.MODEL_NAMES,
        default="RotatE",
    )
    parser.add_argument("--save", type=Path, default=None, help="where to keep the best model")
    parser.add_argument("--seed", type=int, default=0)
    add_read_flag(parser, "read_triples")
    tuned = parser.add_argument_group("settings, whose defaults depend on the model and the graph")
    kinds = {field.name: type(field.default) for field in dataclasses.fields(kge.Settings)}
    for name, kind in ({"dim": int, "steps": int, "gamma": float} | kinds).items():
        how: dict[str, Any] = (
            {"action": argparse.BooleanOptionalAction} if kind is bool else {"type": kind}
        )
        tuned.add_argument("--" + name.replace("_", "-"), **how)
    args = parser.parse_args()
    if args.save and not args.save.parent.is_dir():
        parser.error(f"the folder of {args.save} does not exist")
    return args


def main() -> None:
    given = vars(parse_arguments())
    folder, model, save, seed = (given.pop(name) for name in ("data", "model", "save", "seed"))
    read_options = dict(given.pop("read"))
    mx.random.seed(seed)
    start = time.perf_counter()
    try:
        data = mxdgl.io.read_triples(folder, **read_options)
        options = defaults(model, data) | given
        if "adversarial_temperature" not in given and options["loss"] == "softmax":
            options["adversarial_temperature"] = 0.0
        if not (len(data.valid) and len(data.test)) or options["steps"] < 1:
            raise ValueError(
                f"{folder} must have triples in valid.txt and test.txt, "
                "and --steps must be positive"
            )
        with tempfile.TemporaryDirectory() as scratch:
            metrics = train(data, model, options, save or Path(scratch, "best.npz"))
    except (*READ_ERRORS, FloatingPointError, mx.MXNetError) as error:
        sys.exit(explain(error))
    metrics["seconds"] = time.perf_counter() - start
    if distributed.get_rank() == 0:
        print(
            json.dumps({"model": model} | {key: round(value, 4) for key, value in metrics.items()})
        )


if __name__ == "__main__":
    main()
