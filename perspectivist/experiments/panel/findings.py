"""The answers that a panel's ratings give, in plain words."""

from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from perspectivist.annotators.flags import FLAGS, TOO_FEW
from perspectivist.annotators.texts import AGREED, DIVIDED, FEWEST_VOTES, KINDS, UNCLEAR
from perspectivist.errors import counted
from perspectivist.experiments.panel import wording
from perspectivist.experiments.panel.results import Panel, panels_of
from perspectivist.reporting.blocks import Block, Points, Text, person
from perspectivist.study.result import Run

# With more datasets than this, an answer sums them up.
MOST_SPELT_OUT = 3
# Krippendorff's own thresholds.
RELIABLE, TENTATIVE = 0.8, 0.667

_MOST_NAMED = 5
_TOO_FEW = f"there are {wording.TOO_LITTLE}."


def findings(run: Run) -> Iterator[Block]:
    """Each question about the labels, the people and the texts, with its answer."""
    if not (panels := panels_of(run)):
        return
    ordered = [each for each in panels if each.scale.has_order]
    several = len(panels) > 1
    yield from _answer("How good are the labels?", panels, _labels, _all_labels, named=True)
    yield from _answer("Is anyone careless?", panels, _flags, _all_flags, named=several)
    yield from _flagged(panels)
    known = ordered and all(wording.harsh_side(each.scale) for each in ordered)
    question = "Is anyone harsh or lenient?" if known else "Does anyone rate higher or lower?"
    yield from _answer(question, ordered, _leanings, _all_leanings, named=several)
    question = "Do some see things differently?"
    yield from _answer(question, panels, _factions, _all_factions, named=several)
    if not several and len(panels[0].factions):
        yield Points(wording.factions(panels[0]))
    yield from _answer("Which texts are contested?", panels, _texts, _all_texts, named=several)


def _answer(
    question: str,
    panels: Sequence[Panel],
    of_one: Callable[[Panel], str],
    of_many: Callable[[Sequence[Panel]], str],
    *,
    named: bool,
) -> Iterator[Block]:
    if len(panels) > MOST_SPELT_OUT:
        answers = [of_many(panels)]
    else:
        answers = [f"On “{each.title}”, " * named + of_one(each) for each in panels]
    yield from [Text(question, "heading")] * bool(answers)
    yield from (Text(wording.sentence(each), "lead") for each in answers)


def _alpha(about: pd.Series) -> str:
    bounds = f" (95% interval {about['ci_low']:z.2f} to {about['ci_high']:z.2f})"
    return f"{about['alpha']:z.2f}" + bounds * pd.notna(about["ci_low"])


def _labels(panel: Panel) -> str:
    about = panel.about
    if pd.isna(about["ci_low"]):
        return _TOO_FEW
    if about["ci_low"] >= RELIABLE:
        verdict = "the annotators agree well, so a single rating is a dependable label"
    elif about["ci_high"] < TENTATIVE:
        verdict = "a single rating is not a dependable label"
    elif about["ci_low"] >= TENTATIVE:
        verdict = "a single rating is a fair label"
    else:
        verdict = "a single rating may or may not be dependable"
    said = (
        f"{verdict}. Krippendorff's {about['level']} α is {_alpha(about)}, where 0 is chance, 1 is "
        f"perfect and {RELIABLE} is usually asked for."
    )
    if pd.notna(about["same"]):
        said += (
            f" Two raters of a text give the same answer {about['same']:.0%} of the time, against "
            f"{about['same_by_chance']:.0%} by chance."
        )
    if about["alpha_unflagged"] - about["alpha"] >= 0.015:
        said += f" Without the flagged annotators, α is {about['alpha_unflagged']:z.2f}."
    return said


def _all_labels(panels: Sequence[Panel]) -> str:
    known = [each for each in panels if pd.notna(each.about["ci_low"])]
    if not known:
        return _TOO_FEW
    low, high = (pick(known, key=lambda each: each.about["alpha"]) for pick in (min, max))
    weak = sum(each.about["ci_high"] < TENTATIVE for each in known)
    return (
        f"Krippendorff's α, for which 0 is chance and 1 is perfect, runs from {_alpha(low.about)} "
        f"on “{low.title}” to {_alpha(high.about)} on “{high.title}”. On {weak} of {len(known)} "
        f"it is clearly below {TENTATIVE}, so that a single rating is not a dependable label."
    )


def _flag_counts(flags: pd.Series, unit: str) -> str:
    counts = flags.value_counts()
    judged, unknown = len(flags) - counts.get(TOO_FEW, 0), counts.get(TOO_FEW, 0)
    if not judged:
        return _TOO_FEW
    rest = f" For another {unknown:,} there are {wording.TOO_LITTLE}." * bool(unknown)
    if not (found := {flag: counts[flag] for flag in FLAGS if flag in counts}):
        return f"none of {counted(judged, unit)} shows constant, random or reversed answers.{rest}"
    kinds = ", ".join(f"{n:,} {flag}" for flag, n in found.items())
    return (
        f"the work of {sum(found.values()):,} of {counted(judged, unit)} is worth a look "
        f"({kinds}). That is no proof: read their answers before you act.{rest}"
    )


def _flags(panel: Panel) -> str:
    return _flag_counts(panel.people["flag"], "annotator")


def _all_flags(panels: Sequence[Panel]) -> str:
    flags = pd.concat(each.people["flag"] for each in panels)
    return f"Over {len(panels)} questions, {_flag_counts(flags, 'annotator–question pair')}"


def _flagged(panels: Sequence[Panel]) -> Iterator[Block]:
    found = [(each, who) for each in panels for who in each.flagged[:_MOST_NAMED].itertuples()]
    found.sort(key=lambda pair: -pair[1].ratings)
    points = [
        f"{person(who.annotator)}{f', on “{each.title}”,' * (len(panels) > 1)} "
        f"{wording.evidence(each, who)}."
        for each, who in found[:_MOST_NAMED]
    ]
    if rest := sum(len(each.flagged) for each in panels) - len(points):
        points.append(f"{rest:,} more are in the report, and in annotator_profiles.parquet.")
    yield from [Points(points)] * bool(points)


def _leanings(panel: Panel) -> str:
    people, scale = panel.people.dropna(subset="leaning"), panel.scale
    if people.empty:
        return _TOO_FEW
    sides = {side: people[people["leans"] == side] for side in ("higher", "lower")}
    everyone = counted(len(people), "annotator")
    if all(each.empty for each in sides.values()):
        return f"none of {everyone} clearly rates much higher or lower than the rest."
    counts, extremes = [], []
    for (side, own), end in zip(sides.items(), (scale.high, scale.low), strict=True):
        if len(own):
            word, one = wording.direction(scale, side), len(own) == 1
            how = f"rate{'s' * one} {side}" if word == side else f"{'is' if one else 'are'} {word}"
            towards = f" (towards “{scale.word(end)}”)" * bool(scale.words)
            counts.append(f"{len(own):,} {f'of {everyone} ' * (not counts)}clearly {how}{towards}")
            who = next(own.loc[[own["leaning"].abs().idxmax()]].itertuples())
            extremes.append(f"{person(who.annotator)} {wording.leaning(scale, who)}")
    return (
        f"{' and '.join(counts)}. Furthest from the typical annotator on the same texts, "
        f"{', and '.join(extremes)}."
    )


def _all_leanings(panels: Sequence[Panel]) -> str:
    shares = {
        each.title: (known["leans"] != "").mean()
        for each in panels
        if len(known := each.people.dropna(subset="leaning"))
    }
    if not shares:
        return _TOO_FEW
    if not shares[most := max(shares, key=shares.__getitem__)]:
        return "Nobody clearly rates higher or lower than the rest."
    return (
        f"On {sum(map(bool, shares.values()))} of {len(shares)} questions some clearly rate "
        f"higher or lower than the rest. They are commonest on “{most}”: {shares[most]:.0%} of "
        "its annotators."
    )


def _factions(panel: Panel) -> str:
    about, sizes = panel.about, panel.factions
    if sizes.empty:
        if pd.isna(about["division_p"]):
            return "there are too few annotators or shared ratings to tell."
        return (
            "no factions were found: beyond their leanings and their noise, no group clearly parts "
            "from the rest on the same texts. A weak or small one could be missed."
        )
    *larger, last = (f"{each:,}" for each in sizes)
    said = f"there are {len(sizes)} factions, of {', '.join(larger)} and {last} annotators"
    unplaced = len(panel.people) - sizes.sum()
    said += f"; {unplaced:,} more cannot be placed." if unplaced else "."
    if about["are_opposed"]:
        return said + (
            " The answers of one fall as the other's rise. That may be a view, or a scale that "
            "several people read backwards."
        )
    return said + (
        " They part on the same texts, so this is a difference of view and not noise. Once texts "
        f"and leanings are allowed for, ratings correlate {about['division_strength']:.2f} more "
        f"within a side than across (95% interval {about['division_low']:z.2f} to "
        f"{about['division_high']:.2f})."
    )


def _all_factions(panels: Sequence[Panel]) -> str:
    split = [f"“{each.title}”" for each in panels if len(each.factions)]
    unknown = sum(pd.isna(each.about["division_p"]) and each.factions.empty for each in panels)
    rest = f" On {unknown} there are {wording.TOO_LITTLE}." * bool(unknown)
    if not split:
        return _TOO_FEW if unknown == len(panels) else f"No factions were found.{rest}"
    more = f" and {len(split) - _MOST_NAMED} more" * (len(split) > _MOST_NAMED)
    return (
        f"Factions were found on {len(split)} of {len(panels)} questions: "
        f"{', '.join(split[:_MOST_NAMED])}{more}. Chance alone gives them on up to one question in "
        f"20.{rest}"
    )


def _kind_counts(counts: pd.Series, lines: str) -> str:
    if not (known := int(counts.sum() - counts[TOO_FEW])):
        return f"no text has {FEWEST_VOTES} ratings, so there are too few to tell."
    said = f"the raters agree on {counts[AGREED]:,} of {counted(known, 'text')}."
    if divided := counts[DIVIDED]:
        said += f" On {divided:,} they divide along {lines}."
    if unclear := counts[UNCLEAR]:
        said += f" On {unclear:,} they differ in no known pattern: the text may be unclear."
    few = counts[TOO_FEW]
    return said + f" Another {few:,} have too few ratings to tell." * bool(few)


def _texts(panel: Panel) -> str:
    leans = (panel.people["leans"] != "").any()
    lines = ["factions"] * bool(len(panel.factions)) + ["their usual leanings"] * int(leans)
    return _kind_counts(panel.about[[*KINDS]], " or ".join(lines))


def _all_texts(panels: Sequence[Panel]) -> str:
    counts = pd.DataFrame([each.about[[*KINDS]] for each in panels]).sum()
    return f"Counting a text once for each question, {_kind_counts(counts, 'factions or leanings')}"
