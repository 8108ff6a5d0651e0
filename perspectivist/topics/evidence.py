"""Whose work should be read, and what did they answer?"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.annotators.evidence import (
    BYTES_OF_A_ROW,
    CONTROL,
    FINDING,
    SAMPLE,
    SAMPLED,
    Evidence,
    bytes_of,
)
from perspectivist.measures.annotators.flags import TOO_FEW
from perspectivist.measures.annotators.profiles import has_finding
from perspectivist.reporting.blocks import (
    ANNOTATOR,
    Action,
    Answers,
    Headline,
    Section,
    Table,
    Urgency,
    person,
    section,
)
from perspectivist.reporting.provenance import titles
from perspectivist.runs.tables.panel import PROFILES
from perspectivist.runs.tables.project import ANNOTATOR_TEXTS, GOLD_ANSWERS
from perspectivist.stats.seeds import generator
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run, manifest_of, rows_if_any, table_of
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Topic
from perspectivist.topics.lists import reasons_to_review
from perspectivist.topics.panels import MOST_IN_AN_ACTION, first_few

_BEFORE_THE_TEXT = {
    "annotator": ANNOTATOR,
    "caption": "Part",
    "question": "Question",
    "item": "Item",
}
_AFTER_THE_TEXT = {"batch": "Batch", "label": "Answer", "gold": "Gold", "votes": "The others"}
# With its tables and figures, this keeps a page under 10 MB.
_BYTES_OF_A_PAGE, _LEAST_BYTES_OF_A_DATASET = 2_500_000, 250_000
_MOST_CONTROLS = 200
_EXTREMES = 10
_PARTS = {
    FINDING: "that the findings rest on",
    SAMPLE: "that no finding rests on",
    CONTROL: "to control tasks",
}


@dataclass(frozen=True)
class OwnAnswers(Topic):
    """Each annotator's answers beside the panel's, which a page opens from their name.

    Attributes:
        target: As in `Flags`.
    """

    name = "evidence"
    tables = (ANNOTATOR_TEXTS,)

    target: str | None = None

    def measure(self, subject: Subject) -> Iterator[Output]:
        if subject.ratings.origin.positional:
            return
        profiles = subject.profiles(self.target)
        evidence = Evidence(subject.ratings, subject.details, profiles, subject.work, subject.seed)
        most_bytes = max(_BYTES_OF_A_PAGE / subject.datasets, _LEAST_BYTES_OF_A_DATASET)
        yield Rows(ANNOTATOR_TEXTS, evidence.of(_by_need(profiles, subject.seed), most_bytes))

    def headlines(self, run: Run) -> Iterator[Headline]:
        profiles, named = table_of(run, PROFILES), reasons_to_review(run)["annotator"].nunique()
        checked = profiles[profiles["flag"] != TOO_FEW]
        everyone = profiles["annotator"].nunique()
        unknown = everyone - checked["annotator"].nunique()
        if named or unknown < everyone:
            detail = f"{unknown:,} cannot be compared with others" if unknown else ""
            yield Headline("Annotators to review", f"{named:,} of {everyone:,}", detail)

    def actions(self, run: Run) -> Iterator[Action]:
        reasons = reasons_to_review(run).drop_duplicates("annotator")
        if reasons.empty:
            return
        named = [
            f"{person(row['annotator'])} ({row['sign']})" for row in reasons.to_dict("records")
        ]
        yield Action(
            Urgency.RATERS,
            f"Review the work of {counted(len(reasons), 'annotator')}",
            f"{first_few(named, MOST_IN_AN_ACTION)}. That is a reason to read their answers, "
            "and no proof.",
            reasons["section"].iloc[0],
        )

    def sections(self, run: Run) -> Iterator[Section]:
        return section("answers", "People's own answers", _answers(run))


def _by_need(profiles: pd.DataFrame, seed: int) -> np.ndarray:
    """The annotators with a finding, then those who lean most, then the least reliable."""
    known = profiles.reindex(columns=["leaning", "reliability"]).astype(float)
    leaning = known["leaning"]
    is_extreme = (leaning.rank() <= _EXTREMES) | (leaning.rank(ascending=False) <= _EXTREMES)
    # Lots settle ties, which would otherwise follow the real ids.
    lots = generator(seed, "turns").random(len(profiles))
    return np.lexsort((lots, known["reliability"], ~is_extreme, ~has_finding(profiles)))


def controls_of(run: Run) -> pd.DataFrame:
    """The answers to a platform's control tasks, as rows of `ANNOTATOR_TEXTS`."""
    checked = rows_if_any(run, GOLD_ANSWERS)
    rows = checked[checked["is_control"]].rename(columns={"answer": "label"})
    sizes = rows.groupby(["dataset", "annotator"])["item"].transform("size")
    return rows[["dataset", "annotator", "item", "label", "gold"]].assign(
        part=CONTROL, out_of=sizes
    )


def caption(part: str, shown: int, out_of: int) -> str:
    """What some of a person's answers are."""
    if shown < out_of:
        return f"{shown:,} of the {out_of:,} answers {_PARTS[part]}, drawn at random."
    if shown == 1:
        return f"The one answer {_PARTS[part]}."
    return f"All {shown:,} answers {_PARTS[part]}."


def as_table(name: str, words: str, rows: pd.DataFrame) -> Table:
    """Rows of `ANNOTATOR_TEXTS` for readers. A text's fields stand side by side."""
    rows = rows.reset_index(drop=True)
    texts = rows.reindex(columns=["text", "fields"])
    parts = texts["fields"].dropna()
    fields = pd.DataFrame([*map(json.loads, parts)], parts.index).add_prefix("Text: ")
    before, after = (
        rows.reindex(columns=[*headings]).rename(columns=headings)
        for headings in (_BEFORE_THE_TEXT, _AFTER_THE_TEXT)
    )
    whole = texts["text"].mask(texts["fields"].notna()).rename("Text")
    frame = pd.concat([before, whole, fields, after], axis=1).replace("", np.nan)
    return Table(name, words, frame.dropna(axis=1, how="all"))


def _answers(run: Run) -> Iterator[Answers]:
    stored, profiles = table_of(run, ANNOTATOR_TEXTS).dropna(subset="part"), table_of(run, PROFILES)
    if stored.empty:
        return
    names, pseudonyms = titles(manifest_of(run)), profiles.groupby("annotator")["pseudonym"].first()
    rows = _within_a_page(_in_turn(stored, controls_of(run)))
    rows = rows.assign(
        name=rows["annotator"].map(pseudonyms),
        place=rows["part"].map([*_PARTS].index),
        question=rows["dataset"].map(names) if len(names) > 1 else np.nan,
    ).sort_values(["name", "place", "dataset"], kind="stable")
    people = f"{rows['annotator'].nunique():,} of the {len(pseudonyms):,} annotators"
    words = (
        "Open a name, anywhere on this page, for that person's answers beside the others' votes: "
        f"those that a finding rests on, and {SAMPLED} more drawn at random. It holds answers of "
        f"{people}. `perspectivist report RUN --person NAME --share DIR` writes anyone's own page, "
        "with all that a finding rests on."
    )
    table = as_table("annotators-texts", words, rows.assign(caption=_captions(rows, profiles)))
    yield Answers(table, _findings(run, names, pseudonyms))


def _in_turn(stored: pd.DataFrame, controls: pd.DataFrame) -> pd.DataFrame:
    """Each dataset lists its people by need. Here all their first come before any second."""
    key = ["dataset", "annotator"]
    lots = pd.util.hash_pandas_object(controls["item"], index=False).to_numpy()
    controls = controls.iloc[lots.argsort()].groupby(key).head(_MOST_CONTROLS)
    people = stored[key].drop_duplicates()
    people = people.iloc[people.groupby("dataset").cumcount().argsort(kind="stable")]
    return people.merge(pd.concat([stored, controls]))


def _captions(rows: pd.DataFrame, profiles: pd.DataFrame) -> np.ndarray:
    """For rows that are in the order of people and parts, what each one's part is."""
    by_dataset = rows.groupby(["annotator", "part", "dataset"], sort=False)["out_of"]
    parts = by_dataset.agg(["size", "max"]).groupby(["annotator", "part"], sort=False).sum()
    held, rated = (each.groupby("annotator")["dataset"].nunique() for each in (rows, profiles))
    captions = []
    for who, part, shown, out_of in parts.reset_index().itertuples(index=False):
        words = caption(part, shown, int(out_of))
        if held[who] < rated[who]:
            words += f" That is on the {held[who]} of their {rated[who]} questions that fit here."
        captions.append(words)
    return np.repeat(captions, parts["size"])


def _within_a_page(rows: pd.DataFrame) -> pd.DataFrame:
    """The first rows that fit, in whole sets of a dataset and a person. Words count once."""
    sizes = np.full(len(rows), float(BYTES_OF_A_ROW))
    for column in ("item", "text", "votes"):
        sizes += np.where(rows[column].duplicated(), 0, bytes_of(rows[column]))
    so_far = rows.assign(size=sizes.cumsum()).groupby(["dataset", "annotator"])["size"]
    return rows[so_far.transform("max") <= _BYTES_OF_A_PAGE]


def _findings(run: Run, names: Mapping[str, str], pseudonyms: "pd.Series[str]") -> Table:
    reasons = reasons_to_review(run)
    if len(names) > 1:
        questions = reasons["dataset"].map(names).astype("str")
        reasons = reasons.assign(reason=questions + ": " + reasons["reason"])
    reasons = reasons.sort_values("annotator", key=lambda ids: ids.map(pseudonyms), kind="stable")
    columns = {"annotator": (ANNOTATOR, ""), "reason": ("Finding", "")}
    return Table.picked("findings", "", reasons, columns)
