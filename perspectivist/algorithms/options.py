"""Validating an algorithm's options, which the command line gives as strings."""

import json
import shlex
from collections.abc import Mapping
from contextlib import suppress
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import yaml
from pydantic import BaseModel, ValidationError

from perspectivist.algorithms.protocol import NoOptions
from perspectivist.errors import InputError, listing, problems, quote, suggestion


def schema_of(algorithm: type[Any]) -> type[BaseModel]:
    """The pydantic model of an algorithm's options."""
    schema = getattr(algorithm, "Config", NoOptions)
    if not (isinstance(schema, type) and issubclass(schema, BaseModel)):
        raise InputError(f"Make {algorithm.__name__}.Config a pydantic model, or remove it.")
    return schema


def validated(
    schema: type[BaseModel], values: Mapping[str, Any], slug: str, set_for: Mapping[str, str]
) -> BaseModel:
    """An algorithm's config.

    Args:
        schema: The model of its options.
        values: The options that the user set.
        slug: The algorithm's name.
        set_for: The slug or family that each option was set for, if not this slug.

    Raises:
        InputError: If an option is unknown or missing, or its value does not fit.
    """
    fields = schema.model_fields
    for name in (name for name in values if name not in fields):
        raise InputError(
            f"{slug} has no option {quote(name)}.{suggestion(name, fields)} "
            + (f"Its options are {listing(fields)}." if fields else "It takes no options.")
        )
    given = {name: _parsed(value, fields[name].annotation) for name, value in values.items()}
    try:
        return schema.model_validate(given, by_alias=False, by_name=True)
    except ValidationError as error:
        wrong = dict.fromkeys(str(each["loc"][0]) for each in error.errors() if each["loc"])
        remedies = "".join(_remedy(schema, name, set_for.get(name, slug)) for name in wrong)
        message = f"Correct the options of {slug}: {problems(error)}"
        if not message.endswith("?"):
            message += "."
        raise InputError(message + remedies) from None


def whole_options(schema: type[BaseModel]) -> set[str]:
    """The options that take whole numbers, or lists of them, and no fractions."""
    types = {name: _inner_types(field.annotation) for name, field in schema.model_fields.items()}
    return {name for name, inner in types.items() if int in inner and float not in inner}


def _inner_types(annotation: Any) -> set[Any]:
    arguments = get_args(annotation)
    if get_origin(annotation) is Annotated:
        arguments = arguments[:1]
    return set().union(*map(_inner_types, arguments)) if arguments else {annotation}


def _parsed(value: Any, annotation: Any) -> Any:
    """Read `1,2`, `[1, 2]`, JSON objects and `none` where the option's type calls for them."""
    kinds = _kinds(annotation)
    is_list = bool(kinds & {tuple, list, set, frozenset})
    if not isinstance(value, str):
        return [value] if is_list and isinstance(value, int | float) else value
    if kinds & {str, Any}:
        return value
    text = value.strip()
    if NoneType in kinds and text.lower() in ("none", "null"):
        return None
    with suppress(ValueError, yaml.YAMLError):
        if text.startswith("{"):
            return json.loads(text)
        if is_list and text[:1] + text[-1:] in ("[]", "()"):
            # This loader leaves every item a string, for pydantic to read by the option's type.
            return yaml.load(f"[{text[1:-1]}]", yaml.BaseLoader)
    return [item.strip() for item in text.split(",") if item] if is_list else value


def _kinds(annotation: Any) -> set[Any]:
    """The outermost types that an annotation allows."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType, Annotated):
        return set().union(*map(_kinds, arguments[:1] if origin is Annotated else arguments))
    return {origin or annotation}


def _remedy(schema: type[BaseModel], name: str, target: str) -> str:
    field = schema.model_fields[name]
    if field.is_required():
        return f" Give it as `--set {target}.{name}=VALUE`."
    default = schema.model_construct().model_dump(mode="json", include={name}).get(name)
    if default is None and str in _kinds(field.annotation):
        return ""
    items = default if isinstance(default, list) else [default]
    written = ",".join(each if isinstance(each, str) else json.dumps(each) for each in items)
    return f" For its default, write `--set {shlex.quote(f'{target}.{name}={written}')}`."
