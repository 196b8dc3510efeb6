"""Knowledge-graph embeddings, trained with chunked negative sampling."""

from mxdgl.kge.evaluation import evaluate, ranks
from mxdgl.kge.model import KEModel
from mxdgl.kge.negatives import Negatives
from mxdgl.kge.scores import MODEL_NAMES
from mxdgl.kge.training import KETrainer, Settings

__all__ = ["MODEL_NAMES", "KEModel", "KETrainer", "Negatives", "Settings", "evaluate", "ranks"]
