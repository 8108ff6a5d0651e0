"""The figures and tables of the annotators' habits."""

from collections.abc import Iterator

import pandas as pd

from perspectivist.reporting.blocks import (
    ANNOTATOR,
    COUNT,
    SHARE,
    Block,
    Plot,
    Points,
    Roster,
    Section,
    Table,
    section,
)
from perspectivist.reporting.charts import Histograms, Scatter
from perspectivist.reporting.provenance import with_titles
from perspectivist.runs.tables import habits as schemas
from perspectivist.study.result import Run, manifest_of, table_of
from perspectivist.topics import profiles

_QUESTION = {"question": ("Question", "")}


def habit_sections(run: Run) -> Iterator[Section]:
    """Every annotator, their agreement in pairs and with themselves, and the questions."""
    manifest = manifest_of(run)
    questions = with_titles(table_of(run, schemas.QUESTIONS), manifest)
    by_day = with_titles(table_of(run, schemas.REPEATS_BY_DAY), manifest)
    pairs = table_of(run, schemas.PAIRS)
    yield from section("annotators", "The annotators", _people(run, questions))
    yield from section("agreement", "Agreement in pairs", _agreement(pairs, questions))
    yield from section("consistency", "Agreement with oneself", _consistency(questions, by_day))
    yield from section("questions", "The questions", _questions(questions))


def _agreement(pairs: pd.DataFrame, questions: pd.DataFrame) -> Iterator[Block]:
    if pairs.empty:
        return
    means = {"kappa": "κ", "kappa_binarised": "Binarised κ", "tau": "τ"}
    caption = "How many pairs of annotators agree how much, over all questions."
    known = {title: pairs[name] for name, title in means.items() if pairs[name].notna().any()}
    if known:
        yield Plot("pairs", caption, Histograms(known))
    yield Table.picked(
        "agreement",
        "Means over the pairs. Those that share few texts count as much as the others.",
        questions.dropna(axis=1, how="all"),
        _QUESTION
        | {"pairs": ("Pairs", COUNT)}
        | {
            name: (title, ".3f")
            for name, title in (means | {"tau_bias_gap": "τ with bias gap"}).items()
        },
    )


def _people(run: Run, questions: pd.DataFrame) -> Iterator[Block]:
    manifest, described = manifest_of(run), profiles.columns_for_roster(run)
    people = with_titles(table_of(run, schemas.HABITS), manifest)
    positions = [dataset.name for dataset in manifest.datasets if dataset.positional]
    people = people[~people["dataset"].isin(positions)]
    if people.empty:
        return
    meanings: list[str] = []
    if len(described):
        meanings += profiles.MEANINGS
        people = people.merge(described, "left", ["dataset", "annotator"])
    both = people[["human_bias", "weighted_conformity"]].dropna()
    if len(both):
        titles = "Human Bias: above or below the others", "Weighted conformity"
        chart = Scatter(both["human_bias"], both["weighted_conformity"], titles)
        yield Plot("bias", "Each annotator's bias and conformity, on each question.", chart)
    columns = {"annotator": (ANNOTATOR, "")}
    if len(questions) > 1:
        columns |= _QUESTION
    columns |= {"n_ratings": ("Ratings", COUNT), **profiles.COLUMNS}
    columns |= {
        "mean": ("Mean", ".2f"),
        "human_bias": ("Human Bias", ".2f"),
        "conformity": ("With the majority", SHARE),
        "self_strict": ("Same on a repeat", SHARE),
    }
    shown = people.sort_values("human_bias", key=abs, ascending=False, kind="stable")
    shown = shown.dropna(axis=1, how="all")
    caption = "Every annotator."
    if "human_bias" in shown:
        caption = "Every annotator, the most biased first."
    yield Roster(Table.picked("annotators", caption, shown, columns))
    if "conformity" in shown:
        cuts = " or ".join(f"{each:g}" for each in sorted(set(questions["threshold"].dropna())))
        meanings += [
            "Human Bias is the mean z-score of their ratings among each text's ratings.",
            f"With the majority counts a rating above {cuts} as yes and any other as no, and is "
            "how often they then side with most raters of the text. --threshold moves that cut.",
        ]
    yield Points(meanings, profiles.LEGEND, is_legend=True)


def _consistency(questions: pd.DataFrame, days: pd.DataFrame) -> Iterator[Block]:
    shares = {
        "strict": "Same",
        "soft": "Within a step",
        "strict_nonzero": "Same*",
        "soft_nonzero": "Within a step*",
    }
    yield Table.picked(
        "repeats",
        "Second ratings against first ones. *Without pairs that are both at the lowest point. "
        "The last column correlates their change with that in Back Saturation: how high the five "
        "ratings before were.",
        questions.query("repeats > 0").dropna(axis=1, how="all"),
        _QUESTION
        | {"repeats": ("Repeats", COUNT)}
        | {f"self_{name}": (title, SHARE) for name, title in shares.items()}
        | {"saturation_change": ("With context", ".2f")},
    )
    if len(days):
        days = days.assign(
            same_day=days["same_day"].map({True: "the same day", False: "another day"})
        )
        columns = _QUESTION | {"same_day": ("Repeated on", "")}
        columns |= {each: (each.capitalize(), COUNT) for each in ("lower", "equal", "higher")}
        yield Table.picked(
            "repeats-by-day", "How the second rating compares.", days, columns, "By day"
        )


def _questions(questions: pd.DataFrame) -> Iterator[Block]:
    columns = _QUESTION | {
        each: (each.capitalize(), COUNT) for each in ("ratings", "texts", "annotators")
    }
    columns |= {
        "mean": ("Mean", ".2f"),
        "zero_share": ("At the lowest point", SHARE),
        "no_decision_share": ("No decision", SHARE),
        "controversy": ("Controversy", ".2f"),
    }
    known = questions.dropna(axis=1, how="all")
    yield Table.picked("questions", "One rating for each text and annotator.", known, columns)
