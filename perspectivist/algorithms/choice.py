"""An algorithm chosen for a study, with its options. A worker builds the model from it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from inspect import signature
from typing import Any, Self, get_origin

from pydantic import BaseModel, ValidationError

from perspectivist.algorithms.plugins import Locator, PluginError
from perspectivist.algorithms.protocol import Algorithm, Cost, NoOptions, Size
from perspectivist.errors import InputError, listing, problems, quote, suggestion


@dataclass(frozen=True)
class Choice:
    """An algorithm, named and configured.

    Attributes:
        slug: Its name in every table.
        family: The algorithms that share its weight in the regression.
        version: Changes whenever its predictions may.
        locate: Returns its class.
        options: Every option, defaults included, as JSON values.
        changed: The names of the options that differ from the defaults.
        incidental: The names of the options that affect no result.
        broken: Why its class cannot be loaded. Its trials then fail, and no others.
    """

    slug: str
    family: str
    version: str
    locate: Callable[[], type[Any]]
    options: dict[str, Any] = field(default_factory=dict)
    changed: tuple[str, ...] = ()
    incidental: tuple[str, ...] = ()
    broken: str | None = None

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
        slug = slug or str(getattr(found, "slug", fallback))
        version = f"{getattr(found, 'version', 1)}{digest and '+'}{digest}"
        return cls(slug, str(getattr(found, "family", slug)), version, locate)

    @property
    def description(self) -> str:
        """The first line of the class's docstring."""
        return "" if self.broken else (self.locate().__doc__ or "").strip().partition("\n")[0]

    @property
    def notice(self) -> str | None:
        """The sentence that users see before it runs, such as the terms of its weights."""
        return None if self.broken else getattr(self.locate(), "notice", None)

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
        values = ((name, self.options[name]) for name in self.changed)
        return ", ".join(name if value is True else f"{name}={value}" for name, value in values)

    def configured(self, values: Mapping[str, Any]) -> Self:
        """This algorithm with validated options.

        Raises:
            InputError: If an option is unknown, or its value does not fit.
        """
        if self.broken:
            return self
        schema = _schema(self.locate())
        given = {name: self._shaped(schema, name, value) for name, value in values.items()}
        try:
            config = schema(**given)
        except ValidationError as error:
            raise InputError(f"Correct the options of {self.slug}: {problems(error)}.") from None
        incidental = getattr(schema, "incidental", ())
        changed = tuple(config.model_dump(exclude_defaults=True, exclude=set(incidental)))
        options = config.model_dump(mode="json")
        return replace(self, options=options, changed=changed, incidental=incidental)

    def build(self) -> Algorithm:
        """A new, unfitted model."""
        algorithm = self.locate()
        arguments = signature(algorithm).parameters
        takes_config = "config" in arguments or (hasattr(algorithm, "Config") and arguments)
        model: Algorithm = (
            algorithm(_schema(algorithm)(**self.options)) if takes_config else algorithm()
        )
        return model

    def cost(self, size: Size) -> Cost:
        """The algorithm's own estimate, or one CPU and no time if it gives none."""
        cost: Cost = self._call_optional("cost", size) or Cost()
        return cost

    def obstacle(self, size: Size | None = None) -> str | None:
        """Why it cannot run here, or on a dataset of this size."""
        reason: str | None = self._call_optional("unavailable")
        return reason or (self._call_optional("unsuitable", size) if size else None)

    def _call_optional(self, method: str, *arguments: Any) -> Any:
        """Call an optional method of the model. None if it lacks it, or cannot be built."""
        if self.broken or not hasattr(self.locate(), method):
            return None
        try:
            model = self.build()
        except Exception:
            return None
        try:
            return getattr(model, method)(*arguments)
        except Exception as error:
            raise InputError(
                f"{method}() of {self.slug} raised {type(error).__name__}: {error}. Correct it."
            ) from error

    def _shaped(self, schema: type[BaseModel], name: str, value: Any) -> Any:
        fields = schema.model_fields
        if name not in fields:
            raise InputError(
                f"{self.slug} has no option {quote(name)}.{suggestion(name, fields)} "
                + (f"Its options are {listing(fields)}." if fields else "It takes no options.")
            )
        several = get_origin(fields[name].annotation) in (tuple, list)
        if several and not isinstance(value, list | tuple):
            return value.split(",") if isinstance(value, str) else [value]
        return value


def _itself(algorithm: type[Any]) -> type[Any]:
    return algorithm


def _schema(algorithm: type[Any]) -> type[BaseModel]:
    schema = getattr(algorithm, "Config", NoOptions)
    if not (isinstance(schema, type) and issubclass(schema, BaseModel)):
        raise InputError(f"Make {algorithm.__name__}.Config a pydantic model, or remove it.")
    return schema
