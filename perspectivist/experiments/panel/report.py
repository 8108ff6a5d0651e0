"""The sections on a panel's agreement, its flagged annotators, its factions and its texts."""

from collections.abc import Iterator, Sequence

import pandas as pd

from perspectivist.experiments.panel import wording
from perspectivist.experiments.panel.findings import MOST_SPELT_OUT, findings
from perspectivist.experiments.panel.results import Panel, panels_of
from perspectivist.people.flags import FALSE_SHARE
from perspectivist.people.texts import BY_CHANCE, FACTIONS, KINDS, LEANINGS, UNCLEAR
from perspectivist.reporting.blocks import (
    ANNOTATOR,
    COUNT,
    SHARE,
    Block,
    Plot,
    Points,
    Quote,
    Quotes,
    Roster,
    Section,
    Table,
    Text,
    person,
    section,
)
from perspectivist.reporting.charts import Forest
from perspectivist.study.result import Run

__all__ = ["findings", "methods", "profiles", "sections"]

_MOST_QUOTED, _MOST_DRAWN, _EXTREMES = 12, 60, 10
_QUESTION = {"title": ("Question", "")}
_CAPTIONS = {
    FACTIONS: "Texts that divide the factions",
    LEANINGS: "Texts that divide those who usually rate higher from those who rate lower",
    UNCLEAR: "Texts whose votes differ most, and follow neither factions nor leanings",
}
_METHOD = (
    "We measured agreement by Krippendorff's α, with a 95% interval from 2,000 resamples of the "
    "texts. We then fitted a model in which everyone sees the texts alike, each with their own "
    "habits and closeness to the panel. An annotator was flagged as random or reversed if that "
    f"explained their answers better than honest rating, with at most {FALSE_SHARE:.0%} of flags "
    "expected to be wrong, and if they shared no view with others; and as constant if they kept "
    "to one answer on texts that called for another. Annotators who hardly ever differed, errors "
    "included, were flagged as copies and counted once. Leanings are offsets from the median "
    "annotator on the same texts, and were called clear at a false discovery rate of 5%. "
    "Factions were kept if the model's residuals were more alike within each side than across, "
    "on held-out texts if the residuals had chosen the sides, or if an eighth of the panel "
    "opposed the rest."
)


def sections(run: Run) -> Iterator[Section]:
    """The figures, tables and texts behind the findings. The table of everyone is `annotators`."""
    panels = panels_of(run)
    if not panels:
        return
    with_people = [each for each in panels if each.has_people]
    yield from section("labels", "How good the labels are", _agreement(panels))
    yield from section("flags", "Whose work is worth a look", _flags(with_people))
    yield from section("leanings", "Who rates higher or lower", _leanings(with_people))
    yield from section("factions", "Who sees things differently", _factions(with_people))
    yield from section("contested", "Contested texts", _contested(panels))
    if with_people:
        yield from section("annotators", "The annotators", _everyone(with_people))


def methods(run: Run) -> Iterator[Block]:
    """What was done, in the past tense."""
    if panels_of(run):
        yield Text(_METHOD, "quote")


def profiles(run: Run) -> pd.DataFrame:
    """A row for each `dataset` and `annotator`, with those of `wording.COLUMNS` that apply."""
    people = wording.in_words(panels_of(run))
    return people.reindex(
        columns=["dataset", "annotator", *people.columns.intersection([*wording.COLUMNS])]
    )


def _several(panels: Sequence[Panel]) -> dict[str, tuple[str, str]]:
    if len(panels) > 1:
        return _QUESTION
    return {}


def _agreement(panels: Sequence[Panel]) -> Iterator[Block]:
    about = pd.DataFrame([{**each.about, "title": each.title} for each in panels])
    known = about.dropna(subset="ci_low").sort_values("alpha", ascending=False)
    if len(known) > 1:
        drawn = known.tail(_MOST_DRAWN)
        chart = Forest([*drawn["title"]], {"α": drawn[["alpha", "ci_low", "ci_high"]]})
        caption = "Krippendorff's α for each question, with 95% intervals."
        if len(known) > len(drawn):
            caption += f" The lowest {_MOST_DRAWN} are shown."
        yield Plot("alpha", caption, chart)
    bounds = {"alpha": ("α", ".2f"), "ci_low": ("From", ".2f"), "ci_high": ("To", ".2f")}
    columns = (
        _QUESTION
        | bounds
        | {
            "same": ("Same answer", SHARE),
            "same_by_chance": ("By chance", SHARE),
            "kappa": ("Mean κ", ".2f"),
            "tau": ("Mean τ", ".2f"),
        }
    )
    caption = (
        "Krippendorff's α with its 95% interval, how often two raters of a text give the same "
        "answer, and the means over pairs of annotators of Cohen's κ and Kendall's τ."
    )
    yield Table.picked("label-quality", caption, about.dropna(axis=1, how="all"), columns)
    alphas = pd.concat(each.alphas.assign(title=each.title) for each in panels)
    if len(alphas) > len(panels):
        columns = _QUESTION | {"level": ("Level", "")} | bounds | {"items": ("Shared texts", COUNT)}
        caption = "Nominal α counts any difference, ordinal α ranks, and interval α squared gaps."
        yield Table.picked("alpha", caption, alphas, columns, "α at each level of measurement")


def _flags(panels: Sequence[Panel]) -> Iterator[Block]:
    rows = [
        {"annotator": who.annotator, "title": each.title, "flag": who.flag}
        | {"evidence": wording.sentence(wording.evidence(each, who))}
        for each in panels
        for who in each.flagged.itertuples()
    ]
    if rows:
        columns = {"annotator": (ANNOTATOR, "")} | _several(panels)
        columns |= {"flag": ("Answers look", ""), "evidence": ("Evidence", "")}
        caption = (
            f"Reasons to look, not proof: up to {FALSE_SHARE:.0%} of flags are expected to be "
            "wrong. Someone alone in their view can look random, and a misread scale looks "
            "reversed."
        )
        yield Roster(Table.picked("flagged", caption, pd.DataFrame(rows), columns))


def _leanings(panels: Sequence[Panel]) -> Iterator[Block]:
    if len(panels) > MOST_SPELT_OUT:
        return
    for n, panel in enumerate(panels):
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
            f"{panel.about['least_leaning']:.2g}.{towards}{some}"
        )
        yield Plot(f"leanings-{n + 1}", caption, chart)


def _factions(panels: Sequence[Panel]) -> Iterator[Block]:
    split = [each for each in panels if len(each.factions)]
    for n, panel in enumerate(split[:_MOST_QUOTED]):
        if len(panels) > 1:
            yield Text(panel.title, "heading")
        yield Points(wording.factions(panel))
        yield from _quotes(panel, FACTIONS, n, fold=len(split) > MOST_SPELT_OUT)
    if len(split) > _MOST_QUOTED:
        yield Text(
            "The factions of the other questions are in annotator_profiles.parquet.", "muted"
        )


def _contested(panels: Sequence[Panel]) -> Iterator[Block]:
    yield Text(
        "A text is agreed if three in four of its votes are the same, or within a quarter of the "
        "scale. Otherwise it is divided if factions or leanings explain half of their variance, "
        "and unclear if not. A faction that dissents also makes it divided. A kind describes "
        "the votes: with few of them, a clear text often looks unclear by chance. "
        "texts.parquet has all.",
        "muted",
    )
    if len(panels) > 1:
        counts = pd.DataFrame([{**each.about, "title": each.title} for each in panels])
        columns = _QUESTION | {kind: (kind.capitalize(), COUNT) for kind in KINDS}
        columns |= {BY_CHANCE: ("Unclear by chance", COUNT)}
        yield Table.picked("text-kinds", "Texts of each kind.", counts, columns)
    worst = sorted(panels, key=lambda each: each.about["alpha"])[:_MOST_QUOTED]
    for n, panel in enumerate(each for each in panels if each in worst):
        for kind in (LEANINGS, UNCLEAR):
            yield from _quotes(panel, kind, n, fold=len(panels) > 1)
    if len(panels) > len(worst):
        yield Text(f"Texts are quoted for the {len(worst)} questions with the lowest α.", "muted")


def _quotes(panel: Panel, kind: str, n: int, *, fold: bool) -> Iterator[Block]:
    if panel.votes.empty:
        return
    quotes = [
        Quote(
            rows["text"].iloc[0] or f"Item {item}",
            {
                str(voters): dict(zip(own["label"], own["count"], strict=True))
                for voters, own in rows.groupby("voters", sort=False)
            },
        )
        for item, rows in panel.votes[panel.votes["kind"] == kind].groupby("item", sort=False)
    ]
    caption = f"{_CAPTIONS[kind]}, on “{panel.title}”"
    folded = ""
    if fold:
        folded = caption
    yield Quotes(f"{kind}-texts-{n + 1}", f"{caption}.", quotes, folded)


def _everyone(panels: Sequence[Panel]) -> Iterator[Block]:
    columns = {"annotator": (ANNOTATOR, "")} | _several(panels) | {"ratings": ("Ratings", COUNT)}
    people = wording.in_words(panels)
    yield Roster(Table.picked("annotators", "Every annotator.", people, columns | wording.COLUMNS))
    yield Points(wording.MEANINGS, "What the columns mean")
