"""Does anyone rate higher or lower?"""

from collections.abc import Iterator, Sequence

import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.annotators.profiles import least_leaning
from perspectivist.reporting.blocks import Block, Plot, Section, person, section
from perspectivist.reporting.charts import Forest
from perspectivist.reporting.numbers import interval
from perspectivist.runs.tables.panel import PANELS
from perspectivist.stats.estimate import Estimate
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Method, Topic
from perspectivist.topics.panels import (
    MOST_SPELT_OUT,
    UNKNOWN,
    Panel,
    answer_over,
    not_drawn,
    panels_of,
    why_unknown,
    with_people,
)
from perspectivist.topics.profiles import Profile, direction, harsh_side, profiles_in

_EXTREMES = 10


class Leanings(Topic):
    """Who rates the same texts higher or lower than others. `Flags` stores each one's leaning."""

    name = "leanings"
    tables = (PANELS,)

    def measure(self, subject: Subject) -> Iterator[Output]:
        yield Rows.one(PANELS, {"least_leaning": least_leaning(subject.ratings)})

    def answer(self, run: Run) -> Iterator[Block]:
        every = panels_of(run)
        panels = [panel for panel in with_people(every) if panel.scale.has_order]
        question = "Does anyone rate higher or lower?"
        if all(harsh_side(panel.scale) for panel in panels):
            question = "Is anyone harsh or lenient?"
        return answer_over(question, panels, of_one, of_many, named=len(every) > 1)

    def sections(self, run: Run) -> Iterator[Section]:
        figures = _figures(with_people(panels_of(run)))
        return section("leanings", "Who rates higher or lower", figures)

    def method(self, run: Run) -> Method | None:
        if not any(panel.scale.has_order for panel in with_people(panels_of(run))):
            return None
        return Method(
            "Leanings are offsets from the median annotator on the same texts, and were called "
            "clear at a false discovery rate of 5%."
        )


def of_one(panel: Panel) -> str:
    """How many of one panel's annotators lean each way, and who leans most."""
    people, scale = panel.people.dropna(subset="leaning"), panel.scale
    if len(people) < 2:
        return why_unknown(panel.people)
    everyone = counted(len(people), "annotator")
    counts, extremes = list[str](), list[str]()
    for side, end in (("higher", scale.high), ("lower", scale.low)):
        own = people[people["leans"] == side]
        if own.empty:
            continue
        count = f"{len(own):,}"
        if not counts:
            count += f" of {everyone}"
        count += f" {_leaning_verb(panel, side, len(own))}"
        if scale.words:
            count += f" (towards “{scale.word(end)}”)"
        counts.append(count)
        who = next(profiles_in(own.loc[[own["leaning"].abs().idxmax()]]))
        extremes.append(f"{person(who.annotator)} {_how_far(panel, who)}")
    if not counts:
        return f"none of {everyone} clearly rates much higher or lower than the rest."
    return (
        f"{' and '.join(counts)}. Furthest from the typical annotator on the same texts, "
        f"{', and '.join(extremes)}."
    )


def _leaning_verb(panel: Panel, side: str, people: int) -> str:
    word = direction(panel.scale, side)
    singular, plural = f"is clearly {word}", f"are clearly {word}"
    if word == side:
        singular, plural = f"clearly rates {side}", f"clearly rate {side}"
    if people == 1:
        return singular
    return plural


def of_many(panels: Sequence[Panel]) -> str:
    """In how many panels anyone leans."""
    known = {panel.title: panel.people.dropna(subset="leaning") for panel in panels}
    shares = {title: (own["leans"] != "").mean() for title, own in known.items() if len(own)}
    if not shares:
        return UNKNOWN
    most = max(shares, key=shares.__getitem__)
    if not shares[most]:
        return "Nobody clearly rates higher or lower than the rest."
    return (
        f"On {sum(map(bool, shares.values()))} of {len(shares)} questions some clearly rate "
        f"higher or lower than the rest. They are commonest on “{most}”: {shares[most]:.0%} of "
        "its annotators."
    )


def _how_far(panel: Panel, who: Profile) -> str:
    """A leaning as in `rates 0.42 higher (95% interval 0.20 to 0.66)`."""
    size, comparison = Estimate(who.leaning, who.leaning_low, who.leaning_high), "more"
    if who.leans == "lower":
        size, comparison = size.scaled(-1), "less"
    scale = panel.scale
    # With two answers, a leaning is a share of the texts.
    if scale.width == 1 and panel.row["level"] == "nominal":
        points = size.scaled(100)
        return (
            f"says “{scale.word(scale.high)}” an estimated {points.value:.0f} percentage points "
            f"{comparison} often ({interval(points, '.0f')})"
        )
    return f"rates {size.value:.2f} {who.leans} ({interval(size)})"


def _figures(panels: Sequence[Panel]) -> Iterator[Block]:
    ordered = [panel for panel in panels if panel.scale.has_order]
    if len(ordered) > MOST_SPELT_OUT:
        yield not_drawn(len(ordered), "The table of annotators has each one's leaning.")
        return
    for n, panel in enumerate(ordered):
        people = panel.people.dropna(subset="leaning").drop(panel.flagged.index, errors="ignore")
        if not (people["leans"] != "").any():
            continue
        people, some = people.sort_values("leaning", ascending=False, kind="stable"), ""
        if len(people) > 2 * _EXTREMES:
            some = f" These are the {_EXTREMES} highest and lowest of {len(people):,}."
            people = pd.concat([people.head(_EXTREMES), people.tail(_EXTREMES)])
        scale, axis = panel.scale, "Leaning"
        towards = ""
        if scale.words:
            towards = f" Higher is towards “{scale.word(scale.high)}”."
        chart = Forest(
            [*map(person, people["annotator"])],
            {axis: people[["leaning", "leaning_low", "leaning_high"]]},
            clear={axis: [*(people["leans"] != "")]},
        )
        caption = (
            f"“{panel.title}”: how far from the typical annotator each one rates the same texts, "
            "with 95% intervals. Hollow marks could be chance, or are under "
            f"{panel.row['least_leaning']:.2g}.{towards}{some}"
        )
        yield Plot(f"leanings-{n + 1}", caption, chart)
