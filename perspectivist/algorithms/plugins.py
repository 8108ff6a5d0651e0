"""Loading an algorithm's class from a file, a module or an installed package."""

import sys
from dataclasses import dataclass, field
from hashlib import blake2b
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from perspectivist.errors import PerspectivistError, quote, suggestion

ENTRY_POINTS = "perspectivist.algorithms"


class PluginError(PerspectivistError):
    """An algorithm's class cannot be loaded."""


@dataclass(frozen=True)
class Locator:
    """A class in an importable module, or in a file.

    A file's source travels with the locator, since a worker may not see the file.
    """

    module: str
    name: str
    source: bytes | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, reference: str) -> "Locator":
        """Read `package.module:Class` or `file.py:Class`."""
        module, _, name = reference.rpartition(":")
        if not module.endswith(".py"):
            return cls(module, name)
        path = Path(module).expanduser().absolute()
        return cls(str(path), name, path.read_bytes() if path.is_file() else None)

    @property
    def digest(self) -> str:
        """A hash of the file, so that editing it redoes its trials. Empty for a module."""
        return "" if self.source is None else blake2b(self.source, digest_size=8).hexdigest()

    def __call__(self) -> type[Any]:
        """Load the class.

        Raises:
            PluginError: If it cannot be imported, or is no algorithm.
        """
        names = vars(self._module())
        found = names.get(self.name)
        if not isinstance(found, type):
            classes = [name for name, value in names.items() if isinstance(value, type)]
            raise PluginError(
                f"{self.module} has no class {quote(self.name)}.{suggestion(self.name, classes)}"
            )
        if not all(callable(getattr(found, method, None)) for method in ("fit", "predict")):
            raise PluginError(f"Give {self.name} the methods fit(train, context), predict(pairs).")
        return found

    def _module(self) -> ModuleType:
        if self.source is None and self.module.endswith(".py"):
            raise PluginError(f"There is no file {self.module}. Check the path.")
        try:
            return import_module(self.module) if self.source is None else self._run(self.source)
        except (Exception, SystemExit) as error:
            raise PluginError(
                f"{self.module} fails to import: {type(error).__name__}: {error}"
            ) from error

    def _run(self, source: bytes) -> ModuleType:
        name = f"_perspectivist_plugin_{self.digest}"
        if name not in sys.modules:
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = self.module
            # Last, so that the file finds its neighbours but they hide no installed package.
            sys.path.append(str(Path(self.module).parent))
            try:
                exec(compile(source, self.module, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]


def installed() -> dict[str, Locator]:
    """The algorithms that installed packages declare, by the names of their entry points."""
    return {each.name: Locator(each.module, each.attr) for each in entry_points(group=ENTRY_POINTS)}
