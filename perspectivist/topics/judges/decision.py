"""The first screen of the report on judges: the decision, its figures and one picture."""

from collections.abc import Iterator, Sequence

import pandas as pd

from perspectivist.errors import quote
from perspectivist.measures.judges.signoff import CANNOT_TELL, NO, YES
from perspectivist.reporting.blocks import Action, Headline, Plot, Urgency
from perspectivist.reporting.charts import Forest
from perspectivist.reporting.numbers import interval, number
from perspectivist.runs.tables import judges as tables
from perspectivist.stats.estimate import Estimate
from perspectivist.topics.judges import portraits, ranking, verdicts
from perspectivist.topics.judges.results import Results, in_words

_TITLES = {
    YES: "Use {judge} in place of a rater",
    NO: "Keep your raters: {judge} is not good enough",
    CANNOT_TELL: "Do not rely on {judge} yet",
    verdicts.NO_VERDICT: "Get answers from {judge} that can be read",
}
_MOST_DRAWN = 6


def actions(every: Sequence[Results]) -> Iterator[Action]:
    """The decision on the best judge, the choice between judges, and whom they fail."""
    if len(every) > 1:
        yield from _by_question(every)
        return
    (found,) = every
    best = verdicts.best_of(found)
    title = _TITLES[verdicts.word_of(best)].format_map(best)
    if best["verdict"] == NO and len(found.judges) > 1:
        title = f"Keep your raters: none of the {len(found.judges)} judges is good enough"
    yield Action(Urgency.DATA, title, verdicts.verdict(found), "test")
    if pd.notna(best["favours"]):
        title = f"Decide whether faction {int(best['favours'])} should speak for everyone"
        yield Action(Urgency.VIEWS, title, portraits.on_siding(found, best), "served")
    advice = ranking.advice(found)
    if advice:
        yield Action(Urgency.MODEL, advice, ranking.on_rivals(found), "test")


def _by_question(every: Sequence[Results]) -> Iterator[Action]:
    titles = {
        YES: "Use a judge on",
        NO: "Keep your raters on",
        CANNOT_TELL: "Do not rely on a judge yet on",
        verdicts.NO_VERDICT: "Get answers that can be read on",
    }
    for word, title in titles.items():
        places = [n for n, f in enumerate(every) if verdicts.word_of(verdicts.best_of(f)) == word]
        if places:
            first, names = every[places[0]], [every[n].about["question"] for n in places]
            words = f"{names[0]}: {verdicts.verdict(first)}"
            evidence = f"question-{places[0] + 1}"
            yield Action(Urgency.DATA, f"{title} {_some(names)}", words, evidence)


def _some(names: Sequence[str]) -> str:
    if len(names) > 4:
        return in_words([*names[:3], f"{len(names) - 3} more questions"])
    return in_words(names)


def headlines(every: Sequence[Results]) -> Iterator[Headline]:
    """The verdict, and how well the best judge agrees."""
    name = "May a judge replace a rater?"
    if len(every) > 1:
        approved = sum(verdicts.best_of(found)["verdict"] == YES for found in every)
        yield Headline(name, f"{approved} of {len(every)}", "questions have a yes")
        return
    (found,) = every
    best = verdicts.best_of(found)
    yield Headline(name, verdicts.word_of(best).capitalize(), f"{best['judge']}: {best['reason']}")
    for row in found.rows(tables.AGREEMENT, judge=best["judge"], measure=found.measure):
        score = Estimate.in_row(row, "score")
        detail = interval(score) if score.has_interval else ""
        if pd.notna(row["human"]):
            detail = f"a human's is {number(row['human'], '.2f')}"
        measure = "κ" if found.is_exact else "r"
        yield Headline(f"Its agreement, {measure}", number(score.value, ".2f"), detail)


def picture(found: Results) -> Plot | None:
    """How much of each answer the best judge finds."""
    best = verdicts.best_of(found)
    recall = found.tables[tables.RECALL]
    own = recall[recall["judge"] == best["judge"]].dropna(subset="recall")
    if found.is_single:
        own = own[own["bounded"]]
    own = own.loc[own["texts"].nlargest(_MOST_DRAWN).index.sort_values()]
    if own.empty:
        return None
    caption = f"How much of each answer {best['judge']} finds, with 95% intervals."
    shares = {}
    for row in own.to_dict("records"):
        shares[quote(row["answer"])] = Estimate.in_row(row, "recall").scaled(100)
        if not found.is_single:
            shares[f"{quote(row['answer'])}, a human"] = Estimate.in_row(
                row, "human_recall"
            ).scaled(100)
    bound = None
    if found.is_single:
        bound, caption = 100 * best["min_recall"], f"{caption} The line is --min-recall."
    chart = Forest([*shares], {"Recall, %": pd.DataFrame(shares.values())}, mark=bound)
    return Plot("judge-finds", caption, chart)
