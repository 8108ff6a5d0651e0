"""The answers that a panel's ratings give, in plain words."""

from collections.abc import Callable, Iterator, Sequence

from perspectivist.experiments.panel import on_labels, on_people, on_texts, wording
from perspectivist.experiments.panel.results import Panel, panels_of
from perspectivist.reporting.blocks import Block, Points, Text
from perspectivist.study.result import Run

# With more datasets than this, an answer sums them up.
MOST_SPELT_OUT = 3


def findings(run: Run) -> Iterator[Block]:
    """Each question about the labels, the people and the texts, with its answer."""
    panels = panels_of(run)
    several = len(panels) > 1
    question = "How good are the labels?"
    yield from _answer(question, panels, on_labels.of_one, on_labels.of_many, named=True)
    yield from _on_people([each for each in panels if each.has_people], named=several)
    question = "Which texts are contested?"
    yield from _answer(question, panels, on_texts.of_one, on_texts.of_many, named=several)


def _on_people(panels: Sequence[Panel], *, named: bool) -> Iterator[Block]:
    question = "Is anyone careless?"
    yield from _answer(question, panels, on_people.flags, on_people.all_flags, named=named)
    yield from on_people.flagged(panels)
    ordered = [each for each in panels if each.scale.has_order]
    question = "Does anyone rate higher or lower?"
    if all(wording.harsh_side(each.scale) for each in ordered):
        question = "Is anyone harsh or lenient?"
    yield from _answer(question, ordered, on_people.leanings, on_people.all_leanings, named=named)
    question = "Do some see things differently?"
    yield from _answer(question, panels, on_people.factions, on_people.all_factions, named=named)
    if len(panels) == 1 and len(panels[0].factions):
        yield Points(wording.factions(panels[0]))


def _answer(
    question: str,
    panels: Sequence[Panel],
    of_one: Callable[[Panel], str],
    of_many: Callable[[Sequence[Panel]], str],
    *,
    named: bool,
) -> Iterator[Block]:
    if not panels:
        return
    if len(panels) > MOST_SPELT_OUT:
        answers = [of_many(panels)]
    elif named:
        answers = [f"On “{each.title}”, {of_one(each)}" for each in panels]
    else:
        answers = [of_one(each) for each in panels]
    yield Text(question, "heading")
    yield from (Text(wording.sentence(each), "lead") for each in answers)
