"""May a model judge replace a rater, and whom does it serve?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from perspectivist.errors import counted, quote
from perspectivist.measures.annotators.flags import FLAGS
from perspectivist.measures.judges.alt_test import NEEDS
from perspectivist.measures.judges.assessment import JudgesOfQuestion, assess_judges
from perspectivist.measures.judges.bench import ADVISED_HUMANS, FEWEST_ITEMS
from perspectivist.measures.judges.serving import FACTION
from perspectivist.reporting.blocks import Action, Block, Headline, Plot, Section
from perspectivist.runs.schema import Schema
from perspectivist.runs.tables import judges as schemas
from perspectivist.study.outputs import Note, Output, Rows
from perspectivist.study.result import Run, manifest_of
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Method, Need, Topic
from perspectivist.topics.judges import decision, findings, report
from perspectivist.topics.judges.results import results_of
from perspectivist.topics.judges.setting import Setting

_ALT_TEST = (
    "Calderon, Reichart and Dror (2025), The Alternative Annotator Test for LLM-as-a-Judge, ACL, "
    "arXiv 2501.10970"
)

_METHOD = (
    "We ran the alternative annotator test (Calderon et al., 2025) with ε = {epsilon:g}, scoring "
    "by {scoring}: each annotator with at least 30 shared texts was left out in turn, and compared "
    "with the judge by a one-sided t-test, under Benjamini and Yekutieli's correction at 0.05. "
    "Answers off the scale counted as wrong. Missing ones were left out, and then counted as lost. "
    "A judge was approved only if it also missed no answer clearly more often than the annotator "
    "who was left out, with the other raters' commonest answer as the reference and with Holm's "
    "correction, and was shown to find more than half as many of each answer that at least 4% of "
    "the texts have. Intervals come from 1,000 resamples of the texts, or of the groups that they "
    "come in, and hold for this panel. A judge was said to side with a group if it was nearer to "
    "that group than to the others on the same texts, beyond the groups' own noise, by a jackknife "
    "over both texts and annotators, with Bonferroni's correction at 0.01."
)
_METHOD_FOR_ONE = (
    "Where texts had one rater, that rater's answers were the reference. A judge was approved if "
    "Wilson's 95% interval of its recall and of its precision lay above the stated bound for each "
    "answer, also with missing answers counted as wrong, and refused if one lay below. For texts "
    "in groups, the intervals used Korn and Graubard's effective sample size."
)
_METHOD_OF_RANKING = (
    "Judges were ranked by their mean loss against the ratings, and compared by a paired t-test "
    "over the texts or their groups or, for matches with one rating of independent texts, by "
    "McNemar's exact test, with Holm's correction."
)
_SINGLE = (
    "Most texts have one rater, so their slips count against the judge, and nothing shows "
    "how well another person would do. For that, have three people rate the same texts."
)


@dataclass(frozen=True, eq=False)
class Judges(Topic):
    """The alternative annotator test, recall, and whose judgement each judge reproduces."""

    name = "judges"
    # A run folder does not hold the judges' answers.
    needs = (Need.ANNOTATIONS,)
    tables = schemas.TABLES
    compares_datasets = True

    setting: Setting = field(default_factory=Setting)

    def measure_all(self, subjects: Sequence[Subject]) -> Iterator[Output]:
        yield from map(Note, self.setting.reading_notes)
        yield from super().measure_all(subjects)

    def measure(self, subject: Subject) -> Iterator[Output]:
        setting, bench = self.setting, self.setting.bench(subject)
        profiles = subject.assessment.profiles.set_index("annotator")
        levels = pd.DataFrame({FACTION: profiles["faction"]}).join(subject.groups.levels)
        clusters = setting.texts[subject.name].clusters
        if clusters is not None and bench.clusters is not None:
            yield Note(
                f"The texts come in {bench.cluster_count:,} groups by {clusters.name}, so they are "
                "not independent. Intervals and verdicts allow for that, and --cluster names "
                "another column, or none."
            )
        if bench.is_single:
            yield Note(_SINGLE)
        answers = setting.answers[subject.name]
        result = assess_judges(
            bench, answers, levels, setting.epsilon, subject.seed, setting.bounds
        )
        if setting.is_skewed(subject):
            result = result.on_skewed_sample()
        yield from map(Note, _reservations(result.ranked()["tested"].max(), profiles))
        factions_sought = not np.isnan(subject.assessment.factions.division.p)
        for schema, rows in _tables(result, factions_sought):
            yield Rows(schema, rows.assign(question=subject.name))

    def answer(self, run: Run) -> Iterator[Block]:
        return findings.findings(run)

    def actions(self, run: Run) -> Iterator[Action]:
        return decision.actions(results_of(run))

    def headlines(self, run: Run) -> Iterator[Headline]:
        return decision.headlines(results_of(run))

    def picture(self, run: Run) -> Plot | None:
        first, *others = results_of(run)
        return None if others else decision.picture(first)

    def notes(self, run: Run) -> Sequence[str]:
        skipped = manifest_of(run).left_out.items()
        return [*self.stored_notes(run), *(f"{quote(n)} was left out. {why}" for n, why in skipped)]

    def sections(self, run: Run) -> Iterator[Section]:
        return report.sections(run)

    def method(self, run: Run) -> Method:
        every = results_of(run)
        panels = [found.about["scoring"] for found in every if not found.is_single]
        said, works = [], []
        if panels:
            epsilon, scoring = (
                manifest_of(run).config["epsilon"],
                " and ".join(dict.fromkeys(panels)),
            )
            said.append(_METHOD.format(epsilon=epsilon, scoring=scoring))
            works.append(_ALT_TEST)
        if len(panels) < len(every):
            said.append(_METHOD_FOR_ONE)
        if any(found.tables[schemas.PAIRS]["lead"].notna().any() for found in every):
            said.append(_METHOD_OF_RANKING)
        return Method(" ".join(said), tuple(works))


def _tables(
    result: JudgesOfQuestion, factions_sought: bool
) -> Iterator[tuple[Schema, pd.DataFrame]]:
    yield schemas.JUDGES, result.ranked()
    yield schemas.PAIRS, result.pairs
    yield schemas.QUESTIONS, pd.DataFrame([result.humans | {"factions_sought": factions_sought}])
    for judge in result.judges:
        tables = {
            schemas.STRAYS: judge.strays,
            schemas.AGREEMENT: judge.agreement,
            schemas.OVERRULED: judge.overruled,
            schemas.PEOPLE: judge.people,
            schemas.ALLOWANCES: judge.allowances,
            schemas.RECALL: judge.recall,
            schemas.CONFUSION: judge.confusion,
            schemas.GROUPS: judge.groups,
            schemas.CONSENSUS: judge.consensus,
            schemas.SHARES: judge.shares,
        }
        for schema, rows in tables.items():
            yield schema, rows.assign(judge=judge.name)


def _reservations(tested: int, profiles: pd.DataFrame) -> Iterator[str]:
    left = len(profiles) - tested
    if tested and left:
        yield (
            f"The test leaves out {counted(left, 'annotator')} with fewer than {FEWEST_ITEMS} "
            "shared texts. Their ratings still score the others."
        )
    if 0 < tested < ADVISED_HUMANS:
        yield f"Only {counted(tested, 'annotator')} could be tested. {NEEDS}"
    if flagged := int(profiles["flag"].isin(FLAGS).sum()):
        yield (
            f"Flagged as worth a look: {counted(flagged, 'annotator')}. They count in the "
            "published winning rate, but a yes must also hold without them."
        )
