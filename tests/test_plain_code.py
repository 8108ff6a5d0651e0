"""An `if` is written where one is meant. `"s" * (n != 1)` evaluates its text even when it is unwanted."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = sorted(
    path
    for package in ("perspectivist", "ray_jobs", "dashboards")
    for path in (ROOT / package).rglob("*.py")
)
PREDICATE = re.compile(r"_?(is|has|are|can|may)_\w+|bool|any|all|isinstance|startswith|endswith")


def is_condition(node):
    match node:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.BoolOp():
            return any(map(is_condition, node.values))
        case ast.Call():
            return is_condition(node.func)
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return bool(PREDICATE.fullmatch(name))
    return False


def is_sequence(node):
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str)
    return isinstance(node, ast.List | ast.Tuple | ast.ListComp | ast.JoinedStr)


def is_hidden_if(node, parent):
    match node:
        case ast.BinOp(op=ast.Mult(), left=left, right=right):
            if not (is_condition(left) or is_condition(right)):
                return False
            # Elsewhere it may be an array times a mask, which is arithmetic.
            return (
                is_sequence(left)
                or is_sequence(right)
                or isinstance(parent, ast.FormattedValue | ast.Starred)
            )
        case ast.Subscript(value=ast.Tuple() | ast.List()):
            return is_condition(node.slice)
    return False


def hidden_ifs(source):
    nodes = ast.walk(ast.parse(source))
    return [
        child
        for parent in nodes
        for child in ast.iter_child_nodes(parent)
        if is_hidden_if(child, parent)
    ]


def test_the_source_has_no_conditional_written_as_arithmetic():
    found = [
        f"{path.relative_to(ROOT)}:{node.lineno}: {ast.unparse(node)}"
        for path in SOURCES
        for node in hidden_ifs(path.read_text())
    ]
    assert len(SOURCES) > 100
    assert not found


@pytest.mark.parametrize(
    "code",
    [
        '"s" * (n != 1)',
        "[note] * bool(x)",
        'f"{x}" * (not y)',
        'f"{hint * is_survey}"',
        '"%" * self.is_share',
        '("no", "yes")[a > b]',
        "[*notes * has_any]",
    ],
)
def test_the_check_finds_each_form(code):
    assert hidden_ifs(code)


@pytest.mark.parametrize("code", ['"-" * width', "[0] * len(rows)", "gradient * (hidden > 0)"])
def test_the_check_allows_repetition_and_masks(code):
    assert not hidden_ifs(code)
