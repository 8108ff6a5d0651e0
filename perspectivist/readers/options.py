"""The options wherever a file is read. Light to import: the command line's help needs it."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import BeforeValidator, Field, ValidationError

from perspectivist.data.scale import Scale
from perspectivist.errors import InputError, problems, quote
from perspectivist.io.paths import beside
from perspectivist.records import Record

SKIP = "skip"
CATEGORIES = "categories"
NO_BATCHES = "none"
# In place of a column's name: the one that is called `split`, which the user did not name.
PLAIN_SPLIT = "@split"
_FILE_NAME = re.compile(r".+\.(csv|tsv|txt|xls[xm]?|ods|parquet|jsonl?|gz|zip)", re.IGNORECASE)
_LABEL = re.compile(rf"(.+?)=\s*([-+]?(?:\d+\.?\d*|\.\d+)|{SKIP})\s*(?:,|$)", re.DOTALL)


def _as_text(value: Any) -> Any:
    """A number or boolean as text, since YAML reads `2024` and `yes` as such."""
    return str(value).lower() if isinstance(value, int | float) else value


def _names(value: Any) -> Any:
    if isinstance(value, str) or not isinstance(value, Iterable):
        value = [] if value is None else [value]
    return tuple(map(_as_text, value))


def _conditions(value: Any) -> Any:
    if isinstance(value, Mapping):
        return [f"{column}={one}" for column, some in value.items() for one in _names(some)]
    return _names(value)


def _labels(value: Any) -> Any:
    if value is None:
        return {}
    if isinstance(value, Mapping):
        return {_as_text(word): None if to == SKIP else to for word, to in value.items()}
    parts = [str(part) for part in _names(value)]
    # Words without numbers count from 0, also beside `--labels unsure=skip`.
    ordered = [part for part in parts if "=" not in part]
    ordered = ordered[0].split(",") if len(ordered) == 1 else ordered
    ranked = (f"{word}={rank}" for rank, word in enumerate(ordered))
    written = ",".join([*ranked, *(part for part in parts if "=" in part)])
    pairs = [(word.strip(), to) for word, to in _LABEL.findall(written)]
    if _LABEL.sub("", written) or len(dict(pairs)) != len(set(pairs)):
        raise InputError(
            f"{quote(','.join(parts))} does not give each label one number. Write, for example, "
            f"--labels no=0,yes=1,unsure={SKIP}"
        )
    return _labels(dict(pairs))


def _scale(value: Any) -> Any:
    """An ordered scale becomes its bounds, and one of another kind `KIND:LOW:HIGH`."""
    if isinstance(value, int | float):
        raise ValueError('write it in quotes, as "1:5", or as [1, 5]: YAML reads 1:5 as a number')
    if isinstance(value, str) and value.strip().lower().partition(":")[0] == CATEGORIES:
        return CATEGORIES
    scale = Scale.parse(value) if isinstance(value, str) else value
    if not isinstance(scale, Scale):
        return value
    if scale.kind == CATEGORIES:
        return CATEGORIES
    bounds = scale.low, scale.high
    return bounds if scale.kind == Scale.kind else ":".join(map(str, (scale.kind, *bounds)))


def _column_or_file(value: Any) -> Any:
    """A path, if the value is one or ends like a table's file. Otherwise a column's name."""
    if isinstance(value, os.PathLike) or (isinstance(value, str) and _FILE_NAME.fullmatch(value)):
        return Path(value)
    return _as_text(value)


Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
Name = Annotated[str | None, BeforeValidator(_as_text)]


class Keywords(TypedDict, total=False):
    """The keyword arguments of `read` and `read_all`."""

    text: str | Sequence[str]
    annotator: str | Sequence[str]
    rating: str | Sequence[str]
    labels: str | Sequence[str] | Mapping[Any, float | None]
    scale: str | tuple[float, float]
    format: str
    sheet: str | int
    where: str | Sequence[str] | Mapping[str, Any]
    time: str
    batch: str
    gold: str | os.PathLike[str]
    seconds: str
    attributes: str | os.PathLike[str]
    attribute: str | Sequence[str]
    item: str
    texts: str | os.PathLike[str]
    question: str
    sides: Sequence[str]
    ignore: str | Sequence[str]
    blank: Literal["nothing", "missing"]
    encoding: str
    dates: Literal["day-first", "month-first"]
    split_column: str
    test: str | os.PathLike[str]
    dev: str | os.PathLike[str]


class ReadOptions(Record):
    """How to read a source. `perspectivist.read` describes each option."""

    text: Names = ()
    annotator: Names = ()
    rating: Names = ()
    labels: Annotated[dict[str, float | None], BeforeValidator(_labels)] = {}  # noqa: RUF012
    scale: Annotated[tuple[float, float] | str | None, BeforeValidator(_scale)] = None
    format: str | None = None
    sheet: Name = None
    where: Annotated[tuple[str, ...], BeforeValidator(_conditions)] = ()
    time: Name = None
    batch: Name = None
    gold: Annotated[Path | str | None, BeforeValidator(_column_or_file)] = None
    seconds: Name = None
    attributes: Path | None = None
    attribute: Names = ()
    item: Name = None
    texts: Path | None = None
    question: Name = None
    sides: Names = ()
    ignore: Names = ()
    blank: Literal["nothing", "missing"] | None = None
    encoding: str | None = None
    dates: Literal["day-first", "month-first"] | None = None
    split_column: Name = None
    test: Path | None = None
    dev: Path | None = None
    # Further columns that a command wants beside each rating, by what it calls them.
    carried: dict[str, str] = Field(default_factory=dict, exclude=True)
    # The column of each of a text's fields, where they are not simply the columns of the text.
    fields: dict[str, str] = Field(default_factory=dict, exclude=True)
    # The questions that a converted file holds as categories, with their words in order.
    categories: dict[str, tuple[str, ...]] = Field(default_factory=dict, exclude=True)
    # The batches of a converted file, from the first to the last.
    batch_order: tuple[str, ...] = Field(default=(), exclude=True)
    # Whether the gold is that of a converted file, which has it in every row that it applies to.
    is_gold_converted: bool = Field(default=False, exclude=True)
    # Patterns for the annotators who are model judges, and whose answers are no ratings.
    judges: Names = Field(default=(), exclude=True)
    # Whether a file of features goes with this one. `ignore` may then name only columns of that.
    beside_features: bool = Field(default=False, exclude=True)
    # The words for the first side, a tie and the second, once preferences have become 0, 1 and 2.
    preferences: tuple[str, ...] = Field(default=(), exclude=True)

    @classmethod
    def checked(cls, **options: Any) -> Self:
        """Validate options as a user gave them.

        Raises:
            InputError: If one is unknown or malformed.
        """
        try:
            return cls(**options)
        except ValidationError as error:
            cause = error.errors()[0].get("ctx", {}).get("error")
            if isinstance(cause, InputError):
                raise cause from None
            raise InputError(f"Bad reading option. {problems(error)}.") from None

    def relative_to(self, folder: Path) -> Self:
        """These options, with the paths of their files resolved against a folder."""
        return self.model_copy(update={n: beside(folder, at) for n, at in self.files.items()})

    @property
    def files(self) -> dict[str, Path]:
        """The files that these options name, by the option."""
        named = {name: getattr(self, name) for name in ("attributes", "texts", "dev", "test")}
        if isinstance(self.gold, Path):
            named["gold"] = self.gold
        return {name: path for name, path in named.items() if path}

    @property
    def are_defaults(self) -> bool:
        """Whether the user gave no option."""
        return self == ReadOptions(beside_features=self.beside_features)

    @property
    def gives_split(self) -> bool:
        """Whether the ratings come with a split."""
        return bool(self.split_column or self.test or self.dev)

    def with_split(self) -> Self:
        """These options, reading the column called `split` unless they say which ratings test."""
        if self.split_column or self.test:
            return self
        return self.model_copy(update={"split_column": PLAIN_SPLIT})


def option(flag: str, *values: str) -> str:
    """A flag with each of these values, as it can be pasted into a shell."""
    return " ".join(f"{flag} {shlex.quote(value)}" for value in values)


def labels_option(labels: Mapping[str, float | None]) -> str:
    """`--labels` with these numbers, as it can be pasted into a shell."""
    pairs = (f"{word}={SKIP if to is None else f'{to:g}'}" for word, to in labels.items())
    # Inside an answer, `=1,` would end the label. A wide equals sign matches it too.
    return option("--labels", ",".join(re.sub("=(?=.*=)", "＝", each) for each in pairs))
