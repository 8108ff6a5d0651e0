"""The built-in and installed algorithms, and selecting them by name."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from perspectivist.algorithms.bias import Bias
from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.chorus.algorithm import Chorus
from perspectivist.algorithms.classifiers import TextBert, TextLogistic
from perspectivist.algorithms.kmf.algorithm import KMF
from perspectivist.algorithms.means import ExampleMean, GlobalMean, UserMean
from perspectivist.algorithms.ncf.algorithm import NCF
from perspectivist.algorithms.options import schema_of, whole_options
from perspectivist.algorithms.plugins import Locator, installed
from perspectivist.algorithms.protocol import misspelt_members
from perspectivist.algorithms.tabular import regressors, tabfm
from perspectivist.algorithms.text import algorithm as text_models
from perspectivist.algorithms.variants import Variant
from perspectivist.errors import InputError, quote, suggestion

_OURS = (
    *(GlobalMean, ExampleMean, UserMean, KMF, NCF),
    *(*text_models.ALL, *tabfm.ALL, Bias, Chorus, *regressors.ALL, TextLogistic, TextBert),
)
BUILT_IN = {each.slug: each for each in map(Choice.of, _OURS)}

DEFAULT = ("mean", "bias", "chorus")
IN_PAPER = ("mean", "kmf", "ncf", "multitask", "masda", "tabfm")

Options = Mapping[str, Mapping[str, Any]]


def known() -> list[Choice]:
    """The built-in algorithms, then those of installed packages, all without options."""
    others = [Choice.of(each, slug) for slug, each in installed().items() if slug not in BUILT_IN]
    return [*BUILT_IN.values(), *others]


def choose(
    names: Iterable[str | type[Any]],
    options: Options,
    variants: Mapping[str, Variant] | None = None,
) -> list[Choice]:
    """The algorithms that these names select, each once and configured.

    Args:
        names: Slugs, families, classes, or references such as `my_model.py:MyModel`.
        options: Option values by slug or family. A slug's values override its family's, and a
            variant's its algorithm's.
        variants: Further names, each for an algorithm with some options fixed or tuned.
    """
    variants, chosen = variants or {}, dict[str, Choice]()
    for choice in (each for name in names for each in _resolve(name, variants)):
        _require_own_slug(choice, chosen)
        chosen[choice.slug] = choice
    if not chosen:
        raise InputError("No algorithm was named. Try --algorithms mean,bias.")
    if all(each.broken for each in chosen.values()):
        raise InputError(next(iter(chosen.values())).broken)
    present = {name for each in chosen.values() for name in each.names}
    # The slug and family of a class that fails to load are unknown, so they may be meant.
    if not any(each.broken for each in chosen.values()):
        for name in options.keys() - present:
            raise InputError(
                f"Options are set for {quote(name)}, which is not in this study."
                f"{suggestion(name, present)} Add it to --algorithms, or remove its options."
            )
    used = {name: variants[name] for name, choice in chosen.items() if choice.base}
    options = {**options, **{n: {**v.set, **options.get(n, {})} for n, v in used.items()}}
    choices = [_configured(choice, options, used.get(name)) for name, choice in chosen.items()]
    ignored = (*_ignored(options, choices), *_misspellings(choices))
    return [replace(each, ignored=ignored) for each in choices]


def _configured(choice: Choice, options: Options, variant: Variant | None) -> Choice:
    set_for = {option: name for name in choice.names for option in options.get(name, ())}
    values = {option: options[name][option] for option, name in set_for.items()}
    if variant is None or not variant.tune or choice.broken:
        return choice.configured(values, set_for)
    for option in variant.tune:
        if set_for.get(option) == choice.slug:
            raise InputError(f"{choice.slug}.{option} is both set and tuned. Remove one.")
    choice = replace(choice, tuned=tuple(variant.tune))
    points = variant.points(whole_options(schema_of(choice.locate())))
    # A fault at either end of a range is told, even if no candidate falls there.
    for end in variant.ends():
        choice.configured(values | points[0] | end, set_for)
    tried = (choice.configured(values | point, set_for) for point in points)
    # One value may have been listed in two spellings.
    candidates = tuple({repr(candidate.options): candidate for candidate in tried}.values())
    return replace(candidates[0], candidates=candidates)


def _ignored(options: Options, choices: list[Choice]) -> Iterator[str]:
    """A sentence for each option that none of the algorithms it was set for uses."""
    for name, values in options.items():
        members = [each for each in choices if name in each.names and not each.broken]
        for option in values:
            reasons = [
                f"{each.slug}.{option} overrides it"
                if name != each.slug and option in (*options.get(each.slug, ()), *each.tuned)
                else each.unused_options().get(option, "")
                for each in members
            ] or [f"no algorithm {quote(name)} could be loaded"]
            if all(reasons):
                yield f"--set {name}.{option} is ignored: {', and '.join(dict.fromkeys(reasons))}."


def _misspellings(choices: list[Choice]) -> Iterator[str]:
    for choice in choices:
        if not choice.broken:
            for name, member in misspelt_members(choice.locate()).items():
                yield f"{choice.slug} defines {name}, which nothing reads. Did you mean {member}?"


def _resolve(name: str | type[Any], variants: Mapping[str, Variant]) -> list[Choice]:
    if isinstance(name, type):
        return [Choice.of(name)]
    if name in variants:
        return [_variant(name, variants[name].algorithm)]
    if ":" in name and not name.endswith(".py"):
        return [Choice.of(Locator.parse(name))]
    # Installed plug-ins are imported only if none of ours has the name.
    if found := _matching(name, BUILT_IN.values()) or _matching(name, known()):
        return found
    names = sorted({*variants, *(called for each in known() for called in each.names)})
    raise InputError(
        f"Unknown algorithm {quote(name)}.{suggestion(name, names)} The algorithms and families "
        f"are {', '.join(names)}; name one of your own as my_model.py:MyModel."
    )


def _variant(name: str, algorithm: str) -> Choice:
    bases = _resolve(algorithm, {})
    if len(bases) > 1:
        raise InputError(
            f"The variant {quote(name)} is of the family {quote(algorithm)}. Name one of its "
            f"algorithms: {', '.join(base.slug for base in bases)}."
        )
    if _matching(name, [*BUILT_IN.values(), *bases]):
        raise InputError(
            f"The variant {quote(name)} has the name of an algorithm or a family. Give it its own, "
            f"such as {name}-tuned."
        )
    return replace(bases[0], slug=name, base=bases[0].slug)


def _matching(name: str, choices: Iterable[Choice]) -> list[Choice]:
    return [each for each in choices if name in (each.slug, each.family)]


def _require_own_slug(choice: Choice, chosen: Mapping[str, Choice]) -> None:
    other = chosen.get(choice.slug) or BUILT_IN.get(choice.slug)
    if other is None or (choice.broken and other.broken):
        return
    if _class(other) is not _class(choice) or other.base != choice.base:
        raise InputError(
            f"Two algorithms are called {quote(choice.slug)}. Give yours a `slug` of its own."
        )


def _class(choice: Choice) -> type[Any] | None:
    return None if choice.broken else choice.locate()
