"""What `score` is given, as a table for each dataset."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from perspectivist.analyses.scoring.matching import by_dataset
from perspectivist.analyses.scoring.submissions import tables_of
from perspectivist.errors import InputError
from perspectivist.evaluation.dev import REFIT_ON_DEV
from perspectivist.io.paths import local_copy
from perspectivist.readers.formats.load import load_table
from perspectivist.readers.submissions import read_submission
from perspectivist.readers.table import Table
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import Manifest

_ASKED = "asked.jsonl"


@dataclass(frozen=True, eq=False)
class OutsideAnswers:
    """A model's answers, and what the user says of them.

    Attributes:
        source: A table, a file, a folder, or a list of those.
        test: The test files whose order a submission follows, if not those that the run read.
        refit_on_dev: Whether the model learnt from a dev part, if not as a column says.
    """

    source: Any
    test: Sequence[Any] = ()
    refit_on_dev: bool | None = None

    def by_dataset(
        self, manifest: Manifest, folder: RunFolder
    ) -> tuple[dict[str, Table], list[str]]:
        """The rows for each dataset that they are about, and notes on what is left unscored."""
        if files := read_submission(self.source):
            tables, notes = tables_of(files, manifest, folder, self.test)
        elif self.test:
            raise InputError(
                "--test gives the order of LeWiDi's files, and these are none. Drop it."
            )
        else:
            tables, notes = by_dataset(load_table(_answered(self.source)), manifest), []
        return {name: self._with_dev_rule(table) for name, table in tables.items()}, notes

    def _with_dev_rule(self, table: Table) -> Table:
        if self.refit_on_dev is None:
            return table
        said = pa.repeat("yes" if self.refit_on_dev else "no", len(table))
        return table.with_columns({REFIT_ON_DEV: said}, filter(None, [table.find(REFIT_ON_DEV)]))


def _answered(source: Any) -> Any:
    """Of a folder that `tasks` wrote, only the rows that were asked, and not the known ratings."""
    places = source if isinstance(source, list | tuple) else [source]
    if len(places) != 1 or not isinstance(places[0], str | os.PathLike):
        return source
    return sorted(local_copy(places[0]).rglob(_ASKED)) or source
