"""The questions that a report on judges answers, in order."""

from collections.abc import Iterable, Iterator

from perspectivist.reporting.blocks import Block, Points, Text, answered
from perspectivist.study.result import Run
from perspectivist.topics.judges import portraits, ranking, verdicts
from perspectivist.topics.judges.results import Results, results_of

_REPLACE, _SERVE = "May a judge replace a rater?", "Whom does it serve?"
_FINDS = "Which of the panel's answers does it find?"
_AGREES = "Does it agree with the humans as well as they do?"
_CONTESTED = "How does it fare on contested texts?"
_OF_PANELS = (_SERVE, _CONTESTED)
_ALONE = {_FINDS: "Which of the human's answers does it find?", _AGREES: "How well does it agree?"}
_MOST_DESCRIBED = 3


def findings(run: Run) -> Iterator[Block]:
    """The answers. Of several questions only the main ones: each has a section with the rest."""
    every = results_of(run)
    if len(every) == 1:
        yield from answers(every[0])
        return
    yield Text(_REPLACE, "heading")
    yield Points([f"{each.about['question']}: {verdicts.verdict(each)}" for each in every])
    panels = [each for each in every if not each.is_single]
    if panels:
        yield Text(_SERVE, "heading")
        yield Points([f"{e.about['question']}: {portraits.on_factions(e)}" for e in panels])


def answers(found: Results) -> Iterator[Block]:
    """Every finding about one question."""
    best = found.scored(_MOST_DESCRIBED)
    people = [*portraits.on_groups(found), *portraits.on_people(best)]
    leaning = "Is it harsh or lenient?"
    if found.is_exact:
        leaning = "Does it overuse an answer?"
    topics: dict[str, tuple[str, Iterable[str]]] = {
        _REPLACE: (verdicts.verdict(found), verdicts.on_each(found)),
        _FINDS: ("", verdicts.on_recall(best)),
        "Which answers could not be used as they are?": ("", verdicts.on_answers(found)),
        "Which judge is best?": (ranking.on_ranking(found), ranking.on_each_rival(found)),
        _AGREES: ("", verdicts.on_agreement(best)),
        _SERVE: (portraits.on_factions(found), people),
        _CONTESTED: ("", portraits.on_contested(best)),
        leaning: ("", portraits.on_leaning(best)),
        "Does the order of a pair sway it?": ("", portraits.on_position(found.scored())),
    }
    if found.is_single:
        # Nothing shows how well another human would do, or on which texts people differ.
        topics = {_ALONE.get(name, name): topics[name] for name in topics if name not in _OF_PANELS}
    for heading, (lead, details) in topics.items():
        yield from answered({heading: lead})
        points = [*details]
        if points and not lead:
            yield Text(heading, "heading")
        if points:
            yield Points(points)
    if len(found.scored().judges) > _MOST_DESCRIBED:
        some = f"Agreement and habits are given for the {_MOST_DESCRIBED} leading judges."
        yield Text(f"{some} The report's tables have all.", "muted")
