"""The table of annotators' profiles, which holds their ids beside their pseudonyms."""

from collections.abc import Mapping
from typing import Any

from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import Manifest
from perspectivist.runs.pseudonyms import pseudonyms

PROFILES = "annotator_profiles"


def with_pseudonyms(
    outputs: Mapping[str, Any], folder: RunFolder, manifest: Manifest
) -> dict[str, Any]:
    """An analysis's outputs, with `pseudonym` in any profiles, and pseudonyms as their `copies`."""
    if PROFILES not in outputs:
        return {**outputs}
    table = outputs[PROFILES].copy()
    names = pseudonyms(folder, manifest, table["annotator"])
    table.insert(2, "pseudonym", table["annotator"].map(names))
    table["copies"] = table["copies"].map(names).astype("str")
    return {**outputs, PROFILES: table}
