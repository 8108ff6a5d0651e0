"""Write the two reference pages that come from the code: `python docs/generate.py`."""

import ast
import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from textwrap import dedent
from typing import Any

import perspectivist
from perspectivist.registry import ANALYSES, OTHER_ANALYSES
from perspectivist.runs.schema import Schema
from perspectivist.study.analysis import Analysis

REFERENCE = Path(__file__).parent / "reference"

_NOTICE = "<!-- Written by `python docs/generate.py`. Edit the code, and run that again. -->"
# Only the command line passes a `caller`.
_HIDDEN_PARAMETERS = ("self", "caller")
_LONGEST_SIGNATURE = 88
_SECTION = re.compile(r"^(Args|Keyword Args|Attributes|Returns|Raises):\n", re.MULTILINE)
_HEADINGS = {
    "Args": ("Argument", "Meaning"),
    "Keyword Args": ("Option", "Meaning"),
    "Attributes": ("Attribute", "Meaning"),
    "Raises": ("Raises", "When"),
}
_KINDS = {"text": "text", "number": "float", "count": "integer", "truth": "boolean"}

_ABOUT_API = """\
Everything that `import perspectivist` offers. [From Python](../guides/python.md) has examples.

| In a signature | Stands for |
| --- | --- |
| `Sources` | a path, a catalogue slug, a table such as a DataFrame, or `Ratings`; or a list |
| `PathLike` | a string or a `Path` |
| `Algorithms` | `"mean,bias"`, or a list of slugs, families, classes and `"file.py:Class"` |
| `Keywords` | the options of [`read`](#read) |"""

_ABOUT_TABLES = """\
Each table is `NAME.parquet` in the [run folder](run-folder.md), with exactly these columns. A
command writes all of its tables, even those without rows. The ones after the trials need a trial
that is done.

A figure that is undefined is null, as is an *optional* column where it does not apply.
A text that does not apply is null or empty. The tables
hold annotators' real ids and exact figures, so they are [private](../explanations/privacy.md).
[The glossary](glossary.md) explains the terms."""


def pages() -> dict[Path, str]:
    """Each generated page, with what it should hold."""
    return {
        REFERENCE / "api.md": _page("The Python interface", _api()),
        REFERENCE / "tables.md": _page("The tables of a run folder", _tables()),
    }


def _page(title: str, paragraphs: Iterable[str]) -> str:
    return "\n\n".join([f"# {title}", _NOTICE, *paragraphs]) + "\n"


def _api() -> Iterator[str]:
    names = sorted(perspectivist.__all__, key=lambda name: (name[0].isupper(), name))
    exported = {name: getattr(perspectivist, name) for name in names}
    yield _ABOUT_API
    yield _table(("Name", "Job"), ((_link(name), _summary(exported[name])) for name in names))
    for name, value in exported.items():
        yield f"## `{name}`" if inspect.isfunction(value) else f"## class `{name}`"
        if inspect.isfunction(value):
            yield _signature(name, value)
        yield from _docstring(value)
        if inspect.isclass(value):
            yield from _members(value)


def _members(owner: type[Any]) -> Iterator[str]:
    for name, member in vars(owner).items():
        is_attribute = isinstance(member, property | cached_property)
        if name.startswith("_") or not (is_attribute or inspect.isfunction(member)):
            continue
        yield f"### `{owner.__name__}.{name}`"
        if not is_attribute:
            yield _signature(name, member)
        yield from _docstring(member)


def _signature(name: str, function: Callable[..., Any]) -> str:
    """A function's signature, with its types as the source spells them and its defaults' values."""
    tree = ast.parse(dedent(inspect.getsource(function)))
    definition = next(node for node in tree.body if isinstance(node, ast.FunctionDef))
    types = {
        node.arg: ast.unparse(node.annotation)
        for node in ast.walk(definition.args)
        if isinstance(node, ast.arg) and node.annotation
    }
    parts: list[str] = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name in _HIDDEN_PARAMETERS:
            continue
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in parts:
            parts.append("*")
        part = f"{parameter.name}: {types[parameter.name]}"
        if parameter.kind is parameter.VAR_KEYWORD:
            part = f"**{part}"
        if parameter.default is not parameter.empty:
            part += f" = {parameter.default!r}"
        parts.append(part)
    returned = ast.unparse(definition.returns) if definition.returns else "None"
    signature = f"{name}({', '.join(parts)}) -> {returned}"
    if len(signature) > _LONGEST_SIGNATURE:
        lines = "".join(f"    {part},\n" for part in parts)
        signature = f"{name}(\n{lines}) -> {returned}"
    return f"```text\n{signature}\n```"


def _docstring(value: object) -> Iterator[str]:
    """The paragraphs of a docstring in Google's style."""
    opening, *sections = _SECTION.split(inspect.getdoc(value) or "")
    yield opening.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Returns":
            yield f"**Returns:** {_one_line(body)}"
            continue
        # An entry's further lines are indented.
        entries = (entry.partition(":") for entry in re.split(r"\n(?=\S)", dedent(body).strip()))
        rows = [
            (f"`{name}`", words) for name, _, words in entries if name not in _HIDDEN_PARAMETERS
        ]
        yield _table(_HEADINGS[title], rows)


def _summary(value: object) -> str:
    return (inspect.getdoc(value) or "").partition("\n")[0]


def _link(name: str) -> str:
    anchor = f"class-{name.lower()}" if name[0].isupper() else name
    return f"[`{name}`](#{anchor})"


def _tables() -> Iterator[str]:
    paths = ANALYSES | OTHER_ANALYSES
    analyses: dict[str, Analysis] = {name: resolve_name(path)() for name, path in paths.items()}
    commands: dict[Schema, list[str]] = {}
    for command, analysis in analyses.items():
        for output in analysis.outputs:
            if isinstance(output, Schema):
                commands.setdefault(output, []).append(f"`{command}`")

    yield _ABOUT_TABLES
    yield _table(
        ("Command", "From the ratings", "After the trials"),
        (
            (f"`{command}`", _listed(analysis.tables), _listed(analysis.trial_outputs))
            for command, analysis in analyses.items()
        ),
    )
    for schema in sorted(commands, key=lambda schema: schema.name):
        yield f"## `{schema.name}`"
        yield f"{schema.meaning} Written by {', '.join(commands[schema])}."
        yield _table(("Column", "Type", "Meaning"), _columns(schema))


def _columns(schema: Schema) -> Iterator[tuple[str, str, str]]:
    for name, column in schema.columns.items():
        kind = _KINDS[column.kind]
        if column.is_optional:
            kind += ", optional"
        yield f"`{name}`", kind, column.meaning


def _listed(outputs: Iterable[Schema | str]) -> str:
    return ", ".join(
        _link(output.name) if isinstance(output, Schema) else f"`{output}`" for output in outputs
    )


def _table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [headings, tuple("---" for _ in headings), *rows]
    cells = ([_one_line(cell).replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _one_line(words: str) -> str:
    return " ".join(words.split())


if __name__ == "__main__":
    for path, content in pages().items():
        path.write_text(content, encoding="utf-8")
