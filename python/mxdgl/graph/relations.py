"""Several relations are a dict of graphs, keyed by (source type, name, destination type)."""

from collections.abc import Mapping
from typing import Any, TypeAlias

Relation: TypeAlias = tuple[str, str, str]


def check_relation(key: Any, caller: str) -> Relation:
    if not isinstance(key, tuple) or len(key) != 3:
        raise ValueError(
            f"{caller}: graphs must be keyed by (source type, relation, destination type), "
            f"got {key!r}"
        )
    return key


def lookup(table: Mapping[Any, Any], relation: Relation) -> Any:
    """The entry under the whole triple or under the relation's name, or None."""
    return table.get(relation, table.get(relation[1]))
