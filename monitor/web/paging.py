"""A long list, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Query

Item = TypeVar("Item")
Page = Annotated[int, Query(ge=1)]


@dataclass(frozen=True)
class Paged(Generic[Item]):
    items: Sequence[Item]
    number: int
    has_more: bool


def paged(items: Sequence[Item], number: int, size: int) -> Paged[Item]:
    return Paged(items[(number - 1) * size : number * size], number, len(items) > number * size)
