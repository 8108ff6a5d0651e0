"""The known algorithms, and how a user's names and options select from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, get_origin

from pydantic import ValidationError

from perspectivist.algorithms.bias import Bias
from perspectivist.algorithms.kmf.algorithm import KMF
from perspectivist.algorithms.means import ExampleMean, GlobalMean, UserMean
from perspectivist.algorithms.protocol import Algorithm, Cost, Size
from perspectivist.errors import InputError, listing, problems, quote, suggestion
from perspectivist.records import Record

_BUILT_IN: tuple[type[Algorithm], ...] = (GlobalMean, ExampleMean, UserMean, Bias, KMF)
ALGORITHMS = {algorithm.slug: algorithm for algorithm in _BUILT_IN}

DEFAULT = ("mean", "bias")
IN_PAPER = ("mean", "kmf")

Options = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Choice:
    """An algorithm with its validated options."""

    algorithm: type[Algorithm]
    config: Record

    @property
    def options(self) -> dict[str, Any]:
        """Every option, defaults included, as JSON values."""
        return self.config.model_dump(mode="json")

    def build(self) -> Algorithm:
        """A new, unfitted model."""
        return self.algorithm(self.config)

    def cost(self, size: Size) -> Cost:
        """The algorithm's own estimate, or one CPU and no time if it has none."""
        estimate = getattr(self.build(), "cost", None)
        return estimate(size) if estimate else Cost()


def choose(names: Iterable[str], options: Options) -> list[Choice]:
    """The algorithms that these slugs and families name, each once and configured.

    Args:
        names: Slugs or family names.
        options: Option values by slug or family. A slug's values override its family's.
    """
    chosen = {algorithm.slug: algorithm for name in names for algorithm in _named(name)}
    if not chosen:
        raise InputError("No algorithm was named. Try --algorithms mean,bias.")
    for name in options:
        if not any(algorithm.slug in chosen for algorithm in _named(name)):
            raise InputError(
                f"Options are set for {quote(name)}, which is not in this study. "
                "Add it to --algorithms, or remove its options."
            )
    return [
        _configure(each, {**options.get(each.family, {}), **options.get(each.slug, {})})
        for each in chosen.values()
    ]


def _named(name: str) -> list[type[Algorithm]]:
    matches = [each for each in ALGORITHMS.values() if name in (each.slug, each.family)]
    if not matches:
        known = sorted({*ALGORITHMS, *(each.family for each in ALGORITHMS.values())})
        raise InputError(
            f"Unknown algorithm {quote(name)}.{suggestion(name, known)} "
            f"The algorithms and families are {', '.join(known)}."
        )
    return matches


def _configure(algorithm: type[Algorithm], values: dict[str, Any]) -> Choice:
    fields = algorithm.Config.model_fields
    for name, value in values.items():
        if name not in fields:
            raise InputError(
                f"{algorithm.slug} has no option {quote(name)}.{suggestion(name, fields)} "
                + (f"Its options are {listing(fields)}." if fields else "It takes no options.")
            )
        if get_origin(fields[name].annotation) is tuple and not isinstance(value, list | tuple):
            values[name] = value.split(",") if isinstance(value, str) else [value]
    try:
        return Choice(algorithm, algorithm.Config(**values))
    except ValidationError as error:
        raise InputError(f"Correct the options of {algorithm.slug}: {problems(error)}.") from None
