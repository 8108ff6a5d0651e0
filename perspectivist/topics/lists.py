"""Lists to act on, with the user's own ids: raters to review, and texts to send back."""

from collections.abc import Iterator
from typing import cast

import pandas as pd

from perspectivist.data.ratings import hash_of_wording
from perspectivist.measures.annotators.reliability import COLUMNS
from perspectivist.measures.texts.kinds import UNCLEAR
from perspectivist.reporting.blocks import Table, mentioned, renamed
from perspectivist.runs.tables.panel import PROFILES, TEXTS
from perspectivist.runs.tables.project import BATCH_SUMMARY, DETAILS
from perspectivist.study.result import Run, manifest_of, once_per_run, rows_if_any
from perspectivist.topics.batches import changes_in, histories_of
from perspectivist.topics.gold import result_of
from perspectivist.topics.panels import panels_of, sentence, with_people
from perspectivist.topics.profiles import evidence, profiles_in


def lists_of(run: Run) -> dict[str, pd.DataFrame]:
    """Each list by its name, if the run asked the questions behind it."""
    if BATCH_SUMMARY.name not in manifest_of(run).outputs:
        return {}
    return {
        "raters-to-review": raters_to_review(run),
        "texts-to-send-back": texts_to_send_back(run),
    }


@once_per_run
def reasons_to_review(run: Run) -> pd.DataFrame:
    """A row for each `annotator`, `dataset` and `reason`, which may mention other annotators.

    `sign` is the reason in a few words, and `section` the part of the report that has it.
    """
    columns = ["annotator", "dataset", "reason", "sign", "section"]
    return pd.DataFrame(_reasons(run), columns=columns, dtype="str")


def _reasons(run: Run) -> Iterator[tuple[str, str, str, str, str]]:
    for panel in with_people(panels_of(run)):
        for who in profiles_in(panel.flagged):
            reason = f"{sentence(evidence(panel, who))}."
            yield who.annotator, panel.row["dataset"], reason, f"looks {who.flag}", "flags"
    for history in histories_of(run):
        for row in changes_in(history):
            reason, sign = f"{sentence(row['evidence'])}.", f"changed {row['when']}"
            yield row["annotator"], history.panel.row["dataset"], reason, sign, "batches"
    profiles = rows_if_any(run, PROFILES).sort_values("pseudonym", kind="stable")
    for profile in profiles[profiles["gold_fails"].fillna(False)].to_dict("records"):
        reason = f"Against the gold, {result_of(profile)}."
        yield profile["annotator"], profile["dataset"], reason, "fails the gold", "gold"


def raters_to_review(run: Run) -> pd.DataFrame:
    """A row for each person who is flagged, has changed or fails the gold.

    The least reliable come first, by the worst of the questions that give a reason.
    """
    profiles, reasons = rows_if_any(run, PROFILES), Table("reasons", "", reasons_to_review(run))
    named = renamed(reasons, {who: who for who in mentioned(reasons)})
    rows = cast(Table, named).frame.merge(profiles, "left", ["dataset", "annotator"])
    if profiles["dataset"].nunique() > 1:
        rows["reason"] = rows["question"] + ": " + rows["reason"]
    rows = rows.sort_values(["reliability", "annotator"], kind="stable")
    by_person = rows.groupby("annotator", sort=False)
    people = rows.drop_duplicates("annotator").set_index("annotator")
    people["reasons"] = by_person["reason"].agg(" ".join)
    people["questions"] = by_person["dataset"].nunique()
    columns = ["pseudonym", "ratings", *COLUMNS, "questions", "reasons"]
    return people[columns].round(3).reset_index()


def texts_to_send_back(run: Run) -> pd.DataFrame:
    """A row for each text that is unclear on any question; the most disputed first."""
    texts = rows_if_any(run, TEXTS)
    unclear = texts[texts["kind"] == UNCLEAR].sort_values("spread", ascending=False, kind="stable")
    if texts["dataset"].nunique() > 1:
        unclear = unclear.assign(votes=unclear["question"] + ": " + unclear["votes"])
    families = {each.name: each.family for each in manifest_of(run).datasets}
    by_text = unclear.groupby(
        [unclear["dataset"].map(families).rename("source"), "item"], sort=False
    )
    rows = by_text.agg(
        text=("text", "first"),
        ratings=("ratings", "max"),
        spread=("spread", "max"),
        questions=("dataset", "size"),
        votes=("votes", "; ".join),
    ).reset_index()
    # A text without an id has the same one as in the table of labels.
    has_no_id = rows["item"] == rows["text"]
    rows.loc[has_no_id, "item"] = rows["text"][has_no_id].map(hash_of_wording)
    details = rows_if_any(run, DETAILS)
    listed = details[details["turned"].isna()].dropna(subset="item").astype("str")
    own_ids = listed[listed["item"] != ""].groupby("text_id")["item"].min()
    rows["item"] = rows["item"].map(own_ids).astype("str").fillna(rows["item"])
    if len({*families.values()}) == 1:
        rows = rows.drop(columns="source")
    return rows.round(3)
