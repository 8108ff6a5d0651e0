"""Where does a judge part from the humans? The texts to mend a prompt from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from perspectivist.measures.judges.mistakes import Outcomes, votes_of
from perspectivist.measures.judges.quoted import fields_as_written, own_ids
from perspectivist.measures.judges.reference import Reference
from perspectivist.reporting.blocks import Action, Block, Section, Urgency, answered, section
from perspectivist.runs.tables import mistakes as schemas
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Need, Topic
from perspectivist.topics.judges.setting import Setting
from perspectivist.topics.mistakes import exhibits, wording
from perspectivist.topics.mistakes.tallies import leading_tallies

_SECTION = "mistakes"


@dataclass(frozen=True, eq=False)
class Mistakes(Topic):
    """Each text on which a judge parts from the humans, by kind."""

    name = "mistakes"
    # A run folder does not hold the judges' answers.
    needs = (Need.ANNOTATIONS,)
    tables = schemas.TABLES

    setting: Setting = Setting()  # noqa: RUF009

    def measure(self, subject: Subject) -> Iterator[Output]:
        bench = self.setting.bench(subject)
        ratings, reference = bench.ratings, Reference(bench)
        is_mistaken, mistakes = np.zeros(ratings.texts.count, dtype=bool), {}
        for judge, given in self.setting.judges(subject).items():
            outcomes = Outcomes(reference, given)
            yield Rows(
                schemas.OUTCOMES, outcomes.counts().assign(judge=judge, question=subject.name)
            )
            mistakes[judge] = outcomes.mistakes()
            is_mistaken[mistakes[judge].index] = True
        texts = np.flatnonzero(is_mistaken)
        ids, votes = own_ids(ratings, texts), votes_of(bench, texts)
        for judge, rows in mistakes.items():
            about = {"judge": judge, "question": subject.name}
            about_texts = {"id": ids.loc[rows.index], "votes": votes.loc[rows.index]}
            items = ratings.texts.names[rows.index]
            yield Rows(schemas.MISTAKES, rows.assign(item=items, **about, **about_texts))
        wordings = fields_as_written(ratings, texts)
        yield Rows(schemas.MISTAKEN_TEXTS, wordings.assign(question=subject.name))

    def answer(self, run: Run) -> Iterator[Block]:
        return answered(
            {"Where does it part from the humans?": wording.answer(leading_tallies(run))}
        )

    def actions(self, run: Run) -> Iterator[Action]:
        erring = [tally for tally in leading_tallies(run) if tally.clear_mistakes]
        if erring:
            worst = max(erring, key=lambda tally: tally.clear_mistakes / tally.texts)
            yield Action(Urgency.ERRORS, *wording.action(worst), _SECTION)

    def sections(self, run: Run) -> Iterator[Section]:
        return section(_SECTION, "The mistakes, to mend a prompt from", exhibits.blocks(run))
