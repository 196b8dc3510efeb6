"""A typed graph is a mapping from (source type, relation, destination type) to a graph.

That is a `HeteroGraph`, a dict of blocks, or inside a hybridized block a dict of symbols. Its data
comes in dicts by node type or by relation, and only this module reads their keys.
"""

import functools
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeAlias, TypeVar, cast

from mxnet.ndarray.sparse import CSRNDArray

Relation: TypeAlias = tuple[str, str, str]
Typed: TypeAlias = Mapping[Relation, CSRNDArray]
Graphs: TypeAlias = CSRNDArray | Typed
Function = TypeVar("Function", bound=Callable[..., Any])

SOURCE, DESTINATION = 0, 2
"""The places of the node types in a relation."""


def _check_relation(key: Any, caller: str) -> Relation:
    if not isinstance(key, tuple) or len(key) != 3:
        raise ValueError(
            f"{caller}: graphs must be keyed by (source type, relation, destination type), "
            f"got {key!r}"
        )
    return key


def lookup(table: Mapping[Any, Any], relation: Relation) -> Any:
    """The entry under the whole triple or under the relation's name, or None."""
    return table.get(relation, table.get(relation[1]))


class Schema:
    """The relations and node types of a typed graph. Errors are raised in the name of `caller`."""

    def __init__(self, graphs: Mapping[Relation, Any], caller: str) -> None:
        self.caller = caller
        # Sorted, so that neither draws nor sums depend on the order of a dict.
        relations = sorted(_check_relation(key, caller) for key in graphs)
        self.graphs = {relation: graphs[relation] for relation in relations}
        ends = {relation[end] for relation in relations for end in (SOURCE, DESTINATION)}
        self._lists_types = hasattr(graphs, "ntypes")
        self.ntypes = sorted(ends.union(getattr(graphs, "ntypes", ())))

    def group_by(self, end: int) -> dict[str, list[Relation]]:
        """The relations that have each node type at their `SOURCE` or `DESTINATION`."""
        groups = {name: [key for key in self.graphs if key[end] == name] for name in self.ntypes}
        return {name: relations for name, relations in groups.items() if relations}

    def resolve(self, key: str | Relation, argument: str) -> Relation:
        matches = [relation for relation in self.graphs if key in (relation, relation[1])]
        if len(matches) != 1:
            raise ValueError(
                f"{self.caller}: {key!r} in {argument} must name one relation, got {matches}"
            )
        return matches[0]

    def by_type(self, value: Any, argument: str) -> dict[str, Any]:
        """A dict whose keys must all be node types, in their order."""
        self._check_keys(value, self.ntypes, argument, "node type")
        return {name: value[name] for name in self.ntypes if name in value}

    def by_relation(self, value: Any, argument: str) -> dict[Relation, Any]:
        """A dict whose keys must all be relations or their names, by whole relations."""
        if value is None:
            return {}
        self._check_keys(value, {*self.graphs, *(x[1] for x in self.graphs)}, argument, "relation")
        entries = {relation: lookup(value, relation) for relation in self.graphs}
        return {relation: entry for relation, entry in entries.items() if entry is not None}

    def check_spelling(self, features: Mapping[str, Any], argument: str) -> None:
        """Features may be missing or spare. Both at once, in a HeteroGraph, is a misspelt type."""
        unknown = features.keys() - self.ntypes if self._lists_types else ()
        if unknown and (missing := self.group_by(SOURCE).keys() - features.keys()):
            raise ValueError(
                f"{self.caller}: {argument} has the unknown node type {min(unknown)!r}, "
                f"and lacks {min(missing)!r}"
            )

    def node_data(self, data: Any, relation: Relation, end: int, argument: str) -> Any:
        """The entry for one end of a relation: under its whole triple, or under the node type."""
        entry = data.get(relation, data.get(relation[end])) if isinstance(data, Mapping) else None
        return self._require(entry, relation[end], argument)

    def edge_data(self, data: Any, relation: Relation, argument: str) -> Any:
        entry = lookup(data, relation) if isinstance(data, Mapping) else None
        return self._require(entry, relation, argument)

    def _require(self, entry: Any, key: object, argument: str) -> Any:
        if entry is None:
            raise ValueError(f"{self.caller}: {argument} must be a dict with an entry for {key!r}")
        return entry

    def _check_keys(self, value: Any, known: Collection[Any], argument: str, kind: str) -> None:
        if not isinstance(value, Mapping):
            raise TypeError(f"{self.caller}: with several relations, {argument} must be a dict")
        for key in value:
            if key not in known:
                raise ValueError(f"{self.caller}: {argument} has the unknown {kind} {key!r}")


_typed_forms: dict[Callable[..., Any], Callable[..., Any]] = {}


def has_typed_form(function: Function) -> Function:
    """Passes calls on a typed graph to the function that `typed_form_of` names for this one."""

    @functools.wraps(function)
    def dispatch(graph: Graphs, *args: Any, **kwargs: Any) -> Any:
        form = _typed_forms[dispatch] if isinstance(graph, Mapping) else function
        return form(graph, *args, **kwargs)

    return cast(Function, dispatch)


def typed_form_of(function: Callable[..., Any]) -> Callable[[Function], Function]:
    def register(form: Function) -> Function:
        _typed_forms[function] = form
        return form

    return register
