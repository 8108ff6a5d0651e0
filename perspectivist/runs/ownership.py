"""Which of the files in a run folder we wrote, and which are the user's or were edited by them."""

import json
import re
from contextlib import suppress
from functools import cached_property

from perspectivist.io.authorship import Checksums, is_as_written, is_cut_short, kind_of
from perspectivist.io.paths import Location, local_copy

REPORT, PSEUDONYMS = "report.html", "pseudonyms.csv"
WRITTEN = ".written.perspectivist"
# Earlier releases listed a report's figures and tables here, without checksums.
EXPORTED = "figures/.exported.json"

_OF_A_REPORT = re.compile(r"(figures|tables|lists)/[^/]+")
# What gives away our text files where no checksum was kept.
_SIGNATURES = {
    REPORT: rb"<title>.* perspectivist</title>",
    PSEUDONYMS: rb"\A(\xef\xbb\xbf)?pseudonym,annotator\r?\n",
    "summary.json": rb'"regression":',
    "metrics.csv": rb"\A(\xef\xbb\xbf)?dataset,algorithm,metric,value,ci_low,ci_high\r?\n",
}
_TWINS = {"tables": (".tex", ".csv"), "figures": (".pdf", ".svg")}


class Ownership:
    """A run folder's records of what we wrote, as they are at one moment."""

    def __init__(self, folder: Location) -> None:
        self._folder = folder
        self.checksums = Checksums(folder / WRITTEN)

    def is_ours(self, name: str) -> bool:
        """Whether the run wrote this file, and it is unedited as far as can be told."""
        file = self._folder / name
        if not file.is_file():
            return False
        if name.endswith(".parquet"):
            table = local_copy(file)
            return is_cut_short(table) or (is_as_written(table) and not kind_of(table))
        content = file.read_bytes()
        if name in self.checksums.known:
            return not content or self.checksums.match(name, content)
        if name in _SIGNATURES:
            return bool(re.search(_SIGNATURES[name], content))
        return name in self._unchecked_exports

    def report_files(self) -> list[str]:
        """The files of the current report that are there, including any that were edited."""
        recorded = [
            name
            for name in self.checksums.known
            if name in (REPORT, PSEUDONYMS) or _OF_A_REPORT.fullmatch(name)
        ]
        recognised = [name for name in (REPORT, PSEUDONYMS) if self.is_ours(name)]
        names = dict.fromkeys([*recorded, *recognised, *self._unchecked_exports])
        return [name for name in names if (self._folder / name).exists()]

    @cached_property
    def _unchecked_exports(self) -> list[str]:
        """The figures and tables of a report that an earlier release wrote."""
        with suppress(FileNotFoundError, NotADirectoryError):
            listed = json.loads((self._folder / EXPORTED).read_bytes())
            return [name for name in listed if _OF_A_REPORT.fullmatch(name)]
        if REPORT in self.checksums.known or not self.is_ours(REPORT):
            return []
        # The first releases kept no list, and wrote each table and figure in two formats.
        names = ["tables/annotators.csv", "tables/annotators-texts.csv"]
        for folder, (first, second) in _TWINS.items():
            for file in (self._folder / folder).glob(f"*{first}"):
                if file.with_suffix(second).exists():
                    names += [f"{folder}/{file.stem}{first}", f"{folder}/{file.stem}{second}"]
        return names
