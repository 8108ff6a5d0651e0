"""What a user asks for: on the command line, in a YAML file or from Python."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError, field_validator

from perspectivist.algorithms.variants import Variant
from perspectivist.errors import InputError, problems, quote, suggestion
from perspectivist.evaluation.scores import METRICS
from perspectivist.io.paths import beside, is_address, local_copy, locate
from perspectivist.readers.options import ReadOptions
from perspectivist.records import Record
from perspectivist.registry import SPLITTERS

PAPER, LEWIDI, GIVEN = "paper", "lewidi-2025", "given"
PUBLISHED = (PAPER, LEWIDI)
_LARGEST_SEED = 2**62
_VARIANT_NAME = re.compile(r"\w[\w.+-]{0,63}")
_A_VARIANT = (
    "`my-kmf: {algorithm: kmf, set: {epochs: 64}, "
    "tune: {factors: [2, 8], decay: {low: 0.001, high: 1, log: true}}}`"
)
_INTERNAL = ("other_inputs", "are_sources_read")


class Source(Record):
    """A catalogue slug, or the files of one table of ratings with the options to read them."""

    paths: tuple[str, ...] = Field(min_length=1)
    reading: ReadOptions = ReadOptions()


class Settings(Record):
    """The options of `run`, by name."""

    study: Literal["paper", "lewidi-2025"] | None = None
    sources: tuple[Source, ...] = ()
    data_dir: Path | None = None
    algorithms: tuple[str | type[Any], ...] | None = None
    set: dict[str, dict[str, Any]] = Field(default_factory=dict)
    variants: dict[str, Variant] = Field(default_factory=dict)
    seed: NonNegativeInt = Field(0, lt=_LARGEST_SEED)
    seeds: PositiveInt = 1
    split: str | None = None
    known: NonNegativeInt | tuple[NonNegativeInt, ...] | None = None
    refit_on_dev: bool = False
    score_on: Literal["test", "dev"] = "test"
    metric: str | None = None
    min_group: int = Field(5, ge=2)
    encoder: str | tuple[str, ...] | None = None
    features: Path | None = None
    focus: str | None = None

    out: Path | None = Field(None, exclude=True)
    # Files that were read besides the sources. Like those, they are never replaced.
    other_inputs: tuple[Path, ...] = Field((), exclude=True)
    # Whether the sources' ratings are handed to the study, so that it does not read them again.
    are_sources_read: bool = Field(False, exclude=True)
    pseudonyms: Path | None = Field(None, exclude=True)
    real_names: bool = Field(False, exclude=True)
    overwrite: bool = Field(False, exclude=True)
    serial: bool = Field(False, exclude=True)
    ray: bool = Field(False, exclude=True)
    dry_run: bool = Field(False, exclude=True)
    cpus: PositiveInt | None = Field(None, exclude=True)
    cluster: Path | None = Field(None, exclude=True)
    wait: float | None = Field(None, gt=0, exclude=True)
    # Addresses may hold passwords, so they never reach the manifest.
    address: str | None = Field(None, exclude=True)
    tracking_uri: str | None = Field(None, exclude=True)

    @classmethod
    def of(cls, values: Mapping[str, Any], where: str = "the options") -> Self:
        """Validate options. One that is None keeps its default."""
        given = {name: value for name, value in values.items() if value is not None}
        options = [name for name in cls.model_fields if name not in _INTERNAL]
        if unknown := sorted(given.keys() - set(options)):
            name = unknown[0]
            raise InputError(
                f"Unknown option {quote(name)} in {where}.{suggestion(name, options)} "
                f"The options are {', '.join(options)}."
            )
        try:
            settings = cls.model_validate(given | _variants(given.get("variants"), where))
        except ValidationError as error:
            raise InputError(f"Correct {where}: {problems(error)}.") from None
        if not settings.variants:
            return settings
        algorithms = tuple(dict.fromkeys([*(settings.algorithms or ()), *settings.variants]))
        return settings.model_copy(update={"algorithms": algorithms})

    @property
    def every_seed(self) -> range:
        return range(self.seed, self.seed + self.seeds)

    @property
    def curve(self) -> tuple[int, ...]:
        """The numbers of known ratings, ascending, if there are several: a learning curve."""
        return self.known if isinstance(self.known, tuple) else ()

    def overridden(self, values: Mapping[str, Any]) -> Self:
        """These settings, with other options in their place. Sources, `set` and variants grow."""
        new = self.of(values)
        merged = {
            name: self.set.get(name, {}) | new.set.get(name, {}) for name in self.set | new.set
        }
        changes = {name: getattr(new, name) for name in new.model_fields_set}
        changes |= {"sources": self.sources + new.sources, "variants": self.variants | new.variants}
        if new.variants and values.get("algorithms") is None:
            changes["algorithms"] = tuple(dict.fromkeys([*(self.algorithms or ()), *new.variants]))
        return self.model_copy(update=changes | {"set": merged})

    def spelt_out(self) -> Self:
        """These settings, with what `encoder` and a given split imply."""
        settings = self
        if self.encoder:
            settings = self.overridden({"set": {"chorus.encoder": self.encoder}})
        if not self.split and (self.study == LEWIDI or self.score_on == "dev"):
            settings = settings.model_copy(update={"split": GIVEN})
        if settings.split == GIVEN:
            sources = [
                Source(paths=s.paths, reading=self.with_split(s.reading)) for s in self.sources
            ]
            return settings.model_copy(update={"sources": tuple(sources)})
        if not self.split and any(each.reading.gives_split for each in self.sources):
            return settings.model_copy(update={"split": GIVEN})
        return settings

    def with_split(self, reading: ReadOptions) -> ReadOptions:
        """A source's options under a given split. To score dev, its file needs no test part."""
        return reading if self.score_on == "dev" and reading.dev else reading.with_split()

    @field_validator("split")
    @classmethod
    def _require_registered(cls, name: str | None) -> str | None:
        if name is not None and name not in SPLITTERS:
            raise ValueError(f"choose one of {', '.join(SPLITTERS)}")
        return name

    @field_validator("known", mode="before")
    @classmethod
    def _read_counts(cls, known: Any) -> Any:
        """Accept `5`, `0,5,20` and `[0, 5, 20]`."""
        if not isinstance(known, str | list | tuple | range):
            return known
        words = [
            str(word).strip() for word in (known.split(",") if isinstance(known, str) else known)
        ]
        if not words or not all(word.isdecimal() and len(word) < 10 for word in words):
            raise ValueError(f"give a count of ratings, or several like 0,5,20; not {quote(known)}")
        counts = sorted({int(word) for word in words})
        return counts[0] if len(counts) == 1 else tuple(counts)

    @field_validator("metric")
    @classmethod
    def _require_metric(cls, name: str | None) -> str | None:
        if name is not None and name not in METRICS:
            raise ValueError(f"choose one of {', '.join(METRICS)}")
        return name

    @field_validator("encoder")
    @classmethod
    def _unwrap_one(cls, names: str | tuple[str, ...] | None) -> str | tuple[str, ...] | None:
        return names[0] if isinstance(names, tuple) and len(names) == 1 else names

    @field_validator("algorithms", mode="before")
    @classmethod
    def _split_names(cls, names: Any) -> Any:
        if isinstance(names, str):
            return [name.strip() for name in names.split(",") if name.strip()]
        return [names] if isinstance(names, type) else names

    @field_validator("set", mode="before")
    @classmethod
    def _nest_options(cls, options: Any) -> Any:
        """Accept `kmf.epochs=8`, `{"kmf.epochs": 8}` and `{"kmf": {"epochs": 8}}`."""
        if isinstance(options, Mapping):
            return _nest(options.items())
        assignments = options if isinstance(options, list | tuple) else [options]
        parts = [str(assignment).partition("=") for assignment in assignments]
        return _nest((name.strip(), value if equals else None) for name, equals, value in parts)


def _variants(entries: Any, where: str) -> dict[str, dict[str, Variant]]:
    """The option `variants`, checked one by one so that a message can name the faulty one."""
    if not entries:
        return {"variants": {}}
    if not isinstance(entries, Mapping):
        raise InputError(f"In {where}, give each variant a name: {_A_VARIANT}.")
    variants = {}
    for key, entry in entries.items():
        name = str(key)
        if not _VARIANT_NAME.fullmatch(name) or not isinstance(entry, Mapping | Variant):
            raise InputError(
                f"Correct the variant {quote(name)} in {where}. Name it in at most 64 letters, "
                f"digits, dots, dashes and underscores, and give its algorithm: {_A_VARIANT}."
            )
        try:
            variants[name] = Variant.model_validate(entry)
        except ValidationError as error:
            said = problems(error, Variant.model_fields)
            raise InputError(
                f"Correct the variant {quote(name)} in {where}: {said}. Write it as {_A_VARIANT}."
            ) from None
    return {"variants": variants}


def looks_like_slug(name: str) -> bool:
    """Whether a source is a bare word, without a folder or a file extension."""
    return name.replace("-", "").replace("_", "").isalnum()


def _nest(assignments: Iterable[tuple[Any, Any]]) -> dict[str, dict[str, Any]]:
    nested: dict[str, dict[str, Any]] = {}
    for name, value in assignments:
        algorithm, _, option = str(name).rpartition(".")
        if isinstance(value, Mapping):
            nested.setdefault(name, {}).update(value)
        elif algorithm and value is not None:
            nested.setdefault(algorithm, {})[option] = value
        else:
            raise ValueError(f"write {quote(name)} as algorithm.option=value, like kmf.epochs=64")
    return nested


def read_study(path: Path) -> Settings:
    """Read a study's YAML file. Its paths are relative to the folder that holds it."""
    name = quote(locate(path) if is_address(path) else path)
    try:
        content = yaml.safe_load(local_copy(path).read_bytes())
    except OSError as error:
        raise InputError(
            f"Cannot read the study {name}: {error.strerror}. --study takes "
            f"{', '.join(PUBLISHED)} or a YAML file."
        ) from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"Correct the YAML of {name}: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise InputError(f"{name} holds no options. Write them by name, as in `sources: [a.csv]`.")
    folder, values = beside(Path.cwd(), path).parent, _by_name(content)
    entries = values.get("sources") or []
    entries = entries if isinstance(entries, list) else [entries]
    values["sources"] = [_source(entry, folder, name) for entry in entries]
    for option in ("out", "data_dir", "cluster", "pseudonyms", "features"):
        if isinstance(values.get(option), str):
            values[option] = beside(folder, values[option])
    settings = Settings.of(values, name)
    if settings.algorithms is None:
        return settings
    variants = {
        name: variant.model_copy(update={"algorithm": _plug_in(folder, variant.algorithm)})
        for name, variant in settings.variants.items()
    }
    algorithms = tuple(_plug_in(folder, str(name)) for name in settings.algorithms)
    return settings.model_copy(update={"algorithms": algorithms, "variants": variants})


def _plug_in(folder: Path, name: str) -> str:
    """A plug-in's file, too, lies beside the study."""
    return str(beside(folder, name)) if ".py:" in name else name


def _by_name(options: dict[Any, Any]) -> dict[str, Any]:
    return {str(name).replace("-", "_"): value for name, value in options.items()}


def _source(entry: Any, folder: Path, where: str) -> Source:
    options = _by_name(entry) if isinstance(entry, dict) else {"path": entry}
    paths = options.pop("path", None)
    if not paths:
        raise InputError(f"A source in {where} has no `path`. Give it a file or a catalogue slug.")
    try:
        reading = ReadOptions.model_validate(options).relative_to(folder)
    except ValidationError as error:
        said = problems(error, ReadOptions.model_fields)
        raise InputError(f"Correct a source in {where}: {said}.") from None
    names = map(str, paths if isinstance(paths, list) else [paths])
    return Source(paths=tuple(_source_name(folder, name) for name in names), reading=reading)


def _source_name(folder: Path, name: str) -> str:
    path = beside(folder, name)
    return name if looks_like_slug(name) and not locate(path).exists() else str(path)
