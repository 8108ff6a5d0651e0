"""For testing a model or a method: the conformance suite, its types, and simulated projects."""

from perspectivist.algorithms.protocol import AlgorithmUnavailableError, Context, Cost, Size
from perspectivist.data.ratings import Pairs
from perspectivist.testing.conformance import AlgorithmTests
from perspectivist.testing.projects.designs import DESIGNS, simulate_project
from perspectivist.testing.projects.project import Project
from perspectivist.testing.projects.scoring import broken_rules, score_labels

__all__ = [
    "DESIGNS",
    "AlgorithmTests",
    "AlgorithmUnavailableError",
    "Context",
    "Cost",
    "Pairs",
    "Project",
    "Size",
    "broken_rules",
    "score_labels",
    "simulate_project",
]
