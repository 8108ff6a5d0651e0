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
    """An analysis's outputs, with the column `pseudonym` in any profiles among them."""
    if PROFILES not in outputs:
        return {**outputs}
    table = outputs[PROFILES].copy()
    table.insert(
        2, "pseudonym", table["annotator"].map(pseudonyms(folder, manifest, table["annotator"]))
    )
    return {**outputs, PROFILES: table}
