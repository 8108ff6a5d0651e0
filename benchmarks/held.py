"""The paper's datasets that a folder of raw files holds."""

from pathlib import Path

from perspectivist.data.ratings import Ratings
from perspectivist.study.config import Settings
from perspectivist.study.sources import gather_datasets


def held_datasets(data: Path) -> list[Ratings]:
    """Their uncleaned ratings."""
    return [*gather_datasets(Settings(study="paper", data_dir=data)).found.values()]
