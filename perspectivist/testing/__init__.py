"""For people who write an algorithm: the types that it uses, and the conformance tests."""

from perspectivist.algorithms.protocol import AlgorithmUnavailableError, Context, Cost, Size
from perspectivist.data.ratings import Pairs
from perspectivist.testing.conformance import AlgorithmTests

__all__ = ["AlgorithmTests", "AlgorithmUnavailableError", "Context", "Cost", "Pairs", "Size"]
