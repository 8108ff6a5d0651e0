"""The works that reports cite."""

from collections.abc import Iterable, Iterator

from dashboards.document import Block, Points, Text
from perspectivist.catalog.registry import DATASETS
from perspectivist.data.origin import Origin

PAPER = (
    "Sivakumar, Samaddar, Mundada, Kaur, Gini et al. (2026), Who Do Perspectivist Models Predict "
    "Well?, arXiv 2610.22567"
)
PERSPECTIVES = (
    "Mieleszczenko-Kowszewicz et al. (2023), Capturing Human Perspectives in NLP: Questionnaires, "
    "Annotations, and Biases, 2nd Workshop on Perspectivist Approaches to NLP"
)
PREFERENCES = (
    "Agis Lerner, Dorner, Ash and Goel (2024), Whose Preferences? Differences in Fairness "
    "Preferences and Their Impact on the Fairness of AI Utilizing Human Feedback, ACL"
)


def cited(paragraph: str, works: Iterable[str], origins: Iterable[Origin]) -> Iterator[Block]:
    """A methods paragraph, with its references and the makers of any public dataset."""
    credits = [
        DATASETS[o.name].corpus.credit for o in origins if o.in_catalogue and o.name in DATASETS
    ]
    datasets = sorted({f"{each.citation}. Labelled by {each.labellers}" for each in credits})
    yield Text(paragraph, "quote")
    yield Points([f"{each}." for each in (*works, *datasets)])
