"""Named settings of an algorithm, and the candidates that a search among its options tries."""

import math
from collections.abc import Collection, Iterator, Mapping
from itertools import product
from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from perspectivist.records import Record
from perspectivist.stats.seeds import generator

MOST_CANDIDATES = 1000
_CANDIDATES_OF_A_RANGE = 20
# Points coincide among whole numbers and listed values, so more are drawn than are kept.
_DRAWS_PER_CANDIDATE = 20


class Range(Record):
    """The numbers from `low` to `high`, searched evenly or, with `log`, by equal factors."""

    low: float
    high: float
    log: bool = False

    @model_validator(mode="after")
    def _require_room(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low must be below high")
        if self.log and self.low <= 0:
            raise ValueError("with log, low must be above 0")
        return self

    def at(self, share: float, *, is_whole: bool) -> float:
        """The number at this share of the way, to three digits of the range's width or its own."""
        low, high = self.low, self.high
        if is_whole:
            high += 1
        value = low * (high / low) ** share if self.log else low + (high - low) * share
        if is_whole:
            return math.floor(value)
        digits = 2 - math.floor(math.log10(min(value, high - low) if self.log else high - low))
        return min(max(round(value, digits), low), high)


def _kind_of(values: Any) -> str:
    return "dict" if isinstance(values, Mapping | Range) else "list"


Values = Annotated[
    Annotated[Range, Tag("dict")] | Annotated[list[Any], Field(min_length=1), Tag("list")],
    Discriminator(_kind_of),
]


class Variant(Record):
    """An algorithm under a name of its own.

    Attributes:
        algorithm: A slug, or a reference such as `my_model.py:MyModel`.
        set: The options that it fixes.
        tune: The options that are chosen on dev, each with a list of values or a range.
        candidates: The most that are tried: every combination of lists, or 20 with a range.
    """

    algorithm: str
    set: dict[str, Any] = Field(default_factory=dict)
    tune: dict[str, Values] = Field(default_factory=dict)
    candidates: int | None = Field(None, ge=1, le=MOST_CANDIDATES)

    @field_validator("set", "tune", mode="before")
    @classmethod
    def _allow_empty(cls, options: Any) -> Any:
        return {} if options is None else options

    @model_validator(mode="after")
    def _require_searchable(self) -> Self:
        both = sorted(self.set.keys() & self.tune.keys())
        if both:
            raise ValueError(f"{both[0]} is under both set and tune. Remove one")
        if self.candidates and not self.tune:
            raise ValueError("candidates needs options to tune")
        if self._count > MOST_CANDIDATES:
            raise ValueError(
                f"its lists make {self._count:,} combinations, and at most {MOST_CANDIDATES:,} are "
                "tried. Shorten them, or try some with candidates"
            )
        return self

    def points(self, whole: Collection[str]) -> list[dict[str, Any]]:
        """The tuned options' values for each candidate. `whole` are those that take no fraction.

        With a range or too many combinations, they are the first distinct points of a scrambled
        Halton sequence. It fills the space evenly, and a longer search begins with a shorter one.
        """
        points: Iterator[dict[str, Any]]
        if self._grid is not None and self._count >= math.prod(map(len, self._grid)):
            points = (dict(zip(self.tune, values, strict=True)) for values in product(*self._grid))
        else:
            points = self._drawn(whole)
        distinct = {repr(point): point for point in points}
        return list(distinct.values())[: self._count]

    def ends(self) -> Iterator[dict[str, float]]:
        """Each end of each range, as an option's value."""
        for name, values in self.tune.items():
            if isinstance(values, Range):
                yield from ({name: values.low}, {name: values.high})

    @property
    def _grid(self) -> list[list[Any]] | None:
        lists = [values for values in self.tune.values() if isinstance(values, list)]
        return lists if len(lists) == len(self.tune) else None

    @property
    def _count(self) -> int:
        if self.candidates:
            return self.candidates
        return _CANDIDATES_OF_A_RANGE if self._grid is None else math.prod(map(len, self._grid))

    def _drawn(self, whole: Collection[str]) -> Iterator[dict[str, Any]]:
        from scipy.stats.qmc import Halton

        names = sorted(self.tune)
        sequence = Halton(len(names), rng=generator(0, "candidates"))
        for shares in sequence.random(_DRAWS_PER_CANDIDATE * self._count).tolist():
            point = {}
            for name, share in zip(names, shares, strict=True):
                values = self.tune[name]
                if isinstance(values, Range):
                    point[name] = values.at(share, is_whole=name in whole)
                else:
                    point[name] = values[int(share * len(values))]
            yield point
