"""The report on people: who is served worst, and the table of all annotators."""

from collections.abc import Iterator

import pandas as pd

from perspectivist.errors import counted
from perspectivist.experiments.errors.overview import EXAMPLES
from perspectivist.experiments.errors.per_dataset import SERVED
from perspectivist.experiments.panel import report as on_panels
from perspectivist.experiments.panel import wording
from perspectivist.experiments.panel.results import Panel, panels_of
from perspectivist.inference.served import FEWEST_RATINGS, worst_first
from perspectivist.inference.summary import Summary
from perspectivist.people.flags import FLAGS
from perspectivist.reporting.blocks import (
    ANNOTATOR,
    COUNT,
    SHARE,
    Block,
    Points,
    Roster,
    Table,
    Text,
    person,
)
from perspectivist.reporting.provenance import titles
from perspectivist.runs.folder import VERDICTS
from perspectivist.study.result import Run, manifest_of, table_of

_NAMED = 3
_FOR_FIFTHS = 20
_WHO = {"annotator": (ANNOTATOR, ""), "dataset": ("Dataset", ""), "served": ("Served", "")}
_ERRORS = {
    "n_ratings": ("Ratings tested", COUNT),
    "nmse_shrunk": ("Shrunk NMSE", ".3f"),
    "nmse": ("NMSE", ".3f"),
    "nmse_low": ("From", ".3f"),
    "nmse_high": ("To", ".3f"),
    "removed": ("Removed", SHARE),
    "floor": ("Floor", ".3f"),
    "disagreement": ("Disagrees", SHARE),
}
_MEANINGS = {
    "served": "Served is “worse” where the error is above the whole panel's beyond chance, with "
    f"every annotator counted. It takes {FEWEST_RATINGS} tested ratings to tell.",
    "nmse_shrunk": "Shrunk NMSE is drawn toward the panel's, so that a few unlucky ratings put no "
    "one first. From and To bound the plain NMSE at 95%.",
    "removed": "Removed is the share of the error that knowing the annotator takes away.",
    "floor": "Floor is the error that their own repeated ratings imply: no model can do better.",
    "disagreement": "Disagrees is the share of a text's other raters who gave another rating.",
}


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
    if len(verdicts := table_of(run, VERDICTS)):
        people = people.merge(verdicts[[*key, "algorithm", "removed"]], how="left")
        people = people.merge(verdicts[[*key, "floor"]], how="left")
    return people


def served_worst(run: Run, people: pd.DataFrame, fifths: str) -> Iterator[Block]:
    """Name those whom the subject fails beyond chance. `fifths` follows, if people are many."""
    manifest, tested = manifest_of(run), people.dropna(subset="p_worse")
    names, worse = titles(manifest), tested[tested["worse"]]
    under = f"Under “{manifest.algorithms()[people['algorithm'].iloc[0]]}”"
    where = {name: f" on “{title}”" * (len(names) > 1) for name, title in names.items()}
    under += f", on “{next(iter(names.values()))}”" * (len(names) == 1)
    panels = {each.title: each for each in panels_of(run)}
    named = [
        f"{person(row['annotator'])}: {row['nmse'] / row['nmse_all']:.1f} times the whole panel's "
        f"error{where[row['dataset']]} (95% interval {row['nmse_low'] / row['nmse_all']:.1f} "
        f"to {row['nmse_high'] / row['nmse_all']:.1f}, from {counted(row['n_ratings'], 'rating')})."
        + _profile(panels.get(names[row["dataset"]]), row["annotator"])
        for _, row in worse[:_NAMED].iterrows()
    ]
    unit = "annotator" if len(names) == 1 else "annotator–dataset pair"
    among = counted(len(tested), unit)
    if len(tested) < len(people):
        among += f" with {FEWEST_RATINGS} tested ratings or more"
    if tested.empty:
        said = f"There are too few ratings to tell: nobody has {FEWEST_RATINGS} that were tested."
        said += " --split crossfit tests them all." * (
            manifest.config["split"] not in ("crossfit", "given")
        )
    elif worse.empty:
        said = f"{under}, none of {among} has an error above the whole panel's beyond chance."
    else:
        said = (
            f"{under}, the error is above the whole panel's beyond chance for {len(worse):,} of "
            f"{among}. That shows whom the model fails, not who rates badly."
        )
    yield Text("Who is served worst?", "heading")
    yield Text(f"{said} {fifths * (len(people) >= _FOR_FIFTHS)}".strip(), "lead")
    yield from [Points(named)] * bool(named)


def _profile(panel: Panel | None, annotator: str) -> str:
    """What sets someone apart, in the words of the answers about the panel."""
    if panel is None:
        return ""
    who = panel.people.set_index("annotator").loc[annotator]
    if who["flag"] in FLAGS:
        return f" Their answers look {who['flag']}, which is a reason to read them."
    traits = [f"are in faction {who['faction']:.0f}"] if pd.notna(who["faction"]) else []
    if word := wording.direction(panel.scale, str(who["leans"])):
        traits.append(f"rate {word} than the rest" if word == who["leans"] else f"are {word}")
    return f" They {' and '.join(traits)}." if traits else ""


def annotators(run: Run, people: pd.DataFrame) -> Iterator[Block]:
    """The table of annotators, each with the texts on which they differ most."""
    manifest = manifest_of(run)
    algorithm, key = people["algorithm"].iloc[0], ["dataset", "annotator"]
    if len(profiles := on_panels.profiles(run)):
        # Those without a tested rating come last.
        everyone = pd.concat([people[key], profiles[key]]).drop_duplicates()
        people = everyone.merge(people, how="left").merge(profiles, how="left")
    served = people["worse"].map({True: "worse", False: "no sign of worse"})
    shown = people.assign(
        served=served.where(people["p_worse"].notna(), "cannot tell"),
        dataset=people["dataset"].map(titles(manifest)),
        n_ratings=people["n_ratings"].fillna(0),
    ).dropna(axis=1, how="all")
    if people["dataset"].nunique() == 1:
        shown = shown.drop(columns="dataset")
    caption = (
        f"Each annotator's profile, and their error under {manifest.algorithms()[algorithm]}: the "
        "worst served first. Open a row for the texts on which they differ most."
    )
    table = Table.picked("annotators", caption, shown, _WHO | wording.COLUMNS | _ERRORS)
    yield Roster(table, _examples(run, people))
    meanings = [said for name, said in _MEANINGS.items() if name in shown]
    yield Points([*wording.MEANINGS * bool(len(profiles)), *meanings], "What the columns mean")


def _examples(run: Run, people: pd.DataFrame) -> pd.DataFrame | None:
    if (texts := table_of(run, EXAMPLES)).empty:
        return None
    texts = texts.merge(people[["dataset", "annotator"]].reset_index(names="row"))
    if "votes" in texts:
        texts["rating"] = texts["label"].fillna(texts["rating"].map("{:g}".format))
        texts["others"] = texts["votes"].fillna(texts["others"].map("{:z.2f} on average".format))
    return texts.sort_values("row", kind="stable")[["row", "text", "rating", "others"]]
