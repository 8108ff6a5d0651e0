"""The judges' answers and the options of their test, as every topic of `judge` takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from perspectivist.data.categories import Categories
from perspectivist.measures.annotators.flags import FLAGS
from perspectivist.measures.estimates.question import Status
from perspectivist.measures.judges.answers import OneAnswerEach, one_per_text
from perspectivist.measures.judges.assessment import default_scoring
from perspectivist.measures.judges.bench import Bench, Scoring, sides_of
from perspectivist.measures.judges.bounds import NO_BOUNDS, Bounds
from perspectivist.readers.judges.texts import Texts
from perspectivist.study.subject import Subject
from perspectivist.topics.estimates.question import question_of

# People skip a few odd texts in any project, and a verdict hardly depends on those.
_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class Setting:
    """What is judged, and how. A stored run is reported with an empty one.

    Attributes:
        answers, texts: As in `Judged`.
        reading_notes: The choices made in reading the judges.
        epsilon: The judges' allowance in the test.
        scoring: By default, what suits each scale.
        bounds: The least recall and precision that the user stated.
        by: The column of `Texts.columns` whose values are the slices.
    """

    answers: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    texts: Mapping[str, Texts] = field(default_factory=dict)
    reading_notes: Sequence[str] = ()
    epsilon: float = 0.0
    scoring: Scoring | None = None
    bounds: Bounds = NO_BOUNDS
    by: str | None = None

    def bench(self, subject: Subject) -> Bench:
        """The humans' ratings of one question, as the judges are held to them."""
        ratings = subject.ratings
        scoring = self.scoring or default_scoring(ratings, self.answers[subject.name])
        words = dict(ratings.scale.words)
        if scoring == "accuracy" and sides_of(ratings.scale) and [*words] == [0, 1, 2]:
            # Where answers only match or differ, a tie is not halfway between the sides.
            ratings = replace(ratings, scale=Categories.of(words.values()))
        is_flagged = subject.assessment.profiles["flag"].isin(FLAGS).to_numpy()
        clusters, codes = self.texts[subject.name].clusters, None
        if clusters is not None:
            shared = clusters.of_text.reindex(ratings.texts.names)
            codes = None if shared.is_unique else pd.factorize(shared, sort=True)[0]
        return Bench(ratings, scoring, codes, is_flagged)

    def is_skewed(self, subject: Subject) -> bool:
        """Whether many texts are unrated, and the rated ones are clearly no random sample."""
        texts = self.texts[subject.name]
        if subject.ratings.texts.count >= _NEARLY_ALL * len(texts.keys):
            return False
        question = question_of(subject, self.answers[subject.name], texts, self.by)
        return question.status is Status.NOT_RANDOM

    def judges(self, subject: Subject) -> dict[str, OneAnswerEach]:
        """The answers that each judge's verdict rests on."""
        bench, by_judge = self.bench(subject), self.answers[subject.name].groupby("judge")
        return {str(name): one_per_text(bench, own, subject.seed) for name, own in by_judge}
