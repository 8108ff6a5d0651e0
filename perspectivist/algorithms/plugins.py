"""Loading an algorithm's class from a file, a module or an installed package."""

import sys
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import blake2b
from importlib import import_module, invalidate_caches
from importlib.metadata import entry_points
from importlib.util import cache_from_source
from pathlib import Path
from types import ModuleType
from typing import Any

from perspectivist.algorithms.source_digest import imports_of, is_library
from perspectivist.errors import PerspectivistError, quote, suggestion
from perspectivist.io.paths import is_address, local_copy, locate

ENTRY_POINTS = "perspectivist.algorithms"

# The file and the content of modules, by their names.
Sources = dict[str, tuple[Path, bytes]]

# The entry of `sys.path` and the neighbours of the plug-in file that was loaded last.
_exposed: tuple[str | None, Sources] = None, {}


class PluginError(PerspectivistError):
    """An algorithm's class cannot be loaded."""


@dataclass(frozen=True)
class Locator:
    """A class in an importable module, or in a file.

    Attributes:
        source: The file's content. It travels with the locator, since a worker may lack the file.
        neighbours: The modules that the file imports from its own folder.
    """

    module: str
    name: str
    source: bytes | None = field(default=None, repr=False)
    neighbours: Sources = field(default_factory=dict, repr=False)

    @classmethod
    def parse(cls, reference: str) -> "Locator":
        """Read `package.module:Class` or `file.py:Class`. The file may be in a bucket."""
        module, _, name = reference.rpartition(":")
        if not module.endswith(".py"):
            return cls(module, name)
        path = local_copy(module).absolute()
        source = path.read_bytes() if path.is_file() else None
        if is_address(module):
            return cls(str(locate(module)), name, source)
        return cls(str(path), name, source, _neighbours(path.parent, source or b""))

    @property
    def digest(self) -> str:
        """A hash of the file and its neighbours. Empty for a module."""
        sources = [self.source or b"", *(source for _, source in self.neighbours.values())]
        return "" if self.source is None else blake2b(b"".join(sources), digest_size=8).hexdigest()

    @property
    def stands_alone(self) -> bool:
        """Whether it is a file that imports only libraries, so that `digest` covers its code."""
        return self.source is not None and all(map(is_library, imports_of(self.source)))

    @property
    def loaded(self) -> dict[str, bytes]:
        """The source that the file and its neighbours are run from, by the module's name."""
        if self.source is None:
            return {}
        neighbours = {name: source for name, (_, source) in self.neighbours.items()}
        return {self._module_name: self.source, **neighbours}

    @property
    def _module_name(self) -> str:
        return f"_perspectivist_plugin_{self.digest}"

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
        self._expose_neighbours()
        name = self._module_name
        if name not in sys.modules:
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = self.module
            try:
                exec(compile(source, self.module, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]

    def _expose_neighbours(self) -> None:
        """Make imports find this file's neighbours as they are now, not as they were imported."""
        global _exposed
        folder, (entry, earlier) = str(Path(self.module).parent), _exposed
        if is_address(self.module) or (_exposed == (folder, self.neighbours) and entry in sys.path):
            return
        _exposed = folder, self.neighbours
        # Last, so that neighbours hide no installed package.
        sys.path[:] = [*(each for each in sys.path if each is not entry), folder]
        for name, (file, _) in (earlier | self.neighbours).items():
            sys.modules.pop(name, None)
            # Python takes bytecode for current if the size and the second of the edit agree.
            with suppress(OSError):
                Path(cache_from_source(str(file))).unlink()
        invalidate_caches()


def installed() -> dict[str, Locator]:
    """The algorithms that installed packages declare, by the names of their entry points."""
    return {each.name: Locator(each.module, each.attr) for each in entry_points(group=ENTRY_POINTS)}


def _neighbours(folder: Path, source: bytes) -> Sources:
    """The modules in a folder that this source imports, directly or through one another."""
    found, names = Sources(), imports_of(source)
    for name in names:  # The list grows as modules are found.
        stem = folder.joinpath(*name.split("."))
        for file in (stem / "__init__.py", stem.with_suffix(".py")):
            if name not in found and file.is_file() and not is_library(name):
                found[name] = file, file.read_bytes()
                names += imports_of(found[name][1], ".".join(file.parent.relative_to(folder).parts))
    return found
