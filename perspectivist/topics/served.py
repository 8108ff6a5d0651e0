"""Who is served worst? It also has the table of all annotators."""

from collections.abc import Iterator

import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.annotators.flags import FLAGS
from perspectivist.measures.errors.served import FEWEST_RATINGS, worst_first
from perspectivist.measures.hypotheses.summary import Summary
from perspectivist.reporting.blocks import (
    ANNOTATOR,
    COUNT,
    SHARE,
    Action,
    Block,
    Headline,
    Points,
    Roster,
    Section,
    Table,
    Text,
    Urgency,
    person,
    section,
)
from perspectivist.reporting.findings import on_fifths
from perspectivist.reporting.leads import called
from perspectivist.reporting.numbers import interval
from perspectivist.reporting.provenance import titles
from perspectivist.runs.manifest import Manifest
from perspectivist.runs.tables.models import SERVED
from perspectivist.runs.tables.panel import FLOORS
from perspectivist.stats.estimate import Estimate
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run, manifest_of, summary_of, table_of
from perspectivist.study.topic import Need, Topic
from perspectivist.study.trials import Trials
from perspectivist.topics import profiles
from perspectivist.topics.panels import MOST_IN_AN_ACTION, Panel, first_few, panels_of
from perspectivist.topics.statistics import error_statistics

_NAMED = 3
_FOR_FIFTHS, _FEWEST_REPEATS = 20, 10
_WHO = {"annotator": (ANNOTATOR, ""), "dataset": ("Dataset", ""), "served": ("Served", "")}
_ERRORS = {
    "n_ratings": ("Ratings tested", COUNT),
    "nmse_shrunk": ("Shrunk NMSE", ".3f"),
    "nmse": ("NMSE", ".3f"),
    "nmse_low": ("From", ".3f"),
    "nmse_high": ("To", ".3f"),
    "removed": ("Removed", SHARE),
    "floor": ("Own noise", ".3f"),
    "disagreement": ("Disagrees", SHARE),
}
_MEANINGS = {
    "served": "Served is “worse” where the error is above the whole panel's beyond chance, with "
    f"every annotator counted. It takes {FEWEST_RATINGS} tested ratings to tell.",
    "nmse_shrunk": "Shrunk NMSE is drawn toward the panel's, so that a few unlucky ratings put no "
    "one first. From and To bound the plain NMSE at 95%.",
    "removed": "Removed is the share of the error that knowing the annotator takes away.",
    "floor": f"Own noise is half the squared gap between their repeated ratings, if they have "
    f"{_FEWEST_REPEATS}. It rests on other texts than the error, and often on few, so "
    "an error can lie below it.",
    "disagreement": "Disagrees is the share of a text's other raters who gave another rating.",
}


class ServedWorst(Topic):
    """Each annotator's error with its interval, and whom the report's subject fails."""

    name = "served worst"
    needs = (Need.TRIALS,)
    trial_outputs = (SERVED,)

    def conclude(self, trials: Trials) -> Iterator[Output]:
        yield Rows(SERVED, trials.shared(error_statistics).served)

    def answer(self, run: Run) -> Iterator[Block]:
        summary = summary_of(run)
        if summary.tells_anything:
            yield from served_worst(run, people_of(run, summary), on_fifths(summary))

    def headlines(self, run: Run) -> Iterator[Headline]:
        summary = summary_of(run)
        tested = people_of(run, summary).dropna(subset="p_worse")
        if summary.tells_anything and len(tested):
            detail = "annotators, beyond chance"
            if len(manifest_of(run).labels()) > 1:
                detail = "annotator–dataset pairs"
            yield Headline("Served worse", f"{tested['worse'].sum():,} of {len(tested):,}", detail)

    def actions(self, run: Run) -> Iterator[Action]:
        summary = summary_of(run)
        people, disclosure = people_of(run, summary).query("worse"), Disclosure.of(run)
        # Those who are to be reviewed have an action of their own.
        worse = people["annotator"][~people["annotator"].isin(disclosure.people.flagged)].unique()
        if summary.tells_anything and len(worse) and not disclosure.revealed:
            names = first_few([*map(person, worse)], MOST_IN_AN_ACTION)
            yield Action(
                Urgency.ERRORS,
                f"See whom {called(summary, summary.subject or '')} fails",
                f"It predicts {names} clearly worse than the panel, and they are not flagged.",
                "annotators",
            )

    def sections(self, run: Run) -> Iterator[Section]:
        people = people_of(run, summary_of(run))
        return section("annotators", "The annotators", annotators(run, people))


def people_of(run: Run, summary: Summary) -> pd.DataFrame:
    """A row for each dataset and annotator under the summary's subject, the worst served first."""
    served = table_of(run, SERVED)
    people = worst_first(
        served[served["algorithm"] == (summary.subject or min(served["algorithm"]))]
    )
    key = ["dataset", "annotator"]
    people = people.merge(
        run.annotator_errors.groupby(key)["disagreement"].mean().reset_index(), how="left"
    )
    floors = table_of(run, FLOORS)
    return people.merge(floors.loc[floors["repeats"] >= _FEWEST_REPEATS, [*key, "floor"]], "left")


def served_worst(run: Run, people: pd.DataFrame, fifths: str) -> Iterator[Block]:
    """Name those whom the subject fails beyond chance. `fifths` follows, if people are many."""
    manifest, names = manifest_of(run), titles(manifest_of(run))
    answer = _how_many_worse(manifest, people)
    if len(people) >= _FOR_FIFTHS:
        answer = f"{answer} {fifths}".strip()
    yield Text("Who is served worst?", "heading")
    yield Text(answer, "lead")
    panels = {each.title: each for each in panels_of(run)}
    points = []
    for row in people[people["worse"]][:_NAMED].to_dict("records"):
        ratio = Estimate.in_row(row, "nmse").scaled(1 / row["nmse_all"])
        title, where = names[row["dataset"]], ""
        if len(names) > 1:
            where = f" on “{title}”"
        points.append(
            f"{person(row['annotator'])}: {ratio.value:.1f} times the whole panel's error{where} "
            f"({interval(ratio, '.1f')}, from {counted(row['n_ratings'], 'rating')})."
            + _profile(panels.get(title), row["annotator"])
        )
    if points:
        yield Points(points)


def _how_many_worse(manifest: Manifest, people: pd.DataFrame) -> str:
    names, tested = titles(manifest), people.dropna(subset="p_worse")
    if tested.empty:
        answer = f"There are too few ratings to tell: nobody has {FEWEST_RATINGS} that were tested."
        if manifest.config["split"] not in ("crossfit", "given"):
            answer += " --split crossfit tests them all."
        return answer
    under = f"Under “{manifest.algorithms()[people['algorithm'].iloc[0]]}”"
    if len(names) == 1:
        under += f", on “{next(iter(names.values()))}”"
        among = counted(len(tested), "annotator")
    else:
        among = counted(len(tested), "annotator–dataset pair")
    if len(tested) < len(people):
        among += f" with {FEWEST_RATINGS} tested ratings or more"
    worse = int(tested["worse"].sum())
    if not worse and len(tested) == 1:
        return (
            f"{under}, only one annotator has the {FEWEST_RATINGS} tested ratings that it takes to "
            "tell, and their error is not above the whole panel's beyond chance."
        )
    if not worse:
        return f"{under}, none of {among} has an error above the whole panel's beyond chance."
    return (
        f"{under}, the error is above the whole panel's beyond chance for {worse:,} of {among}. "
        "That shows whom the model fails, not who rates badly."
    )


def _profile(panel: Panel | None, annotator: str) -> str:
    """What sets someone apart, in the words of the answers about the panel."""
    if panel is None:
        return ""
    who = panel.people.set_index("annotator").loc[annotator]
    if who["flag"] in FLAGS:
        return f" Their answers look {who['flag']}, which is a reason to read them."
    traits = []
    if pd.notna(who["faction"]):
        traits.append(f"are in faction {who['faction']:.0f}")
    direction = profiles.direction(panel.scale, str(who["leans"]))
    if direction in ("higher", "lower"):
        traits.append(f"rate {direction} than the rest")
    elif direction:
        traits.append(f"are {direction}")
    if not traits:
        return ""
    return f" They {' and '.join(traits)}."


def annotators(run: Run, people: pd.DataFrame) -> Iterator[Block]:
    """The table of annotators."""
    manifest = manifest_of(run)
    algorithm, key = people["algorithm"].iloc[0], ["dataset", "annotator"]
    described = profiles.columns_for_roster(run)
    if len(described):
        # Those without a tested rating come last.
        everyone = pd.concat([people[key], described[key]]).drop_duplicates()
        people = everyone.merge(people, how="left").merge(described, how="left")
    served = people["worse"].map({True: "worse", False: "no clear gap"})
    shown = people.assign(
        served=served.where(people["p_worse"].notna(), "cannot tell"),
        dataset=people["dataset"].map(titles(manifest)),
        n_ratings=people["n_ratings"].fillna(0),
    ).dropna(axis=1, how="all")
    if people["dataset"].nunique() == 1:
        shown = shown.drop(columns="dataset")
    caption = (
        f"Each annotator's profile, and their error under {manifest.algorithms()[algorithm]}: the "
        "worst served first."
    )
    table = Table.picked("annotators", caption, shown, _WHO | profiles.COLUMNS | _ERRORS)
    yield Roster(table)
    meanings = [said for name, said in _MEANINGS.items() if name in shown]
    if len(described):
        meanings = [*profiles.MEANINGS, *meanings]
    yield Points(meanings, profiles.LEGEND, is_legend=True)
