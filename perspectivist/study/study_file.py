"""Reading a study from a YAML file."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from perspectivist.errors import InputError, problems, quote
from perspectivist.io.paths import beside, is_address, local_copy, locate
from perspectivist.readers.options import ReadOptions
from perspectivist.study.config import PAPER, Settings, Source, looks_like_slug


def read_study(path: Path) -> Settings:
    """Read a study's YAML file. Its paths are relative to the folder that holds it."""
    name = quote(locate(path) if is_address(path) else path)
    try:
        content = yaml.safe_load(local_copy(path).read_bytes())
    except OSError as error:
        raise InputError(
            f"Cannot read the study {name}: {error.strerror}. --study takes {PAPER} or a YAML file."
        ) from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"Correct the YAML of {name}: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise InputError(f"{name} holds no options. Write them by name, as in `sources: [a.csv]`.")
    folder, values = beside(Path.cwd(), path).parent, _by_name(content)
    entries = values.get("sources") or []
    entries = entries if isinstance(entries, list) else [entries]
    values["sources"] = [_source(entry, folder, name) for entry in entries]
    for option in ("out", "data_dir", "cluster"):
        if isinstance(values.get(option), str):
            values[option] = beside(folder, values[option])
    settings = Settings.of(values, name)
    # A plug-in's file, too, lies beside the study.
    named = [
        str(beside(folder, n)) if ".py:" in n else n for n in map(str, settings.algorithms or ())
    ]
    return settings.model_copy(update={"algorithms": tuple(named)}) if named else settings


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
