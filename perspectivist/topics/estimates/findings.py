"""The estimates in words: the answer, the figure to publish, and what to do."""

from collections.abc import Iterator, Sequence

from perspectivist.errors import counted, listing
from perspectivist.measures.estimates import checks
from perspectivist.measures.estimates.estimator import more_to_halve
from perspectivist.measures.estimates.quantities import MEAN
from perspectivist.measures.estimates.question import ALL, COLUMN, FACTION, Status
from perspectivist.measures.estimates.randomness import RANDOMNESS_LEVEL
from perspectivist.measures.estimates.regression import FEWEST_TO_FIT
from perspectivist.readers.judges.clusters import FEWEST_CLUSTERS
from perspectivist.reporting.blocks import Action, Block, Headline, Points, Text, Urgency, answered
from perspectivist.reporting.numbers import interval, number, with_interval
from perspectivist.topics.estimates.results import (
    Results,
    Row,
    bounds_of,
    called,
    estimate_in,
    humans_in,
)

QUESTION = "What would the panel say of all the texts?"
SECTION = "estimates"
# A smaller gain in variance is within what chance gives a useless judge.
_LEAST_GAIN = 1.1
# A share of the scale. Who rated is not worth a word if it moves a figure by less.
_LEAST_EFFECT = 0.02
_MOST_NAMED, _MOST_LABELS = 3, 5
_ONE_RUN = (
    "The rated texts stand together in the file, which is no random sample unless you shuffled it."
)
_OF_THE_FILE = {
    Status.OTHER_SIDES: "The judges saw rated pairs in the other order than the humans, so nothing "
    "says which side of the other pairs is the first. Give the judges' file one order of sides, "
    "with its answers turned to fit, or compare the systems with `perspectivist rank`.",
    Status.REPEATS: "Some texts fill many more rows than others, and each counts once, so a rate "
    "over the texts is not that over your rows. Give each row an id, or drop the repeats.",
    Status.UNCHECKED: "No judge has varying answers on the humans' scale, so nothing shows whether "
    "the rated texts are like the others. If the scale is wider than their ratings, pass --scale.",
}
_HARD = {
    checks.DOUBT: "{name}'s doubt, from 0 at an end of the scale to 1 in its middle, is "
    "{of_rated:.2f} on them and {of_all:.2f} on all texts",
    checks.DISAGREEMENT: "the judges are {of_rated:.0%} of the scale apart on them, and "
    "{of_all:.0%} on all texts",
    checks.NO_ANSWER: "no judge has a usable answer for {of_rated:.0%} of them, and for "
    "{of_all:.0%} of all texts",
}


def answers(results: Sequence[Results]) -> Iterator[Block]:
    """The answer. Of several questions only the main one: the section has the rest."""
    if len(results) == 1:
        yield from answered({QUESTION: verdict(results[0])})
        points = [*details(results[0])]
        if points:
            yield Points(points)
    elif results:
        yield Text(QUESTION, "heading")
        yield Points([f"{found.title}: {verdict(found)}" for found in results])


def verdict(found: Results) -> str:
    """The figure, or why it cannot be relied on."""
    lead, what = found.lead, called(found.lead["quantity"])
    if found.status is Status.ALL_RATED:
        return (
            f"Humans rated all {lead['texts']:,} texts, so there is nothing to estimate: the "
            f"{what} is {found.shown(lead, 'estimate')}.{_judges_alone(found)} To estimate it for "
            "other texts, add a judge's answers to them."
        )
    if found.status is Status.SOUND:
        return f"{_figure(found)}.{_judges_alone(found)}"
    return f"This data cannot tell. {obstacle(found)}"


def details(found: Results) -> Iterator[str]:
    """What the judges add, how to narrow the interval, and what the figure is of."""
    lead = found.lead
    if found.status is Status.NOT_RANDOM:
        yield (
            f"{_figure(found)}, but only if the rated texts were chosen by nothing that the judges "
            "miss. Do not publish that."
        )
    if found.status is Status.SOUND:
        humans = with_interval(humans_in(lead), found.spec(lead["quantity"]))
        yield f"The {lead['rated']:,} rated texts alone give {humans}. {_gain(found)}"
        yield _halving(lead)
        yield _sampling(found)
    if found.status in (Status.SOUND, Status.ALL_RATED):
        yield from _on_other_labels(found)
        yield from _on_slices(found)
        yield from _on_factions(found)
        yield from _on_raters(found)


def actions(results: Sequence[Results]) -> Iterator[Action]:
    """Publish the figure, or mend the sample: each for the first question that it applies to."""
    sound = [found for found in results if found.status is Status.SOUND]
    unsound = [found for found in results if found.status not in (Status.SOUND, Status.ALL_RATED)]
    if unsound:
        title = "Rate a random sample before you publish a rate"
        if unsound[0].status in _OF_THE_FILE:
            title = "Mend the judges' file before you publish a rate"
        words = _about(unsound, results) + obstacle(unsound[0])
        yield Action(Urgency.TEXTS, title, words, SECTION)
    if sound:
        found = sound[0]
        figure, what = found.shown(found.lead, "estimate"), called(found.lead["quantity"])
        words = (
            f"{_about(sound, results)}{_figure(found)}, if the rated texts were drawn at random."
            f"{_judges_alone(found)} {_halving(found.lead)}"
        )
        title = f"Publish {figure} as the {what}"
        if found.about["one_run"]:
            title, words = f"{title}, but only if the rows were shuffled", f"{_ONE_RUN} {words}"
        yield Action(Urgency.LABELS, title, words, SECTION)


def headlines(results: Sequence[Results]) -> Iterator[Headline]:
    """The first figure that may be published."""
    found = next((each for each in results if each.status is Status.SOUND), None)
    if found:
        lead = found.lead
        name = f"Corrected {called(lead['quantity'])}"
        if len(results) > 1:
            name += f", {found.title}"
        bounds = interval(estimate_in(lead), found.spec(lead["quantity"]))
        extent = (
            "if the rows were shuffled" if found.about["one_run"] else f"{lead['texts']:,} texts"
        )
        yield Headline(name, found.shown(lead, "estimate"), f"{bounds}, {extent}")


def _about(some: Sequence[Results], results: Sequence[Results]) -> str:
    """Which question an action speaks of, if there are several."""
    if len(results) == 1:
        return ""
    return f"This applies to {len(some)} of the {len(results)} questions. Take “{some[0].title}”. "


def _figure(found: Results) -> str:
    lead = found.lead
    figure = with_interval(estimate_in(lead), found.spec(lead["quantity"]))
    return f"Over all {lead['texts']:,} texts, the panel's {called(lead['quantity'])} is {figure}"


def _judges_alone(found: Results) -> str:
    if found.overall["judge_only"].isna().all():
        return " No judge has an answer on the scale."
    who = "The judges alone say" if len(found.judges) > 1 else "The judge alone says"
    return f" {who} {found.shown(found.lead, 'judge_only')}."


def _gain(found: Results) -> str:
    lead = found.lead
    if lead["worth"] < _LEAST_GAIN * lead["rated"]:
        return "No judge adds much to them."
    if lead["worth"] > lead["texts"]:
        # To be worth more texts than there are would puzzle a reader.
        return (
            f"The judges' answers remove {1 - lead['rated'] / lead['worth']:.0%} of the variance."
        )
    return f"With the judges' answers, they are worth {lead['worth']:,.0f}."


def _halving(lead: Row) -> str:
    more = counted(more_to_halve(lead["rated"], lead["texts"]), "more text")
    return f"Rating {more} at random would halve the interval."


def _sampling(found: Results) -> str:
    said = (
        "The rated texts look like a random sample, though a choice by something that the judges "
        "miss would not show."
    )
    if found.about["one_run"]:
        said = f"{_ONE_RUN} The judges' answers show no difference, but they may miss one."
    if found.about["clumping"]:
        said += (
            f" They bunch in {found.about['units']:,} clusters, and the interval allows for that."
        )
    return said


def obstacle(found: Results) -> str:
    """Why a figure is not sound, and the remedy."""
    lead = found.lead
    if found.status in _OF_THE_FILE:
        return _OF_THE_FILE[found.status]
    if found.status is Status.FEW_TEXTS:
        return (
            f"Humans rated only {lead['rated']:,} of the {lead['texts']:,} texts. Rate at least "
            f"{FEWEST_TO_FIT}, and better 100, drawn at random."
        )
    if found.status is Status.FEW_CLUSTERS:
        return (
            f"The rated texts come from only {counted(found.about['units'], 'cluster')}. Rate "
            f"texts from at least {FEWEST_CLUSTERS}, and better 20, drawn at random."
        )
    gap = _gap(found, found.checks.to_dict("records")[0])
    return (
        f"The rated texts are not a random sample: {gap}. At most one random sample in "
        f"{1 / RANDOMNESS_LEVEL:.0f} should look so uneven. Draw the texts to rate at random from "
        f"all {lead['texts']:,}."
    )


def _gap(found: Results, check: Row) -> str:
    if check["check"] == checks.JUDGE:
        rated, everywhere = (found.shown(check, name) for name in ("of_rated", "of_all"))
        what = called(check["quantity"])
        return f"the {what} by {check['name']} is {rated} on them and {everywhere} on all texts"
    if check["check"] in _HARD:
        return _HARD[check["check"]].format_map(check)
    if check["check"] == checks.SLICE:
        return (
            f"“{check['name']}” makes up {check['of_rated']:.0%} of them and "
            f"{check['of_all']:.0%} of all texts"
        )
    return (
        f"their clusters have {check['of_rated']:,.1f} texts on average, and those of all texts "
        f"{check['of_all']:,.1f}"
    )


def _on_other_labels(found: Results) -> Iterator[str]:
    """Among categories, the commonest is seldom the one that matters most."""
    rows = found.overall[found.overall["judge"] == ALL]
    others = rows[~rows["quantity"].isin([MEAN, found.lead["quantity"]])]
    if found.lead["quantity"] != MEAN and len(others) > 1:
        shown = others.nlargest(_MOST_LABELS, "estimate").to_dict("records")
        shares = (f"{_with_margin(found, row)} for “{row['quantity']}”" for row in shown)
        yield f"The next largest shares are {', '.join(shares)}."


def _on_slices(found: Results) -> Iterator[str]:
    rows = found.slices[found.slices["slice_of"] == COLUMN]
    is_usable = rows["status"].isin([Status.SOUND, Status.ALL_RATED])
    usable = rows[is_usable].sort_values("estimate").to_dict("records")
    if len(usable) > 1:
        lowest, highest = (_of_slice(found, row) for row in (usable[0], usable[-1]))
        yield f"By {usable[0]['attribute']}, it runs from {lowest} to {highest}."
    if not is_usable.all():
        yield (
            f"Too few texts or clusters are rated for {(~is_usable).sum():,} of the {len(rows):,} "
            f"values of {rows['attribute'].iloc[0]}: {listing(rows['slice'][~is_usable])}."
        )


def _on_factions(found: Results) -> Iterator[str]:
    rows = found.slices[found.slices["slice_of"] == FACTION]
    usable = rows[rows["status"].isin([Status.SOUND, Status.ALL_RATED])].to_dict("records")
    if usable:
        yield f"By faction, it is {', and '.join(_of_slice(found, row) for row in usable)}."


def _of_slice(found: Results, row: Row) -> str:
    return f"{_with_margin(found, row)} for “{row['slice']}”"


def _with_margin(found: Results, row: Row) -> str:
    if row["status"] == Status.ALL_RATED:
        return found.shown(row, "estimate")
    return with_interval(estimate_in(row), found.spec(row["quantity"]))


def _on_raters(found: Results) -> Iterator[str]:
    """Whose view the figure is, and where the share-out of the work moves it beyond its margin."""
    if found.about["panel"] == 1:
        yield "The panel is one person, so this is their view. Another person's may differ."
        return
    if found.status is Status.SOUND:
        yield (
            f"The panel is these {found.about['panel']:,} annotators, each with the part of the "
            "work that they did. The interval does not allow for other people."
        )
    rows = [found.lead, *found.slices[found.slices["slice_of"] == COLUMN].to_dict("records")]
    moved = [row for row in rows if _is_moved_by_raters(found, row)]
    if moved:
        effects = ", ".join(_effect(found, row) for row in moved[:_MOST_NAMED])
        yield (
            "Who rated matters: annotators with different leanings rated different texts. With an "
            f"equal part for each, the figure would be about {effects}. Deal the texts at random."
        )


def _is_moved_by_raters(found: Results, row: Row) -> bool:
    low, high = bounds_of(found.about, row["quantity"])
    margin = max((row["high"] - row["low"]) / 2, _LEAST_EFFECT * (high - low))
    return bool(row["rated"] >= FEWEST_TO_FIT and abs(row["raters_effect"]) > margin)


def _effect(found: Results, row: Row) -> str:
    low, high = bounds_of(found.about, row["quantity"])
    even = min(max(row["estimate"] - row["raters_effect"], low), high)
    where = "overall" if row is found.lead else f"for “{row['slice']}”"
    return f"{number(even, found.spec(row['quantity']))} {where}"
