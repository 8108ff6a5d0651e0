"""Does a group need a classifier of its own, and does a vote of them help?"""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.errors import counted
from perspectivist.measures.groups.classifiers import CONTROL, EVERYONE, INTERSECTION, Group
from perspectivist.measures.groups.over_seeds import Scoring
from perspectivist.measures.groups.requirements import FEWEST_TEXTS, has_enough_texts
from perspectivist.measures.screening import STRICT_LEVEL, Silence
from perspectivist.reporting.blocks import (
    COUNT,
    P_VALUE,
    Block,
    Plot,
    Section,
    Table,
    answered,
    section,
)
from perspectivist.reporting.charts import Heatmap
from perspectivist.reporting.provenance import OWN_SPLIT, PREFERENCES, with_titles
from perspectivist.runs.folder import PREDICTIONS, RATINGS, RunFolder
from perspectivist.runs.manifest import DatasetRecord, TrialRecord
from perspectivist.runs.parts import read_table
from perspectivist.runs.shards import read_shard
from perspectivist.runs.tables import groups as schemas
from perspectivist.runs.tables.panel import ATTRIBUTES, SIGNALS
from perspectivist.stats.multiple_testing import holm
from perspectivist.stats.significance import LEVEL
from perspectivist.study.outputs import Note, Output, Rows, about, collected, table_in
from perspectivist.study.report import telling_datasets
from perspectivist.study.result import Run, manifest_of, table_of
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Method, Need, Topic
from perspectivist.study.trials import Trials
from perspectivist.topics.group_tables import COMPARED_COLUMNS, GROUP_COLUMNS, as_stored, varying

_MOST_PLOTS = 12


class Classifiers(Topic):
    """Each group's classifier, and their vote, against one that is trained on everyone."""

    name = "classifiers"
    needs = (Need.TRIALS, Need.ATTRIBUTES)
    trial_outputs = (
        schemas.CLASSIFIERS,
        schemas.CLASSIFIER_SEEDS,
        schemas.CLASSIFIER_TESTS,
        schemas.ENSEMBLE,
        schemas.SIZE_EFFECTS,
        schemas.ACCURACY,
        SIGNALS,
    )

    def measure(self, subject: Subject) -> Iterator[Output]:
        if subject.given.parts is not None:
            yield Note(OWN_SPLIT)
        if not has_enough_texts(subject.given):
            yield Note(f"The classifiers were left out. They need {FEWEST_TEXTS} texts.")

    def conclude(self, trials: Trials) -> Iterator[Output]:
        manifest, done = trials.manifest, trials.manifest.with_status("done")
        levels, texts = trials.table(ATTRIBUTES), trials.table(schemas.UNALIKEABILITY)
        tasks = []
        for dataset, algorithm in product(manifest.first_datasets(), manifest.algorithms()):
            own = [t for t in done if (t.dataset, t.algorithm) == (dataset.name, algorithm)]
            if own:
                rows = (table[table["dataset"] == dataset.name] for table in (levels, texts))
                scoring = Scoring.of(next(rows), next(rows), manifest.config["min_group"])
                tasks.append(partial(_tables, trials.folder, dataset, own, scoring))
        outputs = [output for result in trials.gather(tasks) for output in result]
        yield from outputs
        # Groups that oppose each other can cancel out in every mean, and still show here.
        tables = collected(((self.name, rows) for rows in outputs), self.trial_outputs, 0)
        gains = pd.concat(
            _gains(
                table_in(tables, schemas.CLASSIFIERS), table_in(tables, schemas.ENSEMBLE)
            ).values()
        )
        clear = gains["dataset"][gains["adjusted"] < STRICT_LEVEL].unique()
        random = [name for name in clear if trials.silences[name] is Silence.AT_RANDOM]
        yield Rows(SIGNALS, pd.DataFrame({"dataset": random}))

    def answer(self, run: Run) -> Iterator[Block]:
        telling = telling_datasets(run)
        gains = _gains(table_of(run, schemas.CLASSIFIERS), table_of(run, schemas.ENSEMBLE))
        for question, rows in gains.items():
            yield from answered({question: _on_gains(rows[rows["dataset"].isin(telling)])})

    def sections(self, run: Run) -> Iterator[Section]:
        blocks = [*_classifiers(run), *_checks(run)]
        yield from section("classifiers", "A classifier for each group", blocks)
        caption = "Accuracy on an intersection, regressed on its number of annotators."
        columns = {"model": ("Model", ""), "slope": ("Slope", ".2g"), "p": ("p", P_VALUE)}
        sizes = as_stored(
            schemas.SIZE_EFFECTS, table_of(run, schemas.SIZE_EFFECTS), caption, columns
        )
        yield from section("ensemble", "The ensemble", [*_ensemble(run), sizes])

    def method(self, run: Run) -> Method:
        manifest = manifest_of(run)
        return Method(
            f"For each of {counted(manifest.config['seeds'], 'seed')}, we split the texts 80/10/10 "
            f"and trained {', '.join(manifest.algorithms().values())} on each group's ratings, and "
            "a control on all. Each threshold maximised balanced accuracy on the validation "
            "ratings of the group that was scored. The ensemble is the majority vote of the "
            "groups' classifiers.",
            (PREFERENCES,),
        )


def _tables(
    folder: RunFolder, dataset: DatasetRecord, trials: Sequence[TrialRecord], scoring: Scoring
) -> list[Output]:
    """The rows of one dataset and algorithm."""
    rounds = []
    for seed in sorted({trial.seed for trial in trials}):
        own = [trial for trial in trials if trial.seed == seed]
        test = read_shard(folder.part(RATINGS, own[0].shard)).test()
        predictions = {_trained_on(trial): _predictions(folder, trial) for trial in own}
        rounds.append((seed, test, predictions))
    scores = scoring.over_seeds(rounds, dataset.annotators)
    if scores is None:
        return []
    tables = {
        schemas.CLASSIFIERS: scores.means,
        schemas.CLASSIFIER_SEEDS: scores.by_seed,
        schemas.CLASSIFIER_TESTS: scores.tests,
        schemas.ENSEMBLE: scores.ensemble,
        schemas.SIZE_EFFECTS: scores.size_effects,
        schemas.ACCURACY: scores.accuracy,
    }
    algorithm = trials[0].algorithm
    outputs = (Rows(schema, rows.assign(algorithm=algorithm)) for schema, rows in tables.items())
    return [*about(dataset, outputs)]


def _trained_on(trial: TrialRecord) -> Group:
    if not trial.condition:
        return CONTROL
    return str(trial.condition["attribute"]), str(trial.condition["level"])


def _predictions(folder: RunFolder, trial: TrialRecord) -> FloatArray:
    rows = read_table(folder.part(PREDICTIONS, trial.trial_id), columns=["prediction"])
    return np.asarray(rows["prediction"])


def _gains(classifiers: pd.DataFrame, ensemble: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By question, each group's `gain` on the control, with its Holm-`adjusted` p-value."""
    is_own = classifiers["trained_on"] == classifiers["tested_on"]
    own = classifiers[is_own & (classifiers["tested_on"] != EVERYONE)].dropna(subset="gain")
    votes = ensemble[ensemble["attribute"] != EVERYONE].dropna(subset="ensemble")
    return {
        "Does a group need a classifier of its own?": own.assign(adjusted=holm(own["p_gain"])),
        "Does a vote of the groups' classifiers help?": votes.assign(
            gain=votes["ensemble"] - votes["control"], adjusted=holm(votes["p_corrected"])
        ),
    }


def _on_gains(rows: pd.DataFrame) -> str:
    if len(rows) and rows["seeds"].max() < 2:
        return (
            "This cannot be told. It needs two --seeds or more, with both answers in their tests."
        )
    if rows["adjusted"].isna().all():
        return ""
    real = rows["gain"][rows["adjusted"] < LEVEL]
    return (
        f"In {counted(len(rows), 'comparison')} with the classifier trained on everyone, it is "
        f"better beyond chance in {(real > 0).sum() or 'none'}, and worse in "
        f"{(real < 0).sum() or 'none'}. On average it changes a group's balanced accuracy by "
        f"{100 * rows['gain'].mean():+.1f} points."
    )


def _checks(run: Run) -> Iterator[Table]:
    yield as_stored(
        schemas.CLASSIFIER_TESTS,
        table_of(run, schemas.CLASSIFIER_TESTS),
        "Two groups' classifiers, compared over the seeds on everyone's test ratings.",
        {"attribute": ("Attribute", ""), **COMPARED_COLUMNS, "ks": ("KS", ".2f")},
        folded=True,
    )
    yield as_stored(
        schemas.ACCURACY,
        table_of(run, schemas.ACCURACY),
        "The control's accuracy on texts that are at least this unalike.",
        {"least_unalikeability": ("Unalikeability", ".1f"), "accuracy": ("Accuracy", ".1%")},
        folded=True,
    )


def _classifiers(run: Run) -> Iterator[Block]:
    cells = with_titles(table_of(run, schemas.CLASSIFIERS), manifest_of(run))
    cells[["ci_low", "ci_high"]] = cells[["ci_low", "ci_high"]].clip(0, 1)
    grids = cells.dropna(subset="balanced_accuracy").groupby(["question", "algorithm", "attribute"])
    for number, ((question, algorithm, attribute), rows) in enumerate([*grids][:_MOST_PLOTS], 1):
        grid = rows.pivot(index="trained_on", columns="tested_on", values="balanced_accuracy")
        caption = (
            f"By {attribute}: {algorithm} trained on each row's ratings of “{question}”, and "
            "scored on each column's."
        )
        yield Plot(f"classifiers-{number}", caption, Heatmap(grid, "Balanced accuracy"))
    scores = {"balanced_accuracy": "Balanced accuracy", "ci_low": "From", "ci_high": "To"}
    scores |= {each: each.capitalize() for each in ("sensitivity", "specificity")}
    columns = {
        "attribute": ("Attribute", ""),
        "trained_on": ("Trained on", ""),
        "tested_on": ("Tested on", ""),
    }
    columns = varying(cells) | columns | {name: (title, ".1%") for name, title in scores.items()}
    yield Table.picked(
        "classifiers", "Means over the seeds, with 95% intervals.", cells, columns, "The numbers"
    )


def _ensemble(run: Run) -> Iterator[Block]:
    rows = table_of(run, schemas.ENSEMBLE)
    telling = _telling_intersections(rows, manifest_of(run).config["min_group"])
    rows = rows.drop(index=telling)
    columns = varying(rows) | GROUP_COLUMNS | {"size": ("Annotators", COUNT)}
    for name in ("ensemble", "control"):
        columns[name] = name.capitalize(), ".1%"
        for end, sign in (("from", -1), ("to", 1)):
            rows[f"{name} {end}"] = (rows[name] + sign * rows[f"{name}_ci"]).clip(0, 1)
            columns[f"{name} {end}"] = f"{name.capitalize()} {end}", ".1%"
    caption = (
        "Balanced accuracy against each group's majority, with 95% intervals over the seeds. "
        "Seeds reuse the data: p allows for that, and the intervals do not."
    )
    if telling:
        caption += " Intersections are left out where they would single out the rest of a group."
    columns |= {"p_corrected": ("p", P_VALUE)}
    yield Table.picked("ensemble", caption, rows, columns, "The vote against the control")


def _telling_intersections(rows: pd.DataFrame, smallest: int) -> list[Hashable]:
    """The rows of the intersections whose sizes tell one attribute of people from another.

    That is so if one intersection is a whole group, or if subtracting the intersections from a
    group leaves fewer than `smallest`. Leaving one out may then expose another group.
    """
    telling = []
    for _, own in rows.groupby(["question", "algorithm"]):
        cells = own[own["attribute"] == INTERSECTION]
        groups = own[~own["attribute"].isin([INTERSECTION, EVERYONE])]
        while (row := _first_telling(cells, groups, smallest)) is not None:
            telling.append(row)
            cells = cells.drop(index=[row])
    return telling


def _first_telling(cells: pd.DataFrame, groups: pd.DataFrame, smallest: int) -> Hashable | None:
    levels = [name.split(" × ") for name in cells["level"]]
    for level, size in zip(groups["level"], groups["size"], strict=True):
        sizes = cells["size"][[level in each for each in levels]]
        rest = size - sizes.sum()
        if len(sizes) and (0 < rest < smallest or (rest == 0 and len(sizes) == 1)):
            return sizes.idxmin()
    return None
