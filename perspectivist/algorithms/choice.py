"""An algorithm chosen for a study, with its options. A worker builds the model from it."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from inspect import signature
from typing import Any, Self, TypeVar

from perspectivist.algorithms.options import schema_of, validated
from perspectivist.algorithms.plugins import Locator, PluginError
from perspectivist.algorithms.protocol import (
    Algorithm,
    Cost,
    Declarations,
    KnowsUnusedOptions,
    LoadsWeights,
    MayBeUnavailable,
    MayBeUnsuitable,
    Size,
    StatesCost,
)
from perspectivist.algorithms.source_digest import source_digest
from perspectivist.errors import InputError, PerspectivistError
from perspectivist.io.paths import folder_digest

T = TypeVar("T")


@dataclass(frozen=True)
class Choice:
    """An algorithm, named and configured.

    Attributes:
        slug: Its name in every table.
        family: The algorithms that share its weight in the regression.
        version: Its declared version, and for a user's algorithm a hash of its code.
        locate: Returns its class.
        options: Every option, defaults included, as JSON values.
        changed: The names of the options that differ from the defaults.
        incidental: The names of the options that affect no result.
        broken: Why its class cannot be loaded. Its trials then fail, and no others.
        weights: A hash of each folder of pretrained weights that its options name.
        ignored: A sentence for each option or misspelt member of the study that has no effect.
        refit_on_dev: Whether it is to learn from the dev part of a given split too.
        base: If it is a study's variant, the slug of the algorithm that it is a variant of.
        tuned: The names of the options that are chosen on dev.
        candidates: The settings to choose among. Until then, its options are those of the first.
    """

    slug: str
    family: str
    version: str
    locate: Callable[[], type[Any]]
    options: dict[str, Any] = field(default_factory=dict)
    changed: tuple[str, ...] = ()
    incidental: tuple[str, ...] = ()
    broken: str | None = None
    weights: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    refit_on_dev: bool = False
    base: str = ""
    tuned: tuple[str, ...] = ()
    candidates: tuple["Choice", ...] = ()

    @classmethod
    def of(cls, algorithm: type[Any] | Locator, slug: str | None = None) -> Self:
        """Read the slug, family and version from an algorithm's class. No options are set yet."""
        locate: Callable[[], type[Any]]
        if isinstance(algorithm, Locator):
            name, digest, locate = algorithm.name, algorithm.digest, algorithm
        else:
            name, digest, locate = algorithm.__name__, "", partial(_itself, algorithm)
        fallback = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_", "-", name).lower()
        try:
            found = locate()
        except PluginError as error:
            return cls(slug or fallback, slug or fallback, digest, locate, broken=str(error))
        declared = Declarations.of(found)
        parts = [str(declared.version), digest]
        stands_alone = isinstance(algorithm, Locator) and algorithm.stands_alone
        if not _is_built_in(found) and not stands_alone:
            loaded = algorithm.loaded if isinstance(algorithm, Locator) else {}
            parts.append(source_digest(found, loaded))
        slug = slug or str(declared.slug or fallback)
        return cls(slug, str(declared.family or slug), "+".join(filter(None, parts)), locate)

    @property
    def algorithm(self) -> str:
        """The slug of its class, whatever the study calls it."""
        return self.base or self.slug

    @property
    def names(self) -> tuple[str, ...]:
        """Those that its options can be set under. A later one overrides an earlier."""
        return tuple(dict.fromkeys([self.family, self.algorithm, self.slug]))

    @property
    def fixed_options(self) -> dict[str, Any]:
        """The options that are not tuned."""
        return {name: value for name, value in self.options.items() if name not in self.tuned}

    @property
    def declared(self) -> Declarations:
        """What its class says of itself."""
        return Declarations() if self.broken else Declarations.of(self.locate())

    @property
    def description(self) -> str:
        """The first line of the class's docstring."""
        return "" if self.broken else (self.locate().__doc__ or "").strip().partition("\n")[0]

    @property
    def notice(self) -> str | None:
        """The sentence that users see before it runs, such as the terms of its weights."""
        return self.declared.notice

    @property
    def takes_descriptions(self) -> bool:
        """Whether it gets attributes, fields and features. By default a user's algorithm does."""
        if self.broken:
            return False
        if self.declared.takes_descriptions is None:
            return not _is_built_in(self.locate())
        return bool(self.declared.takes_descriptions)

    @property
    def states_cost(self) -> bool:
        """Whether its `cost` can be relied on. Ours that give none take no time."""
        return bool(self.broken) or _is_built_in(self.locate()) or hasattr(self.locate(), "cost")

    @property
    def defaults(self) -> dict[str, Any] | None:
        """The default options, or None if an option has no default."""
        try:
            return self.configured({}).options
        except InputError:
            return None

    @property
    def variant(self) -> str:
        """The options that differ from the defaults, as its results are labelled."""
        # A study's variant has a name to say so.
        return "" if self.base else self.spelt(self.changed)

    def spelt(self, names: Iterable[str]) -> str:
        """Some options with their values, in words."""
        values = ((name, self.options[name]) for name in names)
        return ", ".join(name if value is True else f"{name}={value}" for name, value in values)

    def configured(
        self, values: Mapping[str, Any], set_for: Mapping[str, str] | None = None
    ) -> Self:
        """This algorithm with validated options. `set_for` names those given for its family."""
        if self.broken:
            return self
        schema = schema_of(self.locate())
        config = validated(schema, values, self.slug, set_for or {})
        incidental = getattr(schema, "incidental", ())
        changed = tuple(config.model_dump(exclude_defaults=True, exclude=set(incidental)))
        options = config.model_dump(mode="json")
        choice = replace(self, options=options, changed=changed, incidental=incidental)
        folders: list[str] = []
        model = choice._model_with("weight_folders")
        if isinstance(model, LoadsWeights):
            folders = [*filter(None, self._asked(model.weight_folders) or ())]
        return replace(choice, weights=tuple(filter(None, map(folder_digest, folders))))

    def build(self) -> Algorithm:
        """A new, unfitted model."""
        algorithm = self.locate()
        config = schema_of(algorithm).model_validate(self.options, by_alias=False, by_name=True)
        model: Algorithm = algorithm(config) if _takes_config(algorithm) else algorithm()
        return model

    def unused_options(self) -> dict[str, str]:
        """Why each option that has no effect, given the others, has none."""
        if not self.broken and not _takes_config(self.locate()):
            return dict.fromkeys(self.options, "its __init__ takes no config")
        model = self._model_with("unused_options")
        if isinstance(model, KnowsUnusedOptions):
            return self._asked(model.unused_options) or {}
        return {}

    def cost(self, size: Size) -> Cost:
        """The algorithm's own estimate, or one CPU and no time if it gives none."""
        model = self._model_with("cost")
        if isinstance(model, StatesCost):
            return self._asked(model.cost, size) or Cost()
        return Cost()

    def obstacle(self, size: Size | None = None) -> str | None:
        """Why it cannot run here, or on a dataset of this size."""
        if size and not size.ordered and not self.broken and not self.declared.takes_categories:
            return "It needs ordered ratings, and these are categories. --labels can order them."
        model = self._model_with("unavailable", "unsuitable")
        if isinstance(model, MayBeUnavailable) and (reason := self._asked(model.unavailable)):
            return reason
        if size and isinstance(model, MayBeUnsuitable):
            return self._asked(model.unsuitable, size)
        return None

    def _model_with(self, *methods: str) -> Algorithm | None:
        """An unfitted model, if it has any of these. If it cannot be built, its trials say why."""
        if self.broken or not any(hasattr(self.locate(), method) for method in methods):
            return None
        try:
            return self.build()
        except Exception:
            return None

    def _asked(self, method: Callable[..., T], *arguments: Any) -> T:
        try:
            return method(*arguments)
        except PerspectivistError:
            raise
        except Exception as error:
            raise InputError(
                f"{method.__name__}() of {self.slug} raised {type(error).__name__}: {error}. "
                "Correct it."
            ) from error


def _is_built_in(algorithm: type[Any]) -> bool:
    return algorithm.__module__.startswith("perspectivist.")


def _itself(algorithm: type[Any]) -> type[Any]:
    return algorithm


def _takes_config(algorithm: type[Any]) -> bool:
    arguments = signature(algorithm).parameters
    return "config" in arguments or (hasattr(algorithm, "Config") and bool(arguments))
