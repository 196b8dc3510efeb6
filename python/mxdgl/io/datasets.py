"""What the readers of public data sets return, for tasks on graphs, on nodes and on links."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.graph import Graph, Ids, as_ids
from mxdgl.io._per_graph import LazySequence


@dataclass(frozen=True)
class GraphDataset:
    """Labelled graphs. Each sequence has an entry for each graph."""

    graphs: Sequence[Graph]
    node_features: Sequence[NumpyArray]
    """A column of ones if the data set has none."""
    edge_types: Sequence[NumpyArray]
    """By edge id, from 0. All are 0 if the edges have no labels."""
    num_edge_types: int
    labels: NumpyArray
    """Indices into `classes`. For regression, and from `read_ogb`, a column for each task."""
    classes: NumpyArray
    """The distinct labels in the file, ascending. It is empty if they are not whole numbers."""
    edge_features: Sequence[NumpyArray] | None = None
    """By edge id."""
    train_ids: NumpyArray | None = None
    val_ids: NumpyArray | None = None
    test_ids: NumpyArray | None = None
    node_data: dict[str, Sequence[NumpyArray]] | None = None
    """Further arrays with a row for each node, by name. From `read_tu`, the file's 'labels'."""
    edge_data: dict[str, Sequence[NumpyArray]] | None = None
    graph_features: NumpyArray | None = None
    """From `read_tu`, a row for each graph, if the data set has attributes beside its labels."""

    def subset(self, ids: Ids) -> "GraphDataset":
        """The graphs `ids` in that order, with their features and labels, and without a split."""
        members = as_ids(ids, "subset: ids", len(self.graphs))

        def take(entries: Sequence[Any]) -> Sequence[Any]:
            if isinstance(entries, LazySequence):
                return entries.take(members)
            return [entries[i] for i in members]

        return replace(
            self,
            graphs=take(self.graphs),
            node_features=take(self.node_features),
            edge_types=take(self.edge_types),
            labels=self.labels[members],
            edge_features=None if self.edge_features is None else take(self.edge_features),
            graph_features=None if self.graph_features is None else self.graph_features[members],
            train_ids=None,
            val_ids=None,
            test_ids=None,
            node_data=self.node_data and {name: take(x) for name, x in self.node_data.items()},
            edge_data=self.edge_data and {name: take(x) for name, x in self.edge_data.items()},
        )


@dataclass(frozen=True)
class NodeDataset:
    """A graph with labelled nodes. The splits are arrays of node ids."""

    graph: Graph
    features: NumpyArray
    labels: NumpyArray
    """Each node's class, or -1. For several tasks or regression, a column a task, with NaN."""
    num_classes: int
    train_ids: NumpyArray
    val_ids: NumpyArray
    test_ids: NumpyArray
    edge_features: NumpyArray | None = None
    """By edge id."""
    node_data: dict[str, NumpyArray] | None = None
    """From `read_ogb`, any further arrays with a row for each node, by name."""
    edge_data: dict[str, NumpyArray] | None = None


@dataclass(frozen=True)
class LinkDataset:
    """A graph with links to predict. Each split has the data set's own keys, such as "edge"."""

    graph: Graph
    features: NumpyArray
    train: dict[str, NumpyArray]
    valid: dict[str, NumpyArray]
    test: dict[str, NumpyArray]
    edge_features: NumpyArray | None = None
    """By edge id."""
    node_data: dict[str, NumpyArray] | None = None
    """From `read_ogb`, any further arrays with a row for each node, by name."""
    edge_data: dict[str, NumpyArray] | None = None
